"""Which project was in a folder at a given time."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path

from ..settings.environment import Environment
from .checkout import checkout_at, has_git, upwards, worktrees
from .fingerprints import arrival, departure
from .recognition import Identity, is_standing, kept_apart
from .registry import Record, Stay, data_folders, is_worth_keeping, read_records
from .workspace import workspace_around


def current_stays(identity: Identity, others: list[Record]) -> list[Stay]:
    """The recorded stays, brought up to date with where the project is now."""
    checkout, record = identity
    git = checkout.git_folder
    folders = [checkout.root, checkout.folder, *(worktrees(git) if git else ())]
    present = dict.fromkeys(str(folder) for folder in folders if os.path.isdir(folder))
    stays = [
        stay._replace(until=departure(Path(stay.path))) if stay.until is None and _has_ended(stay, present) else stay
        for stay in record.stays
    ]
    for path in present:
        theirs = [stay.since for other in others for stay in other.stays if stay.path == path and not stay.is_nested]
        ours = [stay for stay in stays if stay.path == path and not stay.is_nested]
        last = max(ours, key=lambda stay: stay.since, default=None)
        if last and last.since >= max(theirs, default=0):
            stays[stays.index(last)] = last._replace(until=None, is_plain=git is None)
            continue
        if path == str(checkout.root) and record.root not in ("", path, record.git_folder):
            since = max(arrival(checkout.root, has_moved=True), record.seen)
        else:
            since = arrival(Path(path)) if theirs else 0
        stays.append(Stay(path, max([since, *(time + 1e-3 for time in theirs)]), is_plain=git is None))
    return stays


def _has_ended(stay: Stay, present: dict[str, None]) -> bool:
    return not has_git(Path(stay.path)) if stay.is_nested else stay.path not in present


class Whereabouts:
    """Answers for one project, from the records and from what is on disk now. Each folder is looked at once."""

    def __init__(self, identity: Identity, environment: Environment) -> None:
        self._identity, self._environment = identity, environment
        self._by_path: dict[Path, list[tuple[Stay, bool]]] = {}
        self._by_folder: dict[str, list[list[tuple[Stay, bool]]]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Whereabouts) and self._identity == other._identity

    @cached_property
    def _others(self) -> list[Record]:
        return [record for record in read_records(self._environment) if record.name != self._identity.record.name]

    @cached_property
    def _ours(self) -> list[Stay]:
        return current_stays(self._identity, self._others)

    @cached_property
    def _theirs(self) -> dict[str, list[tuple[Stay, Record]]]:
        found: dict[str, list[tuple[Stay, Record]]] = {}
        for record in self._others:
            for stay in record.stays:
                if not stay.is_nested:
                    found.setdefault(stay.path, []).append((stay, record))
        return found

    def places(self) -> list[Path]:
        return [Path(stay.path) for stay in self._ours if not stay.is_nested]

    def owns(self, folder: str, when: float) -> bool:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._timelines(folder)
        for timeline in self._by_folder[folder]:
            stay, is_ours = next((pair for pair in timeline if pair[0].since <= when), (None, False))
            if stay and (stay.until is None or when <= stay.until):
                return is_ours
        return False

    def _timelines(self, folder: str) -> list[list[tuple[Stay, bool]]]:
        """Of the folder and each above it, the nearest first."""
        if "\0" in folder or not os.path.isabs(folder):
            return []
        start = Path(os.path.realpath(folder))
        timelines = []
        for path in upwards(start, self._environment.home):
            if path not in self._by_path:
                self._by_path[path] = self._timeline(path)
            timeline = self._by_path[path]
            # Unlike a repository, a plain folder takes in only the subfolders that have it as their workspace.
            is_plain = path != start and any(stay.is_plain for stay, _ in timeline)
            if is_plain and workspace_around(start, self._environment) != path:
                timeline = [pair for pair in timeline if not pair[0].is_plain]
            timelines.append(timeline)
        return timelines

    def _timeline(self, path: Path) -> list[tuple[Stay, bool]]:
        """The stays at one path, the latest first, each with whether it is this project's."""
        found = [(stay, not stay.is_nested) for stay in self._ours if stay.path == str(path)]
        is_held = any(stay.until is None for stay, _ in found)
        for stay, record in self._theirs.get(str(path), ()):
            # A plain folder that kept nothing becomes part of a repository that is made around it.
            if stay.is_plain and not found and not is_worth_keeping(data_folders(self._environment) / record.name):
                continue
            if stay.until is None and (is_held or not _is_there(record, path)):
                stay = stay._replace(until=departure(path))
            is_held = is_held or stay.until is None
            found.append((stay, False))
        if not is_held and (has_git(path) or kept_apart([path], self._environment)):
            found.append((Stay(str(path), arrival(path) if found else 0, is_plain=not has_git(path)), False))
        return sorted(found, key=lambda pair: -pair[0].since)


def _is_there(record: Record, path: Path) -> bool:
    return is_standing(record) if record.root == str(path) else str(checkout_at(path).git_folder) == record.git_folder
