"""Tidying up after an exchange that was killed."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import AmbientError, UnreadableError
from ..history.leftovers import remove_temporary_files
from ..history.record_files import kept_folder
from ..memory.change import changing
from ..memory.entries import Entry, read_entry
from ..memory.folders import Folder
from ..memory.links import links_in
from ..project import Project
from ..recall.erasing import name_digest
from ..storage import make_private_folder
from ..walk import names_in

_WHOLE_EXCHANGE = "exchange"


@contextmanager
def marked_unfinished(project: Project, item: str = _WHOLE_EXCHANGE) -> Iterator[None]:
    """An empty file stands for the work, or for one memory's part of it, and a kill leaves it behind."""
    with suppress(OSError):
        make_private_folder(_marks(project))
        (_marks(project) / item).touch(0o600)
    try:
        yield
    except AmbientError:  # A refusal leaves nothing half written.
        _unmark(project, item)
        raise
    _unmark(project, item)


def tidy_up(project: Project, folders: Sequence[Folder]) -> None:
    """What was half written may hold text that is erased later. The caller holds the lock on syncing."""
    if not (marks := names_in(_marks(project))):
        return
    with changing(project) as change:
        for place in (kept_folder(project), project.data_folder / "forgotten", *(one.path for one in folders)):
            remove_temporary_files(place)
        # MEMORY.md is written before the memory, so its line may tell of a version that never came.
        for folder in (one for one in folders if one.index_file.exists()):
            index = change.index(folder)
            files = {
                link.file for line in index.file.lines for link in links_in(line) if name_digest(link.file) in marks
            }
            for path in (folder.path / file for file in sorted(files)):
                with suppress(UnreadableError):
                    entry = read_entry(path, folder) if os.path.lexists(path) else None
                    index.take_out(Entry(path.stem, "", "", "", path, folder.origin, project.today), change.entries())
                    if entry:
                        change.point_at(folder, entry, entry)
        change.commit()
    for mark in marks:
        _unmark(project, mark)


def _unmark(project: Project, item: str) -> None:
    with suppress(OSError):
        (_marks(project) / item).unlink()


def _marks(project: Project) -> Path:
    return project.shared_cache_folder / "sync" / "unfinished"
