"""Which branch a checkout was on at a given time, for hosts whose transcripts do not say."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from ..hosts.jsonl import last_lines
from ..project.checkout import own_git_folder
from ..project.git_config import line_in

_REFLOG_BYTES = 2**20


def branch_of(folder: Path) -> str:
    """The branch that is checked out in a folder now. It is empty outside git and on a detached head."""
    git_folder = own_git_folder(folder)
    head = line_in(git_folder / "HEAD") if git_folder else ""
    return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""


def branch_changes(folder: Path) -> list[tuple[float, str]]:
    """From when on the checkout was on which branch, oldest first, as far as its reflog goes back."""
    git_folder = own_git_folder(folder)
    if git_folder is None:
        return []
    changes: list[tuple[float, str]] = []
    began = 0.0
    for line in last_lines(str(git_folder / "logs/HEAD"), _REFLOG_BYTES):
        entry = re.search(r"> (\d{1,11}) [-+]\d{4}(?:\tcheckout: moving from (\S+) to (\S+))?", os.fsdecode(line))
        if entry:
            began = began or float(entry[1])
            if entry[2] and not changes:
                changes.append((began, entry[2]))
            if entry[3]:
                changes.append((float(entry[1]), entry[3]))
    with suppress(OSError):
        # git writes this file only when the branch changes.
        since = (git_folder / "HEAD").stat().st_mtime
        changes.append((since if changes else min(since, began or since), branch_of(folder)))
    return [(time, "" if re.fullmatch(r"[0-9a-f]{40,64}|HEAD", name) else name) for time, name in changes]
