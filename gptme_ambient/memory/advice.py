"""What to tell whoever saves or reads a memory."""

from __future__ import annotations

import shlex
from pathlib import Path

from ..project import Project
from .entries import Entry
from .folders import user_folder
from .named_files import gone_files
from .overlap import closest_to
from .scopes import is_shared_more_widely, name_for

# The time for git is short, because a prompt waits for it.
_GIT_SECONDS = 0.3


def structure_hint(kind: str, body: str) -> str:
    missing = [f"**{part}:**" for part in ("Why", "How to apply") if f"{part.lower()}:" not in body.lower()]
    if kind not in ("feedback", "project") or not missing:
        return ""
    return f"Add {' and '.join(missing)} after the rule, so that a later session can judge when it holds."


def similar_hint(saved: Entry, entries: list[Entry]) -> str:
    if not (overlap := closest_to(saved, entries)):
        return ""
    old, new = (name_for(entry, entries) for entry in (overlap.older, saved))
    relation = "may contradict" if overlap.contradicts else "is similar to"
    told = f"This {relation} the memory {old!r} of {overlap.older.updated}"
    if is_shared_more_widely(overlap.older, saved):
        return f"{told}, which other projects share."
    return f"{told}. If this one replaces it: `{shlex.join(['supersede', old, new])}`."


def missing_files(text: str, project: Project, beside: Path) -> list[str]:
    """List the files that a memory names and that the workspace no longer has. `beside` is the memory's folder."""
    if beside.is_relative_to(user_folder(project).path):  # It may be about any project.
        return []
    return gone_files([(text, beside)], project, _GIT_SECONDS)[0]
