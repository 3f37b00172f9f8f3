"""The agent's `ambient_memory` tool, which takes the place of gptme's own `memory` and is never stored as doing so."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gptme.commands import _command_registry
from gptme.config import ChatConfig, get_config
from gptme.message import Message
from gptme.tools import get_tool_format, get_tools, has_tool, set_tools
from gptme.tools.base import Parameter, ToolSpec, ToolUse
from gptme.tools.memory import tool as built_in
from gptme.util.ask_execute import execute_with_confirmation

from ...errors import AmbientError, describe
from ...text.quoting import defuse
from . import host
from .marks import CHANGED

if TYPE_CHECKING:
    from gptme.commands import CommandContext
    from gptme.tools.base import ToolFormat

    from ...commands.tool import ToolCall

BUILT_IN = built_in.name

_EXAMPLE = """\
name: run-tests-serially
type: feedback
description: Run the database tests one at a time

Run the database tests with -n 0.
**Why:** they share one schema.
**How to apply:** whenever tests/db is included."""

_workspace: ContextVar[Path] = ContextVar("ambient_tool_workspace")


class _StandIn(ToolSpec):
    def get_tool_prompt(self, examples: bool, tool_format: ToolFormat) -> str:
        """A system prompt is stored, so it reads as it would without the plugin. Each request is then fitted."""
        return str(built_in.get_tool_prompt(examples, tool_format))


def register() -> None:
    """Runs once on the CLI, and on the server once on each thread that serves a conversation."""
    if chat := get_config().chat:
        offer(chat.workspace, is_interactive=chat.interactive)


def offer(workspace: Path, *, is_interactive: bool) -> None:
    # Going by gptme's own tool keeps this one out of `--tools read-only` and other narrow lists.
    if not has_tool(BUILT_IN) or host.is_subagent():
        return
    with suppress(AmbientError):  # which the first turn reports
        project = host.project_at(workspace)
        if not project.enabled.value:  # switched off, the verbs' modules are not even loaded
            return
        from ...commands.tool import NAME

        if project.has_auto_memory(is_interactive=is_interactive):
            _workspace.set(workspace)
            set_tools([*(tool for tool in get_tools() if tool.name not in (BUILT_IN, NAME)), _spec()])


def is_loaded() -> bool:
    return any(isinstance(tool, _StandIn) for tool in get_tools())


@cache
def keep_out_of_saved_lists() -> None:
    """`/tools load` saves the loaded tools' names, and the CLI refuses to resume with one that it does not know."""
    if not (run := _command_registry.get("tools")):
        return

    def run_and_rename(context: CommandContext) -> Generator[Message, None, None]:
        try:
            replies = list(run(context))
        finally:
            if context.args[:1] == ["load"] and is_loaded():
                saved = ChatConfig.from_logdir(context.manager.logdir)
                if saved.tools and _spec().name in saved.tools:
                    saved.tools = list(dict.fromkeys(BUILT_IN if n == _spec().name else n for n in saved.tools))
                    saved.save()
        yield from replies

    _command_registry["tools"] = run_and_rename


def introduction() -> str:
    """The guidance, and how to call the tool in the format that is now in use."""
    from ...commands.guidance import GUIDANCE
    from ...commands.tool import INSTRUCTIONS, NAME

    # The server keeps the format with the conversation. Elsewhere that record misses a `/model`.
    chat = get_config().chat if host.is_server() else None
    tool_format = (chat and chat.tool_format) or get_tool_format()
    if tool_format == "tool":  # the schema says it all
        return GUIDANCE
    calls = (ToolUse(NAME, ["save"], _EXAMPLE), ToolUse(NAME, ["search"], "flaky database tests"))
    return "\n\n".join([GUIDANCE, INSTRUCTIONS, *(call.to_output(tool_format) for call in calls)])


@cache
def _spec() -> ToolSpec:
    from ...commands.tool import INSTRUCTIONS, NAME, PARAMETERS, SUMMARY

    parameters = [
        Parameter(name, type, description, enum=list(choices) or None, required=name == "action")
        for name, description, choices, type in PARAMETERS
    ]
    return _StandIn(
        name=NAME, desc=SUMMARY, instructions=INSTRUCTIONS, execute=_execute, block_types=[NAME], parameters=parameters
    )


def _execute(
    code: str | None, args: list[str] | None, kwargs: dict[str, str] | None = None
) -> Generator[Message, None, None]:
    from ...commands.tool import read_call

    try:
        call = read_call(code or "", args or [], kwargs or {})
    except AmbientError as error:
        yield _error(error)
        return
    if not call.changes_something:
        yield _reply(call)
        return

    def run(confirmed: str, _: Path | None) -> Generator[Message, None, None]:
        try:
            yield _reply(call if confirmed == call.as_text() else read_call(confirmed, args or [call.action], {}))
        except AmbientError as error:
            yield _error(error)

    yield from execute_with_confirmation(call.as_text(), args, kwargs, execute_fn=run, get_path_fn=lambda *_: None)


def _reply(call: ToolCall) -> Message:
    from ...commands.tool import run_call

    try:
        result = run_call(host.project_at(_workspace.get()), call)
    except Exception as error:
        return _error(error)
    # The model knows what it has just saved, and a new briefing would void the provider's cache of the conversation.
    only_adds = call.action == "save" and not call.supersedes
    return host.message(result.for_chat(), {CHANGED: True} if result.changes_memory and not only_adds else None)


def _error(error: Exception) -> Message:
    return Message("system", f"Error: {defuse(describe(error))}")
