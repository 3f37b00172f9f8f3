"""The files in the folder of a gptme conversation."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...text.decoding import read_utf8
from ...text.values import parse_toml
from ..jsonl import Json, fields, open_transcript, parse_line, string

LOG_NAME = "conversation.jsonl"


def is_nudge(text: str) -> bool:
    """Whether a user message is gptme's own prodding."""
    return text.lstrip().startswith("<system>")


def chat_config(folder: str) -> Json:
    with suppress(UnreadableError, ValueError):
        return fields(parse_toml(read_utf8(os.path.join(folder, "config.toml"))).get("chat"))
    return {}


def workspace_of(folder: str) -> str:
    """The folder in which a conversation ran, or nothing."""
    with suppress(OSError):
        return os.path.normpath(os.path.join(folder, os.readlink(os.path.join(folder, "workspace"))))
    return string(chat_config(folder).get("workspace"))


def whole_log(folder: str | Path) -> str:
    """The file with all messages, also those that `/compact` took out."""
    whole = os.path.join(folder, "lossless.jsonl")
    return whole if os.path.isfile(whole) else os.path.join(folder, LOG_NAME)


def read_messages(folder: str | Path) -> Iterator[Json]:
    """All messages. A torn line is passed over."""
    try:
        with open_transcript(whole_log(folder)) as file:
            yield from (message for message in map(parse_line, file) if isinstance(message.get("content"), str))
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from None
