"""The structure of a MEMORY.md, by line: its code, headings, list items and tables."""

from __future__ import annotations

import re
from typing import NamedTuple

_HEADING_WORDS = {
    "user": r"users?|about me|personal|profile|preferences",
    "feedback": r"feedback|corrections",
    "project": r"projects?",
    "reference": r"references?",
}
_RETIRED = r"(?i)\b(?:no longer|archived?|old|outdated|obsolete|deprecated|superseded|retired|stale|historical|past)\b"


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    text: str


class Outline:
    def __init__(self, lines: list[str]) -> None:
        from markdown_it import MarkdownIt

        self._lines = lines
        self.code: set[int] = set()
        self.rows: set[int] = set()
        self.headings: list[Heading] = []
        self.items: dict[int, int] = {}
        """This maps each list item's first line to the line after its last."""
        self.listed: set[int] = set()
        self._open_fence: int | None = None
        parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "text_join"])
        # People's editors put no-break spaces after bullets.
        tokens = parser.parse("".join(re.sub(r"[^\S\t]", " ", line) + "\n" for line in lines))
        header_end = _header_end(lines)
        for at, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if start < header_end:
                continue
            if token.type in ("fence", "code_block"):
                self.code.update(range(start, end))
                if token.type == "fence" and end == len(lines) and token.content.count("\n") == end - start - 1:
                    self._open_fence = start
            elif token.type == "table_open":
                self.rows.update(range(start, end))
            elif token.type == "heading_open":
                self.headings.append(Heading(start, end, int(token.tag[1]), tokens[at + 1].content))
            elif token.type == "list_item_open":
                self.items[start] = end
                self.listed.update(range(start, end))

    def lines_under(self, start: int) -> range:
        """What belongs to a line: an item's indented lines, or a heading's text up to the next heading."""
        lines = self._lines
        if heading := next((heading for heading in self.headings if heading.start == start), None):
            end = self._end_of(heading)
        else:
            end = self.items.get(start, start + 1)
            end = next((at for at in range(start + 1, end) if lines[at].strip() and lines[at][0] not in " \t>"), end)
        while end > start + 1 and not lines[end - 1].strip():
            end -= 1
        return range(start + 1, end)

    def place_for(self, kind: str, line: str) -> tuple[int, list[str]]:
        """Where a new line for this type of memory goes, with the heading and blank lines that it needs."""
        sections = self.headings[1:] if self._has_title() else self.headings
        retired = self._retired(sections)
        words = rf"(?i)\b(?:{_HEADING_WORDS.get(kind) or re.escape(kind)})\b"
        fitting = [heading for heading in sections if re.search(words, heading.text) and heading not in retired]
        # "User feedback" is for feedback, and "Project references" for references.
        fitting = [heading for heading in fitting if _kind_of(heading) in (kind, "")]
        if fitting:
            end = self._end_of(min(fitting, key=lambda heading: kind not in heading.text.lower()))
        else:
            end = retired[0].start if retired else len(self._lines)
        end = end if self._open_fence is None else min(end, self._open_fence)
        following = end
        while end and not self._lines[end - 1].strip():
            end -= 1
        after = [""] if end == following < len(self._lines) else []
        if sections and not fitting:
            title = f"{'#' * min(heading.level for heading in sections)} {kind.capitalize()}"
            before = [""] if end else []
            return end, [*before, title, line, *after]
        is_after_heading = any(heading.end == end for heading in self.headings)
        joins = not end or end - 1 in self.listed or (is_after_heading and bool(fitting))
        if not joins and end < following == len(self._lines):
            return end + 1, [line]
        before = [] if joins else [""]
        return end, [*before, line, *after]

    def _has_title(self) -> bool:
        if not self.headings:
            return False
        first, *others = self.headings
        is_alone = first.level == 1 and all(heading.level > 1 for heading in others)
        is_named = "memor" in first.text.lower() and (is_alone or not _kind_of(first))
        return is_named or (is_alone and (bool(others) or not _kind_of(first)))

    def _retired(self, sections: list[Heading]) -> list[Heading]:
        """The headings of what is no longer true, and those below them."""
        retired, level = [], 7
        for heading in sections:
            if heading.level <= level:
                level = heading.level if re.search(_RETIRED, heading.text) else 7
            if level < 7:
                retired.append(heading)
        return retired

    def _end_of(self, heading: Heading) -> int:
        return next((other.start for other in self.headings if other.start > heading.start), len(self._lines))


def _kind_of(heading: Heading) -> str:
    """The last type of memory that the heading names, if any."""
    named = re.findall(r"\b(user|feedback|project|reference)s?\b", heading.text.lower())
    return str(named[-1]) if named else ""


def _header_end(lines: list[str]) -> int:
    """The line after the frontmatter, whose closing rule would otherwise make its last field a heading."""
    return lines.index("---", 1) + 1 if lines[:1] == ["---"] and "---" in lines[1:50] else 0
