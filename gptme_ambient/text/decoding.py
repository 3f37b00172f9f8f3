"""Bytes to text, however the file was saved."""

import os
import re
import stat
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from ..errors import UnreadableError

MAX_NOTE_BYTES = 8 * 2**20

# Opening a pipe would otherwise wait for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
# Terminal output holds bells, backspaces and escapes, and a crash can leave NULs. The other controls are not text.
_NOT_TEXT = r"[\x01-\x06\x0e-\x1a\x1c-\x1f\ufffd]"
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_BINARY_SAMPLE_CHARS = 8000
_BINARY_SHARE = 0.03
# chardet takes short Windows-1252 notes for these, which hardly any file has used since Mac OS 9.
_UNLIKELY_ENCODINGS = ["maclatin2", "macgreek", "maciceland", "macturkish"]


class Decoded(NamedTuple):
    text: str
    """This is the text as it was written, without a byte order mark."""
    encoding: str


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


def decode_with_encoding(data: bytes) -> Decoded:
    """Raises UnreadableError for binary data."""
    # Nearly every file is plain UTF-8, and importing Beautiful Soup takes longer than a whole hook should.
    if len(data.translate(None, _CONTROL_BYTES)) == len(data):
        with suppress(UnicodeDecodeError):
            return Decoded(data.decode().removeprefix("\ufeff"), "utf-8")
    import logging

    from bs4.dammit import UnicodeDammit

    # Beautiful Soup would log a warning for each binary or empty file.
    logging.getLogger("bs4.dammit").disabled = True
    result = UnicodeDammit(data, user_encodings=["utf-8"], exclude_encodings=_UNLIKELY_ENCODINGS)
    if result.unicode_markup is None or result.original_encoding is None or _is_binary(result.unicode_markup):
        raise UnreadableError("binary, not text")
    return Decoded(result.unicode_markup, result.original_encoding)


def _is_binary(text: str) -> bool:
    sample = text.replace("\0", "")[:_BINARY_SAMPLE_CHARS]
    return len(re.findall(_NOT_TEXT, sample)) > max(1, _BINARY_SHARE * len(sample))


def decode(data: bytes) -> str:
    return decode_with_encoding(data).text


def read_text(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> str:
    return normalise(decode(read_bytes(path, limit)))


def read_utf8(path: str | os.PathLike[str], limit: int = MAX_NOTE_BYTES) -> str:
    """Read a file in a format that requires UTF-8, such as TOML or JSON."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UnreadableError(f"not UTF-8 (byte {error.start}), as its format requires; save it as UTF-8") from None


def normalise(text: str) -> str:
    """Give the text Unix line ends and composed accents, and drop colour codes, NULs and a byte order mark."""
    text = text.removeprefix("\ufeff")
    if "\x1b" in text or "\0" in text:
        text = re.sub(r"\x1b\[[0-9;]{0,40}[mK]|\x1b\(B|\0", "", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text)
