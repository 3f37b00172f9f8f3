"""An MCP server on standard input and output, for the agent's tool and for the hook that follows a tool call."""

from __future__ import annotations

import gc
import json
import os
import re
import time
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from .. import __version__
from ..errors import AmbientError, describe
from ..hosts.base import HOOK_TOOL, SERVER_NAME
from ..hosts.registry import hook_hosts
from ..project import Project
from ..text.quoting import defuse
from . import tool
from .answering import respond
from .guidance import server_guidance
from .results import tell

_COLLECTING_THRESHOLD = 2_000
_RESTART = "gptme-ambient has been upgraded or removed since its MCP server started. Restart the agent to use it again."
_PACKAGE_FILE = Path(__file__).parents[1] / "__init__.py"


def serve(find_project: Callable[[], Project], host: str | None) -> None:
    """Until the client closes its end. The project is found anew for each request, since settings and days change."""
    protocol = os.dup(1)
    os.dup2(2, 1)  # Whatever a library prints must not reach the client.
    memory, installed = _MemoryTool(find_project, host), _installation()
    warnings = iter([json.dumps({"systemMessage": _RESTART})])  # A hook says it once.
    server: Server[Any, Any] = Server(SERVER_NAME, __version__, memory.guidance() or None)

    async def list_tools(_: types.ListToolsRequest) -> types.ServerResult:
        """The hook is left out, so that no model is offered it. Hosts call it all the same."""
        return types.ServerResult(types.ListToolsResult(tools=memory.descriptions()))

    async def call_tool(request: types.CallToolRequest) -> types.ServerResult:
        name, arguments = request.params.name, request.params.arguments or {}
        if _installation() != installed:  # The modules that are loaded from now on would not fit those in memory.
            text, is_error = (next(warnings, ""), False) if name == HOOK_TOOL else (f"Error: {_RESTART}", True)
        elif name == HOOK_TOOL:
            text, is_error = await anyio.to_thread.run_sync(_answer_hook, arguments, time.monotonic()), False
        else:
            text, is_error = await anyio.to_thread.run_sync(memory.answer, name, arguments)
        content = types.TextContent(type="text", text=text)
        return types.ServerResult(types.CallToolResult(content=[content], isError=is_error))

    # The SDK's decorator would list the tools again at each call of one that is not listed.
    server.request_handlers.update({types.ListToolsRequest: list_tools, types.CallToolRequest: call_tool})

    async def run() -> None:
        requests: Any = _requests()
        with open(protocol, "w", encoding="utf-8") as output:
            async with stdio_server(requests, anyio.wrap_file(output)) as (reader, writer):
                await server.run(reader, writer, server.create_initialization_options())

    # The entry point made collecting rare, which suits only a short process. What is loaded by now stays anyway.
    gc.freeze()
    gc.set_threshold(_COLLECTING_THRESHOLD)
    anyio.run(run)


def _installation() -> tuple[int, int] | None:
    """This changes whenever the package is installed again."""
    try:
        status = _PACKAGE_FILE.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


async def _requests() -> AsyncIterator[str]:
    """JavaScript can cut a long output in mid-character. The SDK would never answer that, and the host would wait."""
    with open(0, encoding="utf-8", errors="replace", closefd=False) as lines:
        async for line in anyio.wrap_file(lines):
            try:
                has_surrogates = re.search(r"(?i)\\ud[89a-f]", line)
                mended = json.dumps(json.loads(line), ensure_ascii=False) if has_surrogates else line
            except (ValueError, RecursionError):
                mended = line
            yield mended.encode(errors="replace").decode()


def _answer_hook(arguments: dict[str, Any], began: float) -> str:
    host = hook_hosts().get(str(arguments.get("host")))
    return respond(host.name, lambda: host.payload_of(arguments), began) if host else ""


class _MemoryTool:
    def __init__(self, find_project: Callable[[], Project], host: str | None) -> None:
        self._find_project = find_project
        self._host = hook_hosts().get(host or "")

    def guidance(self) -> str:
        """Empty where the tool is not offered."""
        try:
            project = self._find_project()
            if self._is_offered(project):
                return server_guidance(has_own_memory=bool(self._host and self._host.has_own_memory(project)))
        except (AmbientError, OSError) as error:
            tell(describe(error))
        return ""

    def descriptions(self) -> list[types.Tool]:
        if not (guidance := self.guidance()):
            return []
        properties = {
            parameter.name: {"type": parameter.type, "description": parameter.description}
            | ({"enum": list(parameter.choices)} if parameter.choices else {})
            for parameter in tool.PARAMETERS
        }
        unseen = "" if not self._host or self._host.shows_all_guidance else guidance.partition("\n")[2].strip()
        description = types.Tool(
            name=tool.NAME,
            description="\n\n".join(filter(None, (f"{tool.SUMMARY}.", tool.INSTRUCTIONS, unseen))),
            inputSchema={"type": "object", "properties": properties, "required": ["action"]},
            annotations=types.ToolAnnotations(openWorldHint=False),
        )
        return [description]

    def answer(self, name: str, arguments: Mapping[str, object]) -> tuple[str, bool]:
        """The text, and whether it tells of an error. `read_call` judges the arguments, as it does in gptme."""
        try:
            if name != tool.NAME:
                raise AmbientError(f"unknown tool {name[:40]!r}; this server has only {tool.NAME}")
            project = self._find_project()
            if not self._is_offered(project):
                raise AmbientError("the memory tool is switched off here; `gptme-ambient status` shows the switches")
            return tool.run_call(project, tool.read_call("", [], arguments)).for_chat(), False
        except ImportError as error:
            return f"Error: {defuse(describe(error))}. If gptme-ambient has been upgraded, restart the agent.", True
        except Exception as error:
            return f"Error: {defuse(describe(error))}", True

    def _is_offered(self, project: Project) -> bool:
        """A host inherits the variables of one that started it, so only the named host is asked."""
        hosts = [self._host] if self._host else hook_hosts().values()
        return project.has_auto_memory(is_interactive=not any(one.is_headless(project.environment) for one in hosts))
