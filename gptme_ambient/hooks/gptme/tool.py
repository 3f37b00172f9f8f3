"""The agent's `ambient_memory` tool, which takes the place of gptme's own `memory`."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from gptme.config import get_config
from gptme.logmanager import Log, LogManager
from gptme.message import Message
from gptme.tools import get_tool_format, get_tools, has_tool, set_tools
from gptme.tools.base import Parameter, ToolFormat, ToolSpec, ToolUse
from gptme.util.ask_execute import execute_with_confirmation

from ...errors import AmbientError, describe
from ...text.quoting import defuse
from . import host

NAME = "ambient_memory"
BUILT_IN = "memory"

_INSTRUCTIONS = """\
Actions:
- `save` creates a memory from a name, a type, a one-line description and a body.
- `update` changes only the parts that you give. A new body replaces the old one.
- `forget` and `show` take a name.
- `search` looks through the memories and the project's notes.
- `dismiss` takes the id of a pending handoff that is settled.
- `subscribe` and `unsubscribe` take a topic, whose notes are boosted when later work touches it."""
_EXAMPLE = """\
name: run-tests-serially
type: feedback
description: Run the database tests one at a time

Run the database tests with -n 0.
**Why:** they share one schema.
**How to apply:** whenever tests/db is included."""


def register() -> None:
    """Runs once on the CLI, and on the server once on each thread that serves a conversation."""
    chat = get_config().chat
    # Going by gptme's own tool keeps this one out of `--tools read-only` and other narrow lists.
    if not chat or not has_tool(BUILT_IN) or host.is_subagent():
        return
    with suppress(AmbientError):  # which the first turn reports
        project = host.project_at(chat.workspace)
        wanted = project.auto_memory.value
        if project.enabled.value and (chat.interactive if wanted is None else wanted):
            set_tools([*(tool for tool in get_tools() if tool.name not in (BUILT_IN, NAME)), _spec()])


def is_loaded() -> bool:
    return has_tool(NAME)


def introduce(manager: LogManager) -> str:
    """The guidance and how to call the tool, which gptme's system prompt was written too early to hold."""
    from ...briefing.guidance import GUIDANCE

    chat = get_config().chat
    tool_format: ToolFormat = (chat and chat.tool_format) or get_tool_format()
    _unlist_built_in(manager, tool_format)
    if tool_format == "tool":  # the schema says it all
        return GUIDANCE
    calls = (ToolUse(NAME, ["save"], _EXAMPLE), ToolUse(NAME, ["search"], "flaky database tests"))
    return "\n\n".join([GUIDANCE, _INSTRUCTIONS, *(call.to_output(tool_format) for call in calls)])


def _unlist_built_in(manager: LogManager, tool_format: ToolFormat) -> None:
    """The system prompt still describes the tool that this one replaced: two ways to save, one of them gone."""
    from gptme.tools.memory import tool as built_in

    messages = list(manager.log.messages)
    for section in (built_in.get_tool_prompt(examples, tool_format) for examples in (True, False)):
        for position, message in enumerate(messages):
            if message.role == "system" and section in message.content:
                messages[position] = message.replace(content=message.content.replace(section, ""))
    if any(new is not old for new, old in zip(messages, manager.log.messages, strict=True)):
        manager.log = Log(messages)
        manager.write()


def _spec() -> ToolSpec:
    from ...commands.tool import ACTIONS
    from ...memory.entries import TYPES

    return ToolSpec(
        name=NAME,
        desc="Keep this project's memory between sessions",
        instructions=_INSTRUCTIONS,
        execute=_execute,
        block_types=[NAME],
        parameters=[
            Parameter("action", "string", "What to do", enum=list(ACTIONS), required=True),
            Parameter("name", "string", "The memory's name, for save, update, forget and show"),
            Parameter("type", "string", "The memory's type", enum=list(TYPES)),
            Parameter("description", "string", "One line for MEMORY.md"),
            Parameter("body", "string", "The memory itself, in Markdown"),
            Parameter("query", "string", "The words for search, the id for dismiss, or the topic to (un)subscribe"),
        ],
    )


def _execute(
    code: str | None, args: list[str] | None, kwargs: dict[str, str] | None = None
) -> Generator[Message, None, None]:
    from ...commands.tool import read_call, run_call

    def run(text: str, _: Path | None = None) -> Generator[Message, None, None]:
        try:
            manager, chat = LogManager.get_current_log(), get_config().chat
            workspace = chat.workspace if chat else manager.workspace if manager else None
            if workspace is None:
                raise AmbientError("there is no conversation to tell the project from")
            yield Message("system", run_call(host.project_at(workspace), read_call(text, [call.action], {})).for_chat())
        except Exception as error:
            yield _error(error)

    try:
        call = read_call(code or "", args or [], kwargs or {})
    except AmbientError as error:
        yield _error(error)
        return
    if call.changes_something:
        yield from execute_with_confirmation(call.as_text(), args, kwargs, execute_fn=run, get_path_fn=lambda *_: None)
    else:
        yield from run(call.as_text())


def _error(error: Exception) -> Message:
    return Message("system", f"Error: {defuse(describe(error))}")
