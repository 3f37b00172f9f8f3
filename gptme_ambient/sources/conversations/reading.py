"""Streaming a transcript, from where the last reading stopped."""

from __future__ import annotations

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ...errors import AmbientError
from ...storage import read_versioned, write_versioned
from .claude import ClaudeReader
from .codex import CodexReader
from .events import Event, Reader
from .gemini import GeminiReader
from .gptme_reader import GptmeReader
from .records import MAX_LINE_BYTES, open_transcript

# Raise it with any change to the readers, to signatures or to redaction.
CHECKPOINT_VERSION = 1
MIN_CHECKPOINT_BYTES = 256 * 2**10
# A transcript that has rested this long is unlikely to grow.
_ACTIVE_SECONDS = 2 * 86_400
_CHUNK_BYTES = 2**20

_READERS: dict[str, type[Reader]] = {
    "gptme": GptmeReader,
    "claude": ClaudeReader,
    "codex": CodexReader,
    "gemini": GeminiReader,
}


def read_events(host: str, path: str, checkpoint: Path) -> list[Event]:
    with open_transcript(path) as file:
        reader, offset, checksum = _resume(_READERS[host](), file, checkpoint)
        resumed_at, unfinished = offset, b""
        file.seek(offset)
        is_overlong = False
        while line := file.readline(MAX_LINE_BYTES):
            is_whole = line.endswith(b"\n")
            if not is_whole and len(line) < MAX_LINE_BYTES:
                unfinished = line
                break
            if is_whole and not is_overlong:
                reader.take(line)
            offset, checksum, is_overlong = offset + len(line), zlib.crc32(line, checksum), not is_whole
        is_active = time.time() - os.fstat(file.fileno()).st_mtime < _ACTIVE_SECONDS
    with suppress(OSError):
        if offset > resumed_at and offset >= MIN_CHECKPOINT_BYTES and is_active:
            fields = {"offset": offset, "checksum": checksum, "events": reader.events, "pending": reader.pending}
            write_versioned(checkpoint, CHECKPOINT_VERSION, fields, durable=False)
        elif not resumed_at:
            checkpoint.unlink()
    # The last line may lack only its line end. It is read again next time, so it comes after the checkpoint.
    reader.take(unfinished)
    return [event for events in reader.events.values() for event in events]


def _resume(reader: Reader, file: BinaryIO, checkpoint: Path) -> tuple[Reader, int, int]:
    """The reader as it was, with its offset and checksum, if all that it had read is still there."""
    with suppress(AmbientError, OSError, AttributeError, KeyError, TypeError, ValueError):
        stored = read_versioned(checkpoint, CHECKPOINT_VERSION)
        if stored["version"] == CHECKPOINT_VERSION and _checksum(file, stored["offset"]) == stored["checksum"]:
            events = {key: [Event(*event) for event in events] for key, events in stored["events"].items()}
            reader.events, reader.pending = events, dict(stored["pending"])
            return reader, stored["offset"], stored["checksum"]
    return reader, 0, 0


def _checksum(file: BinaryIO, length: int) -> int | None:
    """Summing bytes costs little beside parsing them, and finds an edit anywhere, such as a secret taken out."""
    checksum = 0
    while length > 0 and (chunk := file.read(min(length, _CHUNK_BYTES))):
        checksum, length = zlib.crc32(chunk, checksum), length - len(chunk)
    return None if length else checksum
