"""Where requests are looked for, and what counts there."""

from __future__ import annotations

import os
from collections.abc import Iterator
from datetime import date, timedelta
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from ..settings import Project
from ..sources.journal import entries_under, written_since
from ..text.dates import date_in_path
from ..text.frontmatter import read_header
from ..text.values import Fields
from ..walk import NOTE_SUFFIXES, OUTSIDE, find_any_case, is_within, names_in, walk_notes
from .mail import split_mail


class Surface(NamedTuple):
    name: str
    role: str
    imperatives: bool
    """Whether "Reply to Erik" counts. Explicit markers count everywhere."""
    days: int | None
    """How far back it is scanned. None is any age."""
    places: tuple[str, ...]
    """Folders, which are read with their subfolders, and globs."""

    @property
    def is_mail(self) -> bool:
        return self.role == "communication"

    def split(self, text: str) -> tuple[Fields, str]:
        """A file's header fields and its body."""
        return split_mail(text) if self.is_mail else read_header(text)


# In the order in which their items press.
SURFACES = (
    Surface("email", "communication", True, 7, ("email",)),
    Surface("messages", "communication", True, 7, ("messages",)),
    Surface("tasks", "commitment", True, None, ("tasks/*",)),
    Surface("dispatch", "handoff", True, 7, ("state/dispatches",)),
    Surface("queue", "handoff", True, None, ("state/queue-*", "work-queue.*")),
    Surface("journal", "history", False, 2, ("journal",)),
)

MAX_JOURNAL_DAYS = 14

_IDLE_FOLDERS = ("templates", "archive", "archived", "filters", "locks")


Dated = Iterator[tuple[str, date | None]]


def window_of(surface: Surface, today: date, last_session: date | None) -> date | None:
    if surface.days is None:
        return None
    days = surface.days
    if surface.name == "journal":
        # With no session on record, the last one is taken to be the last working day.
        away = (today - last_session).days if last_session else 3 * (today.weekday() == 0)
        days = min(max(days, away), MAX_JOURNAL_DAYS)
    return today - timedelta(days)


def files_of(project: Project, surface: Surface, since: date | None, skipped: dict[str, str]) -> Dated:
    """The files that may be recent enough, each with its date where that is known unopened."""
    added = [place for name, place in project.settings.surfaces if name == surface.name]
    for place in (*surface.places, *added):
        named = project.locate(place)
        inside = named.is_relative_to(project.workspace)
        base = project.workspace if inside else Path(named.anchor)
        for path in _expand(base, named.relative_to(base).parts):
            if not is_within(path, base):
                skipped[str(path)] = OUTSIDE
            elif not path.is_dir():
                if path.suffix.lower() in NOTE_SUFFIXES and path.stem.lower() != "readme":
                    yield str(path), date_in_path(project.shown(path)) if surface.days else None
            elif place.endswith("*") and not place.endswith("**"):
                continue
            elif surface.name == "journal":
                yield from ((entry.path, entry.day) for entry in entries_under(path, base, since or date.min))
            else:
                yield from _files_under(path, base, surface, since, skipped)


def _expand(base: Path, parts: tuple[str, ...]) -> list[Path]:
    """The paths that a glob matches, in any case. `**` is any depth of folders."""
    found = [base]
    for position, part in enumerate(parts):
        if part == "**":
            if position < len(parts) - 1:
                found = [root / inner for root in found for inner, _ in walk_notes(root, base, {})]
        elif set(part) & set("*?["):
            names = [(folder, name) for folder in found for name in names_in(folder) if name[0] != "."]
            found = [folder / name for folder, name in names if fnmatch(name.lower(), part.lower())]
        else:
            found = [path for folder in found for path in find_any_case(folder, part)]
    return found


def _files_under(root: Path, boundary: Path, surface: Surface, since: date | None, skipped: dict[str, str]) -> Dated:
    def enters(folder: str) -> bool:
        return Path(folder).name.lower() not in _IDLE_FOLDERS

    for folder, notes in walk_notes(root, boundary, skipped, enters):
        place = os.path.join(root, folder)
        for name, status in notes:
            day = date_in_path(folder + name) if surface.days else None
            if not name.lower().startswith("readme.") and (day or not since or written_since(status, since)):
                yield place + name, day
