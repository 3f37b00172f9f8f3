"""Removing the caches of workspaces that are gone, and the temporary files that a kill left. It never removes data."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..store.files import read_versioned, remove_path, write_files
from ..store.walk import names_in
from .folders import MARKER, MARKER_VERSION, cache_folders
from .project import Project

_DAY = 86_400
_UNUSED_SECONDS = 90 * _DAY
_ABANDONED_SECONDS = 3600


def clean_up(project: Project, more_folders: Iterable[Path] = ()) -> None:
    """Clean up at most once a day for each workspace. What cannot be removed is left for the next time."""
    environment, stamp = project.environment, project.cache_folder / "cleaned"
    with suppress(OSError):
        if abs(_age(stamp)) < _DAY:
            return
    with suppress(OSError):
        write_files({stamp: b""}, durable=False)
        for name in names_in(cache_folders(environment)):
            _remove_unused(cache_folders(environment) / name)
    for folder in (environment.data_folder, environment.cache_folder, *more_folders):
        for path in _files_under(folder):
            with suppress(OSError):
                if re.fullmatch(r"\.[0-9a-f]{16}\.tmp", path.name) and _age(path) > _ABANDONED_SECONDS:
                    path.unlink()


def _remove_unused(shared_cache: Path) -> None:
    caches = [shared_cache / "workspaces" / name for name in names_in(shared_cache / "workspaces")]
    for cache in caches:
        workspace = None
        with suppress(AmbientError):
            workspace = read_versioned(cache / MARKER, MARKER_VERSION).get("workspace")
        if (workspace and not os.path.isdir(workspace)) or min(
            map(_age, [cache, *_files_under(cache)])
        ) > _UNUSED_SECONDS:
            remove_path(cache)
    if caches and not any(map(os.path.exists, caches)):
        remove_path(shared_cache)


def _age(path: Path) -> float:
    return time.time() - path.lstat().st_mtime


def _files_under(folder: Path) -> Iterator[Path]:
    return (Path(place, name) for place, _, names in os.walk(folder) for name in names)
