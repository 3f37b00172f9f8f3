"""Where records lie, and a cached summary of each, so that a survey of thousands opens none of them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import AmbientError, UnreadableError
from ..project import Project
from ..project.folders import RECORDS
from ..store.files import read_versioned, write_versioned
from ..store.walk import names_in
from .records import MAX_RECORD_BYTES, SUFFIX, NewerRecordError, parse_record

_VERSION = 2


class Summary(NamedTuple):
    """The facts about a record's conversation, without any of its words."""

    file_stamp: int
    shared_key: str = ""
    """This is empty if the first line cannot be read."""
    modified: float = 0.0
    steps: int = 0
    transcript: str = ""
    stamp: int = 0
    is_whole: bool = False
    is_newer: bool = False


def kept_folder(project: Project) -> Path:
    return project.data_folder / RECORDS


def cached_folder(project: Project) -> Path:
    """With keeping switched off, records are only a cache of their transcripts."""
    return project.shared_cache_folder / RECORDS


def records_folder(project: Project) -> Path:
    return kept_folder(project) if project.settings.keep_conversations else cached_folder(project)


def checkpoint_file(project: Project, key: str) -> Path:
    """Where the reading of a growing transcript stopped, with the steps so far."""
    return project.shared_cache_folder / "transcripts" / f"{key}.json"


def record_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each record in a folder, with its key."""
    for host in names_in(folder):
        yield from ((key, Path(path)) for key, path, _ in _files_of(folder, host))


def summaries(
    project: Project, folder: Path, host: str, progress: Callable[[int, int], None] = lambda done, total: None
) -> dict[str, Summary]:
    """Summarise one host's records in a folder, by key."""
    cache = (
        project.shared_cache_folder / "summaries" / f"{'kept' if folder == kept_folder(project) else 'cached'}-{host}"
    )
    known: Any = {}
    with suppress(AmbientError, OSError):
        stored = read_versioned(cache, _VERSION)
        known = stored["records"] if stored.get("version") == _VERSION else {}
    found, is_changed = {}, False
    files = list(_files_of(folder, host))
    for key, path, stamp in files:
        with suppress(KeyError, TypeError):
            if (summary := Summary(*known[key])).file_stamp == stamp:
                found[key] = summary
                continue
        with suppress(FileNotFoundError):  # Another process has removed it.
            found[key], is_changed = _summary_of(path, stamp), True
            progress(len(found), len(files))
    if is_changed or len(found) != len(known):
        with suppress(OSError):
            # A newer record is left out, so that the release which can read it does.
            usable = {key: summary for key, summary in found.items() if not summary.is_newer}
            write_versioned(cache, _VERSION, {"records": usable}, durable=False)
    return found


def _files_of(folder: Path, host: str) -> Iterator[tuple[str, str, int]]:
    """Yield the key, the path and a stamp of each of a host's records."""
    with suppress(OSError), os.scandir(folder / host) as entries:
        for entry in entries:
            if entry.name.endswith(SUFFIX) and not entry.name.startswith("."):
                with suppress(OSError):
                    if entry.is_file():
                        status = entry.stat()
                        stamp = status.st_ctime_ns + status.st_size + status.st_ino
                        yield f"{host}/{entry.name.removesuffix(SUFFIX)}", entry.path, stamp


def _summary_of(path: str, file_stamp: int) -> Summary:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_RECORD_BYTES)
        record = parse_record(data, with_steps=False)
    except NewerRecordError:
        return Summary(file_stamp, is_newer=True)
    except (UnreadableError, PermissionError):
        return Summary(file_stamp)
    steps, is_whole = 0, False
    with suppress(UnreadableError):
        steps, is_whole = len(parse_record(data).steps), True
    return Summary(file_stamp, record.shared_key, record.modified, steps, record.transcript, record.stamp, is_whole)
