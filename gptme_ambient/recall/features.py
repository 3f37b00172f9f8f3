"""Shortlisting documents for a query, and measuring how each matches it."""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..index.reading import Hit, Index, Scope
from ..language.terms import IDENTIFIER, is_character_pair
from .query import CLEAR_TOPIC, Query

SHORTLIST = 24
PASSAGE_TERMS = 50

_SHORTLIST_TERMS = 100
_EXTRA_SHORTLIST = 6
_TYPICAL_PASSAGE = 60
_FIRST_WORDS = 40
_FEW_DOCUMENTS = 15
# Notes are often written some days after the events that they describe.
_DATE_SLACK = (timedelta(1), timedelta(7))
_SERIAL = r"=(?:[a-z]+-\d{2,}|#\d{3,}|[0-9a-f]{7})"


class Features(NamedTuple):
    """The evidence that a document answers a query.

    A share is of the query's weight, unless it says otherwise. Counts and sums are given as ln(1 + n).
    """

    similarity: float = 0.0
    """The TF-IDF cosine."""
    similarity_of_best: float = 0.0
    similarity_lead: float = 0.0
    """How far the cosine is above the shortlist's median."""
    crowd: float = 0.0
    """The shortlist's median cosine, which is high if many notes are on the subject."""
    bm25: float = 0.0
    """The BM25 score, as a share of the most that any document could score."""
    bm25_of_best: float = 0.0
    shared: float = 0.0
    """The share that the document holds anywhere."""
    coverage: float = 0.0
    """The share that its best passage holds, together with its title and labels."""
    coverage_of_best: float = 0.0
    matched: float = 0.0
    """The number of the query's terms in that passage."""
    matched_share: float = 0.0
    about: float = 0.0
    """The share that its title and labels hold."""
    title_asked: float = 0.0
    """The share of its title that the query holds."""
    opening: float = 0.0
    """The cosine with the query's first line."""
    opening_of_best: float = 0.0
    opening_title: float = 0.0
    """The cosine of that line and its title."""
    opening_held: float = 0.0
    """The share of that line that its title and first words hold."""
    phrases: float = 0.0
    """The share of the query's adjacent pairs that are adjacent in it too."""
    shared_phrases: float = 0.0
    """The summed rarity of those pairs. Rarity is 1 for a term of one document."""
    identifiers: float = 0.0
    """The summed rarity of the identifiers that they share."""
    identifiers_of_best: float = 0.0
    identifiers_held: float = 0.0
    """The share of the query's identifiers that it holds."""
    identifier_share: float = 0.0
    """The share of the rare shared identifier that weighs most."""
    serial: float = 0.0
    """Whether they share a rare ticket, pull request or commit."""
    rarest: float = 0.0
    """The rarity of the rarest shared term."""
    rare_held: float = 0.0
    """The share of the query's five rarest known terms that it holds."""
    specific: float = 0.0
    """The share of the shared weight that is not in everyday words."""
    dated: float = 0.0
    """This is 2 within a period that the query names, and 1 near it."""
    days_behind: float = 0.0
    """Its age, counted from the newest document so that nothing depends on the clock."""
    newer_share: float = 0.0
    length: float = 0.0
    commonness: float = 0.0
    """How ordinary the document is: one minus the mean rarity of its terms."""
    query_terms: float = 0.0
    unknown: float = 0.0
    """The share that no document holds."""
    topic: float = 0.0
    is_question: float = 0.0
    documents: float = 0.0
    """The number of documents. It is capped, or the model would learn to recognise each corpus by its size."""


class Measured(NamedTuple):
    hits: list[Hit]
    features: list[Features]
    weights: dict[str, float]
    """Each term's weight is how surprising it is to find it in a passage. The weights sum to one."""


def is_serial(term: str) -> bool:
    return bool(re.fullmatch(_SERIAL, term))


