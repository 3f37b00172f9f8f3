"""Adding, rewording and taking out the lines of a MEMORY.md that stand for one memory."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from ..language.terms import terms_of
from ..text.decoding import normalise
from ..text.markdown import BLANK, only_prose
from .entries import Entry
from .folders import Folder
from .links import Link, clause_of, links_by_line, links_in, unescaped, without_clause, words_start
from .outline import place_for
from .text_file import TextFile

_LEAD = r"[*_~]{0,3}\s*(?:[—–|:]|-+|→|=>)?\s*"
# This matches what separates the clauses after a link.
_SEPARATOR = r"(\s*\|\s*|\s+(?:[—–·]|-+)\s+|[,;]\s+|(?<=[.!?])\s+|(?:^|\s+)\(|\)|\s*<!--.*?-->|\s+#[\w/-]+)"


class RemovedLine(NamedTuple):
    """A line that was removed or shortened, with what is needed to put it back."""

    position: int
    previous: str
    raw: str
    """These are its bytes, in hexadecimal."""
    encoding: str
    """This is the encoding of those bytes. If it is empty, they are UTF-8."""
    left: str | None


class IndexEditor:
    """Edits the lines of one MEMORY.md."""

    def __init__(self, file: TextFile, folder: Folder) -> None:
        self.file, self._base, self._is_shared = file, folder.path, folder.is_shared

    def mentions(self, entry: Entry) -> dict[int, list[Link]]:
        """Find the lines that link to a memory, each with all its links."""
        return {at: links for at, links in enumerate(links_by_line(self.file.lines)) if self._links_to(links, [entry])}

    def add(self, entry: Entry) -> None:
        label = re.sub(r"([\[\]\\`<])", r"\\\1", entry.name)
        target = entry.path.relative_to(self._base).as_posix()
        target = re.sub(r"[ ()%#<>]", lambda found: f"%{ord(found[0]):02X}", target)
        self.file.lines = lines = self.file.lines or ["# Memory"]
        position, added = place_for(lines, entry.type, f"- [{label}]({target}) — {entry.description}")
        lines[position:position] = map(self.file.encodable, added)

    def reword(self, old: Entry, description: str) -> None:
        """Put a new description where the old one stands, and keep what else a person wrote there."""
        lines = self.file.lines
        for at, links in reversed(self.mentions(old).items()):
            link = self._links_to(links, [old])[0]
            new = description.replace("|", "\\|") if lines[at].lstrip().startswith("|") else description
            # A description may be wrapped over several lines.
            last = _end_of_item(lines, at) if len(links) == 1 else at + 1
            item = "\n".join(lines[at:last])
            if found := _find_words(old.description, item, link, links):
                lines[at:last] = (item[: found.start()] + new + item[found.end() :]).split("\n")
            else:
                end = len(lines[at]) if len(links) == 1 else clause_of(lines[at], link)[1].stop
                is_pointer = len(links) == 1 and _leads_line(lines[at], link) and lines[at][0] != "#"
                tail = _reworded(lines[at][link.end : end], old.description, new, may_add=is_pointer)
                lines[at] = lines[at][: link.end] + tail + lines[at][end:]
        if old.path.is_relative_to(self._base):
            for at in self._copies([old.description]):
                lines[at] = lines[at][: words_start(lines[at])] + description

    def take_out(self, entry: Entry, others: Collection[Entry]) -> list[RemovedLine]:
        """Remove a memory's lines. A paragraph, or a line that other memories share, loses only this one's clause."""
        lines, others = self.file.lines, [other for other in others if other.path != entry.path]
        left: dict[int, str] = {}
        # In a folder that other projects share, the same words may still be true for them.
        if entry.path.is_relative_to(self._base) or not self._is_shared:
            left = dict.fromkeys(self._copies([entry.description, *entry.body.split("\n")]), "")
        for at, links in self.mentions(entry).items():
            is_item = bool(lines[at][: words_start(lines[at])].strip(" \t>"))
            is_own = is_item or _leads_line(lines[at], self._links_to(links, [entry])[0])
            if not is_own or self._links_to(links, others):
                left[at] = self._without(lines[at], entry, others)
                continue
            left[at] = ""
            for below in range(at + 1, _end_of_item(lines, at)):
                if self._links_to(links_in(lines[below]), others):
                    break
                left[below] = ""
        self.file.lines = [left.get(at, line) for at, line in enumerate(lines) if left.get(at) != ""]
        return [
            RemovedLine(at, lines[at - 1] if at else "", lines[at].encode().hex(), "utf-8", left[at] or None)
            for at in sorted(left)
        ]

    def put_back(self, taken: list[RemovedLine]) -> None:
        lines = self.file.lines
        for line in taken:
            text = bytes.fromhex(line.raw).decode(line.encoding or "utf-8", "replace").rstrip("\r\n")
            if line.left is None:
                is_anchored = bool(line.previous.strip()) and lines.count(line.previous) == 1
                lines.insert(lines.index(line.previous) + 1 if is_anchored else line.position, text)
            elif places := [at for at, kept in enumerate(lines) if kept == line.left]:
                lines[line.position if line.position in places else places[0]] = text

    def _links_to(self, links: list[Link], entries: Collection[Entry]) -> list[Link]:
        return [link for link in links if any(link.leads_to(entry, self._base) for entry in entries)]

    def _without(self, line: str, entry: Entry, others: Collection[Entry]) -> str:
        while own := self._links_to(links := links_in(line), [entry]):
            line = without_clause(line, own[0], self._links_to(links, others))
        if len(entry.description.split()) > 2:
            line = re.sub(_words_pattern(entry.description) + r"[.;]?\s*", "", line)
        return line.rstrip()

    def _copies(self, texts: list[str]) -> list[int]:
        """Find the lines that say one of these things word for word, with no link."""
        wanted = {words for words in map(_bare, texts) if words.count(" ") >= 2}
        lines = self.file.lines
        found = [at for at, line in enumerate(lines) if _bare(line) in wanted and not line.startswith("#")]
        prose = only_prose("\n".join(lines)).split("\n") if found else []
        return [at for at in found if prose[at].strip(BLANK) and not links_in(lines[at])]


def _end_of_item(lines: list[str], start: int) -> int:
    """Return the line after an item's last. The lines that are indented under an item belong to it."""
    margin, end = len(lines[start]) - len(lines[start].lstrip()), start + 1
    for at in range(start + 1, len(lines)):
        if lines[at][: margin + 1].strip():
            break
        if lines[at].strip():
            end = at + 1
    return end


