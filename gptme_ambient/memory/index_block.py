"""Rendering the MEMORY.md files for a session: with dates, without lines that it already has, and under one cap."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import AmbientError
from ..project import Project
from ..text.cleaning import clean
from ..text.markdown import without_comments
from ..text.patterns import compiled
from ..text.quoting import counted, defuse, one_line
from .cache import cached_memories
from .cap import MAX_BYTES, MAX_LINES, lines_of, lines_within_cap
from .cued import CuedMemory
from .entries import read_entry
from .folders import Folder
from .links import Link, links_by_line, links_in, without_clause

HEADING = "## Project Memory"

_SAVED_DATE = r" \(saved \d{4}-\d\d-\d\d(?: \d\d:\d\d)?\)"
_LAYOUT = r"\s*(?:#{1,6}\s.*|(?:```|~~~).*)|[-=|:\s*_]*"
_GENERIC_HEADING = (
    r"(?i)\s*(?:#+\s*(?:(?:persistent |project )?memory(?: index|\.md)?|user|feedback|project|reference))?\s*"
)


class _SavedDate(NamedTuple):
    day: str
    hour: str
    """This is empty unless the file was last changed on that day."""
    holds: bool


_DateOf = Callable[[str], _SavedDate | None]


class _Line(NamedTuple):
    text: str
    dates: tuple[tuple[int, _SavedDate], ...] = ()
    """Each date comes with the column at which it is inserted."""


class IndexBlock(NamedTuple):
    """The lines that a session lacks. Rendering them reads no file, so it can be repeated with less room."""

    pending: Mapping[str, list[_Line]] = {}
    """By the path of their MEMORY.md."""

    def render(self, max_bytes: int | None = None) -> str:
        """With `max_bytes`, the whole text stays within it, headings and notes included."""
        pending = self.pending
        days = Counter(saved.day for lines in pending.values() for line in lines for _, saved in line.dates)
        heads = {path: _shown(lines[:MAX_LINES], days) for path, lines in pending.items()}
        room = MAX_BYTES
        if max_bytes is not None:
            frame = _joined(pending, {path: [] for path in pending})
            room = min(room, max_bytes - _size(frame) - len(pending))
        return _joined(pending, _shares(heads, room)) if pending and room >= 0 else ""


def block_of(texts: dict[Folder, str], given: str, loaded: Collection[Path], project: Project) -> IndexBlock:
    known = set(map(_key, without_comments(clean(given)).split("\n")))
    by_host = set(map(os.path.realpath, loaded))
    for folder, text in texts.items():
        if os.path.realpath(folder.index_file) in by_host:
            head = (lines := lines_of(text))[: lines_within_cap(lines)]
            known.update(map(_key, without_comments("\n".join(head)).split("\n")))
    pending: dict[str, list[_Line]] = {}
    for folder, text in texts.items():
        date_of = partial(_saved_date_of, folder, cached_memories(project, folder), project.today)
        if fresh := _fresh_lines(lines_of(without_comments(text)), known, date_of):
            pending[one_line(str(folder.index_file), 1000)] = fresh
            known.update(_key(line.text) for line in fresh[:MAX_LINES])
    return IndexBlock(pending)


def _joined(pending: Mapping[str, list[_Line]], shares: dict[str, list[str]]) -> str:
    parts = [HEADING]
    for path, lines in shares.items():
        parts += [f"Kept from earlier sessions in `{path}`. The files that it links to are beside it."]
        parts += ["\n".join(lines).strip("\n")]
        if missing := pending[path][len(lines) :]:
            size = sum(_size(line.text) for line in missing)
            parts.append(f"[Truncated: {counted(len(missing), 'more line')} ({size:,} bytes) are in `{path}`.]")
    return "\n\n".join(filter(None, parts))


def _key(line: str) -> str:
    line = re.sub(_SAVED_DATE, "", line) if "(saved " in line else line
    return line.lstrip("\ufeff").strip()


def _size(line: str) -> int:
    return len(line.encode()) + 1


def _fresh_lines(lines: list[str], known: set[str], date_of: _DateOf) -> list[_Line]:
    """Keep the lines that the model lacks and that still hold. Links past the cap are not followed."""
    kept, is_outdated_item, content_lines = list[_Line](), False, 0
    for text, links in zip(lines, links_by_line(lines), strict=True):
        is_layout = bool(compiled(_LAYOUT).fullmatch(text))
        is_outdated_item = is_outdated_item and text[:1] in (" ", "\t") and not links
        if is_outdated_item or (not is_layout and _key(text) in known):
            continue
        line = _dated_line(text, links if content_lines < MAX_LINES else [], date_of)
        is_outdated_item = line is None
        if line:
            kept.append(line)
            content_lines += not is_layout
    if len(kept) < len(lines):
        kept = _without_empty_sections(kept)
    is_bare = all(re.fullmatch(_GENERIC_HEADING, line.text) or _key(line.text) in known for line in kept)
    return [] if is_bare else kept


def _without_empty_sections(lines: list[_Line]) -> list[_Line]:
    kept: list[_Line] = []
    filled_to = 0  # Headings of a lower level than this have content under them.
    for line in reversed(lines):
        if heading := re.match(r"(#{1,6})\s", line.text):
            if len(heading[1]) < filled_to:
                kept.append(line)
                filled_to = len(heading[1])
        elif not compiled(_LAYOUT).fullmatch(line.text):
            kept.append(line)
            filled_to = 7
        elif line.text.lstrip().startswith(("```", "~~~")) or (kept and (line.text + kept[-1].text).strip()):
            kept.append(line)
    return kept[::-1]


def _dated_line(text: str, links: list[Link], date_of: _DateOf) -> _Line | None:
    """Date a line's memories, and take out those that no longer hold. Return None if it has no other."""
    dates = {link: saved for link in links if (saved := date_of(link.file))}
    if outdated := next((link for link, saved in dates.items() if not saved.holds), None):
        text = without_clause(text, outdated, list(dates))
        return _dated_line(text, links_in(text), date_of) if len(dates) > 1 else None
    ends = [link.end for link in dates] if len(dates) > 1 else [len(text.rstrip(" |"))]
    return _Line(text, tuple(zip(ends, dates.values(), strict=False)))


