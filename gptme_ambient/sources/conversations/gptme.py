"""gptme's conversation logs, read without importing gptme."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import UnreadableError
from ...text.cleaning import clean
from ...text.dates import parse_date
from ...text.decoding import MAX_NOTE_BYTES, normalise, read_bytes, read_text
from ...text.values import Fields, parse_toml, text_of
from ..note import MAX_TITLE_CHARS, Note, day_modified

LOG_NAME = "conversation.jsonl"
MAX_LOG_BYTES = 128 * 2**20

_TOOLS = frozenset(
    "ambient_memory append browser choice complete elicit form gh hashline_edit ipython mcp memory morph "
    "patch patch_many read restart save shell subagent tmux todo vent".split()
)
_ASIDE = r"<(think|thinking|tool-use)>"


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


def _chat_config(folder: str) -> Fields:
    with suppress(UnreadableError, ValueError):
        chat = parse_toml(read_text(os.path.join(folder, "config.toml"))).get("chat")
        if isinstance(chat, dict):
            return chat
    return {}


def workspace_of(folder: str) -> str:
    """The folder in which a conversation ran, or nothing."""
    try:
        return os.path.join(folder, os.readlink(os.path.join(folder, "workspace")))
    except OSError:
        return os.path.expanduser(text_of(_chat_config(folder).get("workspace")))


def read_messages(folder: str | Path) -> Iterator[dict[str, Any]]:
    """All messages, also those that `/compact` took out. A torn line is passed over."""
    whole = Path(folder, "lossless.jsonl")
    for line in read_bytes(whole if whole.exists() else Path(folder, LOG_NAME), MAX_LOG_BYTES).splitlines():
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
            if isinstance(message, dict) and isinstance(message.get("content"), str):
                yield message


def read_conversation(folder: str) -> Note | None:
    turns: list[tuple[str, str]] = []
    stamp = ""
    for message in read_messages(folder):
        if said := _spoken(message):
            turns.append((message["role"], clean(normalise(said.encode(errors="replace").decode()))))
            stamp = text_of(message.get("timestamp"))
    # A question that got no answer teaches nothing, and would be the best match for its own retry.
    if not any(role == "assistant" for role, _ in turns):
        return None
    title = clean(text_of(_chat_config(folder).get("name"))) or turns[0][1]
    body = "\n\n".join(f"{role.capitalize()}: {said}" for role, said in turns)
    day = parse_date(stamp) or day_modified(os.path.join(folder, LOG_NAME))
    return Note(" ".join(title[:MAX_TITLE_CHARS].split()), day, body[-MAX_NOTE_BYTES:])


def _spoken(message: dict[str, Any]) -> str:
    text = message["content"]
    if message.get("hide") or message.get("ui_only") or is_nudge(text):
        return ""
    if message.get("role") == "user":
        return "" if re.match(r"/[\w-]+(?:\s|$)", text) else split_attachments(text)[0]
    return _without_tool_calls(_without_asides(text)) if message.get("role") == "assistant" else ""


def _without_asides(text: str) -> str:
    kept, position = [], 0
    while opening := re.compile(_ASIDE).search(text, position):
        kept.append(text[position : opening.start()])
        end = text.find(f"</{opening[1]}>", opening.end())
        position = len(text) if end < 0 else end + len(opening[0]) + 1
    return "".join(kept) + text[position:]


def _without_tool_calls(text: str) -> str:
    kept, depth = [], 0
    for line in text.split("\n"):
        if not depth and re.match(r"@[\w.]+\([\w:.-]*\): \{", line):
            break  # native calls come last
        tag = line.lstrip("`").split()[:1]
        if line.startswith("```") and (depth or (tag and tag[0] in _TOOLS)):
            depth += 1 if tag else -1
        elif not depth:
            kept.append(line)
    return "\n".join(kept).strip()
