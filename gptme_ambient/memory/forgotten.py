"""Forgetting a memory in a way that can be undone, and bringing back any version that was kept."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..storage import read_versioned, sync_folder
from ..text.decoding import normalise, read_bytes
from ..text.quoting import one_line
from .change import Change, RemovedLines, changing
from .entries import Entry, file_name, read_entry
from .folders import Folder, private_folder, user_folder
from .pointers import RemovedLine
from .scopes import folder_for, folder_of
from .store import Store, UnknownMemoryError, find_locked
from .versions import DISPLACED, FORGOTTEN, VERSION, fact_of, info_files, keep

VersionInfo = dict[str, Any]


def forgotten_facts(project: Project) -> list[tuple[float, str]]:
    """When each memory was forgotten, superseded or replaced, and the text that is no longer true."""
    facts = []
    for file in info_files(project):
        # A damaged file is skipped here, and `restore` reports it.
        with suppress(AmbientError, OSError, KeyError, ValueError, TypeError):
            info = read_versioned(file, VERSION)
            if info["version"] == 1:
                facts.append((int(file.name.partition("-")[0]) / 1e9, fact_of(_read_copy(file))))
            elif info["fact"]:
                facts.append((float(info["time"]), str(info["fact"])))
    return facts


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

    wanted, file = normalise(name).strip().casefold(), file_name(name.encode(errors="replace").decode())

    def is_wanted(info: VersionInfo) -> bool:
        path, own = Path(info["path"]), info["name"].casefold()
        return wanted in (own, f"{info.get('origin')}:{own}", path.stem.casefold()) or path.name == file

    with changing(store.project) as change:
        versions = {path: info for path, info in kept_versions(store).items() if is_wanted(info)}
        if not versions:
            raise UnknownMemoryError(f"there is no forgotten memory named {one_line(name, 80)!r}")
        newest = next(iter(versions.values()))
        folder, path = _place(change, next(iter(versions)), newest)
        change.lock(folder)
        versions = {file: info for file, info in versions.items() if _place(change, file, info)[1] == path}
        chosen = _next_version(versions, folder.target(path))
        return _restore(change, folder, path, chosen, versions[chosen])


def _read_copy(info_file: Path) -> Entry:

    return read_entry(info_file.with_suffix(".md"), Folder("", info_file.parent, Path(info_file.anchor)))


def _place(change: Change, info_file: Path, info: VersionInfo) -> tuple[Folder, Path]:

    project, path = change.project, Path(info["path"])
    if folder := folder_of(path, [*change.folders, private_folder(project), user_folder(project)]):
        return folder, path
    # Its folder has moved, or is no longer in use.
    if info_file.parent.parent == project.environment.data_folder:
        folder = user_folder(project)
    elif path.is_relative_to(project.environment.data_folder):
        folder = private_folder(project)
    else:
        folder = folder_for(project, _read_copy(info_file).type, None)
    return folder, folder.path / path.name


def _next_version(versions: dict[Path, VersionInfo], path: Path) -> Path:
    """Choose the version to restore.

    A memory that was saved again after a `forget` is a new memory, so no version from before may replace it.
    """
    reachable: list[Path] = []
    for file, info in versions.items():
        copy = file.with_suffix(".md")
        if info.get("reason", FORGOTTEN) == FORGOTTEN:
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
        data, entry = read_bytes(copy), _read_copy(info_file)._replace(name=info["name"], path=path)
    except UnreadableError as reason:
        raise AmbientError(f"{copy}: {reason}; nothing was changed") from None
    try:
        current = read_entry(path, folder) if os.path.lexists(path) else None
    except UnreadableError as reason:
        raise AmbientError(f"{path} is in the way ({reason}); the memory is kept at {copy}") from None
    if current and read_bytes(folder.target(path)) != data:
        taken = change.take_out(folder, current) if entry.is_superseded else None
        keep(change, folder, current, DISPLACED, "" if current.is_superseded else fact_of(current, entry), taken)
    change.files[folder.target(path)] = data
    if info["selected"] or entry.is_superseded:
        change.select(folder, entry, not entry.is_superseded)
    taken = _removed_lines(info, folder)
    change.put_back(folder, entry, taken)
    # A memory that had no line when it was forgotten gets none.
    if current or any(taken.values()) or info.get("reason", FORGOTTEN) != FORGOTTEN:
        change.point_at(folder, entry, current or entry)
    change.commit()
    path.chmod(info["mode"])
    os.utime(path, (time.time(), info["modified"]))
    info_file.unlink()
    copy.unlink()
    return read_entry(path, folder)


def _removed_lines(info: VersionInfo, folder: Folder) -> RemovedLines:

    if info["version"] == 1:
        return {str(folder.path): [RemovedLine(at, "", line.encode().hex(), "", None) for at, line in info["pointers"]]}
    taken = {place: [RemovedLine(**line) for line in lines] for place, lines in info["taken"].items()}
    # The first lines are from the memory's own folder, which may have moved since.
    return {str(folder.path) if not at else place: lines for at, (place, lines) in enumerate(taken.items())}
