"""Storing a checkout that is new or has changed. Clones whose origins differ part here, but nothing is merged."""

import os
import shlex
import time
from contextlib import suppress
from pathlib import Path

from ..errors import AmbientError
from ..store.database import Database
from .checkout import CheckoutInfo, checkout_at, has_git, upwards
from .folders import data_folders, has_memory
from .git import GitError, find_checkout
from .git_config import ID_KEY
from .merging import copy_data
from .project import Project
from .recognition import checkout_around, found_again, has_left, new_registration, project_with_origin, recognise
from .registry import KnownCheckout, Registration, read_places, read_registrations, write_registration
from .settings.environment import Environment
from .state import finish_import

_CLONES_KEPT_PER_PATH = 10


def store_identity(project: Project, database: Database) -> None:
    environment, identity = project.environment, project.identity
    if not project.workspace.is_dir():
        raise AmbientError(f"the workspace {project.workspace} is gone")
    checkout, registrations = checkout_around(project.workspace, environment), read_registrations(database)
    own = recognise(checkout, environment, registrations)
    identity.update(checkout, own)
    if not own.checkouts and project.data_folder.exists():
        with suppress(AmbientError):  # Whatever needs an unreadable file will name it.
            finish_import(database, environment, own.name)
    if own.origin != checkout.origin:  # A notice that was not read in time is no longer true.
        own = own._replace(notice="")
    is_new_to_origin = own.origin != checkout.origin or not any(known.id for known in own.checkouts)
    if own.origin != checkout.origin and (staying := _staying(own, checkout, environment)):
        own = _part(project, database, staying, registrations)
    others = [each for each in read_registrations(database) if each.name != own.name]

    twin = project_with_origin(checkout.origin, others, environment)
    if not twin or twin.own_origin != checkout.origin:
        own = own._replace(own_origin=checkout.origin)
    elif is_new_to_origin:
        own = own._replace(notice=twin_notice(twin))
    for other in others:
        # It must not be taken for this project later, while its disk is away.
        if checkout.origin and other.origin == checkout.origin and has_left(other, environment):
            write_registration(database, other._replace(origin="", own_origin=""))

    with_id = _with_own_id(checkout, others, environment)
    own = own._replace(
        origin=checkout.origin,
        notice=own.notice or _notice(own, checkout, others, environment),
        checkouts=_checkouts(own, checkout, with_id.id, environment),
    )
    write_registration(database, own)
    places = read_places(database)
    for path in identity.present_folders():
        place = places.get(path)
        since = 0.0 if not place else place.since if place.project == own.name else time.time()
        database.insert("places", path, own.name, since, not checkout.git_folder)
    identity.update(with_id, own)


def twin_notice(twin: Registration) -> str:
    place = twin.checkouts[-1].root if twin.checkouts else twin.name
    return (
        f"{twin.origin} is also the origin of the project at {place}, which keeps its own memories; "
        f"if the two are one project, `gptme-ambient adopt {shlex.quote(twin.name)}` joins them"
    )


def _is_same(known: KnownCheckout, checkout: CheckoutInfo) -> bool:
    if known.id:
        return (known.id, known.location) == (checkout.id, checkout.location)
    return os.path.realpath(known.location) == checkout.location or known.root == str(checkout.root)


def _staying(own: Registration, checkout: CheckoutInfo, environment: Environment) -> list[KnownCheckout]:
    """List the project's other checkouts that do not have this one's origin."""
    # If it was not renamed, this checkout was away while the project's origin changed.
    is_renamed = not any(_is_same(known, checkout) and known.origin == checkout.origin for known in own.checkouts)
    others = {known: found_again(known, environment) for known in own.checkouts if not _is_same(known, checkout)}
    has_copy = any(there and there.id == checkout.id and there.origin != checkout.origin for there in others.values())
    staying = []
    for known, there in others.items():
        if there:
            goes_along = there.origin == checkout.origin
        else:  # A missing checkout with the same id is most likely this one before a move.
            goes_along = known.id == checkout.id and not has_copy and (is_renamed or known.origin == checkout.origin)
        if not goes_along:
            staying.append(known)
    return staying


