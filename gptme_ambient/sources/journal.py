"""Recent journal entries, found without opening the old ones."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple

from ..errors import UnreadableError
from ..text.dates import date_in_path
from ..text.decoding import read_text
from ..text.frontmatter import read_header
from ..walk import find_any_case, walk_notes
from .note import date_of


class JournalEntry(NamedTuple):
    path: str
    day: date
    modified: float


def written_since(status: os.stat_result, since: date) -> bool:
    """A file cannot be about a later day than the one on which it was last written."""
    return since.year < 1971 or max(status.st_mtime, status.st_ctime) >= datetime.combine(since, time()).timestamp()


def journal_entries(workspace: Path, since: date) -> Iterator[JournalEntry]:
    for root in find_any_case(workspace, "journal"):
        yield from entries_under(root, workspace, since)


def entries_under(root: Path, boundary: Path, since: date) -> Iterator[JournalEntry]:
    def enters(folder: str) -> bool:
        return folder.lower() != "templates/" and (date_in_path(folder) or since) >= since

    for folder, notes in walk_notes(root, boundary, {}, enters):
        folder_day, place = date_in_path(folder), os.path.join(root, folder)
        for name, status in notes:
            day = folder_day or date_in_path(folder + name)
            if day is None and written_since(status, since):
                try:
                    day = date_of(place + name, name, read_header(read_text(place + name))[0])
                except UnreadableError:
                    continue
            if day and day >= since:
                yield JournalEntry(place + name, day, status.st_mtime)
