"""Forgetting a memory in a way that can be undone, and bringing back any version that was kept."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..storage import read_versioned, sync_folder
from ..text.decoding import normalise, read_bytes
from ..text.quoting import one_line
from .versions import DISPLACED, FORGOTTEN, VERSION, fact_of, keep, record_files

# Recall calls `forgotten_facts` on every prompt, so the store is imported only where it is used.
if TYPE_CHECKING:
    from .change import Change, TakenLines
    from .entries import Entry
    from .folders import Folder
    from .store import Store

Record = dict[str, Any]


def forgotten_facts(project: Project) -> list[tuple[float, str]]:
    """When each memory was forgotten, superseded or replaced, and the text that is no longer true."""
    facts = []
    for file in record_files(project):
        # A damaged record is for `restore` to report.
        with suppress(AmbientError, OSError, KeyError, ValueError, TypeError):
            record = read_versioned(file, VERSION)
            if record["version"] == 1:
                facts.append((int(file.name.partition("-")[0]) / 1e9, fact_of(_read_copy(file))))
            elif record["fact"]:
                facts.append((float(record["time"]), str(record["fact"])))
    return facts


def forget(store: Store, name: str) -> Entry:
    from .change import changing
    from .store import find_locked

    with changing(store.project) as change:
        folder, entry = find_locked(change, name)
        keep(change, folder, entry, FORGOTTEN, fact_of(entry), change.take_out(folder, entry))
        change.select(folder, entry, False)
        change.commit()
        entry.path.unlink()
        sync_folder(entry.path.parent)
    return entry


def forgotten_records(store: Store) -> dict[Path, Record]:
    """Newest first."""
    return {path: record for path in record_files(store.project) if (record := read_versioned(path, VERSION))}


def restore(store: Store, name: str) -> Entry:
    """Bring back the version before. Each further call goes one more back, and in the end comes round again."""
    from .change import changing
    from .entries import file_name
    from .store import UnknownMemoryError

    wanted, file = normalise(name).strip().casefold(), file_name(name.encode(errors="replace").decode())

    def is_wanted(record: Record) -> bool:
        path, own = Path(record["path"]), record["name"].casefold()
        return wanted in (own, f"{record.get('origin')}:{own}", path.stem.casefold()) or path.name == file

    with changing(store.project) as change:
        records = {path: record for path, record in forgotten_records(store).items() if is_wanted(record)}
        if not records:
            raise UnknownMemoryError(f"there is no forgotten memory named {one_line(name, 80)!r}")
        newest = next(iter(records.values()))
        folder, path = _place(change, next(iter(records)), newest)
        change.lock(folder)
        records = {file: record for file, record in records.items() if _place(change, file, record)[1] == path}
        chosen = _next_version(records, folder.target(path))
        return _restore(change, folder, path, chosen, records[chosen])


def _read_copy(record_file: Path) -> Entry:
    from .entries import read_entry
    from .folders import Folder

    return read_entry(record_file.with_suffix(".md"), Folder("", record_file.parent, Path(record_file.anchor)))


def _place(change: Change, record_file: Path, record: Record) -> tuple[Folder, Path]:
    from .folders import private_folder, user_folder
    from .scopes import folder_for, folder_of

    project, path = change.project, Path(record["path"])
    if folder := folder_of(path, [*change.folders, private_folder(project), user_folder(project)]):
        return folder, path
    # Its folder has moved, or is no longer in use.
    if record_file.parent.parent == project.environment.data_folder:
        folder = user_folder(project)
    elif path.is_relative_to(project.environment.data_folder):
        folder = private_folder(project)
    else:
        folder = folder_for(project, _read_copy(record_file).type, None)
    return folder, folder.path / path.name


def _next_version(records: dict[Path, Record], path: Path) -> Path:
    """A memory that was saved anew after a `forget` is another memory: nothing from before may replace it."""
    reachable: list[Path] = []
    for file, record in records.items():
        copy = file.with_suffix(".md")
        if record.get("reason", FORGOTTEN) == FORGOTTEN:
            if not os.path.lexists(path) or read_bytes(path) == read_bytes(copy):
                return file if not reachable or not os.path.lexists(path) else reachable[0]
            if not reachable:
                raise AmbientError(f"a newer memory is at {path}; the forgotten one is kept at {copy}")
            break
        reachable.append(file)
    return next((file for file in reachable if records[file]["reason"] != DISPLACED), reachable[-1])


def _restore(change: Change, folder: Folder, path: Path, record_file: Path, record: Record) -> Entry:
    from .entries import read_entry

    copy = record_file.with_suffix(".md")
    try:
        data, entry = read_bytes(copy), _read_copy(record_file)._replace(name=record["name"], path=path)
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
    if record["selected"] or entry.is_superseded:
        change.select(folder, entry, not entry.is_superseded)
    taken = _taken_lines(record, folder)
    change.put_back(folder, entry, taken)
    # A memory that had no line when it was forgotten gets none.
    if current or any(taken.values()) or record.get("reason", FORGOTTEN) != FORGOTTEN:
        change.point_at(folder, entry, current or entry)
    change.commit()
    path.chmod(record["mode"])
    os.utime(path, (time.time(), record["modified"]))
    record_file.unlink()
    copy.unlink()
    return read_entry(path, folder)


def _taken_lines(record: Record, folder: Folder) -> TakenLines:
    from .pointers import Taken

    if record["version"] == 1:
        return {str(folder.path): [Taken(at, "", line.encode().hex(), "", None) for at, line in record["pointers"]]}
    taken = {place: [Taken(**line) for line in lines] for place, lines in record["taken"].items()}
    # The first are from the memory's own folder, wherever that is now.
    return {str(folder.path) if not at else place: lines for at, (place, lines) in enumerate(taken.items())}
