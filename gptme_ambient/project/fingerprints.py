"""What tells one repository or folder from another, without writing into it."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..settings.environment import Environment
from ..walk import names_in
from .checkout import Checkout, config_values

# git writes these when it makes a repository, and seldom again. A move keeps their times, and a clone does not.
_MADE_ONCE = ("description", "hooks", "objects/info")
_CHANGING = ("logs/HEAD", "refs/heads", "config", "worktrees")
_NAMES_KEPT = 16
_COMMITS_WALKED = 1000
_GIT_SECONDS = 5


class Stamp(NamedTuple):
    """One copy on disk."""

    inode: int
    marks: Sequence[str]
    """Of a repository, when its parts were made. Of a plain folder, checksums of some names in it."""
    reflog: str = ""
    """A checksum of the first thing done in it, which survives a copy that drops the times."""
    link: int = 0
    """When its one-way `.git` file was written."""

    def is_same(self, other: Stamp) -> bool:
        """An inode number alone says little, since a deleted folder's is the next to be given out."""
        return self.inode == other.inode and self.shares_a_mark(other)

    def shares_a_mark(self, other: Stamp) -> bool:
        return not set(self.marks).isdisjoint(other.marks)


def _status(path: Path) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except OSError:
        return None


def _modified(path: Path) -> int:
    return status.st_mtime_ns if (status := _status(path)) else 0


def checksum(text: str | Path) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"


def stamp_of(checkout: Checkout) -> Stamp:
    git = checkout.git_folder
    inode = status.st_ino if (status := _status(git or checkout.folder)) else 0
    if git is None:
        return Stamp(inode, [checksum(name) for name in names_in(checkout.folder)[:_NAMES_KEPT]])
    marks = [f"{name} {time}" for name in _MADE_ONCE if (time := _modified(git / name))]
    link = _modified(checkout.folder / ".git") if checkout.is_one_way else 0
    return Stamp(inode, marks, _first_reflog_line(git), link)


def _first_reflog_line(git_folder: Path) -> str:
    path = git_folder / "logs/HEAD"
    if os.path.isfile(path) and os.path.realpath(path) == str(path):
        try:
            with open(path, "rb") as file:
                return checksum(os.fsdecode(line)) if (line := file.readline(1000)) else ""
        except OSError:
            pass
    return ""


def is_copy_of(old: Stamp, new: Stamp, git_folder: Path) -> bool:
    """Whether it was carried over file by file, as to another disk."""
    if old.shares_a_mark(new):
        # Two repositories made in one tick of the clock share their times too, but neither had them set afterwards.
        statuses = filter(None, (_status(git_folder / name) for name in _MADE_ONCE))
        return any(status.st_ctime_ns > status.st_mtime_ns for status in statuses)
    return bool(old.reflog) and old.reflog == new.reflog


def holds_old_names(old: Stamp, folder: Path) -> bool:
    return not old.marks or not set(old.marks).isdisjoint(map(checksum, names_in(folder)))


def activity(git_folder: Path | None) -> int:
    """Changes with each commit, remote and worktree."""
    return sum(_modified(git_folder / name) for name in _CHANGING) if git_folder else 0


def arrival(folder: Path, *, has_moved: bool = False) -> float:
    """When what is in a folder now came to be there, as near as its times tell. 0 if they do not."""
    status = _status(folder)
    if status and status.st_ctime_ns > status.st_mtime_ns:  # a move changes the one and not the other
        return status.st_ctime
    if has_moved or not status:
        return 0
    made = [time for name in _MADE_ONCE if (time := _modified(folder / ".git" / name))]
    return (min(made, default=0) or _modified(folder / ".git") or status.st_mtime_ns) / 1e9


def departure(folder: Path) -> float:
    """The latest time at which a checkout that is no longer in a folder can have left it."""
    if status := _status(folder):
        return status.st_ctime
    # File times run up to a tick behind the clock.
    return next((status.st_ctime + 0.02 for parent in folder.parents if (status := _status(parent))), 0)


def remote_address(url: str) -> str:
    """A remote's URL as `host/path`, so that ssh and https agree and no password is kept."""
    bare = re.sub(r"^(\w[\w+]*://)?(.*@)?", "", url.partition("?")[0]) if ":" in url else url
    return re.sub(r":(\d+/)?/*", "/", bare).rstrip("/").removesuffix(".git").rstrip("/").lower()


def remotes_of(git_folder: Path) -> list[str]:
    return sorted({remote_address(url) for url in config_values(git_folder, "url")})


def some_commits(git_folder: Path, environment: Environment) -> list[str]:
    """Recent commits and ever older ones, so that some outlive a rebase."""
    words = ["rev-list", f"--max-count={_COMMITS_WALKED}", "--ignore-missing", "HEAD", "--branches", "--remotes", "--"]
    commits = _git(git_folder, environment, words).split()
    return [commit for at, commit in enumerate(commits, 1) if at.bit_count() == 1 or at == len(commits)]


def has_any_commit(git_folder: Path, commits: Sequence[str], environment: Environment) -> bool:
    asked = "".join(f"{commit}\n" for commit in commits)
    return bool(asked) and " commit " in _git(git_folder, environment, ["cat-file", "--batch-check"], asked)


def _git(git_folder: Path, environment: Environment, words: list[str], given: str = "") -> str:
    import subprocess

    variables = {name: value for name, value in environment.variables.items() if not name.startswith("GIT_")}
    # These commands run a program of the repository's choosing only to fetch what a partial clone lacks.
    variables |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_NO_REPLACE_OBJECTS": "1"}
    command = ["git", "--no-pager", f"--git-dir={git_folder}", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(
            command, input=given.encode(), capture_output=True, env=variables, cwd=os.sep, timeout=_GIT_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
