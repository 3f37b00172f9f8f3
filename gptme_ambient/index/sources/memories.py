"""Memory folders: topic files, daily logs, and what is written in MEMORY.md itself."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...project import Project
from ...store.walk import OUTSIDE, Listing, is_within, walk_notes
from ...text.cleaning import clean
from ...text.dates import date_in_header, date_in_path, day_modified
from ...text.decoding import read_text
from ...text.learned import is_learned, learned_in
from ...text.markdown import without_comments
from ...text.values import field_text, text_of
from .documents import Reading
from .formats import read_markup
from .markdown_notes import documents_of, is_superseded
from .notes import NoteSource

MEMORY = "memory"
# A session is given this much of an index, so recall need only look past it.
GIVEN_LINES, GIVEN_BYTES = 200, 25_000

_POINTER = r"(?m)^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\W{0,3}\[[^\n]{0,400}?\]\([^():\n]{1,300}\.md\).*"


class MemorySource(NoteSource):
    gives_remedies, topics_in = "first", "text"

    def __init__(self, project: Project, root: Path, boundary: Path, origin: str) -> None:
        super().__init__(project, MEMORY, root, boundary)
        self.origin = origin

    def listing(self, skipped: dict[str, str]) -> Iterator[tuple[str, Listing]]:
        return walk_notes(self.root, self.boundary, skipped)

    def read_note(self, name: str) -> Reading:
        text = read_text(self.path(name))
        if name.lower() == "memory.md":
            return self._read_index(name, without_comments(text))
        fields, body = read_markup(text, name)
        if is_superseded(fields, body):
            return Reading()
        saved_as, description = text_of(fields.get("name")), field_text(fields, "description")
        stated = date_in_header(fields) or date_in_path(name) if saved_as else date_in_path(name)
        day = min(stated or date_in_header(fields) or self.day_changed(name), day_modified(self.path(name)))
        body = body if description in body else f"{description}\n\n{body}"
        documents = documents_of(fields, body, name, day, saved_as)
        if is_learned(name, fields):  # It is given only by its cues.
            learned = learned_in(fields, 0)
            data = {"learned_from": [learned.conversation, learned.turn]}
            documents = tuple(
                document._replace(is_search_only=True, data={**document.data, **data}) for document in documents
            )
        return Reading(documents)

    def _read_index(self, name: str, text: str) -> Reading:
        """Read MEMORY.md without the lines that point to topic files, which speak for themselves."""
        lines, day = clean(text).split("\n"), self.day_changed(name)
        given = min(GIVEN_LINES, text.encode()[:GIVEN_BYTES].count(b"\n") + (len(text.encode()) < GIVEN_BYTES))
        head, tail = (re.sub(_POINTER, "", "\n".join(part)) for part in (lines[:given], lines[given:]))
        return Reading(
            tuple(
                document._replace(is_search_only=part is head)
                for part in (head, tail)
                if re.search(r"(?m)^[^#\n]*\w", part)
                for document in documents_of({}, part, name, day, name)
            )
        )


class RootIndexSource(MemorySource):
    """A MEMORY.md at the top of the workspace, without the files around it."""

    def __init__(self, project: Project, file: Path) -> None:
        super().__init__(project, file.parent, project.workspace, "workspace")
        self._name = file.name

    def find(self, name: str) -> list[str]:
        return [id for id in super().find(name) if id == self._name]

    def listing(self, skipped: dict[str, str]) -> Iterator[tuple[str, Listing]]:
        if not is_within(self.path(self._name), self.boundary):
            skipped[self.path(self._name)] = OUTSIDE
            return
        with suppress(OSError):
            yield "", [(self._name, os.stat(self.path(self._name)))]
