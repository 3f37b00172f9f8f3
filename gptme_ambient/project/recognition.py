"""Telling which project a checkout belongs to. Nothing here writes.

A checkout that has a project keeps it, and is known again by its id or else its path. A new one joins the project that
has its origin.
"""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from ..errors import AmbientError
from ..store.files import read_versioned
from ..store.walk import names_in
from .checkout import CheckoutInfo, checkout_at, checkout_at_root, has_git, upwards
from .folders import (
    MARKER,
    MARKER_VERSION,
    cache_folders,
    data_folders,
    has_memory,
    name_for_path,
    readable,
    without_hash,
)
from .registry import KnownCheckout, Registration, read_registrations
from .settings.environment import Environment
from .state import open_database

LOOKUP_SECONDS = 1.0
"""Finding a project waits this long for the database. MEMORY.md is then found without it."""


def checkout_around(workspace: Path, environment: Environment) -> CheckoutInfo:
    folders = upwards(workspace, environment.home)
    depth = next((at for at, folder in enumerate(folders) if has_git(folder)), 0)
    return checkout_at(kept_apart(folders[:depth], environment) or folders[depth], environment)


def kept_apart(folders: list[Path], environment: Environment) -> Path | None:
    """Find a folder that had memories before a repository was made around it, and so stays a project of its own."""
    stored = set(map(without_hash, names_in(data_folders(environment)))) if folders else set()
    for folder in folders:
        if readable(folder) in stored:
            registrations = []
            with suppress(AmbientError), open_database(environment, LOOKUP_SECONDS) as database:
                registrations = read_registrations(database)
            name = recognise(CheckoutInfo(folder, folder), environment, registrations).name
            if has_memory(data_folders(environment) / name):
                return folder
    return None


def recognise(checkout: CheckoutInfo, environment: Environment, registrations: list[Registration]) -> Registration:
    """Return the registration whose data the checkout uses. A project that is new to us gets a blank one."""
    if known := _known_as(checkout, registrations):
        return known
    joined = project_with_origin(checkout.origin, registrations, environment)
    earlier = _known_by_path(checkout, registrations) or _unregistered(checkout, environment, registrations)
    if earlier and (not joined or has_memory(data_folders(environment) / earlier.name)):
        return earlier
    return joined or new_registration(checkout, environment, registrations)


def project_with_origin(
    origin: str, registrations: list[Registration], environment: Environment
) -> Registration | None:
    """Of several projects that have an origin, return the one that had it first."""
    found = [each for each in registrations if origin and each.origin == origin and not has_left(each, environment)]
    return max(found, key=lambda each: each.own_origin == origin, default=None)


def new_registration(checkout: CheckoutInfo, environment: Environment, others: list[Registration]) -> Registration:
    taken = {*(other.name for other in others), *names_in(data_folders(environment))}
    names = (name_for_path(checkout.root, number) for number in count())
    return Registration(next(name for name in names if name not in taken), checkout.origin)


def found_again(known: KnownCheckout, environment: Environment) -> CheckoutInfo | None:
    """Return the checkout as it is now, if it is still where it was."""
    there = checkout_at_root(known.root, environment)
    return there if there and there.location == known.location and known.id in ("", there.id) else None


def has_left(registration: Registration, environment: Environment) -> bool:
    """Whether all its checkouts have been given another origin since we last ran in them."""
    now = (found_again(known, environment) for known in registration.checkouts)
    return bool(registration.checkouts) and all(
        there and there.id and there.origin != registration.origin for there in now
    )


def _known_as(checkout: CheckoutInfo, registrations: list[Registration]) -> Registration | None:
    """Find the best match among the checkouts that were seen before."""
    matches = []
    for registration in registrations:
        for known in registration.checkouts:
            same_id = bool(known.id) and known.id == checkout.id
            same_origin, same_location = known.origin == checkout.origin, known.location == checkout.location
            if known.id:
                is_match = same_id and (same_location or (same_origin and registration.origin == checkout.origin))
            else:  # Its path still counts if a move has left a link there.
                is_match = same_origin and os.path.realpath(known.location) == checkout.location
            if is_match:
                matches.append(((same_id, same_origin, same_location), registration))
    return max(matches, key=lambda match: match[0])[1] if matches else None


def _known_by_path(checkout: CheckoutInfo, registrations: list[Registration]) -> Registration | None:
    """Find what was at a repository's path with neither id nor origin, as a plain folder is before `git init`."""
    for registration in registrations:
        for known in registration.checkouts:
            if checkout.git_folder and not (known.id or known.origin) and known.root == str(checkout.root):
                return registration
    return None


def _unregistered(
    checkout: CheckoutInfo, environment: Environment, registrations: list[Registration]
) -> Registration | None:
    """Find a data folder that the database does not list, as when it cannot be read.

    The caches say whose it was. Failing that, a data folder is named after the path where it was first seen.
    """
    unlisted = set(names_in(data_folders(environment))) - {registration.name for registration in registrations}
    by_id, by_origin = [], []
    for name in sorted(unlisted):
        for file in (cache_folders(environment) / name).glob(f"workspaces/*/{MARKER}"):
            with suppress(AmbientError, OSError, KeyError):
                marker = read_versioned(file, MARKER_VERSION)
                is_same = marker["id"] == checkout.id and (checkout.id or marker["workspace"] == str(checkout.folder))
                if marker["origin"] == checkout.origin and is_same:
                    by_id.append(name)
                elif marker["origin"] == checkout.origin != "":
                    by_origin.append(name)
    for name in [*by_id, name_for_path(checkout.root), name_for_path(Path(checkout.location)), *by_origin]:
        if name in unlisted:
            return Registration(name, checkout.origin)
    return None
