"""Removing the text of an erased conversation or memory from the database and the caches."""

from __future__ import annotations

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..project import Project
from ..project.state import remove_imported_files
from ..store.files import LOCK_WAIT_SECONDS, BusyError, locked
from ..store.walk import names_in

INDEX_LOCK = "index.lock"
"""Every index's folder has this file, and whoever writes the index holds it."""

_INDEX_WAIT_SECONDS = 120.0
# It marks an index that could not be emptied at once. Building the index anew removes it with the other JSON files.
_OUTDATED_MARK = "outdated.json"
_DERIVED_FROM_AN_INDEX = ("sklearn.npz", "vectors-1.sqlite")
_FORGET_SUBJECTS = """UPDATE log SET fields = json_remove(fields, '$.subject')
    WHERE project = ? AND instr(fields, '"subject"') AND json_extract(fields, '$.conversation') = ?"""


def remove_quotations(project: Project, origins: Collection[str], *, in_all_projects: bool = False) -> None:
    """Delete the text that sessions were given from some conversations or memories."""
    remove_imported_files(project.environment, LOCK_WAIT_SECONDS)  # A kill may have left an earlier release's copies.
    name = "" if in_all_projects else project.data_folder.name
    with project.database(write=True) as database:
        for origin in origins:
            database.run("DELETE FROM items WHERE origin = ? AND ? IN ('', project)", origin, name)
            database.run(_FORGET_SUBJECTS, name, origin)


def empty_indexes_holding(project: Project, keys: Collection[str] = ()) -> None:
    """Empty each checkout's indexes that hold one of these records, since a deleted document stays in their files.

    This waits for nobody, since the caller may be the one who is writing an index. One that is busy is marked, and a
    later call empties it unless it has been built anew by then.
    """
    quoted = [json.dumps(key).encode() for key in keys]
    for folder in _index_folders(project.shared_cache_folder):
        with suppress(OSError):
            ledgers = (file.read_bytes() for file in folder.glob("*.json") if keys)
            if (folder / _OUTDATED_MARK).exists() or any(key in data for data in ledgers for key in quoted):
                (folder / _OUTDATED_MARK).touch(0o600)
                with suppress(BusyError):
                    _empty_index(folder, 0)


def remove_cached_text(cache: Path) -> None:
    """Empty all indexes under a cache folder, and remove what a kill left half written. Raises if any of it stays."""
    for folder in _index_folders(cache):
        _empty_index(folder, _INDEX_WAIT_SECONDS)
    remove_temporary_files(cache)


def remove_temporary_files(folder: Path) -> None:
    for file in list(folder.rglob(f".{'[0-9a-f]' * 16}.tmp")):
        file.unlink(missing_ok=True)


def _index_folders(cache: Path) -> set[Path]:
    return {Path(folder) for folder, _, names in os.walk(cache) if INDEX_LOCK in names}


def _empty_index(folder: Path, wait: float) -> None:
    from shutil import rmtree

    for name in _DERIVED_FROM_AN_INDEX:
        (folder.parent / name).unlink(missing_ok=True)
    with locked(folder / INDEX_LOCK, wait):
        # The mark goes last, so that a kill in between leaves the work for the next call.
        for name in sorted(set(names_in(folder)) - {INDEX_LOCK}, key=lambda name: name == _OUTDATED_MARK):
            if (folder / name).is_dir():
                rmtree(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
