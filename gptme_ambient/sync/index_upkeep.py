"""Keeping a merged MEMORY.md true to the memories, which are merged by other rules and may arrive at another time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence

from ..memory.entries import Entry, is_log
from ..memory.folders import Folder
from ..memory.index_lines import LinkedLines, plain_line
from ..memory.links import links_in, words_start
from ..memory.pointers import IndexEditor
from ..recall.erasing import name_digest


def needs_line(entry: Entry, folder: Folder) -> bool:
    return entry.path.parent == folder.path and not (entry.is_superseded or is_log(entry))


def without_repeats(lines: Sequence[str], sides: Sequence[Sequence[str]]) -> list[str]:
    """A list item that two machines added in different places is kept once."""
    left: Counter[str] = Counter()
    for side in sides:
        left |= Counter(side)
    kept = []
    for line in lines:
        left[line] -= 1
        if left[line] >= 0 or not line.startswith(("- ", "* ")):
            kept.append(line)
    return kept


def with_current_plain_lines(
    lines: Sequence[str], plain: Collection[str], current: dict[str, str], gone: Collection[str]
) -> list[str]:
    """Make each plain line say what its memory says now, once. `current` has those lines by item."""
    kept, seen = [], set()
    for line in lines:
        item = name_digest(links[0].file) if line in plain and (links := links_in(line)) else ""
        if not item:
            kept.append(line)
        elif item not in seen and item not in gone:
            kept.append(current.get(item, line))
            seen.add(item)
    return kept


def rewritten_lines(lines: list[str], folder: Folder, entries: Sequence[Entry]) -> set[str]:
    """The plain lines of the memories that also have a line in the user's words, unless that one is out of date."""
    linked, found = LinkedLines(lines, folder), set()
    for entry in entries:
        plain = plain_line(entry, folder)
        for at, links in linked.mentions(entry).items():
            is_outdated = lines[at].startswith(plain.removesuffix(entry.description)) and plain not in lines[at]
            if lines[at] != plain and links[0].start == words_start(lines[at]) and not is_outdated:
                found.add(plain)
    return found


def take_out_links(
    index: IndexEditor, folder: Folder, items: Collection[str], stand_in: Entry, others: Sequence[Entry]
) -> None:
    """Remove what is said beside the links to these memories, whose files are gone."""
    files = {link.file for line in index.file.lines for link in links_in(line) if name_digest(link.file) in items}
    for file in sorted(files):
        index.take_out(stand_in._replace(path=folder.path / file), others)
