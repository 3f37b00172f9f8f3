"""Adding, rewording and taking out the lines of a MEMORY.md that stand for one memory."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..language.terms import terms_of
from ..text.decoding import normalise
from .entries import Entry
from .folders import Folder
from .links import DEFINITION, Link, definitions_in, links_in, part_of, unescaped, without_part, words_start
from .outline import Outline
from .text_file import TextFile

# Parsing a long index takes seconds, so one that is a plain list is not parsed.
_LONG = 1000
_STRUCTURE = ("#", "==", "--", "|", "```", "~~~")
_LEAD = r"[*_~]{0,3}\s*(?:[—–|:]|-+|→|=>)?\s*"
# This matches what separates a person's own remark from the summary before it.
_CLAUSE = r"(\s*\|\s*|\s+(?:[—–·]|-+)\s+|;\s+|(?<=[.!?])\s+|\s*\([^()]*\)|\s*<!--.*?-->|(?:\s+#[^\W\d][\w/-]*)+\s*$)"


class RemovedLine(NamedTuple):
    """A line that was removed or shortened, with what is needed to put it back."""

    position: int
    previous: str
    raw: str
    """These are its bytes, in hexadecimal."""
    encoding: str
    left: str | None


def leads_to(link: Link, base: Path, entry: Entry) -> bool:
    """Whether a link in the MEMORY.md of `base` is to this memory."""
    path = normalise(str(entry.path)).casefold()
    if link.form == "wiki" and entry.path.is_relative_to(base):
        file = link.file.casefold()
        if path.endswith(os.sep + os.path.normpath(file)) or file == f"{entry.name.casefold()}.md":
            return True
    linked = normalise(os.path.normpath(base / link.file))
    if linked.casefold() != path:
        return False
    return linked == normalise(str(entry.path)) or not os.path.exists(linked) or entry.path.samefile(linked)


class IndexEditor:
    """Edits the lines of one MEMORY.md."""

    def __init__(self, file: TextFile, folder: Folder) -> None:
        self.file, self._base, self._is_shared = file, folder.path, folder.is_shared

    def mentions(self, entry: Entry) -> dict[int, list[Link]]:
        """The lines outside code that link to a memory, each with all its links."""
        lines = self.file.lines
        definitions = definitions_in(lines)
        linked = enumerate(links_in(line, definitions) for line in lines)
        found = {at: links for at, links in linked if any(leads_to(link, self._base, entry) for link in links)}
        code = Outline(lines).code if found else ()
        return {at: links for at, links in found.items() if at not in code}

    def add(self, entry: Entry) -> None:
        file = self.file
        label = re.sub(r"([\[\]\\`])", r"\\\1", entry.name)
        target = entry.path.relative_to(self._base).as_posix()
        target = re.sub(r"[ ()%#<>]", lambda found: f"%{ord(found[0]):02X}", target)
        line = file.encodable(f"- [{label}]({target}) {file.dash} {entry.description}")
        file.check_size(len(file.data) + len(line))
        if not file.lines:
            file.lines = ["# Memory", "", line]
        elif len(file.lines) < _LONG or any(row.lstrip().startswith(_STRUCTURE) for row in file.lines[1:]):
            position, added = Outline(file.lines).place_for(entry.type, line)
            file.lines[position:position] = added
        else:
            file.lines.append(line)

    def reword(self, old: Entry, description: str) -> None:
        """Put a new description where the old one stands, and keep what else a person wrote there."""
        lines, new = self.file.lines, self.file.encodable(description)
        mentions = self.mentions(old)
        outline = Outline(lines) if mentions else None
        for at, links in reversed(mentions.items()):
            if outline is None or re.match(DEFINITION, lines[at]):
                continue
            link = next(link for link in links if leads_to(link, self._base, old))
            # A list item's description may be wrapped over several lines.
            under = outline.lines_under(at) if len(links) == 1 else range(0)
            line = "\n".join(lines[at : at + 1 + len(under)])
            start, end = part_of(line, links, link)
            words = new.replace("|", "\\|") if at in outline.rows else new
            if found := _find_words(old.description, line, link, start, end):
                lines[at : at + 1 + len(under)] = (line[: found[0]] + words + line[found[1] :]).split("\n")
            elif link == links[0] or link.start - start < 4:
                line, end = lines[at], min(end, len(lines[at]))
                is_pointer = len(links) == 1 and not any(map(str.isalpha, line[start : link.start]))
                tail = self._reworded(line[link.end : end], old, words, may_add=is_pointer)
                lines[at] = line[: link.end] + tail + line[end:]
        for at in self._copies(old, [old.description]) if old.path.is_relative_to(self._base) else ():
            lines[at] = lines[at][: words_start(lines[at])] + new

    def _reworded(self, tail: str, old: Entry, new: str, *, may_add: bool) -> str:
        """Rewrite the words after a link where they are not the old description.

        Clauses that restate it are replaced.
        """
        lead = found[0] if (found := re.match(_LEAD, tail)) else ""
        pieces = re.split(_CLAUSE, tail[len(lead) :])
        stale = [at for at, piece in enumerate(pieces) if _restates(piece, old.description)]
        usual = f"{lead.rstrip().rstrip('—–:-').rstrip()} {self.file.dash} "
        if stale:
            # The pieces at odd positions are separators or remarks in brackets, and the others are clauses.
            for at in stale[1:]:
                pieces[at] = ""
                if at % 2 == 0:
                    pieces[at - 1] = ""
            pieces[stale[0]] = f" ({new})" if stale[0] % 2 else new
            return (lead if "|" in lead or stale[0] else usual) + "".join(pieces)
        rest = tail[len(lead) :]
        if not may_add or "|" in lead:
            return tail
        return usual + new + (rest and (" " if rest[0] in "(<#" else f" {self.file.dash} ") + rest)

    def take_out(self, entry: Entry, others: Collection[Entry]) -> list[RemovedLine]:
        """Remove a memory's lines, or its part of a line that it shares with other memories."""
        lines, mentions = self.file.lines, self.mentions(entry)
        left: dict[int, str | None] = dict.fromkeys(self._copies(entry, [entry.description, *entry.body.split("\n")]))
        outline, definitions = Outline(lines) if mentions else None, definitions_in(lines)
        others = [other for other in others if other.path != entry.path]

        def is_another(link: Link) -> bool:
            return any(leads_to(link, self._base, other) for other in others)

        for at, links in mentions.items():
            line = lines[at]
            while link := next((link for link in links if leads_to(link, self._base, entry)), None):
                parts = [other for other in links if other.start <= link.start or is_another(other)]
                if len(parts) > 1:
                    line = _without_words(entry.description, without_part(line, parts, link), parts[0] == link)
                else:
                    is_prose = outline is not None and at not in outline.items and at not in outline.rows
                    line = _without_sentences(line, link, entry) if is_prose else ""
                links = links_in(line, definitions)
            left[at] = line or None
            for below in outline.lines_under(at) if outline and not line else ():
                if any(map(is_another, links_in(lines[below], definitions))):
                    break
                left[below] = None
        raw = dict(zip(self.file.old_lines, self.file.raw_lines, strict=True))
        taken = [
            RemovedLine(at, lines[at - 1] if at else "", raw[lines[at]].hex(), self.file.encoding, left[at])
            for at in sorted(left)
            if lines[at] in raw
        ]
        self.file.lines = [kept for at, line in enumerate(lines) if (kept := left.get(at, line)) is not None]
        return taken

    def put_back(self, taken: list[RemovedLine]) -> None:
        lines = self.file.lines
        for line in taken:
            text = self.file.adopt(bytes.fromhex(line.raw), line.encoding)
            if line.left is None:
                is_anchored = bool(line.previous.strip()) and lines.count(line.previous) == 1
                lines.insert(lines.index(line.previous) + 1 if is_anchored else line.position, text)
            elif places := [at for at, kept in enumerate(lines) if kept == line.left]:
                lines[line.position if line.position in places else places[0]] = text

    def _copies(self, entry: Entry, texts: list[str]) -> list[int]:
        """The lines that say one of these things word for word, with no link."""
        # The line may still be true in other projects.
        if self._is_shared and not entry.path.is_relative_to(self._base):
            return []
        wanted = {words for words in map(_bare, texts) if words.count(" ") >= 2}
        lines = self.file.lines
        found = [at for at, line in enumerate(lines) if _bare(line) in wanted and not line.startswith("#")]
        code = Outline(lines).code if found else ()
        return [at for at in found if at not in code and not links_in(lines[at])]


