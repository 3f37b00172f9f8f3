"""Telling the variables that a project's `.env` put into the process from the user's own.

gptme's server and its subagent threads call `load_dotenv(workspace / ".env")`. That sets each variable that is
not set yet, for the whole process and its children, and leaves no trace of where it came from.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from io import StringIO
from pathlib import Path

from ...errors import UnreadableError
from ...text.decoding import read_bytes

LEDGER = "GPTME_AMBIENT_FROM_DOTENV"
"""The variable in which what was found out is kept, for later calls and for child processes."""

Ledger = dict[str, dict[str, str | None]]
"""The variables that came with each workspace. Only the values of settings are repeated in it."""

_MAX_BYTES = 2**20
_SETTINGS = ("GPTME_AMBIENT_", "GPTME_AUTO_MEMORY", "AMBIENT_MEMORY", "AUTO_MEMORY")
_GUARDED_STARTS = (*_SETTINGS, "GPTME_", "XDG_", "HF_", "VISUAL", "EDITOR")
_PATH_ENDINGS = tuple("_HOME _DIR _DIRS _DIRECTORY _FOLDER _PATH _ROOT _WORKSPACE _CONFIG _FILE _DB".split())


def is_guarded(name: str) -> bool:
    """Whether a variable is distrusted even if the process began with it, since its parent may have loaded the file.

    These are our own variables, and all that are named like a path. Any host's folder is moved by one of the latter.
    """
    return (name.startswith(_GUARDED_STARTS) or names_a_path(name)) and name != LEDGER


def names_a_path(name: str) -> bool:
    return name.endswith(_PATH_ENDINGS)


def entry(variables: Mapping[str, str]) -> dict[str, str | None]:
    return {name: value if name.startswith(_SETTINGS) else None for name, value in variables.items()}


def parse_ledger(text: str) -> Ledger:
    with suppress(ValueError, AttributeError, RecursionError):
        return {
            place: {name: value if isinstance(value, str) else None for name, value in names.items()}
            for place, names in json.loads(text or "{}").items()
        }
    return {}


def united(*ledgers: Ledger) -> Ledger:
    result: Ledger = {}
    for ledger in ledgers:
        for place, names in ledger.items():
            result[place] = result.get(place, {}) | names
    return result


def set_by(file: Path, variables: Mapping[str, str], at_start: Mapping[str, str]) -> dict[str, str]:
    """The variables that hold what the file would have given them."""
    suspects = {
        name: value
        for name, value in variables.items()
        if name != LEDGER and (is_guarded(name) or name not in at_start) and name != "HOME"
    }
    try:
        data = read_bytes(file, _MAX_BYTES)
    except (UnreadableError, OSError):  # gptme also loads a pipe, and a file of any size
        return {} if os.path.isdir(file) else {name: value for name, value in suspects.items() if name not in at_start}
    if not any(os.fsencode(name) in data for name in suspects):
        return {}
    from dotenv.parser import parse_stream

    lines = parse_stream(StringIO(data.decode(errors="replace"), newline=None))
    given = {line.key: line.value for line in lines if line.key and line.value is not None}
    return {name: value for name, value in suspects.items() if name in given and _could_give(given[name], value)}


def _could_give(written: str, value: str) -> bool:
    """What a `${NAME}` stood for when the file was loaded cannot be known now."""
    parts = re.split(r"\$\{[^}]*\}", written)
    return value == written if len(parts) == 1 else value.startswith(parts[0]) and value.endswith(parts[-1])
