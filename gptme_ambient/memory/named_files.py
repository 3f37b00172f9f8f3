"""The files that memories name, and which of them are gone."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import AmbientError
from ..project import Project
from ..project.git import GitError, GitTimeoutError, find_checkout

_MAX_NAMES = 50
_MAX_FOLDERS_SEARCHED = 2000
_FILE_KINDS = "py|rs|go|ts|tsx|jsx|rb|java|cpp|sh|sql|toml|yaml|yml|json|ini|cfg|md|txt|csv|tf|lock"
_FILE_NAME = (
    r"(?<![\w/.~$:@<{*\\-])(?:(?:/?(?:\.?[\w-]{1,80}|\.)/(?:[\w.-]{1,80}/){0,20}[\w.-]{1,80}\.[A-Za-z]\w{0,5})"
    rf"|[\w-]{{1,80}}\.(?:{_FILE_KINDS})|(?<=`)[\w-]{{1,80}}\.(?:js|c|h|css|html)(?=`))(?![\w/*(]|\.\w)"
)
_MACHINE = r"server|host|machine|box|laptop|desktop|nas|vm|vps|pi|router|cluster|node|container|device|bucket|runner"
_ELSEWHERE = (
    rf"(?i:\b(?:on|in|inside|from) (?:[\w.'-]+ ){{0,3}}(?:{_MACHINE})s?(?![\w/.-]\w)|\bon (?:prod|production|staging)\b"
    r"|\b(?:ssh|scp|upstream)\b|\b(?:an)?other (?:project|repo|repository|checkout)\b"
    r"|\b(?!(?:this|the|our|my|a|in|of|at|from|to|current|same)\b)[\w-]+`? (?:project|repo|repository)\b)"
)
# These words say that the memory knows the file is gone, or that the file is yet to be made.
_NOT_THERE = (
    r"(?i)\b(?:(?:was|were|been|we|i) (?:deleted|removed|renamed)|no longer exists?|will|plan|planned|todo"
    r"|(?:never|not|n't) (?:create|add|commit)|generate[sd]|e\.g|for example)\b"
)


def gone_files(texts: Sequence[tuple[str, Path]], project: Project, git_seconds: float) -> list[list[str]]:
    """For each text and the folder that it lies in, list the files that it names and that are gone.

    A missing file may be on another machine, or may never have existed. It counts as gone if it was here when a memory
    was saved, or if git has tracked it. Without a git history, it counts as gone if its folder is still here.
    """
    workspace = project.workspace
    absent = [
        [name for name in _names(text, workspace) if not any(os.path.exists(at / name) for at in (workspace, beside))]
        for text, beside in texts
    ]
    missing = _not_in_subfolders({name for names in absent for name in names}, workspace)
    seen = missing & _seen(project) if missing else set()
    tracked = _once_tracked(missing - seen, project, git_seconds) if missing - seen else set()

    def is_gone(name: str, text: str) -> bool:
        if tracked is not None or name in seen:
            return name in seen or name in (tracked or ())
        folder = (workspace / name).parent
        return folder != workspace and os.path.isdir(folder) and not re.search(_ELSEWHERE, text)

    return [
        [name for name in names if name in missing and is_gone(name, text)]
        for names, (text, _) in zip(absent, texts, strict=True)
    ]


def store_named_files(text: str, project: Project) -> None:
    """Store which of the files that a text names exist now."""
    names = set(_names(text, project.workspace))
    present = {name for name in names if os.path.exists(project.workspace / name)}
    with suppress(AmbientError, OSError):  # A failure here only costs a later warning.
        project.update_state("named files", dict.fromkeys(present, True))


def _seen(project: Project) -> set[str]:
    with suppress(AmbientError, OSError):
        return set(project.read_state("named files"))
    return set()


def _names(text: str, workspace: Path) -> list[str]:
    return [name for name in names_in_text(text) if (workspace / name).is_relative_to(workspace)]


def names_in_text(text: str) -> list[str]:
    """Find the file names in a text, except those whose sentence places them somewhere else."""
    names: dict[str, None] = {}
    for sentence in re.split(r"\n|(?<=[.!?])\s+(?=[A-Z])", text):
        found = re.findall(_FILE_NAME, sentence)
        if found and not re.search(_ELSEWHERE, sentence) and not re.search(_NOT_THERE, sentence):
            names |= dict.fromkeys(found)
    return list(names)[:_MAX_NAMES]


def _not_in_subfolders(names: set[str], workspace: Path) -> set[str]:
    """Keep the names that no path in the workspace ends with, since people often give only the end of a path."""
    by_file: dict[str, list[str]] = {}
    for name in names:
        by_file.setdefault(os.path.basename(name), []).append(name)
    missing, folders = set(names), os.walk(workspace)
    for folder, subfolders, files in islice(folders, _MAX_FOLDERS_SEARCHED if names else 0):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "node_modules"))]
        for file in by_file.keys() & files:
            missing -= {name for name in by_file[file] if _ends_with(Path(folder, file).as_posix(), name)}
    is_exhausted = not missing or next(folders, None) is None
    return missing if is_exhausted else {name for name in missing if "/" in name}


def _ends_with(path: str, name: str) -> bool:
    return path.endswith("/" + name.removeprefix("./").lstrip("/"))


def _once_tracked(names: Collection[str], project: Project, seconds: float) -> set[str] | None:
    """Keep the names that a commit held and that are missing now. Return None if there is no git history."""
    checkout = find_checkout(project.workspace, project.environment)
    if checkout is None:
        return None
    within = project.workspace.relative_to(checkout.folder).as_posix()
    try:
        # A file that is gone was added once, and adding is rare enough to list every case of it.
        commits = checkout.log(("%H",), "--name-only", "--diff-filter=A", "HEAD", "--", within, seconds=seconds)
        files = {file for commit in commits for file in commit.files}
    except GitTimeoutError:
        return set()
    except GitError:
        return None
    wanted = set(map(os.path.basename, names))
    paths = (checkout.folder / file for file in files if os.path.basename(file) in wanted)
    gone = [path.as_posix() for path in paths if not os.path.exists(path)]
    return {name for name in names if any(_ends_with(path, name) for path in gone)}
