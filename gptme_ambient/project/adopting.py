"""`adopt`, which is the only way in which two projects become one."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError
from ..store.database import Database
from ..store.files import locked, make_private_folder, remove_path
from ..text.items import memory_origin
from .folders import (
    FOLDER_LOCK,
    RECORDS,
    SYNC_LOCK,
    adopted_folder,
    cache_folders,
    data_folders,
    memories_lock,
    name_digest,
    name_for_path,
)
from .listing import former_paths, in_use_at, stored_projects
from .merging import copy_data, count_memories
from .project import Project
from .reconciling import store_identity
from .registering import register
from .registry import Registration, read_registrations, write_registration
from .state import finish_import

_TABLES = ("places", "claims", "state", "sessions", "log", "items")


class Adopted(NamedTuple):
    memories: int
    renamed: dict[str, str]
    """The new file name of each memory whose own name was taken."""
    kept_at: Path
    """This folder keeps the other project's memories as they were."""


def adopt(project: Project, name_or_path: str) -> Adopted:
    """Take over the data of an orphan, or of a project with the same origin. If it is cut short, run it again."""
    environment = project.environment
    register(project)
    other, paths = _chosen(project, name_or_path)
    source = data_folders(environment) / other.name
    kept_at = adopted_folder(environment) / f"{other.name}-{time.time_ns()}"
    with ExitStack() as locks:
        # A sync takes its locks in this order too.
        both = sorted([source, project.data_folder])
        for lock in [*(folder / SYNC_LOCK for folder in both), memories_lock(environment)]:
            locks.enter_context(locked(lock))
        for folder in both:
            locks.enter_context(locked(folder / "memory" / FOLDER_LOCK))
        with project.database(write=True) as database:
            for folder in both:
                finish_import(database, environment, folder.name)
        memories, renamed = count_memories(source), copy_data(source, project.data_folder)
        with project.database(write=True) as database:
            _merge_state(database, project.data_folder.name, other.name, renamed)
            _join(database, project.data_folder.name, other, paths)
            store_identity(project, database)
        remove_path(source / RECORDS)
        make_private_folder(kept_at.parent)
        source.rename(kept_at)
    remove_path(cache_folders(environment) / other.name)
    return Adopted(memories, renamed, kept_at)


def _join(database: Database, name: str, other: Registration, paths: list[Path]) -> None:
    own = next(each for each in read_registrations(database) if each.name == name)
    # A checkout that was known by its path alone is left out, or the next folder at that path would join the project.
    checkouts = [known for known in other.checkouts if known.id or (known.origin and known.origin == own.origin)]
    write_registration(database, own._replace(checkouts=[*checkouts, *own.checkouts], notice=""))
    database.run("DELETE FROM projects WHERE name = ?", other.name)
    database.run("DELETE FROM checkouts WHERE project = ?", other.name)
    for table in _TABLES:
        database.run(f"UPDATE OR IGNORE {table} SET project = ? WHERE project = ?", name, other.name)
        database.run(f"DELETE FROM {table} WHERE project = ?", other.name)
    for path in map(str, paths):
        database.run("INSERT OR IGNORE INTO places VALUES (?, ?, 0, 0)", path, name)
        database.run("UPDATE places SET since = 0 WHERE path = ? AND project = ?", path, name)


def _merge_state(database: Database, name: str, other: str, renamed: dict[str, str]) -> None:
    """Keep what a later erasure needs. For any other key that both projects have, this one's value stands."""
    for id, mark in database.read_state(other, "forgotten").items():
        if mark["is_erased"]:
            database.set_state(name, "forgotten", id, mark | {"is_being_erased": True})
    sync = database.read_state(other, "sync").get("", {"items": {}})
    for old, new in renamed.items():
        moving = "UPDATE items SET origin = ? WHERE project = ? AND origin = ?"
        database.run(moving, memory_origin(new), other, memory_origin(old))
        if known := sync["items"].get("memories", {}).pop(name_digest(old), None):
            sync["items"].setdefault("renamed", {})[name_digest(new)] = known
    database.set_state(name, "sync", "", _merged(sync, database.read_state(name, "sync").get("")))


def _merged(theirs: Any, ours: Any) -> Any:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return {key: _merged(theirs.get(key), ours.get(key)) for key in {**theirs, **ours}}
    return ours or (ours if theirs is None else theirs)


def _chosen(project: Project, given: str) -> tuple[Registration, list[Path]]:
    """Find the project that the user means, and the paths at which it was."""
    environment, stored = project.environment, stored_projects(project)
    spelled = Path(os.path.normpath(project.workspace / environment.expand(given.replace("\0", ""))))
    path = Path(os.path.realpath(spelled))
    name = path.name if path.parent == data_folders(environment).resolve() else given
    found = []
    for each in stored:
        if each.name == name or any(Path(known.root) in (path, spelled) for known in each.checkouts):
            found.append((each, former_paths(each, project)))
        elif not each.checkouts:
            found += [(each, [former]) for former in {path, spelled} if each.name == name_for_path(former)]
    if not found:
        raise AmbientError(f"no data is kept under the name or former path {given!r}")
    found = [(each, paths) for each, paths in found if each.name != project.data_folder.name]
    if not found:
        raise AmbientError(f"{given!r} is this project's own data")
    origin = project.identity.checkout.origin
    in_use = [in_use_at(each, paths, project, stored) for each, paths in found]
    free = [one for one, at in zip(found, in_use, strict=True) if not at or (origin and one[0].origin == origin)]
    if not free:
        raise AmbientError(
            f"{given!r} cannot be adopted, since its project is still at {in_use[0]} with another origin"
        )
    if len(free) > 1:
        raise AmbientError(f"more than one project was at {path}; name one of {', '.join(e.name for e, _ in free)}")
    return free[0]
