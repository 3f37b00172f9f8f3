"""Listing the notes under a folder, without following links out of bounds."""

from __future__ import annotations

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx", ".txt", ".rst", ".org")
OUTSIDE = "a link that leads outside the workspace or to a hidden file"

# Where a folder can be listed by descriptor, each stat skips the walk down its path.
_BY_DESCRIPTOR = os.scandir in os.supports_fd
_NEVER_NOTES = ("node_modules", "__pycache__")

Listing = list[tuple[str, os.stat_result]]


def is_within(path: str | Path, boundary: Path) -> bool:
    """Whether a path stays inside the boundary, with no link on it that leads to a hidden file or folder there.

    A hidden folder that the path itself spells out is allowed, since whoever named it was vetted.
    The root of the file system is the boundary of the user's own folders, and allows everything.
    """
    real, base = Path(os.path.realpath(path)), Path(os.path.realpath(boundary))
    if not real.is_relative_to(base):
        return False
    parts = real.parts[len(base.parts) :]
    hidden = max((depth for depth, part in enumerate(parts, 1) if part[0] == "."), default=0)
    if not hidden or base == base.parent:
        return True
    named = Path(os.path.abspath(path))
    return any(named.is_relative_to(os.path.join(start, *parts[:hidden])) for start in (base, boundary))


def is_under(folder: str, places: Iterable[str]) -> bool:
    """Whether a folder is one of the places or lies below one, going by the names alone."""
    return any(folder == place or folder.startswith(os.path.join(place, "")) for place in places)


def is_git_folder(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects")


def find_any_case(parent: Path, relative: str) -> list[Path]:
    """The existing paths that spell `relative` in any case, such as `Journal` for `journal`."""
    found = [parent]
    for part in Path(relative).parts:
        found = [
            folder / name
            for folder in found
            for name in ([part] if part == ".." else names_in(folder))
            if name.casefold() == part.casefold()
        ]
    return found


def names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def walk_notes(
    root: Path,
    boundary: Path,
    skipped: dict[str, str],
    enters: Callable[[str], bool] = lambda folder: True,
) -> Iterator[tuple[str, Listing]]:
    """Yield each folder, as `` or `sub/folder/`, with its notes. Put what is no note in `skipped`."""
    if not is_within(root, boundary):
        skipped[str(root)] = OUTSIDE
        return
    pending, walked = [""], [Path(os.path.realpath(root))]
    while pending:
        folder = pending.pop()
        place = os.path.join(root, folder)
        try:
            notes, subfolders, others = _list(place)
        except OSError as error:
            skipped[os.path.normpath(place)] = f"cannot be read ({error.strerror})"
            continue
        for name in others:
            if status := _follow(place + name, boundary, walked, skipped):
                if stat.S_ISDIR(status.st_mode):
                    subfolders.append(name)
                else:
                    notes.append((name, status))
        pending += [inner for name in subfolders if enters(inner := f"{folder}{name}/")]
        yield folder, notes


def _list(place: str) -> tuple[Listing, list[str], list[str]]:
    """Plain notes, plain folders, and the names that need a closer look."""
    notes: Listing = []
    subfolders, others = [], []
    handle = os.open(place, os.O_RDONLY | os.O_DIRECTORY) if _BY_DESCRIPTOR else place
    try:
        with os.scandir(handle) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == ".":
                    continue
                if entry.is_file(follow_symlinks=False):
                    if name.endswith(".md") or name.lower().endswith(NOTE_SUFFIXES):
                        try:
                            notes.append((name, entry.stat()))
                        except OSError:
                            others.append(name)
                elif not entry.is_dir(follow_symlinks=False):
                    others.append(name)
                elif name not in _NEVER_NOTES:
                    subfolders.append(name)
    finally:
        if isinstance(handle, int):
            os.close(handle)
    return notes, subfolders, sorted(others)


def _follow(path: str, boundary: Path, walked: list[Path], skipped: dict[str, str]) -> os.stat_result | None:
    try:
        status = os.stat(path)
    except OSError as error:
        skipped[path] = f"cannot be read ({error.strerror})"
        return None
    target = Path(os.path.realpath(path))
    if not is_within(path, boundary):
        skipped[path] = OUTSIDE
    elif stat.S_ISDIR(status.st_mode):
        if not any(target.is_relative_to(seen) or seen.is_relative_to(target) for seen in walked):
            walked.append(target)
            return status
        skipped[path] = "a link that loops, or leads to a folder that is read already"
    elif not stat.S_ISREG(status.st_mode):
        skipped[path] = "not a regular file"
    elif path.lower().endswith(NOTE_SUFFIXES):
        return status
    return None
