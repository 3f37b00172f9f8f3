"""What a request is about: the list item, the heading or the title that it stands under."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..text.patterns import compiled
from .wording import plain

_LINES_SEARCHED = 300
_ITEM = r"([ \t]*)(?:[-*+•]|\d{1,9}[.)])[ \t]+(?:\[.\][ \t]+)?(.*)"
_HEADING = r"(#{1,6})[ \t]+(.*)"
# These match "PR 776", "gptme#776", a link to a pull request, and "OPS-12", but not "Session #5" or "UTF-8".
_REFERENCE = (
    r"(?i:\b(?:pr|mr|pull request|issue|ticket|bug) #?|/(?:pull|issues|merge_requests)/)(\d+)\b"
    r"|(?i:\b(?:session|run|day|entry|attempt|step|round) #\d+)|#(\d+)\b|\b([A-Z]{2,10}-\d{2,})\b"
)
# Such a heading names a part of the file, and not a subject.
_GENERIC = (
    r"(?i)(?:[\W\d]|\b(?:planned|next|steps?|actions?|items?|(?:sub)?tasks?|to ?dos?|notes?|pending|responses?|open"
    r"|follow|ups?|work|queue|current|run|today|tomorrow|status|details|journal|session|log|handoffs?)\b)*$"
)


class Context(NamedTuple):
    words: str
    """These say what the request is about. They are empty if nothing above it does."""
    references: str
    """These are the pull requests, issues or tickets that its line names, or else that `words` name."""


def context_of(lines: Sequence[str], number: int, first: int, title: str) -> Context:
    """Find the context of line `number`. The body starts at line `first`, and `title` is from the header."""
    above = [*(plain(text[:400]) for text in _ancestors(lines, number, first)), title]
    subjects = [text for text in above if not compiled(_GENERIC).match(text)]
    words = next(filter(_references, subjects), "") or next(iter(subjects), "")
    return Context(words, _references(lines[number][:2000]) or _references(words))


def _references(text: str) -> str:
    return " ".join(sorted({"".join(found) for found in compiled(_REFERENCE).findall(text)} - {""}))


def _ancestors(lines: Sequence[str], number: int, first: int) -> Iterator[str]:
    """Yield the list items and then the headings that a line stands under, nearest first."""
    indent, level, is_code = _indent(lines[number]), 7, False
    for line in reversed(lines[max(first, number - _LINES_SEARCHED) : number]):
        if line.lstrip().startswith(("```", "~~~")):
            is_code = not is_code
        elif is_code or not line.strip():
            continue
        elif heading := compiled(_HEADING).match(line):
            if len(heading[1]) < level:
                indent, level = 0, len(heading[1])
                yield heading[2]
        elif _indent(line) < indent:
            indent = _indent(line)
            if item := compiled(_ITEM).match(line):
                yield item[2]


def _indent(line: str) -> int:
    return len(re.split(r"[^ \t]", line, maxsplit=1)[0].expandtabs(4))
