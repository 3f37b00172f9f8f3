"""The files that hold a Codex conversation.

Neither a fork nor an undone turn copies anything. Each begins a new file, whose header says how much of an earlier
file comes before it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ..jsonl import Json, fields, last_lines, parse_line, string
from ..streaming import all_lines, opening_lines

_FOLDERS = ("sessions", "archived_sessions")
# After an undone turn, the new file has an id of its own behind the conversation's.
_IDS = r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:_([0-9a-f-]{36}))?\.jsonl(?:\.zst)?$"
_TITLES_BYTES = 2**20
_MAX_ANCESTORS = 100


def rollout_paths(home: Path) -> Iterator[str]:
    for top in _FOLDERS:
        for folder, _, names in os.walk(home / top):
            for name in names:
                if name.startswith("rollout-") and name.endswith((".jsonl", ".jsonl.zst")):
                    yield f"{folder}/{name}"


def ids_of(path: str) -> tuple[str, str]:
    """The conversation's id and the file's, which grows with time. Both are empty if its name holds none."""
    found = re.search(_IDS, path[-90:])
    return (found[1], found[2] or found[1]) if found else ("", "")


def header_of(path: str) -> Json:
    """Its first line, with the time of that line."""
    line = next(opening_lines(path), {})
    return {**fields(line.get("payload")), "timestamp": line.get("timestamp")}


def is_subagents(header: Json) -> bool:
    return header.get("thread_source") == "subagent" or "subagent" in fields(header.get("source"))


def home_of(path: str) -> Path | None:
    return next((folder.parent for folder in Path(path).parents if folder.name in _FOLDERS), None)


def titles(home: Path, only: str = "") -> dict[str, str]:
    """By id, the names that conversations were given. `only` saves parsing the lines without that id."""
    lines = last_lines(str(home / "session_index.jsonl"), _TITLES_BYTES)
    entries = (parse_line(line) for line in lines if only.encode(errors="replace") in line)
    return {string(entry.get("id")): string(entry.get("thread_name")) for entry in entries if entry}


def inherited_lines(path: str) -> Iterator[Json]:
    """The lines of earlier files that come before this one's, as far as those files are still there."""
    ancestors: list[tuple[str, int]] = []
    home, by_id = home_of(path), dict[str, str]()
    with suppress(OSError):
        while home and len(ancestors) < _MAX_ANCESTORS and (base := fields(header_of(path).get("history_base"))):
            by_id = by_id or {ids_of(other)[1]: other for other in rollout_paths(home)}
            path, end = by_id.get(string(base.get("thread_id")) or "none", ""), base.get("end_ordinal_exclusive")
            if not path or not isinstance(end, int) or any(path == known for known, _ in ancestors):
                break
            ancestors.append((path, end))
    for ancestor, end in reversed(ancestors):
        yield from _lines_before(ancestor, end)


def _lines_before(path: str, end: int) -> Iterator[Json]:
    return takewhile(lambda line: not isinstance(at := line.get("ordinal"), int) or at < end, all_lines(path))
