"""Bytes to text, however the file was saved."""

from __future__ import annotations

import os
import re
import stat
import unicodedata

from ..errors import UnreadableError

MAX_NOTE_BYTES = 8 * 2**20

# Opening a pipe would otherwise wait for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# Notes hold these, and chardet takes them for binary: a first word such as "BM25", and pasted terminal output.
_MISLEADING = rb"\A\w\w+|\x1b[\[\](]|\0(?<=[\t-~]{2}\0)(?!.?\0)"
# Long plain stretches tell it nothing and are most of its work. Their ends may belong to a character, and stay.
_PLAIN = rb"(?<=[\t-\r -~]{6})(?:[\t-\r -~]{16})+(?=[\t-\r -~]{4})"
# A few accents in a short file fit many code pages about equally, and this one is by far the most common.
_HEAD_START = {"cp1252": 0.05}


def read_bytes(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> bytes:
    try:
        descriptor = os.open(path, _READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableError("not a regular file")
            if status.st_size > limit:
                raise UnreadableError(f"larger than the limit of {limit // 2**20} MiB")
            data = os.read(descriptor, status.st_size)
            while len(data) < status.st_size and (more := os.read(descriptor, status.st_size - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({error.strerror})") from None


def encoding_of(data: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(
        re.sub(_MISLEADING, b"", re.sub(_PLAIN, b"", data)),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(data) + 1,
        prefer_superset=True,
        compat_names=False,
    )
    encoding = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(str(guess["encoding"]), 0))
    if encoding["encoding"] is None:
        raise UnreadableError("binary, not text")
    return encoding["encoding"]


def decode(data: bytes) -> str:
    """The text as it was written, less any byte order mark."""
    return data.decode(encoding_of(data), "replace")


def read_text(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> str:
    return normalise(decode(read_bytes(path, limit)))


def read_utf8(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> str:
    """For formats whose specification fixes the encoding, as TOML's and JSON's do."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableError(f"not UTF-8 (byte {error.start}), as its format requires; save it as UTF-8") from None


def normalise(text: str) -> str:
    """Unix line ends and composed accents, without the colour codes and padding of pasted terminal output."""
    if "\x1b" in text or "\0" in text:
        text = re.sub(r"\x1b\[[0-9;]{0,40}[mK]|\x1b\(B|\0", "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
