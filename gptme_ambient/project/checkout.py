"""Which repository a folder is checked out from, read from git's files without running git."""

import os
from pathlib import Path
from typing import NamedTuple

from ..store.walk import is_git_folder, names_in
from .git_config import ID_KEY, ORIGIN_KEY, line_in, read_config, remote_address
from .settings.environment import Environment


class CheckoutInfo(NamedTuple):
    """A checkout or a plain folder, as it is on disk now."""

    folder: Path
    root: Path
    """The main checkout. Where git does not say which that is, it is the git folder."""
    git_folder: Path | None = None
    """This is the git folder that all worktrees share. A plain folder has none."""
    id: str = ""
    origin: str = ""

    @property
    def location(self) -> str:
        """The path that is the same for a main checkout and its worktrees."""
        return str(self.git_folder or self.root)


def upwards(start: Path, home: Path) -> list[Path]:
    """List the start and its parents below the home folder, so that dotfiles kept in git make no project."""
    home = Path(os.path.realpath(home))
    excluded = {home, *home.parents}
    return [start, *(folder for folder in start.parents if folder not in excluded)]


def has_git(folder: Path) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def checkout_at(folder: Path, environment: Environment) -> CheckoutInfo:
    """Describe this very folder. If its `.git` is broken, or names another checkout's, it is a plain folder."""
    plain, named = CheckoutInfo(folder, folder), _named_by(folder)
    if named is None:
        return plain
    if named.parent.name == "worktrees" and is_git_folder(shared := named.parent.parent):
        # git links a worktree both ways. One way alone would let any folder claim a project's memory.
        if _worktree_of(named) != folder:
            return plain
        return _read(folder, _main_checkout(shared) or shared, shared, environment)
    if not is_git_folder(named):
        return plain
    if named.parent != folder:
        main = _main_checkout(named)
        if main != folder and (main or read_config(named / "config").get("core.bare") == ["true"]):
            return plain
    return _read(folder, folder, named, environment)


def checkout_at_root(root: str, environment: Environment) -> CheckoutInfo | None:
    """Describe what is now at a path that was stored as a main checkout's, if anything is there."""
    folder = Path(root)
    if not os.path.isdir(folder):
        return None
    return _read(folder, folder, folder, environment) if is_git_folder(folder) else checkout_at(folder, environment)


def own_git_folder(start: Path) -> Path | None:
    """Find where git keeps HEAD for the checkout or the worktree that holds a folder."""
    top = next(filter(has_git, (start, *start.parents)), None)
    return _named_by(top) if top else None


def worktrees(git_folder: Path) -> list[Path]:
    entries = (git_folder / "worktrees" / name for name in names_in(git_folder / "worktrees"))
    return [folder for entry in entries if (folder := _worktree_of(entry)) and _named_by(folder) == entry]


def _read(folder: Path, root: Path, git_folder: Path, environment: Environment) -> CheckoutInfo:
    config = read_config(git_folder / "config")
    origin = remote_address(config.get(ORIGIN_KEY, [""])[0], root, environment)
    return CheckoutInfo(folder, root, git_folder, config.get(ID_KEY, [""])[-1], origin)


def _named_by(folder: Path) -> Path | None:
    """Return the git folder that a folder's `.git` is, or names."""
    link = folder / ".git"
    if os.path.isdir(link):
        return Path(os.path.realpath(link)) if os.path.islink(link) else link
    return _path_in(folder, line_in(link).removeprefix("gitdir:"))


def _main_checkout(git_folder: Path) -> Path | None:
    """Find the folder around a `.git` or `.bare`, or the one that a submodule's config names, if it links back."""
    if _named_by(git_folder.parent) == git_folder:
        return git_folder.parent
    named = (_path_in(git_folder, value) for value in read_config(git_folder / "config").get("core.worktree", ()))
    return next((folder for folder in named if folder and _named_by(folder) == git_folder), None)


def _worktree_of(entry: Path) -> Path | None:
    link = _path_in(entry, line_in(entry / "gitdir"))
    return link.parent if link else None


def _path_in(base: Path, text: str) -> Path | None:
    text = text.strip()
    return Path(os.path.realpath(base / text)) if text else None
