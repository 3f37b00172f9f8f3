"""Recent journal entries, found without opening the old ones."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple

from ...errors import UnreadableError
from ...store.walk import find_any_case, walk_notes
from ...text.dates import date_in_header, date_in_path
from ...text.decoding import read_text
from ...text.frontmatter import read_header


class JournalEntry(NamedTuple):
    path: str
    day: date
    modified: float


def day_modified(status: os.stat_result) -> date:
    try:
        return date.fromtimestamp(status.st_mtime)
    except (OSError, ValueError, OverflowError):
        return date.max if status.st_mtime > 0 else date.min


def written_since(status: os.stat_result, since: date) -> bool:
    """A file cannot be about a later day than the one on which it was last written."""
    return since.year < 1971 or max(status.st_mtime, status.st_ctime) >= datetime.combine(since, time()).timestamp()


def journal_entries(workspace: Path, since: date) -> Iterator[JournalEntry]:

    for root in find_any_case(workspace, "journal"):
        for path, day, status in journal_files(root, workspace, since):
            try:
                # The time of the file comes last, because a checkout resets it.
                day = day or date_in_header(read_header(read_text(path))[0]) or day_modified(status)
            except UnreadableError:
                continue
            if day >= since:
                yield JournalEntry(path, day, status.st_mtime)


def journal_files(root: Path, boundary: Path, since: date) -> Iterator[tuple[str, date | None, os.stat_result]]:
    """The files that may be recent enough, unopened, each with the date in its path."""

    def enters(folder: str) -> bool:
        return folder.lower() != "templates/" and (date_in_path(folder) or since) >= since

    for folder, notes in walk_notes(root, boundary, {}, enters):
        folder_day, place = date_in_path(folder), os.path.join(root, folder)
        for name, status in notes:
            day = folder_day or date_in_path(folder + name)
            if day >= since if day else written_since(status, since):
                yield place + name, day, status
