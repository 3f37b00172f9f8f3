"""Adding to and removing from JSON that may hold comments, with every other byte left as it is.

The standard library parses. json-five keeps comments too, but it installs itself over the `json5` package.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Route = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|//[^\r\n]*|/\*(?s:.*?)(?:\*/|(\Z))|\A\ufeff')
_GAP = re.compile(r"[\s,:]*")
_SPACE = " \t\r\n"


class _Span(NamedTuple):
    key: str | int
    start: int
    """In an object, this is where the key starts."""
    value: int
    end: int


class JsonText:
    """Raises ValueError for text that is no JSON object. A text with nothing but comments counts as an empty one."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if not _without_comments(text).strip():
            text += f"{self._newline if text else ''}{{}}{self._newline}"
        self._set(text)
        if not isinstance(self.data, dict):
            raise ValueError("it holds no JSON object")
        indented = re.search(r'(?m)^([ \t]+)"', text)
        self._step = indented[1] if indented else "  "

    def get(self, route: Route) -> Any:
        """Return None where there is nothing."""
        found = self.data
        for key in route:
            try:
                found = found[key]
            except (LookupError, TypeError):
                return None
        return found

    def positions(self, route: Route) -> range:
        """Return the positions in a list. Anything else has none."""
        found = self.get(route)
        return range(len(found) if isinstance(found, list) else 0)

    def source(self, route: Route) -> str:
        span = self._find(route)
        return self.text[span.value : span.end]

    def is_bare(self, route: Route) -> bool:
        """Whether it is an object or a list with nothing in it, not even a comment."""
        return self.get(route) in ({}, []) and not self.source(route)[1:-1].strip()

    def replace(self, route: Route, source: str) -> None:
        span = self._find(route)
        self._set(self.text[: span.value] + source + self.text[span.end :])

    def append(self, route: Route, value: object, key: str | None = None) -> None:
        """Add a last member to an object, or with no key to a list."""
        text, parent = self.text, self._find(route)
        members, close = self._members(parent), parent.end - 1
        at = len(text[:close].rstrip(_SPACE))
        label, outer = "" if key is None else f"{json.dumps(key)}: ", self._margin(parent.start)
        is_bare = at == parent.value + 1
        if "\n" in (self.source(()) if is_bare and route else text[parent.value : close]) or (is_bare and not route):
            margin = self._margin(members[-1].start) if members else outer
            margin = outer + self._step if margin == outer else margin
            lines = f"\n{label}{json.dumps(value, indent=self._step, ensure_ascii=False)}"
            added = lines.replace("\n", self._newline + margin)
            rest = self._newline + outer + text[close:] if is_bare else text[at:]
        else:
            added, rest = ("" if is_bare else " ") + label + json.dumps(value, ensure_ascii=False), text[at:]
        comma = members[-1].end if members else at
        self._set(text[:comma] + ("," if members else "") + text[comma:at] + added + rest)

    def remove(self, route: Route) -> None:
        text, span, members = self.text, self._find(route), self._members(self._find(route[:-1]))
        start = len(text[: span.start].rstrip(_SPACE))
        if span != members[-1]:
            comma = self._plain.index(",", span.end)
            before, after = text[:start], text[span.end : comma] + text[comma + 1 :]
        elif len(members) > 1:
            comma = self._plain.index(",", members[-2].end)
            before, after = text[:comma] + text[comma + 1 : start], text[span.end :]
        else:
            before, after = text[:start], text[span.end :]
        # What follows on the line must not slide into a comment on the line above.
        self._set(
            before + ("" if after[0] in "\r\n" or "\n" not in text[start : span.start] else self._newline) + after
        )

    def _set(self, text: str) -> None:
        try:  # A host's own file can be megabytes long, and has no comments to look for.
            self.data, self._plain = json.loads(text), text
        except ValueError:
            self._plain = _without_comments(text)
            self.data = json.loads(self._plain)
        self.text = text

    def _find(self, route: Route) -> _Span:
        start = len(self._plain) - len(self._plain.lstrip())
        span = _Span("", start, start, len(self._plain.rstrip()))
        for key in route:
            span = [member for member in self._members(span) if member.key == key][-1]  # as parsers take a repeated key
        return span

    def _members(self, parent: _Span) -> list[_Span]:
        members: list[_Span] = []
        decode, at = json.JSONDecoder().raw_decode, parent.value + 1
        while (start := self._past_gap(at)) < parent.end - 1:
            key, at = decode(self._plain, start) if self._plain[parent.value] == "{" else (len(members), start)
            value = self._past_gap(at)
            at = decode(self._plain, value)[1]
            members.append(_Span(key, start, value, at))
        return members

    def _past_gap(self, at: int) -> int:
        gap = _GAP.match(self._plain, at)
        return gap.end() if gap else at

    def _margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]


def _without_comments(text: str) -> str:
    """Put spaces in place of comments, so that positions hold. An unclosed comment stays, and is an error."""

    def blank(found: re.Match[str]) -> str:
        return found[0] if found.lastindex else re.sub(r"[^\r\n]", " ", found[0])

    return _STRING_OR_COMMENT.sub(blank, text)
