"""Changing lines of a file while every other line keeps its bytes, whatever its encoding."""

from __future__ import annotations

import codecs
import os
import re
from collections import Counter, defaultdict, deque
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..text.decoding import MAX_NOTE_BYTES, decode_with_encoding, read_bytes


class TextFile:
    """A file that is being edited. Change `lines`, which have no line ends, and then write `as_bytes()`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.data = read_bytes(path) if os.path.lexists(path) else b""
            self.encoding, self._mark = _codec_of(self.data)
            self.raw_lines = self._split(self.data[len(self._mark) :])
        except (UnreadableError, UnicodeError) as reason:
            raise AmbientError(f"{path}: {reason}; nothing was changed") from None
        self.old_lines = [self._text_of(raw) for raw in self.raw_lines]
        self.lines = list(self.old_lines)
        self._adopted: list[tuple[str, bytes]] = []

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def is_changed(self) -> bool:
        return self.lines != self.old_lines

    @property
    def dash(self) -> str:
        """The dash to write. It is ASCII in a code page, because the code page may have been guessed wrong."""
        return "—" if self.encoding.startswith("utf") else "-"

    def encodable(self, text: str) -> str:
        """Replace the characters that the file's encoding lacks with numeric character references."""
        return text.encode(self.encoding, "xmlcharrefreplace").decode(self.encoding)

    def adopt(self, raw: bytes, encoding: str) -> str:
        """Decode a line that this file once held, and remember its bytes so that putting it back restores them.

        If `encoding` is empty, the original bytes are unknown and `raw` is the line's text as UTF-8.
        """
        if not encoding:
            return self.encodable(raw.decode())
        if not _is_wide(encoding) and self.data.isascii() and not _is_wide(self.encoding) and not raw.isascii():
            self.encoding = encoding  # The rest of the file is ASCII, so this line decides the encoding.
        if encoding != self.encoding and "utf" in (encoding[:3], self.encoding[:3]):
            return self.encodable(raw.decode(encoding, "replace").rstrip("\r\n"))
        self._adopted.append((text := self._text_of(raw), raw))
        return text

    def as_bytes(self) -> bytes:
        old, new = self.old_lines, self.lines
        head = _shared_start(old, new)
        tail = _shared_start(old[head:][::-1], new[head:][::-1])
        spare: defaultdict[str, deque[bytes]] = defaultdict(deque)
        for text, raw in [*list(zip(old, self.raw_lines, strict=True))[head : len(old) - tail], *self._adopted]:
            spare[text].append(raw)
        ends = Counter(filter(None, map(self._end_of, self.raw_lines[:1000])))
        usual = ends.most_common(1)[0][0] if ends else self._encode("\n")
        written = self.raw_lines[:head]
        for at, text in enumerate(new[head : len(new) - tail], head):
            end = self._end_of(self.raw_lines[at]) if len(old) == len(new) else usual
            written.append(spare[text].popleft() if spare[text] else self._encode(text) + end)
        written += self.raw_lines[len(old) - tail :]
        ended = (raw if self._end_of(raw) else raw + usual for raw in written[:-1])
        data = self._mark + b"".join([*ended, *written[-1:]])
        self.check_size(len(data))
        return data

    def check_size(self, size: int) -> None:
        if size > MAX_NOTE_BYTES:
            raise AmbientError(f"{self.path} would pass the limit of {MAX_NOTE_BYTES >> 20} MiB; nothing was changed")

    @property
    def _errors(self) -> str:
        """The error handler that lets invalid bytes survive decoding and encoding."""
        return "surrogatepass" if _is_wide(self.encoding) else "surrogateescape"

    def _split(self, data: bytes) -> list[bytes]:
        if not _is_wide(self.encoding):
            return data.splitlines(keepends=True)
        text = data.decode(self.encoding, self._errors)
        return list(map(self._encode, re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)))

    def _text_of(self, raw: bytes) -> str:
        return raw.decode(self.encoding, self._errors).rstrip("\r\n")

    def _end_of(self, raw: bytes) -> bytes:
        ends = map(self._encode, ("\r\n", "\n", "\r")) if _is_wide(self.encoding) else (b"\r\n", b"\n", b"\r")
        return next((end for end in ends if raw.endswith(end)), b"")

    def _encode(self, text: str) -> bytes:
        try:
            return text.encode(self.encoding, self._errors)
        except UnicodeEncodeError as error:
            raise AmbientError(
                f"{self.path} seems to be saved as {self.encoding}, which cannot hold {text[error.start]!r}; "
                "save that file as UTF-8 first. Nothing was changed"
            ) from None


def _codec_of(data: bytes) -> tuple[str, bytes]:
    """The name of the file's encoding, and its byte order mark if it has one."""
    text, encoding = decode_with_encoding(data)
    if text.count("\0") > len(text) / 4:
        raise UnreadableError("seems to be UTF-16 without a byte order mark; save it as UTF-8")
    mark = "\ufeff".encode(encoding, "ignore")
    return codecs.lookup(encoding).name, mark if data.startswith(mark) else b""


def _is_wide(encoding: str) -> bool:
    return encoding.startswith(("utf-16", "utf-32"))


def _shared_start(one: list[str], other: list[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (first, second) in pairs if first != second), min(len(one), len(other)))
