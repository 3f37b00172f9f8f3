"""Forgetting a memory in a way that can be undone."""

from __future__ import annotations

import os
import stat
import time
from pathlib import Path
from typing import Any

from ..errors import AmbientError
from ..storage import read_versioned, sync_folder, write_files, write_versioned
from ..text.decoding import normalise, read_bytes
from ..text.quoting import one_line
from .entries import Entry, file_name, read_entry
from .index_file import is_pointer
from .store import Store, editing

VERSION = 1


def _bin(store: Store) -> Path:
    """Outside every memory folder, where no tool would read a forgotten file."""
    return store.project.data_folder / "forgotten"


def forget(store: Store, name: str) -> Entry:
    entry = store.find(name)
    folder = store.folder_of(entry.path) or store.folders[0]
    with editing(folder) as edit:
        if not entry.path.exists():
            raise AmbientError(f"{entry.name!r} has just been forgotten")
        file = edit.name_of(entry.path)
        pointers = [(at, line) for at, line in enumerate(edit.lines) if is_pointer(line, file)]
        record = {
            "name": entry.name,
            "path": str(entry.path),
            "mode": stat.S_IMODE(entry.path.stat().st_mode),
            "modified": entry.path.stat().st_mtime,
            "pointers": pointers,
            "selected": bool(edit.policy and file in edit.policy.selected),
        }
        # The copy is safe on disk before anything is taken away.
        copy = _bin(store) / f"{time.time_ns()}-{file_name(entry.name)}"
        write_files({copy: read_bytes(entry.path)})
        write_versioned(copy.with_suffix(".json"), VERSION, record)
        edit.lines = [line for line in edit.lines if not is_pointer(line, file)]
        if edit.policy:
            edit.policy = edit.policy._replace(selected=[kept for kept in edit.policy.selected if kept != file])
        edit.commit()
        entry.path.unlink()
        sync_folder(entry.path.parent)
    return entry


def forgotten_records(store: Store) -> dict[Path, dict[str, Any]]:
    """Newest first."""
    return {path: read_versioned(path, VERSION) for path in sorted(_bin(store).glob("*.json"), reverse=True)}


def restore(store: Store, name: str) -> Entry:
    wanted = normalise(name).strip().casefold()
    for record_file, record in forgotten_records(store).items():
        path = Path(record["path"])
        if wanted in (record["name"].casefold(), path.stem.casefold()) or path.name == file_name(name):
            return _restore(store, record_file, record)
    raise AmbientError(f"there is no forgotten memory named {one_line(name, 80)!r}")


def _restore(store: Store, record_file: Path, record: dict[str, Any]) -> Entry:
    path, copy = Path(record["path"]), record_file.with_suffix(".md")
    folder = store.folder_of(path)
    if folder is None:  # its folder is no longer in use
        folder = store.folders[0]
        path = folder.path / path.name
    with editing(folder) as edit:
        edit.files[path] = copy.read_bytes()
        if path.exists() and read_bytes(path) != edit.files[path]:
            raise AmbientError(f"a newer memory is at {path}; the forgotten one is kept at {copy}")
        file = edit.name_of(path)
        if not any(is_pointer(line, file) for line in edit.lines):
            for position, line in record["pointers"]:
                edit.lines.insert(position, line)
        if edit.policy and record["selected"] and file not in edit.policy.selected:
            edit.policy = edit.policy._replace(selected=[*edit.policy.selected, file])
        edit.commit()
        path.chmod(record["mode"])
        os.utime(path, (time.time(), record["modified"]))
        record_file.unlink()
        copy.unlink()
        return read_entry(path, folder)
