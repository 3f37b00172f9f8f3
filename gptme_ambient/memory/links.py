"""The links on a line of MEMORY.md, and the part of the line that belongs to each."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from ..text.decoding import normalise

# What stands before a line's words: quote marks, a bullet or number, a checkbox, a heading's marks or a table's edge.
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
# Strongest first.
_BETWEEN_PARTS = (r"\s*;\s+|\s+[·•|]\s+", r"(?<=[.!?])\s+", r",\s+(?:and\s+)?", r"\s+(?:and|/|&|\+)\s+")


class Link(NamedTuple):
    start: int
    end: int
    file: str
    """Relative to MEMORY.md."""
    form: str
    """`wiki` names a note wherever it lies, and `bare` is a file's name at the start of a line."""


def unescaped(text: str) -> str:
    """With its numeric character references read."""
    if "&#" not in text:
        return text
    from html import unescape

    return re.sub(r"&#\d{3,7};", lambda found: unescape(found[0]), text)


def definitions_in(lines: list[str]) -> dict[str, str]:
    return {found[1].casefold(): found[2] for line in lines if "]:" in line and (found := re.match(DEFINITION, line))}


def links_in(line: str, definitions: dict[str, str] | None = None) -> list[Link]:
    """Those to local files. markdown-it gives no columns within a line, and editing a line needs them."""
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
            from urllib.parse import unquote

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
    start = _parting(line, links[at - 1], link)[1] if at else words_start(line)
    if not at and len(links) > 1 and (label := re.match(r"[^\[`]{1,40}:[*_]{0,3}\s+", line[start : link.start])):
        start += label.end()  # it heads all of them
    return start, _parting(line, link, links[at + 1])[0] if link != links[-1] else len(line)


def without_part(line: str, links: list[Link], link: Link) -> str:
    """A line of several links without one of them and its words."""
    at, (start, end) = links.index(link), part_of(line, links, link)
    if link != links[-1]:
        end = part_of(line, links, links[at + 1])[0]
    elif at:
        start = part_of(line, links, links[at - 1])[1]
    is_row = line.lstrip().startswith("|")
    return line[:start] + "| " * (is_row * len(re.findall(r"(?<!\\)\|", line[start:end]))) + line[end:]


def _parting(line: str, first: Link, second: Link) -> tuple[int, int]:
    gap = line[first.end : second.start]
    opening = len(gap) - len(gap.rstrip("*_~"))
    marks = [found for pattern in _BETWEEN_PARTS for found in reversed(list(re.finditer(pattern, gap)))]
    adjoining = [found for found in marks if found.end() == len(gap) - opening]
    if chosen := adjoining or marks:
        return first.end + chosen[0].start(), first.end + chosen[0].end()
    words = gap[: len(gap) - opening]
    return first.end + len(words.rstrip()), first.end + len(words)
