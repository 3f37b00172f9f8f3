"""Listing the recent files of a journal or a mailbox, without opening any or entering the folders of earlier days."""

import os
from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path

from ...store.walk import walk_notes
from ...text.dates import date_in_path

_SKIPPED_FOLDERS = ("templates", "archive", "archived", "filters", "locks")

DatedFiles = Iterator[tuple[str, date | None, os.stat_result]]


def recent_files(root: Path, boundary: Path, since: date | None, skipped: dict[str, str]) -> DatedFiles:
    """Yield the files that may be from `since` or later, each with the date in its path if it has one."""
    first = since or date.min

    def enters(folder: str) -> bool:
        return Path(folder).name.lower() not in _SKIPPED_FOLDERS and (date_in_path(folder) or first) >= first

    for folder, notes in walk_notes(root, boundary, skipped, enters):
        folder_day, place = date_in_path(folder), os.path.join(root, folder)
        for name, status in notes:
            day = folder_day or date_in_path(folder + name)
            if (day >= first if day else _written_since(status, first)) and not name.lower().startswith("readme."):
                yield place + name, day, status


def _written_since(status: os.stat_result, since: date) -> bool:
    """A file cannot be about a later day than the one on which it was last written."""
    return since.year < 1971 or max(status.st_mtime, status.st_ctime) >= datetime.combine(since, time()).timestamp()
