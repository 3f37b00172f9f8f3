"""Bytes to text, however the file was saved."""

from __future__ import annotations

import codecs
import os
import re
import stat
import unicodedata

from ..errors import UnreadableError

MAX_NOTE_BYTES = 8 * 2**20
NOTE_SUFFIXES = (".md", ".markdown", ".txt")

# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_BYTES = bytes([*range(9), *range(14, 27), *range(28, 32)])
_SAMPLE = 8192
# Opening a pipe would otherwise wait for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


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


def read_text(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> str:
    return normalise(decode(read_bytes(path, limit)))


def normalise(text: str) -> str:
    """Unix line ends and composed accents, without the colour codes and padding of pasted terminal output."""
    if "\x1b" in text or "\0" in text:
        text = re.sub(r"\x1b\[[0-9;]{0,40}[mK]|\0", "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)


def decode(data: bytes) -> str:
    """The text as it was written, less any byte order mark."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    sample = data[:_SAMPLE]
    if b"\0" in sample and (wide := _unmarked_utf16(sample)):
        return data.decode(wide, "replace")
    controls = len(sample) - len(sample.translate(None, _CONTROL_BYTES))
    if b"\0\0" in sample or controls > 2 + len(sample) // 20:
        raise UnreadableError("binary, not text")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return _decode_legacy(data.removeprefix(codecs.BOM_UTF8))


def _unmarked_utf16(sample: bytes) -> str | None:
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) // 8 and min(even, odd) * 20 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_legacy(data: bytes) -> str:
    # Valid UTF-8 is kept, so a note to which two editors have appended reads right in both parts.
    text = data.decode("utf-8", "surrogateescape")
    sample = text[:_SAMPLE]
    if sum("\udc80" <= character <= "\udcff" for character in sample) > 8 + len(sample) // 4:
        from charset_normalizer import from_bytes

        if guess := from_bytes(data).best():
            return str(guess)
    western = bytes(range(128, 256)).decode("cp1252", "replace")
    return text.translate(dict(enumerate(western, 0xDC80)))
