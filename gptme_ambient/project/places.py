"""Which project was in a folder at a given time, as far as we saw."""

import os
import time
from collections.abc import Sequence
from pathlib import Path

from ..settings.environment import Environment
from .checkout import CheckoutInfo, checkout_at, has_git, upwards
from .recognition import kept_apart
from .registry import Place, Registration
from .workspace import workspace_around

SEEN_SECONDS = 900
"""A place that is in use is noted again after this long, so it is taken to be the project's for that long."""

_PERIODS_KEPT = 20


def updated_places(
    registration: Registration,
    checkout: CheckoutInfo,
    present: Sequence[str],
    others: Sequence[Registration],
    environment: Environment,
) -> list[Place]:
    """The project's places, given that it is now in the `present` folders."""
    now, ours, theirs = time.time(), _by_path([registration]), _by_path(others)
    places = []
    for path in dict.fromkeys([*ours, *present]):
        all_periods = [*ours.get(path, ()), *theirs.get(path, ())]
        periods = [_ended_by_successor(place, all_periods) for place in ours.get(path, ())]
        if path in present:
            periods = _with_present(path, periods, theirs.get(path, []), checkout, now)
        elif periods[-1].until is None:
            folder = Path(os.path.realpath(path))
            if not _holds_project(folder, registration, checkout, environment):
                # Another repository may have come at any time since we last saw this one there.
                until = min(now, periods[-1].seen + SEEN_SECONDS) if has_git(folder) else now
                periods[-1] = periods[-1]._replace(until=until)
        # Projects that take turns at one path would add a period for ever. The first holds most history.
        places += periods[:1] + periods[1:][-_PERIODS_KEPT:]
    return places


def _with_present(path: str, ours: list[Place], theirs: list[Place], checkout: CheckoutInfo, now: float) -> list[Place]:
    is_plain = checkout.git_folder is None
    if ours and (not theirs or ours[-1].since > theirs[-1].since):
        return [*ours[:-1], ours[-1]._replace(seen=now, until=None, is_plain=is_plain)]
    since = 0.0
    if theirs:
        since = now if theirs[-1].until is None else theirs[-1].until
    ended = [place._replace(until=since) if place.until is None else place for place in ours]
    return [*ended, Place(path, since, now, is_plain=is_plain)]


def _by_path(registrations: Sequence[Registration]) -> dict[str, list[Place]]:
    """The periods at each path, the earliest first."""
    found: dict[str, list[Place]] = {}
    for place in sorted((place for each in registrations for place in each.places), key=lambda place: place.since):
        found.setdefault(place.path, []).append(place)
    return found


def _ended_by_successor(place: Place, periods: Sequence[Place]) -> Place:
    """A project that was replaced at a path never saw its own period there end."""
    later = [other.since for other in periods if other.since > place.since]
    return place._replace(until=min(place.seen + SEEN_SECONDS, *later)) if later and place.until is None else place


def _holds_project(folder: Path, registration: Registration, checkout: CheckoutInfo, environment: Environment) -> bool:
    if folder == checkout.folder:
        return True
    there = checkout_at(folder, environment)
    if not there.git_folder or there.origin != checkout.origin:
        return False
    ids = {checkout.id, *(known.id for known in registration.checkouts)} - {""}
    return bool(there.origin) or there.id in ids or there.git_folder == checkout.git_folder


class Ownership:
    """Tells whether a folder was one project's at a given time. Each folder on disk is looked at once."""

    def __init__(
        self,
        registration: Registration,
        checkout: CheckoutInfo,
        present: Sequence[str],
        others: Sequence[Registration],
        environment: Environment,
    ) -> None:
        self._registration, self._checkout, self._environment = registration, checkout, environment
        places = updated_places(registration, checkout, present, others, environment)
        self._ours, self._theirs = _by_path([registration._replace(places=places)]), _by_path(others)
        self._by_folder: dict[str, list[tuple[Place, bool]]] = {}
        self._by_path: dict[Path, list[tuple[Place, bool]]] = {}

    def owns(self, folder: str, when: float) -> bool:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._periods_around(folder)
        for place, is_ours in self._by_folder[folder]:
            if place.since <= when and (place.until is None or when <= place.until):
                return is_ours
        return False

    def _periods_around(self, folder: str) -> list[tuple[Place, bool]]:
        """The periods at a folder and at each above it, the nearest first, each with whether it is this project's."""
        if "\0" in folder or not os.path.isabs(folder):
            return []
        given, real = Path(os.path.normpath(folder)), Path(os.path.realpath(folder))
        found = []
        # What is a link today may have been a checkout then, or have led elsewhere.
        for path in upwards(given, self._environment.home) if given != real else ():
            if os.path.realpath(path) != str(path):
                found += [(place, is_ours) for place, is_ours in self._stored(path) if place.until is not None]
        for path in upwards(real, self._environment.home):
            if path not in self._by_path:
                self._by_path[path] = [*self._stored(path), *self._unopened(path)]
            periods = self._by_path[path]
            # Unlike a repository, a plain folder takes in only the subfolders that have it as their workspace.
            is_plain = path != real and any(place.is_plain for place, _ in periods)
            if is_plain and workspace_around(real, self._environment) != path:
                periods = [(place, is_ours) for place, is_ours in periods if not place.is_plain]
            found += periods
        return found

    def _stored(self, path: Path) -> list[tuple[Place, bool]]:
        ours, theirs = self._ours.get(str(path), []), self._theirs.get(str(path), [])
        found = [(place, True) for place in ours]
        for place in theirs:
            place = _ended_by_successor(place, [*ours, *theirs])
            if place.until is None and not place.is_plain and not has_git(path):
                place = place._replace(until=place.seen + SEEN_SECONDS)
            found.append((place, False))
        return sorted(found, key=lambda pair: -pair[0].since)

    def _unopened(self, path: Path) -> list[tuple[Place, bool]]:
        """What is at a path now has the times that no stored period covers. It may be a clone that we never ran in."""
        if has_git(path):
            is_ours = str(path) not in self._theirs and _holds_project(
                path, self._registration, self._checkout, self._environment
            )
            return [(Place(str(path), 0, 0), is_ours)]
        return [(Place(str(path), 0, 0, is_plain=True), False)] if kept_apart([path], self._environment) else []
