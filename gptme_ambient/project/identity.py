"""Registering who a project is, and giving it the data of one that is gone."""

import os
import time
from pathlib import Path

from ..background import Deadline
from ..errors import AmbientError
from ..storage import LOCK_WAIT_SECONDS, BusyError
from .folders import data_folders, name_for_path
from .listing import former_paths, in_use_at, with_data
from .merging import Merged
from .places import SEEN_SECONDS
from .project import Project
from .recognition import recognise_quickly
from .registering import merge_data, store_identity, united
from .registry import Place, Registration, changing_registry, read_registrations, write_registration

# A lock may take this share of the time that a hook has left, and so many seconds where there is no deadline.
_LOCKS_SHARE, _LONGEST_WAIT = 0.15, 10.0


def register(project: Project, deadline: Deadline | None = None) -> None:
    """Store who and where the project is.

    Call it before using the project's folders: they change if it turns out to share an origin with another.
    If nothing can be stored, the project keeps the folders that it has.
    """
    if project.only_looks or _is_registered(project):
        return
    left = deadline.share(_LOCKS_SHARE).left() if deadline else None
    wait = _LONGEST_WAIT if left is None else left
    try:
        with changing_registry(project.environment, wait):
            if not _is_registered(project):
                store_identity(project, wait)
    except (BusyError, OSError):
        pass  # the next command or hook tries again
    except AmbientError as error:
        project.identity.failure = str(error)


def _is_registered(project: Project) -> bool:
    """Whether what is stored is up to date. The project takes on what another process has stored meanwhile."""
    identity, now = project.identity, time.time()
    stored = recognise_quickly(identity.checkout, project.environment)
    if stored is None:
        return False
    identity.update(identity.checkout, stored)
    fresh = {place.path for place in stored.places if place.until is None and abs(now - place.seen) < SEEN_SECONDS}
    needed = {str(project.workspace), str(project.main_workspace)}
    return needed.issubset(stored.workspaces) and fresh.issuperset(identity.present_folders())


def adopt(project: Project, name_or_former_path: str) -> Merged:
    """Give the project an orphan's data and its conversations."""
    environment, identity = project.environment, project.identity
    with changing_registry(environment, LOCK_WAIT_SECONDS):
        store_identity(project, LOCK_WAIT_SECONDS)
        own = identity.registration
        orphan, path = _chosen(project, name_or_former_path)
        merged = merge_data(orphan.name, own.name, environment, LOCK_WAIT_SECONDS)
        if merged is None:
            raise AmbientError(f"the data of {name_or_former_path!r} has just been removed")
        if path and not orphan.places:
            orphan = orphan._replace(places=[Place(str(path), 0, time.time())])
        write_registration(environment, united(own, orphan))
        write_registration(environment, Registration(orphan.name, merged_into=own.name))
        store_identity(project, LOCK_WAIT_SECONDS)
    return merged


def _chosen(project: Project, given: str) -> tuple[Registration, Path | None]:
    """The orphan that the user means, and where it last was."""
    environment = project.environment
    registrations = read_registrations(environment)
    stored = with_data(environment, registrations)
    spelled = Path(os.path.normpath(project.workspace / environment.expand(given.replace("\0", ""))))
    path = Path(os.path.realpath(spelled))
    name = path.name if path.parent == data_folders(environment).resolve() else given
    found = [(each, former_paths(each, project)) for each in stored if each.name == name]
    for each in stored if not found else ():
        if any(Path(known.root) in (path, spelled) for known in each.checkouts):
            found.append((each, former_paths(each, project)))
        elif not each.checkouts:
            found += [(each, [former]) for former in {path, spelled} if each.name == name_for_path(former)]
    if not found:
        raise AmbientError(f"no data is kept under the name or former path {given!r}")
    found = [(each, paths) for each, paths in found if each.name != project.data_folder.name]
    if not found:
        raise AmbientError(f"{given!r} is this project's own data")
    in_use = {each.name: in_use_at(each, paths, project, registrations) for each, paths in found}
    free = [(each, paths) for each, paths in found if not in_use[each.name]]
    if not free:
        raise AmbientError(f"{given!r} cannot be adopted, since its project is still at {next(iter(in_use.values()))}")
    if len(free) > 1:
        raise AmbientError(f"more than one project was at {path}; name one of {', '.join(e.name for e, _ in free)}")
    [(orphan, paths)] = free
    if orphan.damage:
        raise AmbientError(orphan.damage)
    return orphan, paths[-1] if paths else None
