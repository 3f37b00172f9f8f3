"""gptme's conversation logs, read without importing gptme. Every prompt imports this, so it stays light."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import UnreadableError
from .records import fields, open_transcript, record_of, string

LOG_NAME = "conversation.jsonl"


def is_nudge(text: str) -> bool:
    """Whether a user message is gptme's own prodding."""
    return text.lstrip().startswith("<system>")


def split_attachments(prompt: str) -> tuple[str, dict[str, str]]:
    """What was typed, and by name the files and piped input that gptme fenced in after it."""
    typed: list[str] = []
    attached: dict[str, list[str]] = {}
    lines = typed
    for line in prompt.split("\n"):
        if lines is typed and line.startswith("````") and line.strip("` "):
            lines = attached.setdefault(line.strip("` "), [])
        elif lines is not typed and line.rstrip() == "````":
            lines = typed
        else:
            lines.append(line)
    return "\n".join(typed).strip(), {name: "\n".join(body) for name, body in attached.items()}


def workspace_of(folder: str) -> str:
    """The folder in which a conversation ran, or nothing."""
    with suppress(OSError):
        return os.path.normpath(os.path.join(folder, os.readlink(os.path.join(folder, "workspace"))))
    from ...text.decoding import read_utf8
    from ...text.values import parse_toml

    with suppress(UnreadableError, ValueError):
        return string(fields(parse_toml(read_utf8(os.path.join(folder, "config.toml"))).get("chat")).get("workspace"))
    return ""


def whole_log(folder: str | Path) -> str:
    """The file with all messages, also those that `/compact` took out."""
    whole = os.path.join(folder, "lossless.jsonl")
    return whole if os.path.isfile(whole) else os.path.join(folder, LOG_NAME)


def read_messages(folder: str | Path) -> Iterator[dict[str, Any]]:
    """All messages. A torn line is passed over."""
    try:
        with open_transcript(whole_log(folder)) as file:
            yield from (message for message in map(record_of, file) if isinstance(message.get("content"), str))
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from None


def failed_commands(messages: Sequence[Mapping[str, Any]]) -> list[tuple[str, str]]:
    """Each shell command that failed in the system messages that end a log, with its output."""
    start = len(messages)
    while start and messages[start - 1].get("role") == "system":
        start -= 1
    if not any("Return code: " in string(message.get("content")) for message in messages[start:]):
        return []
    from .gptme_calls import claim_command, shell_commands, shell_result, split_calls

    waiting = shell_commands(split_calls(string(messages[start - 1].get("content")))[1]) if start else {}
    failed = []
    for message in messages[start:]:
        if result := shell_result(string(message.get("content"))):
            command = claim_command(waiting, string(message.get("call_id")), result.shown)
            if result.status:
                failed.append((command, result.output))
    return failed