def is_rare(term: str, index: Index) -> bool:
    return 0 < index.frequency(term) <= max(5, index.size // 200)


def measure(index: Index, query: Query, scope: Scope, depth: int = SHORTLIST) -> Measured:
    frequencies = {term: index.frequency(term) for term in query.counts}
    rare = [term for term in frequencies if term[0] == IDENTIFIER and is_rare(term, index)]
    hits = _shortlist(index, query, frequencies, rare, scope, depth)
    if not hits:
        return Measured([], [], dict.fromkeys(query.counts, 1 / max(1, len(query.counts))))
    measurer = _QueryMeasurer(index, query, frequencies, rare, hits)
    rows = list(map(measurer.features_of, hits))
    best = Features(*(max(column) or 1.0 for column in zip(*rows, strict=True)))
    # Documents that did not make the shortlist count as no match.
    cosines = sorted([row.similarity for row in rows] + [0.0] * (SHORTLIST - len(rows)), reverse=True)
    median = cosines[SHORTLIST // 2]
    related = [
        row._replace(
            similarity_of_best=row.similarity / best.similarity,
            similarity_lead=row.similarity - median,
            crowd=median,
            bm25_of_best=row.bm25 / best.bm25,
            coverage_of_best=row.coverage / best.coverage,
            opening_of_best=row.opening / best.opening,
            identifiers_of_best=row.identifiers / best.identifiers,
        )
        for row in rows
    ]
    return Measured(hits, related, measurer.weights)


def _shortlist(
    index: Index, query: Query, frequencies: dict[str, int], rare: list[str], scope: Scope, depth: int
) -> list[Hit]:
    known = [term for term, frequency in frequencies.items() if frequency]
    terms = sorted(known, key=lambda t: -index.idf[t] * (1 + math.log(query.counts[t])))[:_SHORTLIST_TERMS]
    hits = index.shortlist(terms, depth, scope) if terms else []
    if len(hits) >= depth:  # A shorter list holds every match already.
        if rare:
            hits += index.shortlist(rare[:_SHORTLIST_TERMS], _EXTRA_SHORTLIST, scope)
        if len(terms) > 2 * len(query.lead):
            hits += index.shortlist(query.lead, _EXTRA_SHORTLIST, scope)
        for first, last in query.periods[:2]:
            since, until = max(first, scope.since or first), min(last + _DATE_SLACK[0], scope.until or date.max)
            hits += index.shortlist(terms, _EXTRA_SHORTLIST, scope._replace(since=since, until=until))
    return list({hit.address: hit for hit in hits}.values())


def _vector(counts: Mapping[str, int], idf: Mapping[str, float]) -> tuple[dict[str, float], float]:
    """Return a sublinear TF-IDF vector and its length."""
    vector = {term: idf[term] * (1 + math.log(n)) if n > 1 else idf[term] for term, n in counts.items()}
    return vector, math.hypot(*vector.values()) or 1.0


class _QueryMeasurer:
    """Measures documents against one query, and computes once what they have in common."""

    def __init__(
        self, index: Index, query: Query, frequencies: dict[str, int], rare: list[str], hits: list[Hit]
    ) -> None:
        self._index, self._query, self._rare = index, query, rare
        self._usual_length = max(_TYPICAL_PASSAGE, sum(len(hit.terms[2]) for hit in hits) / len(hits))
        self.weights = self._passage_weights(frequencies, hits)
        # Words that no document holds stay in the vector, so an unfamiliar prompt scores low everywhere.
        self._asked, self._lead = _vector(query.counts, index.idf), _vector(query.lead, index.idf)
        self._most_idf = math.log((1 + index.size) / 2) + 1
        self._rarest = sorted((t for t in frequencies if frequencies[t]), key=lambda t: (frequencies[t], t))[:5]
        self._pairs = {p: self.weights[p[0]] + self.weights[p[1]] for p in pairwise(query.sequence) if p[0] != p[1]}
        self._identifiers_weight = sum(w for term, w in self.weights.items() if term[0] == IDENTIFIER) or 1.0
        days = sorted((int(day), count) for day, count in index.state.days.items()) or [(0, 1)]
        self._days, self._up_to = [day for day, _ in days], [0, *accumulate(count for _, count in days)]
        self._constant = Features(
            query_terms=math.log1p(len(query.counts)),
            unknown=math.fsum(weight for term, weight in self.weights.items() if not frequencies[term]),
            topic=min(query.topic, CLEAR_TOPIC),
            is_question=query.text.rstrip().endswith("?"),
            documents=math.log1p(min(index.size, _FEW_DOCUMENTS)),
        )

    def _passage_weights(self, frequencies: dict[str, int], hits: list[Hit]) -> dict[str, float]:
        """Compute BM25's IDF over passages, which tells terms apart even in a handful of notes.

        The index counts documents, so the shortlist is used to estimate how many passages of one hold a term.
        """
        each, weights = self._usual_length / _TYPICAL_PASSAGE, {}
        spreads: dict[str, list[float]] = {}
        for hit in hits:
            for term in hit.counts.keys() & frequencies.keys():
                spreads.setdefault(term, []).append(min(each, hit.counts[term]))
        for term, frequency in frequencies.items():
            passages = frequency * (sum(spread) / len(spread) if (spread := spreads.get(term)) else 1)
            weights[term] = math.log(1 + (max(0, self._index.size * each - passages) + 0.5) / (passages + 0.5))
            if not frequency and is_character_pair(term):
                weights[term] *= 0.25  # This probably spans two words.
        total = math.fsum(weights.values())
        return {term: weight / total for term, weight in weights.items()}

    def features_of(self, hit: Hit) -> Features:
        idf, weights, held = self._index.idf, self.weights, hit.counts
        shared = [term for term in weights if term in held]
        vector, title = _vector(held, idf), _vector(Counter(hit.terms[0]), idf)
        saturation = 1.2 * (0.25 + 0.75 * len(hit.terms[2]) / self._usual_length)
        share = sum(weights[term] for term in shared)
        rare = [term for term in self._rare if term in held]
        identifiers = [term for term in shared if term[0] == IDENTIFIER]
        head = {*hit.terms[0], *hit.terms[2][:_FIRST_WORDS]}
        about, coverage, matched, pairs = self._passages(hit)
        return self._constant._replace(
            similarity=_cosine(self._asked, vector),
            bm25=sum(weights[term] * held[term] / (held[term] + saturation) for term in shared),
            shared=share,
            coverage=coverage,
            matched=math.log1p(matched),
            matched_share=matched / len(weights),
            about=about,
            title_asked=sum(w for term, w in title[0].items() if term in weights) / (sum(title[0].values()) or 1),
            opening=_cosine(self._lead, vector),
            opening_title=_cosine(self._lead, title),
            opening_held=sum(w for term, w in self._lead[0].items() if term in head)
            / (sum(self._lead[0].values()) or 1),
            phrases=sum(map(self._pairs.__getitem__, pairs)) / (sum(self._pairs.values()) or 1),
            shared_phrases=math.log1p(sum(idf[a] + idf[b] for a, b in pairs) / 2 / self._most_idf),
            identifiers=math.log1p(sum((idf[term] / self._most_idf) ** 2 for term in identifiers)),
            identifiers_held=sum(map(weights.__getitem__, identifiers)) / self._identifiers_weight,
            identifier_share=max((weights[term] for term in rare), default=0.0),
            serial=any(map(is_serial, rare)),
            rarest=max((idf[term] for term in shared), default=0.0) / self._most_idf,
            rare_held=sum(term in held for term in self._rarest) / max(1, len(self._rarest)),
            specific=sum(weights[term] for term in shared if term not in self._query.everyday) / (share or 1),
            dated=self._nearness(hit.day),
            days_behind=math.log1p(max(0, self._days[-1] - hit.day.toordinal())),
            newer_share=1 - self._up_to[bisect_right(self._days, hit.day.toordinal())] / self._up_to[-1],
            length=math.log1p(len(hit.terms[2])),
            commonness=1 - sum(map(idf.__getitem__, held)) / max(1, len(held)) / self._most_idf,
        )

    def _nearness(self, day: date) -> int:
        before, after = _DATE_SLACK
        return max(
            ((first <= day <= last) + (first - before <= day <= last + after) for first, last in self._query.periods),
            default=0,
        )

    def _passages(self, hit: Hit) -> tuple[float, float, int, list[tuple[str, str]]]:
        """Return the features `about` and `coverage`, the best passage's number of terms, and the shared pairs."""
        weights, (title, labels, text) = self.weights, hit.terms
        held = dict.fromkeys(weights.keys() & {*title, *labels}, 1)
        about = coverage = share = sum(weights[term] for term in sorted(held))
        matched, oldest = len(held), 0
        places = [(position, term) for position, term in enumerate(text) if term in weights]
        for position, term in places:
            if term in held:
                held[term] += 1
            else:
                held[term], share = 1, share + weights[term]
            while position - places[oldest][0] >= PASSAGE_TERMS:
                leaving = places[oldest][1]
                oldest += 1
                held[leaving] -= 1
                if not held[leaving]:
                    del held[leaving]
                    share -= weights[leaving]
            if share > coverage + 1e-9:
                coverage, matched = share, len(held)
        adjacent = {(a, b) for (at, a), (following, b) in pairwise(places) if following == at + 1}
        adjacent.update(pairwise(title + labels))
        return about, coverage, matched, [pair for pair in self._pairs if pair in adjacent]


def _cosine(one: tuple[dict[str, float], float], other: tuple[dict[str, float], float]) -> float:
    return sum(weight * other[0][term] for term, weight in one[0].items() if term in other[0]) / (one[1] * other[1])
