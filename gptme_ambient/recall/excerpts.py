"""Cutting out of a note or a commit the passage that matched, and how it ended."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..index.sources.documents import Document
from ..language.terms import joined_terms
from ..text.prohibitions import rule_for
from ..text.quoting import defuse, one_line, quote
from ..text.tokens import count_tokens

GAP = "\n[…]\n"

# A match this many characters away counts half as much as one in the piece itself.
_REACH_CHARS = 250
_NEIGHBOURS = 6
_MOST_CENTRES = 200
_CONCLUSION_SHARE = 0.45
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？；])"
_LABEL = r"(?i)^[\W\d]{0,8}(?:the |final |actual |real |key )*(?:%s)[\s*_]{0,3}(?::|$| was\b| is\b|[—–] )"
# Each pattern matches a line that says how things turned out. Its number says how sure a sign that is.
_CONCLUSIONS = (
    (3, _LABEL % r"root[ -]cause|conclusions?|verdict|resolution|outcome|decision|tl;?dr|bottom line|culprit"),
    (2, _LABEL % r"cause|fix|solution|answer|results?|status|update|correction|findings?|lessons?(?: learned)?"),
    (3, _LABEL % r"ursache|fazit|lösung|causa|conclusi[oó]ne?|solución|oorzaak|orsak|причина|итог"),
    (3, r"(?i)\b(?:turn(?:s|ed) out|root cause (?:was|is)|(?:real|actual) (?:cause|problem|culprit|reason|issue))\b"),
    (2, r"(?i)\b(?:the (?:problem|issue|cause|culprit|reason|fix|solution|bug) was|actually,? it was|caused by)\b"),
    (2, r"(?i)\b(?:in the end|(?:fixed|solved|resolved) (?:it )?by|(?:fixed|solved) it|we decided)\b"),
    (1, _LABEL % r"summary|recommendation|implementation notes"),
)
# A section with such a heading continues the subject of the section before it.
_CONTINUING_HEADING = (
    r"(?i)attempt|try|later|update|afternoon|evening|investigat|debug|revert|analysis|follow|next|again|cont"
)


class CutText(NamedTuple):
    text: str
    heading: str = ""
    """This is the heading above the match, if the text does not include it."""


class _Piece(NamedTuple):
    start: int
    end: int
    terms: frozenset[str]
    is_heading: bool


def cut_document(document: Document, weights: Mapping[str, float], tokens: int, language: str) -> CutText:
    """Cut an excerpt that takes at most `tokens` once quoted, with its heading."""
    files = [f"Files: {one_line(', '.join(document.files), min(240, tokens // 2))}"] if document.files else []
    room = tokens - count_tokens(quote("\n".join([*files, ""]))) if files else tokens
    best_part = _Text("\n\n".join(document.texts("")), weights, room, language).best_part()
    heading = "" if best_part.heading.casefold() == defuse(document.title).casefold() else best_part.heading
    return CutText("\n".join([best_part.text, *files]) if best_part.text else "", heading)


def both_ends(text: str, tokens: int, language: str) -> str:
    return _Text(text, {}, tokens, language).both_ends()


def matching_part(text: str, weights: Mapping[str, float], tokens: int, language: str) -> str:
    return _Text(text, weights, tokens, language).best_part().text


def sureness_of_conclusion(line: str) -> int:
    """Return how sure a sign the line gives, from 0 to 3, that it says how things turned out."""
    return next((sureness for sureness, cue in _CONCLUSIONS if re.search(cue, line)), 0)


class _Text:
    """A text in pieces: lines, or sentences where a line is long."""

    def __init__(self, text: str, weights: Mapping[str, float], tokens: int, language: str) -> None:
        self._text = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in defuse(text).split("\n")))
        self._weights, self._tokens = weights, tokens
        self._pieces = [
            _Piece(start, end, frozenset(weights.keys() & terms), bool(re.match(r"#{1,6} ", line[0])))
            for line in re.finditer(r"[^\n]+", self._text)
            for start, end in _cut(self._text, *line.span(), max(1, tokens // 2), (_SENTENCE_END, r"\s+"))
            for terms in [joined_terms(self._text[start:end], language).split()]
        ]

    def best_part(self) -> CutText:
        if not self._pieces or self._tokens < 1:
            return CutText("")
        centre = self._centre()
        first, last = self._around(centre, self._tokens)
        text = self._between(first, last)
        rule = rule_for([self._text[piece.start : piece.end] for piece in self._pieces], range(first, last + 1))
        if rule is not None:
            alone = rule, self._between(rule, self._section_end(rule))
            first, text = self._joined(centre, rule) or alone  # If only one of the two fits, it is the rule.
        elif (ending := self._conclusion(centre)) is not None and ending + self._pieces[ending].is_heading > last:
            first, text = self._joined(centre, ending) or (first, text)
        headings = [piece for piece in self._pieces[: centre + 1] if piece.is_heading]
        is_cut_off = headings and headings[-1].start < self._pieces[first].start
        heading = self._text[headings[-1].start : headings[-1].end].strip("# ") if is_cut_off else ""
        return CutText(text if self._fits(text, self._tokens) else "", heading)

    def _joined(self, centre: int, other: int) -> tuple[int, str] | None:
        """Join the match with another section. Return the first piece and the text, or None if they do not fit."""
        end = self._section_end(other)
        room = self._tokens - count_tokens(quote(GAP + self._between(other, end)))
        match = self._around(centre, room, before=other if other > centre else None)
        (first, gap_start), (gap_end, last) = sorted([match, (other, end)])
        if gap_end <= gap_start + 1:
            text = self._between(first, max(gap_start, last))
        else:
            text = self._between(first, gap_start) + GAP + self._between(gap_end, last)
        return (first, text) if self._fits(text, self._tokens) else None

    def both_ends(self) -> str:
        end = start = len(self._pieces) - 1
        if end < 0 or self._fits(self._text, self._tokens):
            return self._text
        while start > 1 and self._fits(self._between(start - 1, end), self._tokens * 3 // 5):
            start -= 1
        tail, last = self._between(start, end), 0
        while last + 2 < start and self._fits(self._between(0, last + 1) + GAP + tail, self._tokens):
            last += 1
        return self._between(0, last) + GAP + tail

    def _between(self, first: int, last: int) -> str:
        return self._text[self._pieces[first].start : self._pieces[last].end].strip("\n")

    @staticmethod
    def _fits(text: str, tokens: int) -> bool:
        return len(text) <= 4 * tokens and count_tokens(quote(text)) <= tokens

    def _around(self, centre: int, tokens: int, before: int | None = None) -> tuple[int, int]:
        """Grow a run of pieces around the centre while it fits, and return its first and last."""
        pieces = self._pieces[:before]
        first = last = centre
        grows = True
        while grows:
            grows = False
            if _may_follow(pieces, last + 1, bool(self._weights)) and self._fits(
                self._between(first, last + 1), tokens
            ):
                last, grows = last + 1, True
            is_related = first and (pieces[first - 1].terms or not pieces[first].is_heading)
            if is_related and self._fits(self._between(first - 1, last), tokens):
                first, grows = first - 1, True
        while last > first and pieces[last].is_heading:
            last -= 1
        # The title stands above the excerpt already.
        return first + (first < last and self._text.startswith("# ", pieces[first].start)), last

    def _section_end(self, first: int) -> int:
        """Find the last piece of the section that begins at `first`, as far as its share of the tokens goes."""
        pieces, tokens = self._pieces, int(self._tokens * _CONCLUSION_SHARE)
        last = min(first + pieces[first].is_heading, len(pieces) - 1)  # A heading is never given alone.
        while last + 1 < len(pieces) and (pieces[last].is_heading or not pieces[last + 1].is_heading):
            if not self._fits(self._between(first, last + 1), tokens):
                break
            last += 1
        return last

    def _centre(self) -> int:
        pieces = self._pieces
        # A term that is all over this note does not say where to look.
        spread = Counter(term for piece in pieces for term in piece.terms)
        local = {term: self._weights[term] / (1 + 0.5 * math.log(count)) for term, count in spread.items()}

        def own(position: int) -> float:
            return math.fsum(local[term] for term in pieces[position].terms)

        def with_neighbours(position: int) -> float:
            here, nearness = pieces[position], dict[str, float]()
            for piece in pieces[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1]:
                closeness = 0.5 ** (abs(piece.start + piece.end - here.start - here.end) / 2 / _REACH_CHARS)
                for term in piece.terms:
                    nearness[term] = max(nearness.get(term, 0), closeness)
            # A heading alone says little, so it counts less.
            return math.fsum(local[term] * near for term, near in nearness.items()) * (0.6 if here.is_heading else 1)

        return max(sorted(range(len(pieces)), key=own, reverse=True)[:_MOST_CENTRES], key=with_neighbours)

    def _conclusion(self, centre: int) -> int | None:
        """Find the piece, from the match on, that says how things turned out."""
        pieces, best, best_worth = self._pieces, None, 0.0
        matched = self._weight_of(pieces[centre : centre + 1]) or 1.0
        home = section = max((at for at in range(centre + 1) if pieces[at].is_heading), default=0)
        for position in range(centre, len(pieces)):
            piece = pieces[position]
            sureness = sureness_of_conclusion(self._text[piece.start : piece.end])
            if piece.is_heading and not sureness:
                section = position
            if sureness and not self._is_another_subject(section, home, position):
                # In a note on several subjects, the right one is under a heading or among words that the query has.
                near = self._weight_of([pieces[section], *pieces[position : position + 3]])
                distance = min(1.5, (piece.start - pieces[centre].start) / 4000)
                worth = sureness + 2 * min(1.0, 2 * near / matched) - distance
                if worth > best_worth:
                    best, best_worth = position - (position == section + 1 > centre + 1), worth
        return best

    def _is_another_subject(self, section: int, home: int, position: int) -> bool:
        """Whether a line stands under a heading that names something else than the match's heading or the query."""
        theirs, ours = (self._text[self._pieces[at].start : self._pieces[at].end] for at in (section, home))
        near = [self._pieces[section], self._pieces[position]]
        if section == home or re.search(_CONTINUING_HEADING, theirs):
            return False
        numbers, asked = set(re.findall(r"\d{2,}", theirs)), {term for term in self._weights if term.isdigit()}
        if numbers and asked:
            return numbers.isdisjoint(asked)
        is_beside = self._pieces[home].is_heading and theirs.find(" ") <= ours.find(" ")
        return is_beside and self._weight_of(near) < 0.5 * self._weight_of([self._pieces[home]])

    def _weight_of(self, pieces: list[_Piece]) -> float:
        return math.fsum(self._weights[term] for term in frozenset().union(*(piece.terms for piece in pieces)))


def _may_follow(pieces: list[_Piece], position: int, has_query: bool) -> bool:
    """A new section is entered only if it opens with a match."""
    if position >= len(pieces):
        return False
    return not (has_query and pieces[position].is_heading) or any(p.terms for p in pieces[position : position + 2])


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
            if len(bounds) > 1 or gap.start() - start >= tokens // 2:  # Several words make one piece.
                yield from _cut(text, start, gap.start(), tokens, bounds[1:])
                start = gap.end()
        yield from _cut(text, start, end, tokens, bounds[1:])
