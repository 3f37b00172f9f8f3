"""What to tell whoever saves or reads a memory."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..project import Project
from .folders import user_folder
from .named_files import gone_files

if TYPE_CHECKING:
    from .entries import Entry

# A prompt waits for this.
_GIT_SECONDS = 0.3


def structure_hint(kind: str, body: str) -> str:
    missing = [f"**{part}:**" for part in ("Why", "How to apply") if f"{part.lower()}:" not in body.lower()]
    if kind not in ("feedback", "project") or not missing:
        return ""
    return f"Add {' and '.join(missing)} after the rule, so that a later session can judge when it holds."


def similar_hint(saved: Entry, entries: list[Entry]) -> str:
    from shlex import join

    from .overlap import closest_to
    from .scopes import name_for, reaches_further

    if not (clash := closest_to(saved, entries)):
        return ""
    old, new = (name_for(entry, entries) for entry in (clash.older, saved))
    relation = "may contradict" if clash.contradicts else "is similar to"
    told = f"This {relation} the memory {old!r} of {clash.older.updated}"
    if reaches_further(clash.older, saved):
        return f"{told}, which other projects share."
    return f"{told}. If this one replaces it: `{join(['supersede', old, new])}`."


def missing_files(text: str, project: Project, beside: Path) -> list[str]:
    """The files that a memory in the folder `beside` names, that this workspace once had and has no more."""
    if beside.is_relative_to(user_folder(project).path):  # it may speak of any project
        return []
    return gone_files([(text, beside)], project, _GIT_SECONDS)[0]
