"""Removing the caches of workspaces that are gone, and the temporary files that a kill left. Never data."""

import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..settings.environment import Environment
from ..storage import write_versioned
from ..walk import names_in
from .folders import cache_folders, data_folders, workspace_cache
from .project import Project
from .recognition import checkout_around, recognise
from .registry import Registration, read_registrations

VERSION = 1

_DAY = 86_400
_UNUSED_SECONDS = 90 * _DAY
_ABANDONED_SECONDS = 3600
_OLD_CACHE_NAMES = ("index", "transcripts", "preflight.json", "sklearn.npz", "vectors-1.sqlite", "cleaned.json")


def clean_up(project: Project, more_folders: Iterable[Path] = ()) -> None:
    """At most once a day for each project. What cannot be removed is left for the next time."""
    environment, now = project.environment, time.time()
    marker = project.cache_folder / "cleaned.json"
    with suppress(OSError):
        if abs(now - marker.stat().st_mtime) < _DAY:
            return
    with suppress(OSError):
        write_versioned(marker, VERSION, {}, durable=False)
        remove_old_caches(environment)
        _remove_unused_caches(project, now)
    for folder in (environment.data_folder, environment.cache_folder, *more_folders):
        for path, status in _files_under(folder):
            if re.fullmatch(r"\.[0-9a-f]{16}\.tmp", path.name) and now - status.st_mtime > _ABANDONED_SECONDS:
                with suppress(OSError):
                    path.unlink()


def remove_old_caches(environment: Environment) -> None:
    """Releases up to 0.2.0 kept caches under `projects/`. Nothing reads them now, and they hold conversations' text."""
    old = environment.cache_folder / "projects"
    if old.resolve() != data_folders(environment).resolve():
        remove_cache(old)
        return
    # The cache and data folders are set to one place, so caches lie among the data.
    for project in names_in(old):
        for name in _OLD_CACHE_NAMES:
            remove_cache(old / project / name)


def remove_cache(path: Path) -> None:
    """Remove a file or a folder, as far as that is possible."""
    if os.path.isdir(path) and not os.path.islink(path):
        from shutil import rmtree

        rmtree(path, ignore_errors=True)
    elif os.path.isfile(path):
        with suppress(OSError):
            path.unlink()


def _remove_unused_caches(project: Project, now: float) -> None:
    environment = project.environment
    registrations = read_registrations(environment)
    workspaces = {each.name: each.workspaces for each in registrations}
    for name in names_in(cache_folders(environment)):
        shared = cache_folders(environment) / name
        known = {workspace_cache(shared, Path(path)): Path(path) for path in workspaces.get(name, ())}
        caches = [shared / "workspaces" / inner for inner in names_in(shared / "workspaces")]
        for cache in caches:
            if cache in known:
                is_unused = not _leads_to(known[cache], name, environment, registrations)
            else:
                is_unused = _is_stale(cache, now)
            if is_unused and cache != project.cache_folder:
                remove_cache(cache)
        if not any(map(os.path.exists, caches)) and (caches or _is_stale(shared, now)):
            remove_cache(shared)


def _leads_to(workspace: Path, name: str, environment: Environment, registrations: list[Registration]) -> bool:
    if not os.path.isdir(workspace):
        return False
    return recognise(checkout_around(workspace, environment), environment, registrations)[0].name == name


def _is_stale(folder: Path, now: float) -> bool:
    times = (max(status.st_mtime, status.st_atime) for _, status in _files_under(folder))
    return now - max(times, default=folder.lstat().st_mtime) > _UNUSED_SECONDS


def _files_under(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    for place, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                if stat.S_ISREG((status := os.lstat(os.path.join(place, name))).st_mode):
                    yield Path(place, name), status
