"""Removing the caches of workspaces that are gone, and the temporary files that a kill left. Never data."""

from __future__ import annotations

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..storage import write_versioned
from ..walk import names_in
from .project import Project
from .recognition import cache_name, identify
from .registry import HASH_CHARS, read_records

VERSION = 1

_DAY = 86_400
_UNUSED_SECONDS = 90 * _DAY
_ABANDONED_SECONDS = 3600


def clean_up(project: Project, more_folders: Iterable[Path] = ()) -> None:
    """At most once a day for each project. What cannot be removed is left for the next time."""
    environment, now = project.environment, time.time()
    marker = project.cache_folder / "cleaned.json"
    with suppress(OSError):
        if abs(now - marker.stat().st_mtime) < _DAY:
            return
    with suppress(OSError):
        write_versioned(marker, VERSION, {}, durable=False)
        _remove_caches(project, now)
    for folder in (environment.data_folder, environment.cache_folder, *more_folders):
        for path, status in _files_under(folder):
            if re.fullmatch(r"\.[0-9a-f]{16}\.tmp", path.name) and now - status.st_mtime > _ABANDONED_SECONDS:
                with suppress(OSError):
                    path.unlink()


def _remove_caches(project: Project, now: float) -> None:
    from shutil import rmtree

    environment = project.environment
    workspaces = {name: Path(path) for record in read_records(environment) for path, name in record.caches.items()}
    for name in names_in(project.cache_folder.parent):
        folder = project.cache_folder.parent / name
        # The cache and data folders can be set to one place, and then nothing there is only a cache.
        is_data = (environment.data_folder / "projects").resolve() == folder.parent.resolve()
        if is_data or folder == project.cache_folder or not re.fullmatch(rf".*-[0-9a-f]{{{HASH_CHARS}}}", name):
            continue
        if workspace := workspaces.get(name):
            is_gone = not os.path.isdir(workspace) or cache_name(identify(workspace, environment), workspace) != name
        else:
            times = (max(status.st_mtime, status.st_atime) for _, status in _files_under(folder))
            is_gone = now - max(times, default=folder.lstat().st_mtime) > _UNUSED_SECONDS
        if is_gone:
            rmtree(folder, ignore_errors=True)


def _files_under(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(os.path.join(place, name))).st_mode):
                    yield Path(place, name), status
