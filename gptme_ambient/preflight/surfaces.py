"""Where requests are looked for, and what counts there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from datetime import date, timedelta
from fnmatch import fnmatch, translate
from pathlib import Path
from typing import NamedTuple

from ..project import Project
from ..sources.journal import journal_files, written_since
from ..text.dates import date_in_path
from ..walk import NOTE_SUFFIXES, OUTSIDE, find_any_case, is_within, names_in, walk_notes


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


Dated = Iterator[tuple[str, date | None, os.stat_result]]


def window_of(surface: Surface, today: date, last_session: date | None) -> date | None:
    if surface.days is None:
        return None
    days = surface.days
    if surface.name == "journal":
        # With no session on record, the last one is taken to be the last working day.
        away = (today - last_session).days if last_session else 3 * (today.weekday() == 0)
        days = min(max(days, away), MAX_JOURNAL_DAYS)
    return today - timedelta(days)


def shown_path(project: Project, path: str) -> str:
    """As `Project.shown`, without the cost of two `Path`s for each of thousands of tasks."""
    return path.removeprefix(os.path.join(project.workspace, "")).replace(os.sep, "/")


def files_of(project: Project, surface: Surface, since: date | None, skipped: dict[str, str]) -> Dated:
    """The files that may be recent enough, each with its date where that is known unopened."""
    added = [place for name, place in project.settings.surfaces if name == surface.name]
    for place in (*surface.places, *added):
        named = project.locate(place)
        inside = named.is_relative_to(project.workspace)
        base = project.workspace if inside else Path(named.anchor)
        parts = named.relative_to(base).parts
        if place.endswith("*") and not place.endswith("**"):
            for folder in _expand(base, (*parts[:-1], ".")):
                yield from _files_matching(project, folder, parts[-1], base, surface, skipped)
            continue
        for path in _expand(base, parts):
            if not is_within(path, base):
                skipped[str(path)] = OUTSIDE
            elif not path.is_dir():
                if path.suffix.lower() in NOTE_SUFFIXES and path.stem.lower() != "readme":
                    try:
                        yield str(path), date_in_path(project.shown(path)) if surface.days else None, path.stat()
                    except OSError as error:
                        skipped[str(path)] = f"cannot be read ({error.strerror})"
            elif surface.name == "journal":
                yield from journal_files(path, base, since or date.min)
            else:
                yield from _files_under(path, base, surface, since, skipped)


def _files_matching(
    project: Project, folder: Path, pattern: str, boundary: Path, surface: Surface, skipped: dict[str, str]
) -> Dated:
    """One listing of the folder, since resolving thousands of tasks one by one would take most of the scan."""
    if not folder.is_dir():
        return
    matches, place = re.compile(translate(pattern.lower())).match, os.path.join(folder, "")
    passed_over: dict[str, str] = {}
    for _, notes in walk_notes(folder, boundary, passed_over, lambda inner: False):
        for name, status in notes:
            if matches(lowered := name.lower()) and lowered.rpartition(".")[0] != "readme":
                yield place + name, date_in_path(project.shown(place + name)) if surface.days else None, status
    for path, reason in passed_over.items():
        if path == str(folder) or matches(os.path.basename(path).lower()):
            skipped[path] = reason


def _expand(base: Path, parts: tuple[str, ...]) -> list[Path]:
    """The paths that a glob matches, in any case. `**` is any depth of folders."""
    found = [base]
    for position, part in enumerate(parts):
        if part == "**":
            if position < len(parts) - 1:
                found = [root / inner for root in found for inner, _ in walk_notes(root, base, {})]
        elif part == ".":
            continue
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
                yield place + name, day, status
