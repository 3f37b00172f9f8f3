"""`mcp` and `acp`, the verbs that speak a protocol on standard input and output."""

from __future__ import annotations

from datetime import date

import click

from ..settings import Environment, Project
from .results import Result
from .verb import Call, verb


@verb(in_chat=False)
@click.option("--host", type=click.Choice(["claude", "codex", "gemini"]), help="The client that starts it.")
def mcp(call: Call, host: str | None) -> Result:
    """Serve the agent's memory tool over MCP, on standard input and output."""
    from .mcp_server import serve

    set_day = call.environment.today if call.environment.today != date.today() else None

    def find_project() -> Project:
        anew = Call(Environment.current(set_day))
        anew.workspace = call.workspace
        return anew.project

    serve(find_project, host)
    return Result("")
