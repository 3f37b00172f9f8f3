"""Which repository a folder is checked out from, read from git's files without running git."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from ..errors import UnreadableError
from ..text.decoding import read_bytes
from ..walk import is_git_folder, names_in

_MAX_FILE_BYTES = 2**20
_NESTED_DEPTH, _NESTED_FOLDERS = 3, 300


class Checkout(NamedTuple):
    folder: Path
    root: Path
    """The main checkout. Where git does not say which that is, it is the git folder."""
    git_folder: Path | None = None
    """What all worktrees share. A plain folder has none."""
    is_one_way: bool = False
    """Its `.git` names a git folder that does not name it back, as with `--separate-git-dir` or a forgery."""


def upwards(start: Path, home: Path) -> list[Path]:
    """The start and its parents, short of the home folder: dotfiles kept in git make no project."""
    home = Path(os.path.realpath(home))
    return [start, *(folder for folder in start.parents if not home.is_relative_to(folder))]


def has_git(folder: Path) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def checkout_at(folder: Path) -> Checkout:
    """What this very folder is. One whose `.git` is broken or forged is a plain folder."""
    plain, named = Checkout(folder, folder), _named_by(folder)
    if named is None:
        return plain
    if named.parent.name == "worktrees" and is_git_folder(shared := named.parent.parent):
        # git links a worktree both ways. One way alone would let any folder claim a project's memory.
        return Checkout(folder, _main_checkout(shared) or shared, shared) if _worktree_of(named) == folder else plain
    if not is_git_folder(named):
        return plain
    if named.parent == folder or (main := _main_checkout(named)) == folder:
        return Checkout(folder, folder, named)
    if main or config_values(named, "bare") == ["true"]:
        return plain
    return Checkout(folder, folder, named, is_one_way=True)


def _named_by(folder: Path) -> Path | None:
    link = folder / ".git"
    if os.path.isdir(link):
        return Path(os.path.realpath(link)) if os.path.islink(link) else link
    return _path_in(folder, _text(link).removeprefix("gitdir:"))


def _main_checkout(git_folder: Path) -> Path | None:
    """The folder around a `.git` or `.bare`, or the one that a submodule's config names, if it links back."""
    if _named_by(git_folder.parent) == git_folder:
        return git_folder.parent
    named = (_path_in(git_folder, value) for value in config_values(git_folder, "worktree"))
    return next((folder for folder in named if folder and _named_by(folder) == git_folder), None)


def _worktree_of(entry: Path) -> Path | None:
    link = _path_in(entry, _text(entry / "gitdir"))
    return link.parent if link else None


def worktrees(git_folder: Path) -> list[Path]:
    entries = (git_folder / "worktrees" / name for name in names_in(git_folder / "worktrees"))
    return [folder for entry in entries if (folder := _worktree_of(entry)) and _named_by(folder) == entry]


def predates_worktrees(checkout: Checkout) -> bool:
    """True of a real main checkout, and the time at which a file last changed cannot be set."""
    entries = (checkout.git_folder or checkout.folder) / "worktrees"
    try:
        linked = os.lstat(checkout.folder / ".git").st_ctime_ns
        return all(linked <= os.stat(entries / name / "commondir").st_ctime_ns for name in names_in(entries))
    except OSError:
        return False


def nested_checkouts(root: Path) -> list[Path]:
    """The checkouts near the top of another."""
    found, pending = [], [(root, 1)]
    for position, (folder, depth) in enumerate(pending):
        if position == _NESTED_FOLDERS:
            break
        try:
            with os.scandir(folder) as entries:
                names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            continue
        for inner in (folder / name for name in names[:_NESTED_FOLDERS] if name[0] != "." and name != "node_modules"):
            if has_git(inner):
                found.append(inner)
            elif depth < _NESTED_DEPTH:
                pending.append((inner, depth + 1))
    return found


def config_values(git_folder: Path, key: str) -> list[str]:
    return [
        value.strip().strip('"') for value in re.findall(rf"(?mi)^[ \t]*{key} *=(.*)", _text(git_folder / "config"))
    ]


def _text(path: Path) -> str:
    try:
        return os.fsdecode(read_bytes(path, _MAX_FILE_BYTES))
    except (UnreadableError, OSError):
        return ""


def _path_in(base: Path, text: str) -> Path | None:
    text = text.strip()
    return Path(os.path.realpath(base / text)) if text and "\0" not in text else None
