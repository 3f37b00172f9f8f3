"""What changes in a request and never in the stored conversation, which must resume with or without the plugin."""

from __future__ import annotations

import re
from functools import cache

from gptme.logmanager import manager
from gptme.message import Message

from . import host, marks
from .internals import Part, working_parts


@cache
def install() -> None:
    """The server fires no hook for a request. This step is on every surface's way, before messages are joined."""
    hoist = manager._hoist_resume_msgs

    def fit_and_hoist(msgs: list[Message]) -> list[Message]:
        with host.sparing_the_session():
            msgs = _with_the_tool(_up_to_date(msgs))
        return hoist(msgs)

    manager._hoist_resume_msgs = fit_and_hoist


def _up_to_date(messages: list[Message]) -> list[Message]:
    """Without what the newest briefing has replaced, since that may hold something forgotten."""
    newest = marks.newest_briefing(messages)
    withdrawn = marks.mark(messages[newest], marks.WITHDRAWN) if newest >= 0 else None
    kept = []
    for at, message in enumerate(messages):
        is_replaced = at < newest and (marks.is_briefing(message) or marks.mark(message, marks.RECALLED))
        is_blank = at == newest and not message.content
        if not (is_replaced or is_blank):
            kept.append(_reworded(message, marks.without_withdrawn(message.content, withdrawn or ())))
    return kept


def _with_the_tool(messages: list[Message]) -> list[Message]:
    """With our tool's guidance in place of the section on gptme's own, so that the model sees one way to save."""
    if Part.TOOL not in working_parts():
        return messages
    from . import tool

    if not tool.is_loaded():
        return messages
    end = next((at for at, message in enumerate(messages) if message.role != "system"), len(messages))
    leading = [_reworded(message, _without_section(message.content, tool.BUILT_IN)) for message in messages[:end]]
    return [*leading, host.message(tool.introduction(), hide=True, pinned=True), *messages[end:]]


def _without_section(prompt: str, name: str) -> str:
    """In either layout, since a conversation may be resumed in another tool format."""
    markdown = rf"\n\n## {name}\n\n\*\*Description:\*\*.*?(?=\n\n## |\n\n\*End of Tools List)"
    return re.sub(rf'{markdown}|\n<tool name="{name}">.*?</tool>', "", prompt, flags=re.DOTALL)


def _reworded(message: Message, text: str) -> Message:
    return message if text == message.content else message.replace(content=text)
