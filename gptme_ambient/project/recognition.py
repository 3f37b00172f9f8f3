"""Telling which project a checkout belongs to. Nothing here writes.

Checkouts with the same id or the same origin are one project, unless their origins differ. A checkout that stays
where it is keeps its data when its origin changes. What has neither id nor origin is known by its path.
"""

import os
from itertools import count
from pathlib import Path

from ..settings.environment import Environment
from ..walk import names_in
from .checkout import CheckoutInfo, checkout_at, checkout_at_root, has_git, upwards
from .folders import data_folders, has_memory, name_for_path, readable, without_hash
from .migration import from_release_0_1, from_release_0_2
from .registry import KnownCheckout, Registration, last_registration_at, read_registrations


def checkout_around(workspace: Path, environment: Environment) -> CheckoutInfo:
    folders = upwards(workspace, environment.home)
    depth = next((at for at, folder in enumerate(folders) if has_git(folder)), 0)
    return checkout_at(kept_apart(folders[:depth], environment) or folders[depth], environment)


def kept_apart(folders: list[Path], environment: Environment) -> Path | None:
    """The first that had memories as a plain folder, and so stays a project when a repository is made around it."""
    stored = set(map(without_hash, names_in(data_folders(environment)))) if folders else set()
    for folder in folders:
        if readable(folder) in stored:
            plain = CheckoutInfo(folder, folder)
            registration = recognise_quickly(plain, environment) or recognise(plain, environment)[0]
            if has_memory(data_folders(environment) / registration.name):
                return folder
    return None


def recognise_quickly(checkout: CheckoutInfo, environment: Environment) -> Registration | None:
    """The project of a checkout that is just as it was when it was last registered. This reads two files."""
    registration = last_registration_at(environment, checkout.location)
    if registration is None or registration.damage:
        return registration
    same = (checkout.id, checkout.location, checkout.origin)
    is_unchanged = any((known.id, known.location, known.origin) == same for known in registration.checkouts)
    return registration if is_unchanged and registration.origin == checkout.origin else None


def recognise(
    checkout: CheckoutInfo, environment: Environment, registrations: list[Registration] | None = None
) -> list[Registration]:
    """The registration whose data the checkout uses, followed by any that are to be merged with it.

    A project that is new to us gets a blank one.
    """
    if registrations is None:
        registrations = read_registrations(environment)
    current = [each for each in registrations if not each.old_evidence]
    same_origin = [
        each
        for each in current
        if checkout.origin and each.origin == checkout.origin and not has_left(each, environment)
    ]
    own, known = _known_as(checkout, current)
    old = from_release_0_2(checkout, environment, registrations, is_known=own is not None)
    if own is None and not old and not same_origin:
        own, known = _known_by_path(checkout, current)
    found = [own] if own else []
    found += [each for each in (*same_origin, *old) if each is not own]
    # A checkout that has moved here has no claim to what release 0.1.0 kept for this path.
    if known is None or (known.location == checkout.location and known.root != str(checkout.root)):
        found += from_release_0_1(checkout, environment, registrations)
    if found:
        return found
    damaged = [each for each in registrations if each.damage and each.name == name_for_path(checkout.root)]
    return damaged or [new_registration(checkout, registrations)]


def new_registration(checkout: CheckoutInfo, registrations: list[Registration]) -> Registration:
    taken = {registration.name for registration in registrations}
    names = (name_for_path(checkout.root, number) for number in count())
    return Registration(next(name for name in names if name not in taken), checkout.origin)


def _known_as(
    checkout: CheckoutInfo, registrations: list[Registration]
) -> tuple[Registration, KnownCheckout] | tuple[None, None]:
    """The best match among the checkouts that were seen before."""
    matches = []
    for registration in registrations:
        for known in registration.checkouts:
            same_id = bool(known.id) and known.id == checkout.id
            same_origin, same_location = known.origin == checkout.origin, known.location == checkout.location
            if known.id:
                is_match = same_id and (same_location or (same_origin and registration.origin == checkout.origin))
            else:  # its path still counts if a move has left a link there
                is_match = same_origin and os.path.realpath(known.location) == checkout.location
            if is_match:
                matches.append(((same_id, same_origin, same_location), registration, known))
    return max(matches, key=lambda match: match[0])[1:] if matches else (None, None)


def _known_by_path(
    checkout: CheckoutInfo, registrations: list[Registration]
) -> tuple[Registration, KnownCheckout] | tuple[None, None]:
    """What was at a repository's path with neither id nor origin, as a plain folder is before `git init`."""
    for registration in registrations if checkout.git_folder else ():
        for known in registration.checkouts:
            if not known.id and not known.origin and known.root == str(checkout.root):
                return registration, known
    return None, None


def found_again(known: KnownCheckout, environment: Environment) -> CheckoutInfo | None:
    """The checkout as it is now, if it is still where it was."""
    there = checkout_at_root(known.root, environment)
    return there if there and there.location == known.location and known.id in ("", there.id) else None


def has_left(registration: Registration, environment: Environment) -> bool:
    """Whether all its checkouts have been given another origin since we last ran in them."""
    now = (found_again(known, environment) for known in registration.checkouts)
    return bool(registration.checkouts) and all(
        there and there.id and there.origin != registration.origin for there in now
    )
