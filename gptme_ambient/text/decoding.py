"""Bytes to text, however the file was saved."""

import os
import re
import stat
import unicodedata

from ..errors import UnreadableError

MAX_NOTE_BYTES = 8 * 2**20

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


def decode(data: bytes) -> str:
    """Decode by the byte order mark, else as UTF-8, else in the likeliest code page."""
    import logging

    from bs4.dammit import UnicodeDammit

    # Beautiful Soup would log a warning for each empty file.
    logging.getLogger("bs4.dammit").disabled = True
    return UnicodeDammit(data, user_encodings=["utf-8"]).unicode_markup or ""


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
