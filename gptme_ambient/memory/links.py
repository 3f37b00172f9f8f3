"""The links on the lines of a MEMORY.md."""

from __future__ import annotations

import os
import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ..text.decoding import normalise
from ..text.markdown import BLANK, only_prose
from .entries import Entry, name_key

# This matches what precedes a line's words: quote marks, a bullet or number, a checkbox, `#` or a table's edge.
_MARKER = r"[\s>]*(?:(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?|#{1,6}\s+|\|\s*)?"
_LINK = (
    r"!?\[\[(?P<wiki>[^\[\]|#\\]{1,400})[^\[\]]{0,400}\]\]"
    r"|\[(?:[^\[\]\\]|\\.|\[[^\[\]]{0,100}\]){0,900}\]"
    r"\((?:\s*<(?P<angled>[^<>]{1,1000})>[^()]{0,300}|(?P<plain>(?:[^()<>]|\([^()]{0,100}\)){1,1000}))\)"
)
_FILE_FIRST = _MARKER + r"[*_]{0,3}(`([^`]{1,300}\.md)`|[^\W_][\w./-]{0,300}\.md\b)"
_SEPARATOR = r"\s*[;·•]\s+|\s*(?<!\\)\|\s*|(?<=[.!?])\s+|[,:]\s+(?:and\s+)?(?=[*_]*\0)"


class Link(NamedTuple):
    start: int
    end: int
    file: str
    """The path is relative to MEMORY.md."""
    form: str
    """It is `inline`, `wiki` for a note's name in any folder, or `bare` for a file's name at the start of a line."""

    def leads_to(self, entry: Entry, base: Path) -> bool:
        """Whether this link, in the MEMORY.md of `base`, is to that memory."""
        path = normalise(str(entry.path))
        if self.form == "wiki" and entry.path.is_relative_to(base):
            is_named = name_key(self.file) == name_key(f"{entry.name}.md")
            return is_named or path.casefold().endswith(os.sep + os.path.normpath(self.file).casefold())
        linked = normalise(os.path.normpath(base / self.file))
        if linked.casefold() != path.casefold():
            return False
        return linked == path or not os.path.exists(linked) or entry.path.samefile(linked)


def unescaped(text: str) -> str:
    """Replace numeric character references, such as `&#233;`, with their characters."""
    if "&#" not in text:
        return text
    from html import unescape

    return re.sub(r"&#\d{3,7};", lambda found: unescape(found[0]), text)


def links_in(line: str) -> list[Link]:
    """Find the links to local files. markdown-it is not used, because it gives no columns, which editing needs."""
    links = []
    if bare := re.match(_FILE_FIRST, line):
        links.append(Link(*bare.span(1), _file(bare[2] or bare[1]), "bare"))
    for found in re.finditer(_LINK, line):
        if name := (found["wiki"] or "").strip():
            links.append(Link(*found.span(), _file(name if name.lower().endswith(".md") else f"{name}.md"), "wiki"))
        target = unescaped(found["angled"] or found["plain"] or "")
        target = unquote(re.split(r"""#|\s+["']""", target)[0].strip())
        if target and ":" not in target:
            links.append(Link(*found.span(), _file(target), "inline"))
    return [link for link in links if "\0" not in link.file]


def links_by_line(lines: list[str]) -> list[list[Link]]:
    """Find each line's links, except those in code and comments."""
    found = []
    for line, prose in zip(lines, only_prose("\n".join(lines)).split("\n"), strict=False):
        links = links_in(line) if prose.strip(f"{BLANK} ") else []
        found.append([link for link in links if link.form == "bare" or prose[link.start] != BLANK])
    return found


def _file(target: str) -> str:
    return normalise(posixpath.normpath(target))


def words_start(line: str) -> int:
    return found.end() if (found := re.match(_MARKER, line)) else 0


def clause_of(line: str, link: Link) -> tuple[range, range, range]:
    """Find the clause or table cell that holds a link. Return it between its two separators, which may be empty."""
    hidden = line
    for each in links_in(line):
        hidden = hidden[: each.start] + BLANK * (each.end - each.start) + hidden[each.end :]
    start = words_start(line)
    separators = [range(*found.span()) for found in re.compile(_SEPARATOR).finditer(hidden, start)]
    before = next((one for one in reversed(separators) if one.stop <= link.start), range(start, start))
    after = next((one for one in separators if one.start >= link.end), range(len(line), len(line)))
    return before, range(before.stop, after.start), after


def without_clause(line: str, link: Link, others: list[Link]) -> str:
    """Remove a link with its clause, or by itself if the clause holds one of the others too."""
    before, clause, after = clause_of(line, link)
    if any(other.start in clause for other in others if other != link):
        clause = range(link.start, link.end)
    elif not line.lstrip().startswith("|"):  # A table's row keeps its number of cells.
        clause = range(clause.start, after.stop) if after else range(before.start, len(line))
    return line[: clause.start] + line[clause.stop :]
