"""The agent's tool as an MCP server on standard input and output."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from ..briefing.guidance import GUIDANCE
from ..errors import AmbientError, describe
from ..hosts.registry import hook_hosts
from ..project import Project
from ..settings import Environment
from ..text.quoting import defuse
from . import tool
from .results import tell


def serve(find_project: Callable[[], Project], host: str | None) -> None:
    """Until the client closes its end. The project is found anew for each request, since settings and days change."""
    protocol = os.dup(1)
    os.dup2(2, 1)  # whatever a library prints must not reach the client
    offer = _Offer(find_project, host)
    server: Server[Any, Any] = Server("gptme-ambient", __version__, GUIDANCE if offer.stands() else None)

    @server.list_tools()  # type: ignore[no-untyped-call, untyped-decorator]
    async def list_tools() -> list[types.Tool]:
        return [_description()] if offer.stands() else []

    # `read_call` judges the arguments, so that a refusal reads as it does in gptme.
    @server.call_tool(validate_input=False)  # type: ignore[untyped-decorator]
    async def call_tool(name: str, arguments: dict[str, Any]) -> types.CallToolResult:
        return await anyio.to_thread.run_sync(offer.answer, name, arguments)

    async def run() -> None:
        with open(protocol, "w", encoding="utf-8") as output:
            async with stdio_server(stdout=anyio.wrap_file(output)) as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())

    anyio.run(run)


class _Offer:
    def __init__(self, find_project: Callable[[], Project], host: str | None) -> None:
        self._find_project, self._host = find_project, host

    def stands(self) -> bool:
        try:
            return self._covers(self._find_project())
        except (AmbientError, OSError) as error:
            tell(describe(error))
            return False

    def answer(self, name: str, arguments: Mapping[str, object]) -> types.CallToolResult:
        try:
            if name != tool.NAME:
                raise AmbientError(f"unknown tool {name[:40]!r}; this server has only {tool.NAME}")
            project = self._find_project()
            if not self._covers(project):
                raise AmbientError("the memory tool is switched off here; `gptme-ambient status` shows the switches")
            text, is_error = tool.run_call(project, tool.read_call("", [], arguments)).for_chat(), False
        except Exception as error:
            text, is_error = f"Error: {defuse(describe(error))}", True
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], isError=is_error)

    def _covers(self, project: Project) -> bool:
        return tool.is_offered(project, is_interactive=not _is_headless(project.environment, self._host))


def _is_headless(environment: Environment, host: str | None) -> bool:
    """A host inherits the variables of one that started it, so only the named host is asked."""
    return any(one.is_headless(environment) for name, one in hook_hosts().items() if host in (None, name))


def _description() -> types.Tool:
    properties = {
        parameter.name: {"type": "string", "description": parameter.description}
        | ({"enum": list(parameter.choices)} if parameter.choices else {})
        for parameter in tool.PARAMETERS
    }
    return types.Tool(
        name=tool.NAME,
        description=f"{tool.SUMMARY}.\n\n{tool.INSTRUCTIONS}",
        inputSchema={"type": "object", "properties": properties, "required": ["action"]},
        annotations=types.ToolAnnotations(openWorldHint=False),
    )
