"""Feeding a JSON Lines transcript to a reader, from where the last reading stopped."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ..errors import AmbientError
from ..store.files import read_versioned, write_versioned
from .jsonl import MAX_LINE_BYTES, Json, last_lines, open_transcript, parse_line
from .steps import Dialogue, Step

if TYPE_CHECKING:
    from .reader import Reader

# Raise it with any change to a reader or to how steps are condensed. Transcripts are then read again.
READING_VERSION = 5
MIN_CHECKPOINT_BYTES = 256 * 2**10

# A transcript that has rested this long is unlikely to grow.
_ACTIVE_SECONDS = 2 * 86_400
_CHUNK_BYTES = 2**20
# The latest words are seldom far back. The longer ones are for an ending that is all one long output.
_ENDING_BYTES = (16 * 2**10, 128 * 2**10, 2**20)
_OPENING_LINES = 200


def opening_lines(path: str) -> Iterator[Json]:
    with open_transcript(path) as file:
        lines = iter(lambda: file.readline(MAX_LINE_BYTES), b"")
        yield from filter(None, map(parse_line, islice(lines, _OPENING_LINES)))


def all_lines(path: str) -> Iterator[Json]:
    """As far as the file can be read."""
    with suppress(OSError, ValueError), open_transcript(path) as file:
        yield from filter(None, map(parse_line, iter(lambda: file.readline(MAX_LINE_BYTES), b"")))


def read_opening(reader: Reader, path: str, inherited: Iterable[Json]) -> Dialogue:
    """A slash command does not end it, since later lines may show that it was no request."""
    with suppress(OSError, ValueError):
        for line in chain(inherited, opening_lines(path)):
            reader.take(line)
            if any(step.kind == "request" and not step.text.startswith("/") for step in reader.dialogue().steps):
                break
    return reader.dialogue()


def read_ending(new_reader: type[Reader], path: str) -> list[Step]:
    for size in _ENDING_BYTES:
        reader, lines = new_reader(), last_lines(path, size)
        for line in lines:
            reader.take(parse_line(line))
        steps = reader.dialogue().steps
        is_whole = sum(map(len, lines)) + len(lines) < size
        if is_whole or any(step.kind in ("request", "reply") for step in steps):
            break
    return steps


def read_whole(reader: Reader, path: str, checkpoint: Path | None, inherited: Iterable[Json]) -> Dialogue:
    """The `inherited` lines come before the file's own."""
    is_growing = not path.endswith(".zst") and time.time() - os.stat(path).st_mtime < _ACTIVE_SECONDS
    with open_transcript(path) as file:
        offset, checksum = _resume(reader, file, checkpoint) if is_growing and checkpoint else (0, 0)
        resumed_at, unfinished, is_overlong = offset, b"", False
        if not resumed_at:
            for earlier in inherited:
                reader.take(earlier)
        while line := file.readline(MAX_LINE_BYTES):
            is_whole = line.endswith(b"\n")
            if not is_whole and len(line) < MAX_LINE_BYTES:
                unfinished = line
                break
            if is_whole and not is_overlong:
                reader.take(parse_line(line))
            offset, checksum, is_overlong = offset + len(line), zlib.crc32(line, checksum), not is_whole
    with suppress(OSError):
        if checkpoint and reader.secrets:
            # To go on from here, a reader would need the secrets themselves, so such a transcript is always read whole.
            checkpoint.unlink()
        elif checkpoint and is_growing and offset > resumed_at and offset >= MIN_CHECKPOINT_BYTES:
            fields = {"offset": offset, "checksum": checksum, "steps": reader.steps, "state": reader.state}
            write_versioned(checkpoint, READING_VERSION, fields, durable=False)
        elif checkpoint and not resumed_at:
            checkpoint.unlink()
    # The last line may lack only its line end. It is read again next time, so it comes after the checkpoint.
    reader.take(parse_line(unfinished))
    return reader.dialogue()


def _resume(reader: Reader, file: BinaryIO, checkpoint: Path) -> tuple[int, int]:
    """Put the reader and the file back as they were, if all that was read is still there.

    Returns the offset, and the checksum of the bytes before it.
    """
    with suppress(AmbientError, OSError, AttributeError, KeyError, TypeError, ValueError):
        stored = read_versioned(checkpoint, READING_VERSION)
        if stored["version"] == READING_VERSION and _checksum(file, stored["offset"]) == stored["checksum"]:
            steps = {key: [Step(*step) for step in steps] for key, steps in stored["steps"].items()}
            reader.steps, reader.state = steps, dict(stored["state"])
            return stored["offset"], stored["checksum"]
    file.seek(0)
    return 0, 0


def _checksum(file: BinaryIO, length: int) -> int | None:
    """Summing bytes costs little beside parsing them, and finds an edit anywhere, such as a secret taken out."""
    checksum = 0
    while length > 0 and (chunk := file.read(min(length, _CHUNK_BYTES))):
        checksum, length = zlib.crc32(chunk, checksum), length - len(chunk)
    return None if length else checksum
