"""Listing the data folders on this machine: every project's, and those that no folder leads to any more."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..settings.environment import Environment
from ..walk import is_git_folder, names_in
from .checkout import CheckoutInfo, checkout_at_root, has_git, upwards
from .folders import data_folders, is_worth_keeping, name_for_path, readable, without_hash
from .merging import files_in, is_memory
from .project import Project, open_project
from .recognition import checkout_around, recognise
from .registry import Registration, read_registrations


class StoredProject(NamedTuple):
    title: str
    """A name for people: its origin, or else its path."""
    data_folder: Path
    registration: Registration


class Orphan(NamedTuple):
    name: str
    folder: Path
    former_path: Path | None
    memories: int


def all_projects(environment: Environment) -> list[StoredProject]:
    """Every project that has a data folder, whether or not its checkout still exists."""
    found = []
    for each in with_data(environment, read_registrations(environment)):
        title = each.origin or (each.checkouts[-1].root if each.checkouts else without_hash(each.name))
        found.append(StoredProject(title, data_folders(environment) / each.name, each))
    return sorted(found, key=lambda stored: stored.title)


def open_stored(stored: StoredProject, environment: Environment) -> Project:
    """From the checkout that was last used and is still its own. With none, its workspace is a path with no folder."""
    for known in reversed(stored.registration.checkouts):
        if os.path.isdir(known.root):
            project = open_project(known.root, environment)
            if project.data_folder == stored.data_folder:
                return project
    nowhere = stored.data_folder / "no-checkout"
    project = open_project(stored.data_folder, environment)
    project.identity.update(CheckoutInfo(nowhere, nowhere), stored.registration)
    return project._replace(workspace=nowhere, root=nowhere, main_workspace=nowhere)


def with_data(environment: Environment, registrations: list[Registration]) -> list[Registration]:
    """The registration of each data folder. One of release 0.1.0 gets a blank one."""
    by_name, folders = {each.name: each for each in registrations}, data_folders(environment)
    return [by_name.get(name) or Registration(name) for name in names_in(folders) if os.path.isdir(folders / name)]


def orphans(project: Project) -> list[Orphan]:
    """The data that this project might want to adopt, the likeliest first.

    Data without memories is listed only if something ties it to this project.
    """
    environment = project.environment
    registrations, ranked = read_registrations(environment), []
    for other in with_data(environment, registrations):
        folder = data_folders(environment) / other.name
        if folder == project.data_folder or other.was_copied or other.damage or not is_worth_keeping(folder):
            continue
        paths = former_paths(other, project)
        if in_use_at(other, paths, project, registrations):
            continue
        memories = sum(is_memory(f"memory/{name}") for name in files_in(folder / "memory"))
        is_tied = _is_tied(other, paths, project)
        if memories or is_tied:
            is_neighbour = other.name.startswith(readable(project.root.parent))
            likelihood = (is_tied, project.root in paths, _is_namesake(other, project), is_neighbour, other.seen)
            ranked.append((likelihood, Orphan(other.name, folder, paths[-1] if paths else None, memories)))
    return [orphan for _, orphan in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def _is_tied(other: Registration, paths: list[Path], project: Project) -> bool:
    """Whether there is a sign that it is this project's, and no sign that it is not."""
    checkout = project.identity.checkout
    if other.origin and project.origin:
        return False
    if not checkout.git_folder and all(known.is_plain for known in other.checkouts) and _is_namesake(other, project):
        return True
    inside = (path for path in paths if os.path.isdir(path) and lies_in(path, checkout.folder, project.environment))
    return project.root in paths or any(inside)


def _is_namesake(other: Registration, project: Project) -> bool:
    return without_hash(other.name).endswith(f"-{readable(project.root.name)}")


def in_use_at(
    other: Registration, paths: list[Path], project: Project, registrations: list[Registration]
) -> Path | None:
    """The first of the paths at which work still leads to that data. A plain folder in this repository is not one."""
    environment = project.environment
    for path in paths:
        if not os.path.isdir(path) or lies_in(path, project.identity.checkout.folder, environment):
            continue
        there = checkout_at_root(str(path), environment) if is_git_folder(path) else checkout_around(path, environment)
        if there and any(each.name == other.name for each in recognise(there, environment, registrations)):
            return path
    return None


def lies_in(folder: Path, repository: Path, environment: Environment) -> bool:
    """Whether a folder is a repository's top or lies under it, with no other repository between them."""
    return next(filter(has_git, upwards(folder, environment.home)), None) == repository


def former_paths(other: Registration, project: Project) -> list[Path]:
    """Where its checkouts were, the latest last."""
    if other.checkouts:
        return [Path(known.root) for known in other.checkouts]
    path = _path_named_by(other.name, project)
    return [path] if path else []


def _path_named_by(name: str, project: Project) -> Path | None:
    """A data folder is named after a path, which can be found again while it exists."""
    spelled = without_hash(name)
    # A long path has lost its start, so look on from each folder above this project as well.
    starts = [(Path(project.root.anchor), spelled)]
    starts += [
        (parent, spelled[at:])
        for parent in project.root.parents
        for at in range(1, len(spelled))
        if spelled[at - 1] == "-" and f"{readable(parent)}-".endswith(spelled[:at])
    ]
    return next((path for start in starts for path in _spelling(*start) if name_for_path(path) == name), None)


def _spelling(folder: Path, rest: str) -> Iterator[Path]:
    """The folders under this one whose sanitised path goes on with `rest`."""
    if not rest:
        yield folder
    for name in names_in(folder):
        part = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")
        if not part or f"{rest}-".startswith(f"{part}-"):
            inner = folder / name
            if os.path.isdir(inner) and not os.path.islink(inner):
                yield from _spelling(inner, rest[len(part) :].lstrip("-"))
