"""The copies that are kept of whatever is forgotten, superseded or replaced."""

from __future__ import annotations

import json
import stat
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..project import Project
from ..text.decoding import read_bytes
from ..walk import names_in

if TYPE_CHECKING:
    from .change import Change, TakenLines
    from .entries import Entry
    from .folders import Folder

VERSION = 2

# Why a copy was kept. `restore` displaces the version that it finds in its way.
FORGOTTEN, SUPERSEDED, REPLACED, DISPLACED = "forgotten", "superseded", "replaced", "displaced"


def _bins(project: Project) -> tuple[Path, Path]:
    """This project's and the user scope's. They lie outside every memory folder, where no tool would read them."""
    return project.data_folder / "forgotten", project.environment.data_folder / "forgotten"


def record_files(project: Project) -> list[Path]:
    """Newest first."""
    files = [folder / name for folder in _bins(project) for name in names_in(folder) if name.endswith(".json")]
    return sorted(files, key=lambda path: path.name, reverse=True)


def keep(change: Change, folder: Folder, old: Entry, reason: str, fact: str, taken: TakenLines | None = None) -> None:
    """Stage a copy of the file as it is now. `fact` is what ceases to be true."""
    from .entries import file_name
    from .folders import user_folder

    project, status = change.project, old.path.stat()
    record: dict[str, Any] = {
        "version": VERSION,
        "name": old.name,
        "origin": old.origin,
        "path": str(old.path),
        "reason": reason,
        "time": time.time(),
        "fact": fact,
        "mode": stat.S_IMODE(status.st_mode),
        "modified": status.st_mtime,
        "selected": bool(change.policy_of(folder)) and change.is_selected(folder, old),
        "taken": {place: [line._asdict() for line in lines] for place, lines in (taken or {}).items()},
    }
    # The names give the order, also where the clock is coarse or was set back.
    stamps = (int(head) for path in record_files(project) if (head := path.name.partition("-")[0]).isdecimal())
    stamp = max(time.time_ns(), max(stamps, default=0) + 1 + len(change.files))
    copy = _bins(project)[folder.path == user_folder(project).path] / f"{stamp}-{file_name(old.name)}"
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    change.files[copy] = read_bytes(folder.target(old.path))
    change.files[copy.with_suffix(".json")] = text.encode(errors="backslashreplace")


def fact_of(old: Entry, new: Entry | None = None) -> str:
    """The lines of a memory that its next version, if it has one, lacks."""

    def lines_of(entry: Entry) -> dict[str, None]:
        return dict.fromkeys(filter(None, map(str.strip, [entry.description, *entry.body.split("\n")])))

    kept = lines_of(new) if new and not new.is_superseded else {}
    return "\n".join(line for line in lines_of(old) if line not in kept)
