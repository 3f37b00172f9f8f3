"""JSON that a host wrote, whose shape cannot be relied on."""

from __future__ import annotations

import io
import json
import os
from datetime import datetime
from typing import Any, BinaryIO

Json = dict[str, Any]

MAX_LINE_BYTES = 32 * 2**20
_YEAR_3000 = 32_503_680_000


def open_transcript(path: str | os.PathLike[str]) -> BinaryIO:
    """A name that ends in `.zst` is decompressed as it is read."""
    # Opening a pipe would otherwise wait for a writer.
    file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0)))  # noqa: SIM115
    if not os.fspath(path).endswith(".zst"):
        return file
    import zstandard

    class Decompressed(io.RawIOBase):
        """Reports a damaged file as the system would."""

        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)

        def readable(self) -> bool:
            return True

        def readinto(self, buffer: Any) -> int:
            try:
                return self.stream.readinto(buffer)
            except zstandard.ZstdError as error:
                raise OSError(0, str(error)) from None

        def close(self) -> None:
            file.close()

    return io.BufferedReader(Decompressed())


def last_lines(path: str, size: int) -> list[bytes]:
    """The lines in a file's last bytes, of which the first may be torn. A file that cannot be read has none."""
    try:
        with open_transcript(path) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return (file.read(size) or b"").split(b"\n")
    except (OSError, ValueError):
        return []


def read_json(path: str | os.PathLike[str]) -> Json:
    """The object in a file, such as a host's settings. Empty if it cannot be read."""
    try:
        with open_transcript(path) as file:
            return parse_line(file.read(MAX_LINE_BYTES) or b"")
    except (OSError, ValueError):
        return {}


def parse_line(line: bytes | str) -> Json:
    """Empty for a torn line."""
    try:
        text = line if isinstance(line, str) else line.decode("utf-8", "replace")
        return fields(json.loads(text.lstrip("\ufeff")))
    except (ValueError, RecursionError):
        return {}


def fields(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Json]:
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


def seconds_of_milliseconds(stamp: object) -> float:
    """Zero if it is no time."""
    return stamp / 1000 if isinstance(stamp, int | float) and 0 < stamp < _YEAR_3000 * 1000 else 0.0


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