def _saved_date_of(
    folder: Folder, cached: Callable[[str], CuedMemory | None], today: date, file: str
) -> _SavedDate | None:
    if not file.lower().endswith(".md"):
        return None
    try:
        memory = cached(file) or read_entry(folder.path / file, folder, accepts_any_note=True)
        changed = datetime.fromtimestamp((folder.path / file).stat().st_mtime)
    except (OSError, AmbientError, ValueError, OverflowError):
        return None
    hour = f" {changed:%H:%M}" if str(changed.date()) == str(memory.updated) else ""
    return _SavedDate(str(memory.updated), hour, memory.holds_on(today))


def _shown(lines: list[_Line], days: Counter[str]) -> list[str]:
    """Insert the dates and make the lines safe. Memories that share a day also get the time, to show which is newer."""
    dated = []
    for text, dates in lines:
        for column, saved in reversed(dates):
            when = saved.day + saved.hour if days[saved.day] > 1 else saved.day
            text = f"{text[:column]} (saved {when}){text[column:]}"
        dated.append(text)
    # `defuse` would break a line at each of these characters, which would change the count of lines.
    text = re.sub(r"[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", clean("\n".join(dated)))
    return defuse(text + "\n").split("\n")


def _shares(heads: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """Divide the cap among the indexes. Each next line goes to the index that would then have used the least."""
    shares: dict[str, list[str]] = {path: [] for path in heads}
    sizes = {path: list(map(_size, lines)) for path, lines in heads.items()}
    used, waiting, left = dict.fromkeys(heads, 0), list(heads), room

    def share_after(path: str) -> float:
        count = len(shares[path])
        return max((count + 1) / MAX_LINES, (used[path] + sizes[path][count]) / max(room, 1))

    for _ in range(MAX_LINES):
        waiting = [path for path in waiting if (at := len(shares[path])) < len(sizes[path]) and sizes[path][at] <= left]
        if not waiting:
            break
        path = min(waiting, key=share_after)
        size = sizes[path][len(shares[path])]
        shares[path].append(heads[path][len(shares[path])])
        used[path], left = used[path] + size, left - size
    return shares
