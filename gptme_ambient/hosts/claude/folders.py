"""Where Claude Code keeps its files."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

from ...errors import UnreadableError
from ...project.settings.environment import Environment
from ...project.settings.trust import objection
from ...store.walk import is_within
from ...text.decoding import read_utf8

MAX_ID_CHARS = 200


def claude_home(environment: Environment) -> Path:
    return environment.folder("CLAUDE_CONFIG_DIR", ".claude")


def claude_id(place: Path) -> str:
    """Claude Code's name for a project, which JavaScript works out over UTF-16 units."""
    data = str(place).encode("utf-16-be", "surrogatepass")
    units = [data[at] * 256 + data[at + 1] for at in range(0, len(data), 2)]
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= MAX_ID_CHARS:
        return name
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    number, digits = min(number, 2**32 - number), ""
    while number or not digits:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return f"{name[:MAX_ID_CHARS]}-{digits}"


def claude_memory_folder(project_root: Path, workspace: Path, environment: Environment) -> Path | None:
    """Claude Code's `autoMemoryDirectory`. A project's settings can come with a clone, so they must stay inside it."""
    for place in dict.fromkeys((workspace, project_root)):
        for file in (place / ".claude/settings.local.json", place / ".claude/settings.json"):
            folder = _auto_memory_directory(file, environment)
            if folder and is_within(file, place) and not objection("memory_dir", folder, place):
                return folder
    return _auto_memory_directory(claude_home(environment) / "settings.json", environment)


def _auto_memory_directory(file: Path, environment: Environment) -> Path | None:
    with suppress(UnreadableError, OSError, ValueError, AttributeError, RecursionError):
        given = json.loads(read_utf8(file)).get("autoMemoryDirectory")
        # Claude Code passes over a relative path.
        if isinstance(given, str) and "\0" not in given and (folder := environment.expand(given)).is_absolute():
            return Path(os.path.normpath(folder))
    return None
