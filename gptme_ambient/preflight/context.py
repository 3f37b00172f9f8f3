"""What a request is about: the list item, the heading or the title that it stands under."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from ..text.patterns import compiled
from .wording import plain

_TITLE_DEPTH, _MAX_LEVELS = -7, 12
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


def contexts_of(lines: Sequence[str], numbers: Collection[int], first: int, title: str) -> dict[int, Context]:
    """Find the context of each of these lines. The body starts at line `first`, and `title` is from the header."""
    contexts: dict[int, Context] = {}
    # The headings and list items above the current line, outermost first. A heading's depth is negative.
    above: list[tuple[int, str]] = [(_TITLE_DEPTH, title)]
    is_code = False
    for number, line in enumerate(lines[: max(numbers, default=-1) + 1]):
        is_fence = line.lstrip().startswith(("```", "~~~"))
        is_code ^= is_fence
        is_prose = number >= first and line.strip() and not (is_code or is_fence)
        heading = compiled(_HEADING).match(line) if is_prose else None
        depth = _TITLE_DEPTH + len(heading[1]) if heading else _indent(line)
        while is_prose and above[-1][0] >= depth:
            above.pop()
        if number in numbers:
            subjects = [subject for _, text in above[: -_MAX_LEVELS - 1 : -1] if (subject := _subject(text)).words]
            nearest = next((one for one in subjects if one.references), subjects[0] if subjects else Context("", ""))
            contexts[number] = Context(nearest.words, _references(line[:2000]) or nearest.references)
        if parent := heading or (compiled(_ITEM).match(line) if is_prose else None):
            above.append((depth, parent[2][:400]))
    return contexts


@lru_cache(maxsize=100)
def _subject(text: str) -> Context:
    words = "" if compiled(_GENERIC).match(text) else plain(text)
    return Context(words, _references(text))


def _references(text: str) -> str:
    return " ".join(sorted({"".join(found) for found in compiled(_REFERENCE).findall(text)} - {""}))


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
