"""What may still quote a conversation after its record has gone: the states of sessions, and the caches."""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import AmbientError
from ..project import Project
from ..project.cleanup import remove_old_caches
from ..storage import BusyError, locked, read_versioned, write_versioned
from ..walk import names_in

STATE_VERSION = 1
INDEX_LOCK = "index.lock"
"""Every index's folder has this file, and whoever writes the index holds it."""

# A conversation that is resumed after longer than this is briefed again.
_KEPT_SECONDS = 90 * 86_400
_INDEX_WAIT_SECONDS = 120.0
# It marks an index that could not be emptied at once. Building the index anew removes it with the other JSON files.
_OUTDATED_MARK = "outdated.json"
_DERIVED_FROM_AN_INDEX = ("sklearn.npz", "vectors-1.sqlite")


def sessions_folder(project: Project) -> Path:
    return project.data_folder / "sessions"


def remove_quotations(project: Project, is_gone: Callable[[dict[str, Any]], bool]) -> None:
    """Take some excerpts out of every state. The block that held them is rendered again from the rest."""
    for file in _state_files(project):
        with suppress(AmbientError, OSError, AttributeError, TypeError):
            state = read_versioned(file, STATE_VERSION) if file.suffix == ".json" else {}
            kept = [excerpt for excerpt in state.get("excerpts", ()) if not is_gone(excerpt)]
            if len(kept) < len(state.get("excerpts", ())):
                write_versioned(file, STATE_VERSION, state | {"excerpts": kept, "block": ""}, durable=False)


def quoted_conversation(excerpt: dict[str, Any]) -> str:
    """The id of the conversation that a stored excerpt is from, if it is from one. A part's id follows a colon."""
    return re.sub(r":[0-9a-f]{5}$", "", str(excerpt.get("id", "")))


def remove_old_states(project: Project) -> None:
    for file in _state_files(project):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _KEPT_SECONDS:
                file.unlink()


def empty_indexes_holding(project: Project, keys: Collection[str] = ()) -> None:
    """Empty each checkout's indexes that hold one of these records, since a deleted document stays in their files.

    This waits for nobody, since the caller may be the one who is writing an index. One that is busy is marked, and a
    later call empties it unless it has been built anew by then.
    """
    quoted = [json.dumps(key).encode() for key in keys]
    for folder in _index_folders(project):
        with suppress(OSError):
            ledgers = (file.read_bytes() for file in folder.glob("*.json")) if keys else ()
            if (folder / _OUTDATED_MARK).exists() or any(key in data for data in ledgers for key in quoted):
                (folder / _OUTDATED_MARK).touch(0o600)
                with suppress(BusyError):
                    _empty_index(folder, 0)


def remove_cached_text(project: Project) -> None:
    """Empty all of the project's indexes, and remove what a kill left half written. Raises if any of it stays."""
    for folder in _index_folders(project):
        _empty_index(folder, _INDEX_WAIT_SECONDS)
    remove_old_caches(project.environment)
    for top in (project.shared_cache_folder, sessions_folder(project)):
        remove_temporary_files(top)


def remove_temporary_files(folder: Path) -> None:
    for file in list(folder.rglob(f".{'[0-9a-f]' * 16}.tmp")):
        file.unlink(missing_ok=True)


def _state_files(project: Project) -> Iterator[Path]:
    return (sessions_folder(project) / name for name in names_in(sessions_folder(project)))


def _index_folders(project: Project) -> set[Path]:
    return {Path(folder) for folder, _, names in os.walk(project.shared_cache_folder) if INDEX_LOCK in names}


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