def _bare(line: str) -> str:
    return " ".join(normalise(unescaped(line[words_start(line) :])).casefold().strip("*_. ").split())


def _words_pattern(description: str) -> str:
    """A pattern that matches the description, however it was spaced, wrapped or escaped."""
    spellings = (
        "".join(rf"\\?{re.escape(c)}" if c.isascii() else f"(?:{c}|&#{ord(c)};)" for c in word)
        for word in description.rstrip(".").split()
    )
    stop = r"\.?" if description.endswith(".") else ""
    return r"(?i)(?<![^\W_])" + r"\s+".join(spellings) + r"(?![^\W_])" + stop


def _find_words(description: str, line: str, link: Link, start: int, end: int) -> tuple[int, int] | None:
    """Find the description after the link, else before it, else in its label if the line says nothing more."""
    if not description.rstrip("."):
        return None
    pattern, places = re.compile(_words_pattern(description)), [(link.end, end), (start, link.start)]
    if link.form == "inline" and (len(description.split()) > 2 or not any(map(str.isalnum, line[link.end : end]))):
        places.append((link.start, line.rfind("](", link.start, link.end)))
    return next((found.span() for place in places if (found := pattern.search(line, *place))), None)


def _without_words(description: str, line: str, was_first: bool) -> str:
    """Remove the description of a line's first link, which may stand anywhere on the line."""
    return re.sub(_words_pattern(description), "", line) if was_first and len(description.split()) > 2 else line


def _without_sentences(line: str, link: Link, entry: Entry) -> str:
    """A paragraph's line without the sentences that hold the link or the fact."""
    start = words_start(line)
    if not any(map(str.isalpha, line[start : link.start])) or line.startswith("#"):
        return ""
    marked = line[start : link.start] + "\0" + line[link.end :]
    fact = f"{entry.description} {entry.body}"
    kept = [words for words in re.split(r"(?<=[.!?])\s+", marked) if "\0" not in words and not _restates(words, fact)]
    return line[:start] + " ".join(kept) if kept else ""


def _restates(words: str, fact: str) -> bool:
    """Whether half of the words, or a number among them, come from the fact."""

    own, known = (set(terms_of(unescaped(text).encode(errors="replace").decode())) for text in (words, fact))
    has_figure = not set(re.findall(r"\d{3,}", words)).isdisjoint(re.findall(r"\d{3,}", fact))
    return has_figure or (bool(own & known) and 2 * len(own & known) >= min(len(own), len(known)))
