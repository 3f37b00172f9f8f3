"""Making a record from a transcript."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from ..hosts.base import Host, Transcript
from ..hosts.steps import Dialogue, Step
from ..project import Project
from ..store.walk import is_under
from ..text.cleaning import clean
from .branches import branch_changes
from .condensing import condense, turn_id
from .records import LATEST_TIME, Record, record_key

_clean_branch = lru_cache(maxsize=64)(clean)


def make_record(project: Project, host: Host, transcript: Transcript, folder: str, checkpoint: Path | None) -> Record:
    """`folder` is where the conversation began."""
    dialogue, key = host.read(transcript, condense, checkpoint), record_key(host.name, transcript.name)
    bases = [*sorted(map(str, project.places()), key=len, reverse=True), folder]
    changes = [] if any(step.branch for step in dialogue.steps) else branch_changes(Path(folder))
    modified = min(max(0.0, transcript.modified), LATEST_TIME)
    steps: list[Step] = []
    files: set[tuple[str, str]] = set()
    for step in dialogue.steps:
        time = round(step.time or (steps[-1].time if steps else modified), 1)
        branch = step.branch or next((name for since, name in reversed(changes) if since <= time), "")
        step = step._replace(time=time, branch=_clean_branch(branch))
        if step.kind == "request":
            files.clear()
            step = step._replace(id=step.id or turn_id(step._replace(id=f"{key} {len(steps)}")))
        elif step.kind in ("read", "edit"):
            step = step._replace(text=relative_path(step.text, folder, bases))
            # An edit after a command is kept each time, since it may be what made the next one pass.
            if (step.kind, step.text) in files:
                continue
            files.add((step.kind, step.text))
        elif step.kind == "command":
            files = {file for file in files if file[0] == "read"}
        elif step.kind == "objection" and os.path.isabs(step.about) and " " not in step.about:
            step = step._replace(about=relative_path(step.about, folder, bases))
        if step.text:
            steps.append(step)
    return Record(
        host=host.name,
        name=key.partition("/")[2],
        steps=steps,
        title=dialogue.title,
        is_headless=dialogue.is_headless,
        family=family_of(dialogue) or key,
        modified=modified,
        transcript=transcript.path,
        stamp=transcript.stamp,
    )


def family_of(dialogue: Dialogue) -> str:
    """Return the id that a conversation shares with its forks. Its steps must have been condensed."""
    return dialogue.root or next((step.id for step in dialogue.steps if step.kind == "request"), "")


def relative_path(path: str, folder: str, bases: Sequence[str]) -> str:
    """The path relative to its checkout. It is empty for a scratch file, which says nothing about the project."""
    whole = os.path.normpath(os.path.join(folder, path))
    base = next((base for base in bases if is_under(whole, [base])), "")
    return os.path.relpath(whole, base).replace(os.sep, "/") if base and path and path[0] != "~" else ""
