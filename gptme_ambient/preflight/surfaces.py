"""Where requests are looked for, and what counts there."""

import os
import re
from datetime import date, timedelta
from fnmatch import fnmatch, translate
from pathlib import Path
from typing import NamedTuple

from ..index.sources.journal import DatedFiles, recent_files
from ..project import Project
from ..store.walk import NOTE_SUFFIXES, find_any_case, names_in, walk_notes
from ..text.dates import date_in_path


class Surface(NamedTuple):
    name: str
    role: str
    imperatives: bool
    """This is true if "Reply to Erik" counts here. Explicit markers count everywhere."""
    days: int | None
    """The scan goes back this many days. None means no limit."""
    places: tuple[str, ...]
    """Each is a glob, or a folder that is read with its subfolders."""

    @property
    def is_mail(self) -> bool:
        return self.role == "communication"


# The surfaces with the most pressing items come first.
SURFACES = (
    Surface("email", "communication", True, 7, ("email",)),
    Surface("messages", "communication", True, 7, ("messages",)),
    Surface("tasks", "commitment", True, None, ("tasks/*",)),
    Surface("dispatch", "handoff", True, 7, ("state/dispatches",)),
    Surface("queue", "handoff", True, None, ("state/queue-*", "work-queue.*")),
    Surface("journal", "history", False, 2, ("journal",)),
)

MAX_JOURNAL_DAYS = 14

_OUTGOING = ("sent", "outbox", "drafts")


def window_of(surface: Surface, today: date, last_session: date | None) -> date | None:
    """Return the first day that is scanned, or None if there is no limit."""
    if surface.days is None:
        return None
    days = surface.days
    if surface.name == "journal":
        # With no session in the log, the last one is assumed to have been on the last working day.
        if last_session:
            days = max(days, (today - last_session).days)
        elif today.weekday() == 0:
            days = max(days, 3)
        days = min(days, MAX_JOURNAL_DAYS)
    return today - timedelta(days)


def box_of(path: str) -> str:
    """Return the name of the mailbox that holds a message, such as `inbox`."""
    return os.path.basename(os.path.dirname(path)).lower()


def is_outgoing(path: str) -> bool:
    """Whether we wrote the message, so that its requests are for someone else."""
    return box_of(path) in _OUTGOING


def shown_path(project: Project, path: str) -> str:
    """Do what `Project.shown` does, without making two `Path` objects for each of thousands of tasks."""
    return path.removeprefix(os.path.join(project.workspace, "")).replace(os.sep, "/")


def files_of(project: Project, surface: Surface, since: date | None, skipped: dict[str, str]) -> DatedFiles:
    """Yield the files that may be recent enough, each with its date if its path gives one."""
    added = [place for name, place in project.settings.surfaces if name == surface.name]
    for place in (*surface.places, *added):
        named = project.locate(place)
        inside = named.is_relative_to(project.workspace)
        base = project.workspace if inside else Path(named.anchor)
        parts = named.relative_to(base).parts
        if place.lower().endswith((*NOTE_SUFFIXES, "*")) and not place.endswith("**"):
            for folder in _folders_matching(base, parts[:-1]):
                yield from _files_matching(project, folder, parts[-1], base, surface, skipped)
            continue
        for folder in _folders_matching(base, parts[:-1] if place.endswith("**") else parts):
            # A date in a task's or a queue's name is not the date of its requests.
            for path, day, status in recent_files(folder, base, since if surface.days else None, skipped):
                yield path, day if surface.days else None, status


def _files_matching(
    project: Project, folder: Path, pattern: str, boundary: Path, surface: Surface, skipped: dict[str, str]
) -> DatedFiles:
    matches, place = re.compile(translate(pattern.lower())).match, os.path.join(folder, "")
    passed_over: dict[str, str] = {}
    for _, notes in walk_notes(folder, boundary, passed_over, lambda inner: False):
        for name, status in notes:
            if matches(lowered := name.lower()) and not lowered.startswith("readme."):
                yield place + name, date_in_path(shown_path(project, place + name)) if surface.days else None, status
    for path, reason in passed_over.items():
        if path == str(folder) or matches(os.path.basename(path).lower()):
            skipped[path] = reason


def _folders_matching(base: Path, parts: tuple[str, ...]) -> list[Path]:
    """List the folders that a glob matches, in any case. `**` is any depth of folders."""
    found = [base]
    for part in parts:
        if part == "**":
            found = [root / inner for root in found for inner, _ in walk_notes(root, base, {})]
        elif set(part) & set("*?["):
            names = [(folder, name) for folder in found for name in names_in(folder) if name[0] != "."]
            found = [folder / name for folder, name in names if fnmatch(name.lower(), part.lower())]
        else:
            found = [path for folder in found for path in find_any_case(folder, part)]
    return list(filter(os.path.isdir, found))
