"""Carrying out on this machine what another did to a memory."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..errors import UnreadableError
from ..memory.change import Change
from ..memory.entries import Entry, first_line, is_log, is_superseded, read_entry
from ..memory.folders import Folder
from ..memory.forgotten import kept_versions
from ..memory.pointers import IndexEditor, RemovedLine
from ..memory.store import Store
from ..memory.text_file import TextFile
from ..memory.versions import FORGOTTEN, REPLACED, fact_of, keep
from ..storage import write_files
from ..text.decoding import read_text
from ..text.frontmatter import read_header
from ..text.secrets import redact
from ..text.values import text_of
from .kind import Fate


class Arrival:
    """The memory's own file changes last, since that is what tells the next exchange that all was done."""

    def __init__(self, change: Change, folder: Folder, path: Path, old: Fate) -> None:
        change.lock(folder)
        self._change, self._folder, self._path = change, folder, path
        self._current = read_entry(path, folder) if os.path.lexists(path) else None
        whole = read_text(path) if self._current else ""
        self._text = redact(whole)
        # Text that has moved to another name is not kept twice, unless it had a secret that did not move with it.
        self._is_kept = old == "replaced" or (old == "moved" and self._text != whole)

    def write(self, text: str, when: float) -> None:
        change, folder, current, new = self._change, self._folder, self._current, self._entry(text)
        if current and text == self._text:
            return
        self._keep_as_replaced(new)
        if new.is_superseded and current:
            change.take_out(folder, current)
        elif not is_log(new):
            change.point_at(folder, new, current)
        change.commit()
        write_files({self._path: text.encode()})
        os.utime(self._path, (when, when))
        # As after `restore`, the text holds again, so no kept copy of it may hide the conversations that tell it.
        for file, info in kept_versions(Store(change.project)).items():
            with suppress(UnreadableError):
                if info["path"] == str(self._path) and read_text(file.with_suffix(".md")) == text:
                    file.unlink()
                    file.with_suffix(".md").unlink()

    def forget(self, text: str, when: float) -> None:
        change, folder, current, new = self._change, self._folder, self._current, self._entry(text)
        is_same = bool(current) and text == self._text
        if not is_same:
            self._keep_as_replaced(new)
        taken = change.take_out(folder, current) if current else {}
        if not (is_same and any(taken.values())):
            taken = {str(folder.path): [self._line_for(new)]}
        keep(change, folder, new, FORGOTTEN, fact_of(new), taken, data=None if is_same else text.encode(), when=when)
        self._delete()

    def remove(self) -> None:
        """One that was deleted by hand can be restored here, but no conversation is hidden for telling it."""
        if self._current:
            taken = self._change.take_out(self._folder, self._current)
            if self._is_kept:
                keep(self._change, self._folder, self._current, FORGOTTEN, "", taken)
            self._delete()

    def _keep_as_replaced(self, new: Entry) -> None:
        if self._current and self._is_kept:
            keep(self._change, self._folder, self._current, REPLACED, fact_of(self._current, new))

    def _delete(self) -> None:
        if self._current:
            self._change.select(self._folder, self._current, False)
        self._change.commit()
        self._path.unlink(missing_ok=True)

    def _entry(self, text: str) -> Entry:
        """As much of a memory that is not on disk yet as MEMORY.md needs."""
        fields, body = read_header(text)
        name, type, about = (" ".join(text_of(fields.get(name)).split()) for name in ("name", "type", "description"))
        told = name or self._path.stem, type or "general", about or first_line(body), body.strip("\n")
        return Entry(*told, self._path, self._folder.origin, self._change.project.today, is_superseded(fields))

    def _line_for(self, entry: Entry) -> RemovedLine:
        """The line that `restore` is to give MEMORY.md for a memory that arrived forgotten."""
        index = IndexEditor(TextFile(self._folder.index_file), self._folder)
        index.take_out(entry, ())
        index.add(entry)
        position = max(index.mentions(entry), default=len(index.file.lines) - 1)
        return RemovedLine(position, "", index.file.lines[position].encode().hex(), "", None)
