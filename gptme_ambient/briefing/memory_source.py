"""A memory folder as a source for recall."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path

from ..errors import UnreadableError
from ..memory.advice import missing_files
from ..memory.entries import is_index_name, read_entry
from ..memory.folders import Folder
from ..memory.index_file import overflow
from ..recall.sources import Source
from ..settings import Project
from ..sources.note import Note, day_modified, read_note
from ..text.cleaning import clean
from ..text.dates import describe_age
from ..text.decoding import read_text
from ..walk import Listing, walk_notes


class MemorySource(Source):
    """Topic files, and the lines of MEMORY.md that its cap keeps out of a session."""

    def __init__(self, project: Project, folder: Folder) -> None:
        super().__init__(project, "memory", folder.path)
        self._folder = folder

    def listing(self, skipped: dict[str, str], is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Listing]]:
        return walk_notes(self.root, self._folder.boundary, skipped, is_wanted)

    def read(self, name: str) -> Note | None:
        path = Path(self.path(name))
        if name.lower() == "memory.md":
            return Note(name, day_modified(path), overflow(read_text(path)))
        if is_index_name(name):
            return read_note(str(path), name)
        entry = read_entry(path, self._folder)
        if entry.is_superseded:
            return None
        body = entry.body if entry.description in entry.body else f"{entry.description}\n\n{entry.body}"
        return Note(clean(entry.name), entry.updated, clean(body), clean(entry.description))

    def remarks(self, name: str, day: date) -> tuple[str, tuple[str, ...]]:
        try:
            missing = missing_files(self.body(name), self.project.workspace, self.root)
        except UnreadableError:
            missing = []
        age = describe_age(day, self.project.today)
        origin = "" if self._folder.origin == "ambient" else f", from {self._folder.origin}"
        cautions = [f"names `{file}`, which no longer exists" for file in missing[:2]]
        return ("saved today" if age == "today" else age) + origin, tuple(cautions)
