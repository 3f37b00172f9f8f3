"""Forgetting a memory in a way that can be undone, and bringing back any version that was kept."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..store.files import read_versioned, sync_folder
from ..text.decoding import normalise, read_bytes, read_text
from ..text.frontmatter import read_header
from ..text.quoting import one_line
from ..text.secrets import kind_of_secret
from .change import Change, RemovedLines, changing
from .entries import Entry, entry_of, name_key, read_entry
from .folders import Folder, is_in_any_git_tree, private_folder, user_folder
from .pointers import RemovedLine
from .scopes import folder_for, folder_of
from .store import Store, UnknownMemoryError, find_locked
from .versions import DISPLACED, FORGOTTEN, REPLACED, VERSION, fact_of, info_files, keep

VersionInfo = dict[str, Any]


def forgotten_facts(project: Project) -> list[tuple[float, str]]:
    """List when each memory was forgotten, superseded or replaced, with the text that is no longer true."""
    facts = []
    for file in info_files(project):
        # A damaged file is skipped here, and `restore` reports it.
        with suppress(AmbientError, OSError, KeyError, ValueError, TypeError):
            info = read_versioned(file, VERSION)
            if info["fact"]:
                facts.append((float(info["time"]), str(info["fact"])))
    return facts


def forgotten_memories(project: Project) -> list[Entry]:
    """Read the memories that the user has forgotten. One that learning retired has no fact, and is left out."""
    found = []
    for file, info in kept_versions(Store(project)).items():
        if info["reason"] == FORGOTTEN and info["fact"]:
            with suppress(UnreadableError):
                found.append(read_copy(file, info))
    return found


def read_copy(info_file: Path, info: VersionInfo) -> Entry:
    """Read a kept version as it was in its own place, which decides whether it counts as learned."""
    path = Path(info["path"])
    folder = Folder(info["origin"], path.parent.parent, Path(path.anchor))
    fields, body = read_header(read_text(info_file.with_suffix(".md")))
    return entry_of(fields, body, path, folder, date.fromtimestamp(info["modified"]))


def forget(store: Store, name: str) -> Entry:
    with changing(store.project) as change:
        folder, entry = find_locked(change, name)
        keep(change, folder, entry, FORGOTTEN, fact_of(entry), change.take_out(folder, entry))
        change.select(folder, entry, False)
        change.commit()
        entry.path.unlink()
        sync_folder(entry.path.parent)
    return entry


def kept_versions(store: Store) -> dict[Path, VersionInfo]:
    """Map each kept version's JSON file to its fields, newest first."""
    return {path: info for path in info_files(store.project) if (info := read_versioned(path, VERSION))}


def restore(store: Store, name: str) -> Entry:
    """Bring back the previous version. Each further call goes one version back, and finally returns to the newest."""
    with changing(store.project) as change:
        versions = _versions_named(name, kept_versions(store))
        places = {file: _place(change, file, info) for file, info in versions.items()}
        # The checkouts of a project share the kept versions, and this one's own come first.
        folder, path = min(places.values(), key=lambda place: _is_another_checkouts(change, place[0]))
        change.lock(folder)
        versions = {file: info for file, info in versions.items() if places[file][1] == path}
        chosen = _next_version(versions, folder.target(path))
        return _restore(change, folder, path, chosen, versions[chosen])


def _versions_named(name: str, versions: dict[Path, VersionInfo]) -> dict[Path, VersionInfo]:
    def names_of(info: VersionInfo) -> tuple[str, ...]:
        return info["name"], f"{info['origin']}:{info['name']}", Path(info["path"]).stem

    for key in (str.casefold, name_key):
        wanted = key(normalise(name).strip())
        if found := {file: info for file, info in versions.items() if wanted in map(key, names_of(info))}:
            return found
    raise UnknownMemoryError(f"there is no forgotten memory named {one_line(name, 80)!r}")


def _read_copy(info_file: Path) -> Entry:
    return read_entry(info_file.with_suffix(".md"), Folder("", info_file.parent, Path(info_file.anchor)))


