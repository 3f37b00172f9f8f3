"""The log of what each session was given. It holds no text of any prompt or note."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from ..project import Project
from ..storage import locked, open_private

VERSION = 1
FILE_NAME, OLDER_FILE_NAME = "log.jsonl", "log.1.jsonl"
MAX_FILE_BYTES = 5 * 2**20

_TAIL_BYTES = 64 * 1024

LogEntry = dict[str, Any]


def append_entry(project: Project, fields: LogEntry, wait: float) -> None:
    path = project.data_folder / FILE_NAME
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    line = json.dumps({"version": VERSION, "time": now, **fields}).encode() + b"\n"
    with locked(project.data_folder / "log.lock", wait):
        if path.exists() and path.stat().st_size + len(line) > MAX_FILE_BYTES:
            os.replace(path, path.with_name(OLDER_FILE_NAME))
        with open(path, "a+b", opener=open_private) as file:
            # A kill or a full disk can leave half a line. Start a new one, so that this entry stays readable.
            file.seek(max(0, file.seek(0, os.SEEK_END) - 1))
            file.write(line if file.read(1) in (b"", b"\n") else b"\n" + line)


def read_entries(project: Project, since: date | None = None) -> list[LogEntry]:
    """Read the log, oldest entry first. Damaged lines are skipped."""
    entries: list[LogEntry] = []
    for name in (OLDER_FILE_NAME, FILE_NAME):
        with suppress(FileNotFoundError, NotADirectoryError):
            entries += _parse((project.data_folder / name).read_bytes())
    return [entry for entry in entries if not since or day_of(entry) >= since]


def last_session_day(project: Project) -> date | None:
    with suppress(OSError), open(project.data_folder / FILE_NAME, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return next(map(day_of, _parse(b"\n".join(file.read().splitlines()[-3:]))[::-1]), None)
    return None


def day_of(entry: LogEntry) -> date:
    return date.fromisoformat(entry["time"][:10])


def _parse(data: bytes) -> list[LogEntry]:
    entries = []
    for line in data.splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            if entry["version"] <= VERSION and day_of(entry) and {"session", "memories"} <= entry.keys():
                entries.append(entry)
    return entries
