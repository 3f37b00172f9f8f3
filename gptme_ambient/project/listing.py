"""Listing the data folders on this machine: every project's, and those that no folder leads to any more."""

import os
from pathlib import Path
from typing import NamedTuple

from ..store.walk import is_git_folder, names_in
from .checkout import CheckoutInfo, checkout_at_root, has_git, upwards
from .folders import RECORDS, data_folders, name_for_path, readable, without_hash
from .merging import count_memories, files_in
from .project import Project, open_project
from .recognition import checkout_around, recognise
from .registry import Registration, read_registrations
from .settings.environment import Environment


class Orphan(NamedTuple):
    name: str
    former_path: Path | None
    memories: int


def stored_projects(project: Project) -> list[Registration]:
    """List every registration, and a blank one for each data folder that has none."""
    with project.database() as database:
        registrations = read_registrations(database)
    unregistered = set(names_in(data_folders(project.environment))) - {each.name for each in registrations}
    return [*registrations, *map(Registration, sorted(unregistered))]


def title_of(stored: Registration) -> str:
    """Name a project for people, by its origin or else its path."""
    return stored.origin or (stored.checkouts[-1].root if stored.checkouts else without_hash(stored.name))


def open_stored(stored: Registration, environment: Environment) -> Project:
    """Open a project in the checkout that was last used. If none is left, its workspace is a path with no folder."""
    for known in reversed(stored.checkouts):
        if os.path.isdir(known.root):
            project = open_project(known.root, environment)
            if project.data_folder.name == stored.name:
                return project
    nowhere = data_folders(environment) / stored.name / "no-checkout"
    project = open_project(environment.data_folder, environment)
    project.identity.update(CheckoutInfo(nowhere, nowhere), stored)
    return project._replace(workspace=nowhere, root=nowhere, main_workspace=nowhere)


def orphans(project: Project) -> list[Orphan]:
    """List the data that this project might want to adopt, the likeliest first.

    Data that has no memories, or whose path is not known, is listed only if something ties it to this project.
    """
    stored, ranked = stored_projects(project), []
    for other in stored:
        folder, paths = data_folders(project.environment) / other.name, former_paths(other, project)
        if folder == project.data_folder or in_use_at(other, paths, project, stored):
            continue
        memories, is_tied = count_memories(folder), _is_tied(other, paths, project)
        if (memories and (paths or is_tied)) or (is_tied and files_in(folder / RECORDS)):
            likelihood = (is_tied, project.root in paths, _is_namesake(other, project))
            ranked.append((likelihood, Orphan(other.name, paths[-1] if paths else None, memories)))
    return [orphan for _, orphan in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def former_paths(other: Registration, project: Project) -> list[Path]:
    """List where its checkouts were, the latest last. An unregistered one is looked for in and below this project."""
    if other.checkouts:
        return [Path(known.root) for known in other.checkouts]
    nearby = [
        project.root,
        Path(project.identity.checkout.location),
        *(project.root / name for name in names_in(project.root)),
    ]
    return [
        path
        for path in dict.fromkeys(nearby)
        if other.name.startswith(readable(path)) and name_for_path(path) == other.name
    ]


def in_use_at(other: Registration, paths: list[Path], project: Project, stored: list[Registration]) -> Path | None:
    """Find a path at which work still leads to that data. A plain folder in this repository does not count."""
    environment, registrations = project.environment, [each for each in stored if each.checkouts]
    for path in paths:
        if os.path.isdir(path) and not _lies_in(path, project):
            there = checkout_at_root(str(path), environment) if is_git_folder(path) else None
            if recognise(there or checkout_around(path, environment), environment, registrations).name == other.name:
                return path
    return None


def _is_tied(other: Registration, paths: list[Path], project: Project) -> bool:
    """Whether there is a sign that it is this project's, and no sign that it is not."""
    checkout = project.identity.checkout
    if other.origin and checkout.origin:
        return other.origin == checkout.origin
    is_plain = not checkout.git_folder and all(known.is_plain for known in other.checkouts)
    if (is_plain or not other.checkouts) and _is_namesake(other, project):
        return True
    return project.root in paths or any(os.path.isdir(path) and _lies_in(path, project) for path in paths)


def _is_namesake(other: Registration, project: Project) -> bool:
    return without_hash(other.name).endswith(f"-{readable(project.root.name)}")


def _lies_in(folder: Path, project: Project) -> bool:
    """Whether a folder is the project's checkout or lies under it, with no other repository between them."""
    return next(filter(has_git, upwards(folder, project.environment.home)), None) == project.identity.checkout.folder
