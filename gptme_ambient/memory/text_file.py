"""Changing the lines of a text file. It is written as UTF-8, with the line ends that it had."""

from __future__ import annotations

import codecs
import os
import re
from collections import defaultdict
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..text.decoding import MAX_NOTE_BYTES, decode, read_bytes


class TextFile:
    """A file that is being edited. Change `lines`, which have no line ends, and then write `as_bytes()`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.data = read_bytes(path) if os.path.lexists(path) else b""
        except UnreadableError as reason:
            raise AmbientError(f"{path}: {reason}; nothing was changed") from None
        # UTF-16 without a byte order mark may be read as UTF-8 with a NUL beside each letter.
        self._old_text = decode(self.data).replace("\0", "")
        self._mark = codecs.BOM_UTF8 if self.data.startswith(codecs.BOM_UTF8) else b""
        self._ended = re.findall(r"(?!\Z)([^\r\n]*)(\r\n?|\n|\Z)", self._old_text)
        self.old_lines: list[str] = [line for line, _ in self._ended]
        self.lines = list(self.old_lines)

    @property
    def text(self) -> str:
        return "".join(line + "\n" for line in self.lines)

    @property
    def is_changed(self) -> bool:
        return self.lines != self.old_lines

    @property
    def is_utf8(self) -> bool:
        return self.data == self._mark + self._old_text.encode(errors="replace")

    def encodable(self, text: str) -> str:
        """Replace what is not valid Unicode, as a file's name may be."""
        return text.encode(errors="replace").decode()

    def as_bytes(self) -> bytes:
        usual = (self._ended and self._ended[0][1]) or "\n"
        ends: defaultdict[str, list[str]] = defaultdict(list)
        for line, end in reversed(self._ended):
            ends[line].append(end or usual)
        text = "".join(line + (ends[line].pop() if ends[line] else usual) for line in self.lines)
        if self.lines and self._ended[-1:] == [(self.lines[-1], "")]:
            text = text.removesuffix(usual)
        data = self._mark + self.encodable(text).encode()
        if len(data) > MAX_NOTE_BYTES:
            raise AmbientError(f"{self.path} would pass the limit of {MAX_NOTE_BYTES >> 20} MiB; nothing was changed")
        return data
