"""Which branch a checkout was on at a given time, for hosts whose transcripts do not say."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from ..hosts.jsonl import last_lines
from ..project.checkout import own_git_folder
from ..project.git import GitError, find_checkout
from ..project.git_config import line_in
from ..project.settings import Environment

_REFLOG_BYTES, _REFLOG_ENTRIES = 2**20, 5000
# A reftable repository keeps its references in a binary format, and only this placeholder in the file HEAD.
_REFTABLE_HEAD = "ref: refs/heads/.invalid"
_MOVE = r"(?:\tcheckout: moving from (\S+) to (\S+))?"


def branch_of(folder: Path) -> str:
    """Return the branch that is checked out in a folder. It is empty outside git and on a detached head."""
    git_folder = own_git_folder(folder)
    head = line_in(git_folder / "HEAD") if git_folder else ""
    if head == _REFTABLE_HEAD:
        head = "ref: " + _ask_git(folder, "symbolic-ref", "-q", "HEAD")
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""


def has_branch(folder: Path, name: str) -> bool:
    """Whether a branch exists, here or on a remote."""
    patterns = (f"refs/heads/{name}", f"refs/remotes/*/{name}")
    return branch_of(folder) == name or bool(_ask_git(folder, "for-each-ref", "--count=1", *patterns))


def branch_changes(folder: Path) -> list[tuple[float, str]]:
    """List from when on the checkout was on which branch, oldest first, as far as its reflog goes back."""
    git_folder = own_git_folder(folder)
    if git_folder is None:
        return []
    is_reftable = line_in(git_folder / "HEAD") == _REFTABLE_HEAD
    if is_reftable:
        options = (f"-{_REFLOG_ENTRIES}", "--date=unix", "--format=%gd%x09%gs")
        lines = _ask_git(folder, "reflog", "show", *options, "HEAD", "--").split("\n")
        entries = [re.match(r"HEAD@\{(\d{1,11})\}" + _MOVE, line) for line in reversed(lines)]
    else:
        lines = list(map(os.fsdecode, last_lines(str(git_folder / "logs/HEAD"), _REFLOG_BYTES)))
        entries = [re.search(r"> (\d{1,11}) [-+]\d{4}" + _MOVE, line) for line in lines]
    changes: list[tuple[float, str]] = []
    began = 0.0
    for entry in filter(None, entries):
        began = began or float(entry[1])
        if entry[2] and not changes:
            changes.append((began, entry[2]))
        if entry[3]:
            changes.append((float(entry[1]), entry[3]))
    with suppress(OSError):
        # git writes this file only when the branch changes, and never in a reftable repository.
        since = (git_folder / "HEAD").stat().st_mtime
        if not changes:
            since = min(since, began or since)
        elif is_reftable:
            since = changes[-1][0]
        changes.append((since, branch_of(folder)))
    return [(time, "" if re.fullmatch(r"[0-9a-f]{40,64}|HEAD", name) else name) for time, name in changes]


def _ask_git(folder: Path, *words: str) -> str:
    with suppress(GitError):
        if checkout := find_checkout(folder, Environment.current()):
            return os.fsdecode(checkout.run(*words)).strip()
    return ""
