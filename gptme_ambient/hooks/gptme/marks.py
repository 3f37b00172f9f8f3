"""What the plugin notes on a conversation's messages, and what it reads from them.

The log is the one thing that all of a server's threads, and every resume, have in common.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any

from ...hosts.events import CommandRan, Event, FileEdited, FileRead
from ...hosts.gptme.calls import command_id, edited_by, read_by, shell_commands, shell_result, split_calls
from ...hosts.gptme.log import is_nudge

if TYPE_CHECKING:
    from gptme.message import Message

BRIEFING_KEY = "ambient_briefing"
"""gptme lifts the newest message with a given resume key into the leading system block."""
CHANGED = "ambient_changed"
"""On a reply to a command or a call, which put the briefing before it out of date."""
RECALLED = "ambient_recalled"
"""On what was recalled for a later turn."""
WITHDRAWN = "ambient_withdrawn"
"""On a briefing: the lines of gptme's own memory message that no longer hold."""

OWN_MEMORY_HEADING = "## Persistent Memory\n"


def mark(message: Message, name: str) -> Any:
    return message.metadata.get(name) if message.metadata else None


def is_briefing(message: Message) -> bool:
    return bool(mark(message, "resume_key") == BRIEFING_KEY)


def newest_briefing(messages: Sequence[Message]) -> int:
    """Its position, or -1."""
    return next((at for at in reversed(range(len(messages))) if is_briefing(messages[at])), -1)


def is_prodding(message: Message) -> bool:
    """Whether gptme wrote a user message, to nudge the model or to have it sum up."""
    has_checkpoint = mark(message, "compaction_checkpoint_view") is not None
    return message.role == "user" and (has_checkpoint or is_nudge(message.content))


def tool_events(messages: Sequence[Message]) -> list[Event]:
    """The files that were read or edited and the shell commands that ran in the step that ends a log."""
    start = len(messages) - sum(1 for _ in takewhile(lambda message: message.role == "system", reversed(messages)))
    if start == len(messages):
        return []
    calls = split_calls(messages[start - 1].content)[1] if start and messages[start - 1].role == "assistant" else []
    waiting, events = shell_commands(calls), list[Event]()
    if read := _absolute(path for call in calls for path in read_by(call)):
        events.append(FileRead(read))
    if edited := _absolute(path for call in calls for path in edited_by(call)):
        events.append(FileEdited(edited))
    for message in messages[start:]:
        if result := shell_result(message.content):
            command = waiting.pop(command_id(waiting, message.call_id or "", result.shown), result.shown)
            events.append(CommandRan(command, result.output, result.status))
    return events


def _absolute(paths: Iterable[str]) -> tuple[str, ...]:
    """gptme's tools open a path from the process's working folder, which follows the agent's `cd`."""
    return tuple(os.path.abspath(os.path.expanduser(path)) for path in paths if path)


def system_prompt(messages: Sequence[Message]) -> list[Message]:
    """gptme's own, as it is sent. `/model` and `/tools load` append a new generation of it."""
    if newest := next(filter(None, (mark(message, "prompt_generation") for message in reversed(messages))), None):
        return [message for message in messages if mark(message, "prompt_generation") == newest]
    leading = takewhile(lambda message: message.role == "system", messages)
    return [message for message in leading if not (message.ui_only or is_briefing(message))]


def own_memory_lines(messages: Iterable[Message]) -> list[str]:
    """What gptme's own memory message says, below its heading and its list of folders."""
    texts = (message.content for message in messages if message.content.startswith(OWN_MEMORY_HEADING))
    return [line for text in texts for line in text.split("\n")[3:] if line.strip()]


def without_withdrawn(text: str, withdrawn: Sequence[str]) -> str:
    if not withdrawn or not text.startswith(OWN_MEMORY_HEADING):
        return text
    return "\n".join(line for line in text.split("\n") if line not in withdrawn)
