"""The copies that are kept of whatever is forgotten, superseded or replaced."""

from __future__ import annotations

import json
import stat
import time
from pathlib import Path
from typing import Any

from ..project import Project
from ..store.walk import names_in
from ..text.decoding import read_bytes
from .change import Change, RemovedLines
from .entries import Entry, file_name
from .folders import Folder, user_folder

VERSION = 2

# These are the reasons for keeping a copy. A version is displaced when `restore` puts an older one in its place.
FORGOTTEN, SUPERSEDED, REPLACED, DISPLACED = "forgotten", "superseded", "replaced", "displaced"


def _archive_folders(project: Project) -> tuple[Path, Path]:
    """The folders of kept versions, for this project and for the user. No tool reads memories from them."""
    return project.data_folder / "forgotten", project.environment.data_folder / "forgotten"


def info_files(project: Project) -> list[Path]:
    """List the JSON file that describes each kept version, newest first."""
    files = [
        folder / name for folder in _archive_folders(project) for name in names_in(folder) if name.endswith(".json")
    ]
    return sorted(files, key=lambda path: path.name, reverse=True)


def keep(
    change: Change,
    folder: Folder,
    old: Entry,
    reason: str,
    fact: str,
    taken: RemovedLines | None = None,
    *,
    data: bytes | None = None,
    when: float | None = None,
) -> None:
    """Stage a copy of the file as it is now. `fact` is the text that is no longer true.

    For what happened on another machine, `when` gives the time, and `data` the file if it is not here.
    """
    project, status, when = change.project, old.path.stat() if data is None else None, when or time.time()
    info: dict[str, Any] = {
        "version": VERSION,
        "name": old.name,
        "origin": old.origin,
        "path": str(old.path),
        "reason": reason,
        "time": when,
        "fact": fact,
        "mode": stat.S_IMODE(status.st_mode) if status else 0o600,
        "modified": status.st_mtime if status else when,
        "selected": bool(change.policy_of(folder)) and change.is_selected(folder, old),
        "taken": {place: [line._asdict() for line in lines] for place, lines in (taken or {}).items()},
    }
    # The names give the order, so each stamp must be the highest even if the clock is coarse or was set back.
    stamps = (int(head) for path in info_files(project) if (head := path.name.partition("-")[0]).isdecimal())
    stamp = max(time.time_ns(), max(stamps, default=0) + 1 + len(change.files))
    for_project, for_user = _archive_folders(project)
    archive = for_user if folder.path == user_folder(project).path else for_project
    copy = archive / f"{stamp}-{file_name(old.name)}"
    text = json.dumps(info, indent=2, ensure_ascii=False) + "\n"
    change.files[copy] = read_bytes(folder.target(old.path)) if data is None else data
    change.files[copy.with_suffix(".json")] = text.encode(errors="backslashreplace")


def fact_of(old: Entry, new: Entry | None = None) -> str:
    """The lines of a memory that its next version, if it has one, lacks."""

    def lines_of(entry: Entry) -> dict[str, None]:
        return dict.fromkeys(filter(None, map(str.strip, [entry.description, *entry.body.split("\n")])))

    kept = lines_of(new) if new and not new.is_superseded else {}
    return "\n".join(line for line in lines_of(old) if line not in kept)
