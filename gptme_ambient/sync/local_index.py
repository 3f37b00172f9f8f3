"""MEMORY.md on this machine, kept true to the memories. They are merged by other rules, and may arrive apart from it.

A plain line is one that is just as `save` wrote it. It has none of the user's own words, so it may be written anew.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence

from ..memory.change import Change
from ..memory.entries import Entry, is_log, read_entries
from ..memory.folders import Folder
from ..memory.index_lines import LinkedLines, add_missing_lines, plain_line
from ..memory.links import links_in, unescaped, words_start
from ..project.folders import name_digest
from ..text.decoding import normalise
from ..text.secrets import redact
from .versions import digest

# `init --team` links to the repository by its path, which differs from one machine to the next.
_SHARED_LINK = "](<$PROJECT/"


def needs_line(entry: Entry, folder: Folder) -> bool:
    return entry.path.parent == folder.path and not (entry.is_superseded or is_log(entry))


def as_shared(lines: Sequence[str]) -> list[str]:
    """The lines as they may leave a machine: redacted, and the same in whatever encoding they were saved."""
    text = "".join(f"{line}\n" for line in lines).encode(errors="replace").decode()
    return redact(normalise(unescaped(text))).split("\n")[:-1]


class LocalIndex:
    """Use a new instance after memories have changed. `leaving` are the memories that wait for a `git pull`."""

    def __init__(self, change: Change, folder: Folder, leaving: Collection[str]) -> None:
        self._change, self._folder, self._leaving = change, folder, leaving
        self._own_link = f"](<{change.project.root.as_posix()}/"
        entries = read_entries([folder])
        self.entries = {name_digest(entry.path.relative_to(folder.path).as_posix()): entry for entry in entries}
        self.plain_lines = {item: plain_line(entry, folder) for item, entry in self.entries.items()}

    def lines(self) -> list[str]:
        """The lines to share. Other machines no longer have the memories that are leaving."""
        own = {line for item, line in self.plain_lines.items() if item in self._leaving}
        return [line for line in self._shared_lines() if line not in own]

    def without_line(self) -> set[str]:
        linked, entries = LinkedLines(self._file_lines(), self._folder), self.entries.items()
        return {item for item, entry in entries if needs_line(entry, self._folder) and not linked.mentions(entry)}

    def seems_new(self, earlier_lines: Collection[str], earlier_items: Collection[str]) -> bool:
        """Whether the file is blank, or holds only a title and the lines of memories that were just saved."""
        lines = [line for line in self.lines() if line.strip()]
        linked, changed = LinkedLines(lines, self._folder), set(self.plain_lines.values())
        saved = {at for item, one in self.entries.items() if item not in earlier_items for at in linked.mentions(one)}
        saved |= {at for at, line in enumerate(lines) if line in changed and digest(line) not in earlier_lines}
        others = [line for at, line in enumerate(lines) if at not in saved and not line.startswith("# ")]
        return not lines or (bool(saved) and not others)

    def with_current_plain_lines(
        self, lines: Sequence[str], plain: Collection[str], gone: Collection[str]
    ) -> list[str]:
        """Make each plain line say what its memory says now, once. `plain` has the digests of such lines."""
        kept, done = [], {*gone, *(item for item, entry in self.entries.items() if entry.is_superseded)}
        for line in lines:
            if digest(line) not in plain or not (links := links_in(line)):
                kept.append(line)
            elif (item := name_digest(links[0].file)) not in done:
                kept.append(self.plain_lines.get(item, line))
                done.add(item)
        return kept

    def needless_plain_lines(self, lines: list[str]) -> set[str]:
        """Find the memories that also have a line in the user's words, unless that gives an older description."""
        linked, found = LinkedLines(lines, self._folder), set()
        for item, entry in self.entries.items():
            plain = self.plain_lines[item]
            for at, links in linked.mentions(entry).items():
                is_outdated = lines[at].startswith(plain.removesuffix(entry.description)) and plain not in lines[at]
                if lines[at] != plain and links[0].start == words_start(lines[at]) and not is_outdated:
                    found.add(plain)
        return found

    def replace(self, lines: Sequence[str], gone: Collection[str], unlisted: Collection[str]) -> None:
        """Stage new lines, less those of memories that are gone, and with one for each memory that needs it."""
        folder, index, entries = self._folder, self._change.index(self._folder), list(self.entries.values())
        # A line that is here already keeps its bytes, and any secret that was redacted in the shared text.
        own = dict(zip(self._shared_lines(), index.file.lines, strict=True))
        encodable = index.file.encodable
        index.file.lines = [own.get(line) or encodable(line.replace(_SHARED_LINK, self._own_link)) for line in lines]
        for file in sorted({link.file for line in lines for link in links_in(line) if name_digest(link.file) in gone}):
            index.take_out(Entry("", "", "", "", folder.path / file, "", self._change.project.today), entries)
        missing = [self.entries[item] for item in self.without_line() if item not in unlisted]
        add_missing_lines(index.file, folder, sorted(one for one in missing if self._change.is_selected(folder, one)))

    def _shared_lines(self) -> list[str]:
        return as_shared([line.replace(self._own_link, _SHARED_LINK) for line in self._file_lines()])

    def _file_lines(self) -> list[str]:
        return self._change.index(self._folder).file.lines if os.path.isdir(self._folder.path) else []