def _leads_line(line: str, link: Link) -> bool:
    return not any(map(str.isalpha, line[words_start(line) : link.start]))


def _bare(line: str) -> str:
    return " ".join(normalise(unescaped(line[words_start(line) :])).casefold().strip("*_. ").split())


def _words_pattern(description: str) -> str:
    """Make a pattern that matches the description, however it was spaced, wrapped or escaped."""
    spellings = (
        "".join(rf"\\?{re.escape(c)}" if c.isascii() else f"(?:{c}|&#{ord(c)};)" for c in word)
        for word in description.rstrip(".").split()
    )
    stop = r"\.?" if description.endswith(".") else ""
    return r"(?i)(?<![^\W_])" + r"\s+".join(spellings) + r"(?![^\W_])" + stop


def _find_words(description: str, item: str, link: Link, links: list[Link]) -> re.Match[str] | None:
    """Find the description after the link, else before it, else in its label if the line says nothing more."""
    if not description.rstrip("."):
        return None
    start = max((other.end for other in links if other.start < link.start), default=0)
    places = [(link.end, len(item)), (start, link.start)]
    if link.form == "inline" and (len(description.split()) > 2 or not any(map(str.isalnum, item[link.end :]))):
        places.append((link.start, item.rfind("](", link.start, link.end)))
    pattern = re.compile(_words_pattern(description))
    matches = (found for place in places for found in pattern.finditer(item, *place))
    others = [range(other.start, other.end) for other in links if other != link]
    return next((found for found in matches if not any(found.start() in other[1:] for other in others)), None)


def _reworded(tail: str, old: str, new: str, *, may_add: bool) -> str:
    """Rewrite the words after a link where they are not the old description. Clauses that restate it are replaced."""
    lead = found[0] if (found := re.match(_LEAD, tail)) else ""
    rest = tail[len(lead) :]
    usual = f"{lead.rstrip().rstrip('—–:-').rstrip()} — "
    pieces = re.split(_SEPARATOR, rest)  # The clauses are at the even positions.
    if stale := [at for at in range(0, len(pieces), 2) if _restates(pieces[at], old)]:
        pieces[stale[0]] = new
        for at in stale[1:]:
            pieces[at] = ""
            if not pieces[at - 1].strip(" ,;—–·-"):
                pieces[at - 1] = ""
        return (lead if "|" in lead or stale[0] else usual) + "".join(pieces)
    if not may_add or "|" in lead:
        return tail
    return usual + new + (rest and (" " if rest[0] in "(<#" else " — ") + rest)


def _restates(clause: str, fact: str) -> bool:
    """Whether at least half of a clause's words come from the fact. A clause with a link says more than that."""
    own, known = (set(terms_of(unescaped(text))) for text in (clause, fact))
    return bool(own) and 2 * len(own & known) >= len(own) and "[" not in clause
