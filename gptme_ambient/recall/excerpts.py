"""Cutting the passage that matched out of a note."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..index.terms import terms_of
from ..text.quoting import defuse, quote
from ..text.tokens import count_tokens

# A match this many characters away counts half as much as one in the piece itself.
_REACH_CHARS = 250
_NEIGHBOURS = 6
_MOST_CENTRES = 200
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？；])"


class _Piece(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]
    is_heading: bool


def best_excerpt(body: str, weights: Mapping[str, float], tokens: int) -> str:
    """Whole lines or sentences around the best match, which take at most `tokens` once quoted."""
    text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in defuse(body).split("\n")))
    pieces = list(_pieces(text, weights, tokens))
    if not pieces:
        return ""
    first = last = _centre(pieces, weights)

    def fits(start: int, end: int) -> bool:
        return count_tokens(quote(text[pieces[start].start : pieces[end].end])) <= tokens

    grows = True
    while grows:
        grows = False
        if _may_follow(pieces, last + 1) and fits(first, last + 1):
            last, grows = last + 1, True
        if first and (pieces[first - 1].terms or not pieces[first].is_heading) and fits(first - 1, last):
            first, grows = first - 1, True
    while last > first and pieces[last].is_heading:
        last -= 1
    if first < last and text.startswith("# ", pieces[first].start):
        first += 1  # the title stands above the excerpt already
    return text[pieces[first].start : pieces[last].end].strip("\n") if fits(first, last) else ""


def _may_follow(pieces: list[_Piece], position: int) -> bool:
    """A new section is entered only if it opens with a match."""
    if position >= len(pieces):
        return False
    return not pieces[position].is_heading or any(piece.terms for piece in pieces[position : position + 2])


def _pieces(text: str, weights: Mapping[str, float], tokens: int) -> Iterator[_Piece]:
    for line in re.finditer(r"[^\n]+", text):
        is_heading = bool(re.match(r"#{1,6} ", line[0]))
        for start, end in _cut(text, *line.span(), max(1, tokens * 2 // 3), (_SENTENCE_END, r"\s+")):
            yield _Piece(start, end, frozenset(weights.keys() & terms_of(text[start:end])), is_heading)


def _cut(text: str, start: int, end: int, tokens: int, bounds: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Cut a stretch that is too long: at sentences, then at words, then anywhere."""
    length = end - start
    if length * 4 <= tokens or (length <= 4 * tokens and count_tokens(text[start:end]) <= tokens):
        if length:
            yield start, end
    elif not bounds:
        step = max(1, tokens // 4)
        yield from ((at, min(at + step, end)) for at in range(start, end, step))
    else:
        for gap in re.compile(bounds[0]).finditer(text, start, end):
            if len(bounds) > 1 or gap.start() - start >= tokens // 2:  # words go in runs
                yield from _cut(text, start, gap.start(), tokens, bounds[1:])
                start = gap.end()
        yield from _cut(text, start, end, tokens, bounds[1:])


def _centre(pieces: list[_Piece], weights: Mapping[str, float]) -> int:
    # A term that is all over this note does not say where to look.
    spread = Counter(term for piece in pieces for term in piece.terms)
    local = {term: weights[term] / (1 + 0.5 * math.log(count)) for term, count in spread.items()}

    def own(position: int) -> float:
        return math.fsum(local[term] for term in pieces[position].terms)

    def with_neighbours(position: int) -> float:
        here, nearness = pieces[position], dict[str, float]()
        for piece in pieces[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1]:
            closeness = 0.5 ** (abs(piece.start + piece.end - here.start - here.end) / 2 / _REACH_CHARS)
            for term in piece.terms:
                nearness[term] = max(nearness.get(term, 0), closeness)
        # A heading alone tells nothing.
        return math.fsum(local[term] * near for term, near in nearness.items()) * (0.6 if here.is_heading else 1)

    return max(sorted(range(len(pieces)), key=own, reverse=True)[:_MOST_CENTRES], key=with_neighbours)