def _is_another_checkouts(change: Change, folder: Folder) -> bool:
    return folder.origin == "workspace" and folder not in change.folders


def _place(change: Change, info_file: Path, info: VersionInfo) -> tuple[Folder, Path]:
    project, path = change.project, Path(info["path"])
    checkouts = (Folder("workspace", Path(top, "memory"), Path(top)) for top in project.identity.present_folders())
    known = [*change.folders, private_folder(project), user_folder(project)]
    if folder := folder_of(path, [*known, *(folder for folder in checkouts if folder.path.is_dir())]):
        return folder, path
    # Its folder has moved, or is no longer in use.
    if info_file.parent.parent == project.environment.data_folder:
        folder = user_folder(project)
    elif path.is_relative_to(project.environment.data_folder):
        folder = private_folder(project)
    else:
        folder = folder_for(project, _read_copy(info_file).type, None, is_secret=_holds_secret(info_file))
    return folder, folder.path / path.name


def _holds_secret(info_file: Path) -> bool:
    return bool(kind_of_secret(read_text(info_file.with_suffix(".md"))))


def _next_version(versions: dict[Path, VersionInfo], path: Path) -> Path:
    """Choose the version to restore.

    A memory that was saved again after a `forget` is a new memory, so no version from before may replace it.
    """
    reachable: list[Path] = []
    for file, info in versions.items():
        copy = file.with_suffix(".md")
        if info["reason"] == FORGOTTEN:
            if not os.path.lexists(path) or read_bytes(path) == read_bytes(copy):
                return file if not reachable or not os.path.lexists(path) else reachable[0]
            if not reachable:
                raise AmbientError(f"a newer memory is at {path}; the forgotten one is kept at {copy}")
            break
        reachable.append(file)
    return next((file for file in reachable if versions[file]["reason"] != DISPLACED), reachable[-1])


def _restore(change: Change, folder: Folder, path: Path, info_file: Path, info: VersionInfo) -> Entry:
    copy = info_file.with_suffix(".md")
    try:
        data, entry = read_bytes(copy), read_copy(info_file, info | {"path": path})._replace(name=info["name"])
    except UnreadableError as reason:
        raise AmbientError(f"{copy}: {reason}; nothing was changed") from None
    try:
        current = read_entry(path, folder) if os.path.lexists(path) else None
    except UnreadableError as reason:
        raise AmbientError(f"{path} is in the way ({reason}); the memory is kept at {copy}") from None
    # A version from before `init --team` may hold a secret. A file that was forgotten has been in the tree already.
    is_earlier = info["reason"] == REPLACED
    if is_earlier and is_in_any_git_tree(change.project, path) and _holds_secret(info_file):
        raise AmbientError(f"the version before holds what looks like a secret, so it stays out of git, at {copy}")
    if current and read_bytes(folder.target(path)) != data:
        taken = change.take_out(folder, current) if entry.is_superseded else None
        keep(change, folder, current, DISPLACED, "" if current.is_superseded else fact_of(current, entry), taken)
    change.files[folder.target(path)] = data
    if info["selected"] or entry.is_superseded:
        change.select(folder, entry, not entry.is_superseded)
    taken = _removed_lines(info, folder)
    change.put_back(folder, entry, taken)
    # A memory that had no line when it was forgotten gets none.
    if current or any(taken.values()) or info["reason"] != FORGOTTEN:
        change.point_at(folder, entry, current or entry)
    change.commit()
    path.chmod(info["mode"])
    os.utime(path, (time.time(), info["modified"]))
    info_file.unlink()
    copy.unlink()
    return read_entry(path, folder)


def _removed_lines(info: VersionInfo, folder: Folder) -> RemovedLines:
    taken = {place: [RemovedLine(**line) for line in lines] for place, lines in info["taken"].items()}
    # The first lines are from the memory's own folder, which may have moved since.
    return {str(folder.path) if not at else place: lines for at, (place, lines) in enumerate(taken.items())}
