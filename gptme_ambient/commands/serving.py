"""`mcp` and `acp`, the verbs that speak a protocol on standard input and output."""

from __future__ import annotations

import os
import sys
from datetime import date

import click

from ..errors import AmbientError
from ..hosts.registry import hook_hosts
from ..project import Project
from ..settings import Environment
from .results import Result
from .verb import Call, verb

_ACP_PACKAGE, _ACP_VERSIONS = "agent-client-protocol", ">=0.11,<1"
# `python -m` would import from the working folder, which may be a cloned repository. `-c` names that folder "".
_RUN_ACP = (
    "import sys; sys.path[:] = filter(None, sys.path); "
    "import runpy; runpy.run_module('gptme_ambient.hooks.gptme.acp', run_name='__main__')"
)


@verb(in_chat=False)
@click.option("--host", type=click.Choice(list(hook_hosts())), help="The client that starts it.")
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


@verb(is_launcher=True)
def acp(call: Call) -> Result:
    """Start gptme's ACP server for an editor, with ambient memory working."""
    _require_acp_package()
    command, environment = [sys.executable, "-c", _RUN_ACP], call.environment.variables
    if sys.platform != "win32":  # where exec would leave the editor with a process that has ended
        os.execve(command[0], command, environment)
    import subprocess

    return Result("", exit_code=subprocess.call(command, env=environment))


def _require_acp_package() -> None:
    """With a later one gptme starts, and then fails on every prompt."""
    from importlib.metadata import PackageNotFoundError, version

    from packaging.specifiers import SpecifierSet

    try:
        found = version(_ACP_PACKAGE)
    except PackageNotFoundError:
        found = ""
    if not found or not SpecifierSet(_ACP_VERSIONS).contains(found, prereleases=True):
        raise AmbientError(
            f"gptme's ACP server needs {_ACP_PACKAGE}{_ACP_VERSIONS}, and {found or 'none'} is installed; "
            "install 'gptme-ambient[acp]'"
        )