def _part(
    project: Project, database: Database, staying: list[KnownCheckout], registrations: list[Registration]
) -> Registration:
    """Make the checkout a project of its own with a copy of the data, so that neither side loses anything."""
    environment, identity = project.environment, project.identity
    shared, own = identity.registration, new_registration(identity.checkout, environment, registrations)
    copy_data(data_folders(environment) / shared.name, data_folders(environment) / own.name)
    copying = "INSERT INTO state SELECT ?, kind, key, value FROM state WHERE project = ? AND kind != 'sync'"
    database.run(copying, own.name, shared.name)
    copying = "INSERT INTO claims SELECT host, name, ?, transcript FROM claims WHERE project = ?"
    database.run(copying, own.name, shared.name)
    leaving = [known for known in shared.checkouts if known not in staying]
    for path in {*identity.present_folders(), *(known.root for known in leaving)}:
        database.run("UPDATE places SET project = ? WHERE project = ? AND path = ?", own.name, shared.name, path)
    write_registration(database, shared._replace(checkouts=staying))
    neighbour = next((known.root for known in staying if found_again(known, environment)), "")
    notice = (
        f"this checkout and {neighbour} have different origins now, so they are two projects, each with a copy "
        "of what they shared; if they are one, give both the same origin"
    )
    return own._replace(checkouts=leaving, notice=notice if neighbour else "")


def _notice(own: Registration, checkout: CheckoutInfo, others: list[Registration], environment: Environment) -> str:
    """Say why this is kept apart, if it may be part of another project."""
    if not has_git(checkout.folder):
        if repository := next(filter(has_git, upwards(checkout.folder, environment.home)), None):
            return (
                f"this folder had memories before {repository} became a repository, so it is a project of its own; "
                f"`adopt {shlex.quote(str(checkout.folder))}` in that repository joins them"
            )
    elif checkout.id and not own.checkouts:
        for other in others:
            paths = [known.root for known in other.checkouts if known.id == checkout.id]
            is_missing = paths and not any(found_again(known, environment) for known in other.checkouts)
            if is_missing and has_memory(data_folders(environment) / other.name):
                return (
                    f"this checkout came from {paths[-1]} but has another origin, so it starts with no memories; "
                    f"if it was moved and not copied, `adopt {shlex.quote(paths[-1])}` takes them over"
                )
    return ""


def _with_own_id(checkout: CheckoutInfo, others: list[Registration], environment: Environment) -> CheckoutInfo:
    """Give it a new id if it has none, or has another project's. Where none can be written, it goes without."""
    is_borrowed = any(known.id == checkout.id for other in others for known in other.checkouts)
    if not checkout.git_folder or (checkout.id and not is_borrowed):
        return checkout
    config, git = checkout.git_folder / "config", find_checkout(checkout.folder, environment)
    with suppress(GitError, OSError):
        if git and _may_replace(config):
            git.run("config", "--file", str(config), "--replace-all", ID_KEY, os.urandom(16).hex())
    return checkout_at(checkout.folder, environment)


def _may_replace(config: Path) -> bool:
    """git would follow a link to any file, ignore a read-only mode, and make another user's file ours."""
    is_ours = not hasattr(os, "geteuid") or config.stat().st_uid == os.geteuid()
    is_writable = all(path.stat().st_mode & 0o200 and os.access(path, os.W_OK) for path in (config, config.parent))
    return is_ours and is_writable and not config.is_symlink()


def _checkouts(own: Registration, checkout: CheckoutInfo, id: str, environment: Environment) -> list[KnownCheckout]:
    """List the project's checkouts, with this one last."""
    root = str(checkout.root)
    for known in own.checkouts:
        # A separate git folder does not name its main checkout, so the first that was seen stands while it exists.
        if _is_same(known, checkout) and known.root != known.location and found_again(known, environment):
            root = known.root
    others = [known for known in own.checkouts if not _is_same(known, checkout)]
    too_old = [known for known in others if known.location == checkout.location][:-_CLONES_KEPT_PER_PATH]
    this = KnownCheckout(id, checkout.location, root, checkout.origin, is_plain=checkout.git_folder is None)
    return [*(known for known in others if known not in too_old), this]
