"""The links on a line of MEMORY.md, and the part of the line that belongs to each."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple
from urllib.parse import unquote

from ..text.decoding import normalise

# This matches what precedes a line's words: quote marks, a bullet or number, a checkbox, `#` or a table's edge.
MARKER = r"[\s>]*(?:(?:[-*+•]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?|#{1,6}\s+|\|\s*)?"
DEFINITION = r" {0,3}\[([^\[\]]{1,300})\]:\s*<?([^\s<>]{1,1000})"

_LABEL = r"\[(?:[^\[\]\\]|\\.|\[[^\[\]]{0,100}\]){0,900}\]"
_LINK = (
    r"!?\[\[(?P<wiki>[^\[\]|#\\]{1,400})[^\[\]]{0,400}\]\]"
    rf"|{_LABEL}\((?:\s*<(?P<angled>[^<>]{{1,1000}})>[^()]{{0,300}}"
    r"|(?P<plain>(?:[^()<>]|\([^()]{0,100}\)){1,1000}))\)"
    r"""|<a href=["'](?P<html>[^"']{1,1000})["'][^<>]{0,200}>[^<>]{0,400}</a>"""
    r"|\[(?P<label>[^\[\]]{1,300})\](?:\[(?P<reference>[^\[\]]{0,300})\])?"
)
_FILE_FIRST = MARKER + r"[*_]{0,3}(`([^`]{1,300}\.md)`|[^\W_][\w./-]{0,300}\.md\b)"
# The strongest separator comes first.
_SEPARATORS = (r"\s*;\s+|\s+[·•|]\s+", r"(?<=[.!?])\s+", r",\s+(?:and\s+)?", r"\s+(?:and|/|&|\+)\s+")


class Link(NamedTuple):
    start: int
    end: int
    file: str
    """The path is relative to MEMORY.md."""
    form: str
    """It is `inline`, `wiki` for a note's name in any folder, or `bare` for a file's name at the start of a line."""


def unescaped(text: str) -> str:
    """Replace numeric character references, such as `&#233;`, with their characters."""
    if "&#" not in text:
        return text
    from html import unescape

    return re.sub(r"&#\d{3,7};", lambda found: unescape(found[0]), text)


def definitions_in(lines: list[str]) -> dict[str, str]:
    return {found[1].casefold(): found[2] for line in lines if "]:" in line and (found := re.match(DEFINITION, line))}


def links_in(line: str, definitions: dict[str, str] | None = None) -> list[Link]:
    """Find the links to local files. markdown-it is not used, because it gives no columns, which editing needs."""
    links = []
    if ".md" in line and (bare := re.match(_FILE_FIRST, line)):
        links.append(Link(*bare.span(1), _file(bare[2] or bare[1]), "bare"))
    for found in re.finditer(_LINK, line) if "[" in line or "<a " in line else ():
        if line.count("`", 0, found.start()) % 2 and "`" in line[found.end() :]:
            continue
        if found["wiki"]:
            name = found["wiki"].strip()
            links.append(Link(*found.span(), _file(name if name.lower().endswith(".md") else f"{name}.md"), "wiki"))
            continue
        defined = (definitions or {}).get((found["reference"] or found["label"] or "").casefold(), "")
        target = unescaped(found["angled"] or found["plain"] or found["html"] or defined)
        target = re.split(r"""#|\s+["']""", target)[0].strip()
        if "%" in target:
            target = unquote(target)
        if target and ":" not in target:
            links.append(Link(*found.span(), _file(target), "inline"))
    return [link for link in links if "\0" not in link.file]


def _file(target: str) -> str:
    return normalise(posixpath.normpath(target))


def words_start(line: str) -> int:
    return found.end() if (found := re.match(MARKER, line)) else 0


def part_of(line: str, links: list[Link], link: Link) -> tuple[int, int]:
    """Where the words about one of a line's links begin and end."""
    at = links.index(link)
    start = _separator_between(line, links[at - 1], link)[1] if at else words_start(line)
    if not at and len(links) > 1 and (label := re.match(r"[^\[`]{1,40}:[*_]{0,3}\s+", line[start : link.start])):
        start += label.end()  # A label such as "Deploys:" belongs to all the links.
    return start, _separator_between(line, link, links[at + 1])[0] if link != links[-1] else len(line)


def without_part(line: str, links: list[Link], link: Link) -> str:
    """A line of several links without one of them and its words."""
    at, (start, end) = links.index(link), part_of(line, links, link)
    if link != links[-1]:
        end = part_of(line, links, links[at + 1])[0]
    elif at:
        start = part_of(line, links, links[at - 1])[1]
    if line.lstrip().startswith("|"):  # A table's row keeps its number of cells.
        return line[:start] + "| " * len(re.findall(r"(?<!\\)\|", line[start:end])) + line[end:]
    return line[:start] + line[end:]


def _separator_between(line: str, first: Link, second: Link) -> tuple[int, int]:
    gap = line[first.end : second.start]
    opening = len(gap) - len(gap.rstrip("*_~"))
    marks = [found for pattern in _SEPARATORS for found in reversed(list(re.finditer(pattern, gap)))]
    adjoining = [found for found in marks if found.end() == len(gap) - opening]
    if chosen := adjoining or marks:
        return first.end + chosen[0].start(), first.end + chosen[0].end()
    words = gap[: len(gap) - opening]
    return first.end + len(words.rstrip()), first.end + len(words)
