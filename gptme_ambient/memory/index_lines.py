"""Finding and adding the lines of many memories at once. `IndexEditor` would read all of MEMORY.md for each."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable

from ..text.decoding import normalise
from .entries import Entry
from .folders import Folder
from .links import Link, links_by_line
from .outline import place_for
from .pointers import IndexEditor
from .text_file import TextFile


class LinkedLines:
    """The lines of a MEMORY.md that link to a local file, outside code."""

    def __init__(self, lines: list[str], folder: Folder) -> None:
        self._base = folder.path
        self.links = dict(enumerate(links_by_line(lines)))
        self._by_name: dict[str, set[int]] = defaultdict(set)
        for at, links in self.links.items():
            for link in links:
                self._by_name[posixpath.basename(link.file).casefold()].add(at)

    def mentions(self, entry: Entry) -> dict[int, list[Link]]:
        """The lines that link to a memory, each with all its links."""
        likely = self._by_name[normalise(entry.path.name).casefold()] | self._by_name[f"{entry.name.casefold()}.md"]
        found = (at for at in sorted(likely) if any(link.leads_to(entry, self._base) for link in self.links[at]))
        return {at: self.links[at] for at in found}


def plain_line(entry: Entry, folder: Folder) -> str:
    """The line that `save` writes for a memory, as it would in an empty MEMORY.md."""
    empty = TextFile(folder.path / ".no-such-file")
    IndexEditor(empty, folder).add(entry)
    return empty.lines[-1]


def add_missing_lines(file: TextFile, folder: Folder, entries: Iterable[Entry]) -> None:
    """Give a plain line to each of these memories that has none."""
    linked = LinkedLines(file.lines, folder)
    by_type: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if not linked.mentions(entry):
            by_type[entry.type].append(file.encodable(plain_line(entry, folder)))
    for kind, lines in by_type.items():
        file.lines = file.lines or ["# Memory", ""]
        position, added = place_for(file.lines, kind, lines[0])
        first = added.index(lines[0])
        file.lines[position:position] = [*added[:first], *lines, *added[first + 1 :]]
