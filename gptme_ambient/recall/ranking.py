"""Scoring a shortlist of notes against a query."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from itertools import pairwise

from ..index.terms import IDENTIFIER, is_character_pair, terms_of
from ..text.dates import MONTHS, Span, spans_named
from .index import Index, Indexed

SHORTLIST = 24
PASSAGE_TERMS = 50

_SHORTLIST_TERMS = 100
_EXTRA_SHORTLIST = 6
_TYPICAL_PASSAGE = 60
# Notes are often written some days after what they tell of.
_DATE_SLACK = (timedelta(1), timedelta(7))
_RECENT_LIFT, _RECENT_HALF_LIFE_DAYS = 0.1, 30
_SERIAL = r"[a-z]+-\d{2,}|#\d{3,}|[0-9a-f]{7}"
_EVERYDAY_NAME = r"[a-z]+\.[a-z]+|[\d./-]+|\d+-[a-z]+|[a-z]+-\d"


class Candidate:
    """A note, with the evidence that it answers one query. Shares are of the query's weight."""

    similarity = 0.0
    """TF-IDF cosine of the whole note."""
    bm25 = 0.0
    """As a share of the most that any note could score."""
    coverage = 0.0
    """The share that its best passage holds, together with its title and labels."""
    matched = 0
    """The number of query terms in that passage."""
    about = 0.0
    """The share that its title and labels hold."""
    phrases = 0.0
    """The share of the query's adjacent pairs that are adjacent in it too."""
    is_dated = False
    identifier = ""
    """A rare identifier that it shares with the query."""
    meaning: float | None = None
    """With embeddings on, the cosine of its best passage's."""
    gist = 0.0
    """The same for its opening, which says what it is about as a whole."""
    is_boosted = False
    score = 0.0
    """What it is ranked by."""
    is_weak = False
    is_shown = False
    verdict = ""

    def __init__(self, note: Indexed, query: Query) -> None:
        self.note, self.query = note, query


class Query:
    def __init__(self, text: str, today: date) -> None:
        self.text = text
        self.sequence = terms_of(text)
        self.counts = Counter(self.sequence)
        self.spans = [(first - _DATE_SLACK[0], last + _DATE_SLACK[1]) for first, last in spans_named(text, today)[:10]]
        months = set(terms_of(" ".join([*MONTHS, "yesterday"]))) if self.spans else set()
        self.date_terms = {
            term for term in self.counts if months and (term in months or term.lstrip(IDENTIFIER)[0].isdigit())
        }
        self.weights: dict[str, float] = dict.fromkeys(self.counts, 1.0)
        """By term, how surprising it is to find it in a passage."""


def note_counts(note: Indexed) -> Counter[str]:
    return Counter(note.heading * 3 + note.labels * 2 + note.body)


def _weighted(counts: Mapping[str, int], idf: Callable[[str], float]) -> tuple[dict[str, float], float]:
    """A sublinear TF-IDF vector and its length."""
    vector = {term: idf(term) * (1 + math.log(n)) if n > 1 else idf(term) for term, n in counts.items()}
    return vector, math.hypot(*vector.values())


def rank(index: Index, query: Query, today: date, since: date | None, depth: int = SHORTLIST) -> list[Candidate]:
    """The shortlist, best first."""
    frequencies = {term: index.frequency(term) for term in query.counts}
    rare = [t for t, n in frequencies.items() if t[0] == IDENTIFIER and 0 < n <= max(5, index.size // 200)]
    notes = _shortlist(index, query, frequencies, rare, since, depth)
    if not notes:
        return []
    counts = list(map(note_counts, notes))
    average_length = max(_TYPICAL_PASSAGE, sum(len(note.body) for note in notes) / len(notes))
    query.weights = _passage_weights(
        frequencies, counts, index.size, average_length / _TYPICAL_PASSAGE, query.date_terms
    )
    # Query words that no note holds stay in the vector, so an unfamiliar prompt scores low everywhere.
    asked, asked_length = _weighted(query.counts, index.idf)
    telling = [term for term in rare if _is_enough(term, query.weights[term])]
    candidates = [Candidate(note, query) for note in notes]
    for candidate, held in zip(candidates, counts, strict=True):
        shared = [term for term in asked if term in held]
        vector, length = _weighted(held, index.idf)
        candidate.similarity = sum(asked[term] * vector[term] for term in shared) / (asked_length * length)
        saturation = 1.2 * (0.25 + 0.75 * len(candidate.note.body) / average_length)
        candidate.bm25 = sum(query.weights[t] * held[t] / (held[t] + saturation) for t in shared)
        candidate.identifier = next((term[1:] for term in telling if term in held), "")
        _measure_passages(candidate)
    _score(candidates, today)
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.note.key))


