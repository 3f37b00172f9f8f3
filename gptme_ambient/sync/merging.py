"""The three-way merge of MEMORY.md. It works on the digests of lines, so a base holds no text that could be erased."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher

from ..project import Project
from ..project.git import GitError, merge_file
from .state import Ancestor


def merged_lines(project: Project, ids: set[str], history: Mapping[str, Ancestor], only_adding: set[str]) -> str:
    """Merge the latest of some versions. The base of each merge is the merge of the versions that both came from.

    No line is dropped just because a version in `only_adding` lacks it.
    """
    known = ids & history.keys()
    latest = known - {earlier for id in known for earlier in history[id].replaces}
    ours, past = "", set[str]()
    for id in sorted(latest, key=lambda id: (id in only_adding, -len(history[id].replaces), id)):
        replaces, theirs = history[id]
        base = merged_lines(project, past & set(replaces), history, only_adding)
        if id in only_adding:
            base = "".join(line for line in base.splitlines(keepends=True) if line in theirs)
        ours = _merge(project, ours, base, theirs) if past else theirs
        past |= {id, *replaces}
    return ours


def _merge(project: Project, ours: str, base: str, theirs: str) -> str:
    try:
        return merge_file(ours, base, theirs, project.identity.checkout.folder, project.environment)
    except (GitError, OSError):
        return "".join(f"{line}\n" for line in _with_both_changes(ours.split(), base.split(), theirs.split()))


def _with_both_changes(ours: list[str], base: list[str], theirs: list[str]) -> list[str]:
    """Keep each line that either side wrote, and drop each that either removed.

    git takes changes to neighbouring lines for a conflict, and its `--union` would bring the removed lines back.
    """
    added: dict[int, list[str]] = defaultdict(list)
    removed: set[int] = set()
    for side in (ours, theirs):
        for tag, start, end, first, last in SequenceMatcher(None, base, side, autojunk=False).get_opcodes():
            if tag != "equal":
                removed.update(range(start, end))
                added[start] = _union(added[start], side[first:last])
    lines = []
    for at, line in enumerate(base):
        lines += added[at] if at in removed else [*added[at], line]
    return lines + added[len(base)]


def _union(ours: list[str], theirs: list[str]) -> list[str]:
    lines = []
    for tag, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        lines += ours[start:end] if tag == "equal" else ours[start:end] + theirs[first:last]
    return lines
