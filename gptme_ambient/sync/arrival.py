"""Carrying out on this machine what others did to memories. Their lines in MEMORY.md arrive with that file."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..errors import UnreadableError
from ..memory.change import Change, RemovedLines
from ..memory.entries import Entry, first_line, is_superseded, read_entry
from ..memory.folders import Folder
from ..memory.forgotten import kept_versions
from ..memory.index_lines import LinkedLines, plain_line
from ..memory.pointers import RemovedLine
from ..memory.store import Store
from ..memory.versions import FORGOTTEN, REPLACED, fact_of, keep
from ..store.files import write_files
from ..text.decoding import read_text
from ..text.frontmatter import read_header
from ..text.secrets import redact
from ..text.values import text_of
from .kind import Content, Fate
from .local_index import needs_line

_PAST_THE_END = 2**30


class Arrivals:
    """The memories' own files change last, since they tell the next sync that all was done."""

    def __init__(self, change: Change, first_folder: Folder) -> None:
        self._change, self._first_folder = change, first_folder
        self._written: dict[Path, tuple[str, float]] = {}
        self._removed: list[Path] = []

    def add(self, folder: Folder, path: Path, text: str | None, content: Content, old: Fate) -> None:
        """With no text, the memory was deleted. It can be restored here, but hides no conversation that tells it."""
        change = self._change
        change.lock(folder)
        current = read_entry(path, folder) if os.path.lexists(path) else None
        whole = read_text(path) if current else ""
        new = None if text is None else self._entry(text, path, folder)
        is_same, is_leaving = bool(current) and text == redact(whole), text is None or content.is_forgotten
        taken: RemovedLines = {}
        if current and (is_leaving or (old == "erased" and not is_same)):
            taken = self._take_out(folder, current, is_erased=old == "erased")
        # Text that lives on under another name is not kept twice, unless it had a secret that was redacted there.
        if current and not is_same and (old == "replaced" or (old == "renamed" and redact(whole) != whole)):
            reason, fact = (REPLACED, fact_of(current, new)) if new else (FORGOTTEN, "")
            keep(change, folder, current, reason, fact, None if new else taken)
        if new and text is not None and content.is_forgotten:
            taken, data = (taken, None) if is_same else (_line_to_restore(folder, new), text.encode())
            keep(change, folder, new, FORGOTTEN, fact_of(new), taken, data=data, when=content.time)
        elif new and text is not None and not is_same:
            self._written[path] = text, content.time
            if folder != self._first_folder and needs_line(new, folder):  # Only the first one's MEMORY.md is synced.
                change.point_at(folder, new, current)
        if current and is_leaving:
            change.select(folder, current, False)
            self._removed.append(path)

    def commit(self) -> None:
        self._change.commit()
        write_files({path: text.encode() for path, (text, _) in self._written.items()})
        for path, (_, when) in self._written.items():
            os.utime(path, (when, when))
        # As after `restore`, the text holds again, so no kept copy of it may hide the conversations that tell it.
        for file, info in kept_versions(Store(self._change.project)).items():
            with suppress(UnreadableError):
                if (new := self._written.get(Path(info["path"]))) and read_text(file.with_suffix(".md")) == new[0]:
                    file.unlink()
                    file.with_suffix(".md").unlink()
        for path in self._removed:
            path.unlink(missing_ok=True)

    def _take_out(self, folder: Folder, entry: Entry, *, is_erased: bool) -> RemovedLines:
        """Return the lines that `restore` is to put back. A plain line is left for the sync of MEMORY.md to remove."""
        lines, linked = self._index
        is_plain = {lines[at] for at in linked.mentions(entry)} == {plain_line(entry, folder)}
        if is_erased or folder != self._first_folder or not is_plain:
            return self._change.take_out(folder, entry)
        return _line_to_restore(folder, entry)

    @cached_property
    def _index(self) -> tuple[list[str], LinkedLines]:
        lines = list(self._change.index(self._first_folder).file.lines)
        return lines, LinkedLines(lines, self._first_folder)

    def _entry(self, text: str, path: Path, folder: Folder) -> Entry:
        """As much of a memory that is not on disk yet as is needed to keep it."""
        fields, body = read_header(text)
        name, type, about = (" ".join(text_of(fields.get(name)).split()) for name in ("name", "type", "description"))
        told = name or path.stem, type or "general", about or first_line(body), body.strip("\n")
        return Entry(*told, path, folder.origin, self._change.project.today, is_superseded(fields))


def _line_to_restore(folder: Folder, entry: Entry) -> RemovedLines:
    """A plain line, at the end of MEMORY.md."""
    line = RemovedLine(_PAST_THE_END, "", plain_line(entry, folder).encode().hex(), "", None)
    return {str(folder.path): [line]} if needs_line(entry, folder) else {}
