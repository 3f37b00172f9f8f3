"""JSON Lines records, whose shape cannot be relied on."""

from __future__ import annotations

import json
import os
from datetime import datetime
from typing import Any, BinaryIO

Record = dict[str, Any]

MAX_LINE_BYTES = 32 * 2**20
_YEAR_3000 = 32_503_680_000


def open_transcript(path: str | os.PathLike[str]) -> BinaryIO:
    # Opening a pipe would otherwise wait for a writer.
    return open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))


def record_of(line: bytes) -> Record:
    """Empty for a torn line."""
    try:
        return fields(json.loads(line.decode("utf-8", "replace").lstrip("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def fields(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def texts(content: object) -> list[str]:
    """The words of content that is a string or a list of parts."""
    if isinstance(content, str):
        return [content]
    return [text for part in items(content) if (text := string(part.get("text"))) and not part.get("thought")]


def seconds(stamp: object) -> float:
    """An ISO time, local if it names no zone, in seconds since 1970. Zero if it is none."""
    try:
        found = datetime.fromisoformat(string(stamp).replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0
    return found if 0 < found < _YEAR_3000 else 0.0


def without_spans(text: str, *tags: str) -> str:
    """The text less each `<tag>…</tag>`. One that is never closed runs to the end if it starts a line."""
    for tag in tags:
        opening, closing = f"<{tag}>", f"</{tag}>"
        kept, position = [], 0
        while (start := text.find(opening, position)) >= 0:
            end = text.find(closing, start)
            if end < 0 and start and text[start - 1] != "\n":
                break
            kept.append(text[position:start])
            position = len(text) if end < 0 else end + len(closing)
        text = "".join(kept) + text[position:]
    return text.strip()