def _shortlist(
    index: Index, query: Query, frequencies: dict[str, int], rare: list[str], since: date | None, depth: int
) -> list[Indexed]:
    known = [term for term, frequency in frequencies.items() if frequency]
    terms = sorted(known, key=lambda t: -index.idf(t) * (1 + math.log(query.counts[t])))[:_SHORTLIST_TERMS]
    if not terms:
        return []
    window: Span | None = (since, date.max) if since else None
    notes = index.shortlist(terms, depth, window)
    if len(notes) == depth:  # else it holds every match already
        if rare:
            notes += index.shortlist(rare[:_SHORTLIST_TERMS], _EXTRA_SHORTLIST, window)
        for first, last in query.spans[:2]:
            notes += index.shortlist(terms, _EXTRA_SHORTLIST, (max(first, since or first), last))
    return list({note.key: note for note in notes}.values())


def _passage_weights(
    frequencies: dict[str, int], counts: list[Counter[str]], size: int, passages_a_note: float, dates: set[str]
) -> dict[str, float]:
    """BM25's IDF over passages, which tells terms apart even in a handful of notes. They sum to one.

    The index counts notes, so the shortlist says in how many passages of a note a term tends to stand.
    """
    weights = {}
    for term, frequency in frequencies.items():
        spread = [min(passages_a_note, held[term]) for held in counts if term in held] if frequency else []
        passages = frequency * (sum(spread) / len(spread) if spread else 1)
        weights[term] = math.log(1 + (size * passages_a_note - passages + 0.5) / (passages + 0.5))
        if not frequency and term in dates:
            weights[term] *= 0.1  # a note's date is seldom spelled the way that the prompt spells it
        elif not frequency and is_character_pair(term):
            weights[term] *= 0.25  # most likely the end of one word and the start of the next
    total = sum(weights.values())
    return {term: weight / total for term, weight in weights.items()}


def _is_enough(identifier: str, share: float) -> bool:
    """A ticket or a hash names one thing anywhere. `app.py` or `3.11` must be much of the query."""
    if re.fullmatch(_SERIAL, identifier[1:]):
        return True
    return share >= (0.15 if re.fullmatch(_EVERYDAY_NAME, identifier[1:]) else 0.035)


def _measure_passages(candidate: Candidate) -> None:
    note, query = candidate.note, candidate.query
    weights = query.weights
    held = Counter(weights.keys() & {*note.heading, *note.labels})
    candidate.about = candidate.coverage = share = sum(weights[term] for term in sorted(held))
    candidate.matched = len(held)
    hits = [(position, term) for position, term in enumerate(note.body) if term in weights]
    oldest = 0
    for position, term in hits:
        share += 0 if term in held else weights[term]
        held[term] += 1
        while position - hits[oldest][0] >= PASSAGE_TERMS:
            leaving = hits[oldest][1]
            oldest += 1
            held[leaving] -= 1
            if not held[leaving]:
                del held[leaving]
                share -= weights[leaving]
        if share > candidate.coverage + 1e-9:
            candidate.coverage, candidate.matched = share, len(held)
    pairs = {pair: weights[pair[0]] + weights[pair[1]] for pair in pairwise(query.sequence) if pair[0] != pair[1]}
    if pairs:
        adjacent = {(a, b) for (at, a), (following, b) in pairwise(hits) if following == at + 1}
        adjacent.update(pairwise(note.heading + note.labels))
        candidate.phrases = sum(weight for pair, weight in pairs.items() if pair in adjacent) / sum(pairs.values())
    candidate.is_dated = any(first <= note.day <= last for first, last in query.spans)


def _score(candidates: list[Candidate], today: date) -> None:
    best_similarity = max(candidate.similarity for candidate in candidates)
    best_coverage = max(candidate.coverage for candidate in candidates)
    for c in candidates:
        score = c.similarity / best_similarity + 0.5 * c.coverage / best_coverage + c.about
        score += 0.5 * c.phrases + 0.5 * c.is_dated + bool(c.identifier)
        age = (today - c.note.day).days
        c.score = score * (1 + _RECENT_LIFT * 0.5 ** (age / _RECENT_HALF_LIFE_DAYS) if age >= 0 else 1)
