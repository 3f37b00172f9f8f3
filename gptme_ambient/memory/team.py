"""Keeping a project's memories in its repository's `memory/`, where git carries them to the team."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..project.folders import FOLDER_LOCK
from ..project.git import GitError, find_checkout
from ..project.git_config import read_config
from ..store.files import write_files
from ..store.walk import NOTE_SUFFIXES, find_any_case, names_in
from ..text.decoding import read_bytes, read_text
from ..text.secrets import kind_of_secret
from .change import Change, changing
from .entries import Entry, is_log, read_entries
from .folders import Folder, is_in_git_tree, own_folder, private_folder
from .forgotten import kept_versions
from .git_merges import ATTRIBUTES_NAME, UNION_LINE, is_merged_by_union
from .index_lines import LinkedLines, add_missing_lines
from .store import Store
from .text_file import TextFile


class Shared(NamedTuple):
    folder: Path
    moved: list[str]
    kept: dict[str, str]
    """By name, why a memory stays private."""
    changed: list[Path]
    """The files that were written, apart from the memories."""


def team_folder(project: Project) -> Folder:
    """Raises `AmbientError` with the reason if the repository has no place for the memories."""
    folder = _folder_in_repository(project)
    checkout = find_checkout(folder.boundary, project.environment)
    with suppress(GitError):  # It also fails if the file is not ignored.
        if checkout and checkout.run("--no-literal-pathspecs", "check-ignore", "--", str(folder.index_file)):
            raise AmbientError(f"git ignores {folder.index_file}, so the memories there would reach nobody")
    return folder


def _folder_in_repository(project: Project) -> Folder:
    checkout = project.identity.checkout
    if not checkout.git_folder:
        raise AmbientError("this project is not a git repository, so it has no place for a team's memories")
    own = own_folder(project)
    if own.is_cloned and is_in_git_tree(project, own.path):
        return own
    if project.settings.memory_dir:
        raise AmbientError(f"memory_dir keeps the memories in {own.path}; unset it to keep them in the repository")
    # A worktree may be thrown away with all that is not committed, so the main checkout takes them if there is one.
    is_bare = read_config(checkout.git_folder / "config").get("core.bare") == ["true"]
    top = project.workspace if is_bare or project.root == checkout.git_folder else project.root
    path = next(iter(find_any_case(top, "memory")), top / "memory")
    others = [name for name in names_in(path) if not (name.startswith(".") or name.lower().endswith(NOTE_SUFFIXES))]
    if others or path.is_symlink() or (path.exists() and not path.is_dir()):
        raise AmbientError(f"{path} is used for something else; set memory_dir to another folder of the repository")
    return Folder("workspace", path, top)


def to_share(project: Project) -> list[Entry] | None:
    """The memories that `share` would move. None if it would do nothing, or cannot be done."""
    try:
        team = team_folder(project)
    except AmbientError:
        return None
    entries = [entry for entry in read_entries([private_folder(project)]) if not _why_private(entry, team, project)]
    return entries if entries or not is_merged_by_union(team) else None


def share(project: Project) -> Shared:
    """Make the repository's folder the project's, and move the memories there that the team may read."""
    team, private = team_folder(project), private_folder(project)
    team.path.mkdir(exist_ok=True)  # Unlike our own folders, it gets the mode of the repository's others.
    with changing(project) as change:
        for folder in (team, private):
            change.lock(folder)
        reasons = {entry: _why_private(entry, team, project) for entry in read_entries([private])}
        moving = {entry: _place_in(team, entry, project) for entry, reason in reasons.items() if not reason}
        for entry, path in moving.items():
            change.files[path] = read_bytes(entry.path)
        _move_lines(change, moving, private, team)
        index = change.index(team).file
        index.lines = index.lines or ["# Memory"]
        changed = [index.path] if index.is_changed else []
        for name, line in ((ATTRIBUTES_NAME, UNION_LINE.format(team.index_file.name)), (".gitignore", FOLDER_LOCK)):
            if line not in (file := TextFile(team.path / name)).lines:
                if file.path.is_symlink():
                    raise AmbientError(f"{file.path} is a link, which git does not follow; nothing was changed")
                file.lines.append(line)
                change.files[file.path] = file.as_bytes()
                changed.append(file.path)
        change.commit()
        _move_versions(project, {str(entry.path): path for entry, path in moving.items()})
        # The old files go last, so a move that was cut short can be run again.
        for entry, path in moving.items():
            os.utime(path, (modified := entry.path.stat().st_mtime, modified))
            entry.path.unlink()
    kept = {entry.name: reason for entry, reason in reasons.items() if reason}
    return Shared(team.path, [entry.name for entry in moving], kept, changed)


def _place_in(team: Folder, entry: Entry, project: Project) -> Path:
    return team.path / entry.path.relative_to(private_folder(project).path)


def _why_private(entry: Entry, team: Folder, project: Project) -> str:
    path = _place_in(team, entry, project)
    if entry.learned:
        return "it was learned; saving over it makes it your own"
    if entry.type == "user":
        return "it is about you"
    if is_log(entry):
        return "it is a daily log"
    if entry.is_superseded:
        return "it is superseded"
    if entry.path.is_symlink() or os.path.realpath(path) != str(team.target(team.path) / path.relative_to(team.path)):
        return "a link is in the way"
    if kind_of_secret(read_text(entry.path)):
        return "it holds what looks like a secret"
    if path.exists() and not (path.is_file() and path.read_bytes() == entry.path.read_bytes()):
        return "the repository has another memory of that name"
    return ""


def _move_lines(change: Change, moving: dict[Entry, Path], private: Folder, team: Folder) -> None:
    """The team gets new lines, since what the user wrote beside the old ones was not meant for them."""
    old_index, new_index = change.index(private).file, change.index(team).file
    lines, linked, removed = list(old_index.lines), LinkedLines(old_index.lines, private), set()
    for entry, path in moving.items():
        link = f"]({entry.path.relative_to(private.path).as_posix()})"
        for at, links in linked.mentions(entry).items():
            has_more = "".join(lines[at + 1 : at + 2]).startswith((" ", "\t"))
            if len(links) == 1 and lines[at].endswith(f" {entry.description}") and not has_more:
                removed.add(at)
            else:
                lines[at] = lines[at].replace(link, f"](<{path.as_posix()}>)")
    old_index.lines = [line for at, line in enumerate(lines) if at not in removed]
    add_missing_lines(new_index, team, [entry._replace(path=path) for entry, path in moving.items()])


def _move_versions(project: Project, moved: dict[str, Path]) -> None:
    """The copies stay private. They name the new path, so that `restore` and `forget --erase` still find them."""
    files = {}
    for file, info in kept_versions(Store(project)).items():
        if info["path"] in moved:
            text = json.dumps(info | {"path": str(moved[info["path"]])}, indent=2, ensure_ascii=False) + "\n"
            files[file] = text.encode(errors="backslashreplace")
    write_files(files)
