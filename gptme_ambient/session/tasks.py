"""Noticing that an unattended agent has picked its work, which it does after the prompt."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ..hosts.events import CommandRan, FileRead
from ..store.walk import NOTE_SUFFIXES, is_within

_SHOWS_A_FILE = r"(?:^|[;&|\n])\s*(?:cat|bat|less|more|head|tail|sed|nl)\b([^;&|\n>]*)"
_SHOWS_A_TASK = r"\b(?:gptodo|tasks\.py) show\s+['\"]?([\w./-]+)"


def opened_task(workspace: Path, event: CommandRan | FileRead) -> Path | None:
    """The task file, if exactly one was opened. An agent that opens several at once is still choosing."""
    if isinstance(event, FileRead):
        names = list(event.paths)
    elif event.status or not re.search("(?i)task|gptodo", event.command):
        return None
    else:
        names = [word.strip("'\"") for words in re.findall(_SHOWS_A_FILE, event.command) for word in words.split()]
        shown = (os.path.basename(name).removesuffix(".md") for name in re.findall(_SHOWS_A_TASK, event.command))
        names += [f"tasks/{name}.md" for name in shown]
    paths = {Path(os.path.normpath(workspace / name)) for name in names if "\0" not in name}
    tasks = [path for path in paths if path.parent.parent == workspace and path.parent.name.lower() == "tasks"]
    if len(tasks) != 1 or tasks[0].name.lower().startswith("readme.") or not tasks[0].name.endswith(NOTE_SUFFIXES):
        return None
    return tasks[0] if os.path.isfile(tasks[0]) and is_within(tasks[0], workspace) else None
