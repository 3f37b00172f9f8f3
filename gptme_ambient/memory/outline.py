"""The headings of a MEMORY.md, and where a new line goes among them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..text.markdown import BLANK, only_prose

_HEADING_WORDS = {
    "user": r"users?|about me|personal|profile|preferences",
    "feedback": r"feedback|corrections",
    "project": r"projects?",
    "reference": r"references?",
}
_RETIRED = r"(?i)\b(?:no longer|archived?|old|outdated|obsolete|deprecated|superseded|retired|stale|historical|past)\b"
_IN_LIST = r"\s|(?:[-*+•]|\d+[.)])\s"


class _Heading(NamedTuple):
    line: int
    level: int
    text: str


def place_for(lines: list[str], kind: str, line: str) -> tuple[int, list[str]]:
    """Choose where a new line for this type of memory goes, with the heading and blank lines that it needs."""
    *prose, _, past_end = only_prose("\n".join([*lines, "", "end"])).split("\n")
    sections = _sections(prose)
    # What follows a heading such as "Archive" is no longer true.
    end = next((one.line for one in sections if re.search(_RETIRED, one.text)), len(lines))
    fitting = [one for one in sections if one.line < end and _kind_of(one.text) == kind]
    if fitting:
        end = next((one.line for one in sections if one.line > fitting[0].line), len(lines))
    if end == len(lines) and BLANK in past_end:  # A code block was left open.
        end = max((at + 1 for at, text in enumerate(prose) if text.strip(BLANK)), default=0)
    following = end
    while end and not lines[end - 1].strip():
        end -= 1
    added = [line]
    if sections and not fitting:
        added.insert(0, f"{'#' * min(one.level for one in sections)} {kind.capitalize()}")
    joins = added == [line] and (re.match(_IN_LIST, lines[end - 1]) or (fitting and end == fitting[0].line + 1))
    if end and not joins:
        if end < following == len(lines):
            return end + 1, added
        added.insert(0, "")
    return end, [*added, ""] if end == following < len(lines) else added


def _sections(prose: list[str]) -> list[_Heading]:
    """List the headings, without the file's title."""
    headings = []
    for at, (above, line, below) in enumerate(zip(["", *prose], prose, [*prose[1:], ""], strict=False)):
        if found := re.match(r"(#{1,6})\s+(.*)", line):
            headings.append(_Heading(at, len(found[1]), found[2]))
        elif not above and line[:1].isalnum() and re.fullmatch(r"(?:=+|-+) *", below):
            headings.append(_Heading(at, 1 if below[0] == "=" else 2, line))
    if not headings:
        return []
    first, *others = headings
    is_alone = first.level == 1 and all(other.level > 1 for other in others)
    return others if is_alone or ("memor" in first.text.lower() and not _kind_of(first.text)) else headings


def _kind_of(heading: str) -> str:
    """Return the type that a heading is for. If it names two, as "User feedback" does, the last counts."""
    if named := re.findall(rf"\b({'|'.join(_HEADING_WORDS)})s?\b", heading.lower()):
        return str(named[-1])
    return next((kind for kind, words in _HEADING_WORDS.items() if re.search(rf"(?i)\b(?:{words})\b", heading)), "")
