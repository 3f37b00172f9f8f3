"""Telling which recorded project a folder is. This only reads, and runs git only for a new clone at a known path."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ..settings.environment import Environment
from ..walk import names_in
from .checkout import Checkout, checkout_at, has_git, predates_worktrees, upwards
from .fingerprints import Stamp, has_any_commit, holds_old_names, is_copy_of, remotes_of, stamp_of
from .registry import (
    HASH_CHARS,
    Record,
    data_folders,
    is_worth_keeping,
    last_record_at,
    project_id,
    read_records,
    readable,
)


class Identity(NamedTuple):
    checkout: Checkout
    record: Record
    """As it was last stored, or a blank one for a project that is new to us."""


def identify(workspace: Path, environment: Environment) -> Identity:
    folders = upwards(workspace, environment.home)
    depth = next((at for at, folder in enumerate(folders) if has_git(folder)), 0)
    folder = kept_apart(folders[:depth], environment) or folders[depth]
    return _recognise(checkout_at(folder), environment)


def kept_apart(folders: list[Path], environment: Environment) -> Path | None:
    """The first that had memories as a plain folder, and so stays a project when a repository is made around it."""
    stored = {name[: -HASH_CHARS - 1] for name in names_in(data_folders(environment))} if folders else set()
    for folder in folders:
        if readable(folder) in stored:
            record = _recognise(Checkout(folder, folder), environment).record
            if is_worth_keeping(data_folders(environment) / record.name):
                return folder
    return None


def _recognise(checkout: Checkout, environment: Environment) -> Identity:
    stamp, git = stamp_of(checkout), checkout.git_folder
    record = last_record_at(environment, git or checkout.root)
    if record and _is_unmoved(record, checkout, stamp):
        return _with_root(checkout, record)
    records = read_records(environment)
    if git is None:
        record = next((record for record in records if _is_unmoved(record, checkout, stamp)), None)
    else:
        record = _same_copy(records, checkout, git, stamp)
        if checkout.is_one_way and not _is_believed(checkout, stamp, record):
            return _recognise(Checkout(checkout.folder, checkout.folder), environment)
        record = record or _successor(records, checkout, git, environment)
    if record:
        return _with_root(checkout, record)
    return Identity(checkout, Record(_new_name(checkout, records, environment), "", "", stamp))


def _with_root(checkout: Checkout, record: Record) -> Identity:
    """git does not know the main checkout of a separate git folder, but the record may."""
    is_unknown = checkout.root == checkout.git_folder and record.git_folder == str(checkout.git_folder)
    return Identity(checkout._replace(root=Path(record.root)) if is_unknown else checkout, record)


def _is_unmoved(record: Record, checkout: Checkout, stamp: Stamp) -> bool:
    if checkout.git_folder is None:
        is_alike = record.stamp.inode == stamp.inode or holds_old_names(record.stamp, checkout.folder)
        return not record.git_folder and record.root == str(checkout.root) and is_alike
    return (
        record.git_folder == str(checkout.git_folder)
        and record.stamp.is_same(stamp)
        and (record.root == str(checkout.root) or checkout.root == checkout.git_folder)
    )


def is_standing(record: Record) -> bool:
    """Whether the very copy that was recorded is still where it was."""
    root = Path(record.root)
    if not record.root or not os.path.isdir(root):
        return False
    checkout = Checkout(root, root, root) if record.root == record.git_folder else checkout_at(root)
    stamp = stamp_of(checkout)
    if record.git_folder and checkout.git_folder:
        return record.stamp.is_same(stamp) or is_copy_of(record.stamp, stamp, checkout.git_folder)
    return _is_unmoved(record, checkout, stamp)


def _same_copy(records: list[Record], checkout: Checkout, git: Path, stamp: Stamp) -> Record | None:
    """The record of this repository on disk, wherever it was then. A shared history does not count here."""
    repositories = [record for record in records if record.root and record.git_folder]
    for record in repositories:
        if record.stamp.is_same(stamp):
            return record
    for record in repositories:
        if record.original and record.original.is_same(stamp):
            return record
    copied = [record for record in repositories if is_copy_of(record.stamp, stamp, git)]
    here = (record for record in copied if record.root == str(checkout.root) or record.git_folder == str(git))
    return next(here, None) or next((record for record in copied if not is_standing(record)), None)


def _is_believed(checkout: Checkout, stamp: Stamp, record: Record | None) -> bool:
    """Whether a one-way `.git` file is the main checkout's own."""
    if record is None or record.root == record.git_folder:
        return predates_worktrees(checkout)
    if record.root == str(checkout.root):
        return True
    has_left = checkout_at(Path(record.root)).git_folder != checkout.git_folder
    return has_left and record.stamp.link == stamp.link


def _successor(records: list[Record], checkout: Checkout, git: Path, environment: Environment) -> Record | None:
    """The project that was at this path, if this is a fresh clone of it, or its folder after `git init`."""
    for record in records:
        if record.root != str(checkout.root):
            continue
        if record.git_folder:
            if is_clone_of(record, git, environment):
                return record
        elif record.stamp.inode == stamp_of(Checkout(checkout.root, checkout.root)).inode and holds_old_names(
            record.stamp, checkout.root
        ):
            return record
    return None


def is_clone_of(record: Record, git: Path, environment: Environment) -> bool:
    remotes = remotes_of(git)
    if set(remotes) & set(record.remotes):
        return True
    # Forks, and projects begun from one template, share commits but are hosted apart.
    is_fork = all(any(remote[:1] not in "/." for remote in side) for side in (remotes, record.remotes))
    return not is_fork and has_any_commit(git, record.commits, environment)


def released_names(checkout: Checkout) -> list[str]:
    """Release 0.1.0 keyed by path, and the worktrees of a git folder not called `.git` by that folder's."""
    git = checkout.git_folder
    paths = [checkout.root, *([git] if git and git.name != ".git" else [])]
    return [project_id(path) for path in dict.fromkeys(paths)]


def _new_name(checkout: Checkout, records: list[Record], environment: Environment) -> str:
    taken = {record.name for record in records}
    for name in released_names(checkout):
        if name not in taken and os.path.isdir(data_folders(environment) / name):
            return name
    names = (project_id(checkout.root, f"\0{number}" if number else "") for number in count())
    return next(name for name in names if name not in taken)


def cache_name(identity: Identity, workspace: Path) -> str:
    """An index holds its project's conversations, so the next project at that path needs another."""
    record = identity.record
    if name := record.caches.get(str(workspace)):
        return name
    return project_id(workspace, "" if record.name == project_id(identity.checkout.root) else f"\0{record.name}")
