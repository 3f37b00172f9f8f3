"""Shortlisting findings for a cue, and measuring how each matches it."""

import math
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...history.asker import Asker
from ...history.findings import KEYWORDS, Finding
from ...index.reading import Hit, Index, Scope
from ...language.topics import load_topics
from ...sources.history_documents import NOTABLE, branch_tag, conversation_tag, finding_in
from .cue import Cue

_QUERY_TERMS, _ERROR_TERMS = 40, 10
_SHORTLIST = 12
_RECENT_SECONDS = 3 * 86_400
# Beyond this age, a finding is no less likely to be needed than one that is older still.
_OLD_HOURS = 14 * 24
# Rarity is measured as if the index held this many more findings, so that a small one does not overrate a word.
_UNSEEN_FINDINGS = 300
_FEW_FINDINGS = 200
_EVERYDAY_WEIGHT = 0.3
_ALIKE = 0.25
_SUPPORTERS = 3


class Features(NamedTuple):
    """The evidence that a finding is needed now. A weight is the summed rarity of some terms, as ln(1 + n)."""

    event: float
    """The weight of the terms that it shares with the prompt, or with the command and its output."""
    event_of_best: float
    event_share: float
    """Their share of its own terms."""
    cue_share: float
    """Their share of the event's."""
    covered: float
    """The share of the event's rarity that it holds, with its subject."""
    stands_out: float
    """How much more of the event and its error it matches than any finding of another conversation."""
    error: float
    """The weight of the terms that it shares with the lines that tell of the failure."""
    same_command: float
    """The cosine of this command and its failure with those that it followed."""
    same_error: float
    """The share of the rarity of this failure's lines that the failure before it holds."""
    said: float
    """The weight of the terms that it shares with the latest words."""
    phrases: float
    """How many pairs of adjacent terms it shares with those words."""
    episode: float
    """The cosine of its episode's keywords with the event and those words."""
    support: float
    """How well other findings of its conversation match."""
    echoes: float
    """In how many other conversations on the shortlist much the same was said."""
    same_branch: float
    age: float
    worth: float
    length: float
    is_users: float
    is_opening: float
    is_prompt: float
    is_failure: float
    is_plan: float
    topic: float
    scarcity: float
    """From 1 where there are hardly any findings, so that a match is seldom by chance, to 0 where there are many."""


class Candidate(NamedTuple):
    hit: Hit
    finding: Finding
    terms: frozenset[str]
    features: Features
    log_odds: float = 0.0


class Rarity(dict[str, float]):
    """By term, from 1 for a term that no finding holds to near 0 for one that all do."""

    def __init__(self, index: Index) -> None:
        self.index, self._size, self._everyday = index, index.size + _UNSEEN_FINDINGS, load_topics().everyday

    def __missing__(self, term: str) -> float:
        rarity = (math.log(self._size / (1 + self.index.frequency(term))) / math.log(self._size)) ** 2
        self[term] = rarity = rarity * _EVERYDAY_WEIGHT if term in self._everyday else rarity
        return rarity

    def weight(self, terms: Iterable[str]) -> float:
        return math.log1p(math.fsum(map(self.__getitem__, terms)))

    def share(self, terms: frozenset[str], held: Iterable[str]) -> float:
        return math.expm1(self.weight(terms.intersection(held))) / math.exp(self.weight(terms))

    def rarest_known(self, terms: Collection[str], count: int) -> list[str]:
        known = (term for term in terms if self[term] not in (1.0, _EVERYDAY_WEIGHT))
        return sorted(known, key=lambda term: (-self[term], term))[:count]


def scope_of(cue: Cue, asker: Asker, max_age_days: float | None) -> Scope:
    after = cue.time - max_age_days * 86_400 if max_age_days else 0
    return Scope(after=after if after > 0 else None, before=asker.until, excluded_tag=conversation_tag(asker.key))


def candidates_for(cue: Cue, rarity: Rarity, scope: Scope) -> list[Candidate]:
    candidates = [_measured(cue, rarity, hit) for hit in _shortlist(cue, rarity, scope)]
    best = max((candidate.features.event for candidate in candidates), default=0.0) or 1.0
    return [one._replace(features=_among_others(one, candidates, best)) for one in candidates]


def _among_others(one: Candidate, candidates: Sequence[Candidate], best_event: float) -> Features:
    own, key = one.features, one.hit.key
    beside = (other.features for other in candidates if other.hit.key == key and other is not one)
    elsewhere = [other for other in candidates if other.hit.key != key]
    alike = {other.hit.key for other in elsewhere if _are_alike(one.terms, other.terms)}
    rival = max((other.features.covered + other.features.same_error for other in elsewhere), default=0.0)
    return own._replace(
        event_of_best=own.event / best_event,
        stands_out=max(0.0, own.covered + own.same_error - rival),
        support=sum(sorted((other.event + other.said for other in beside), reverse=True)[:_SUPPORTERS]),
        echoes=math.log1p(len(alike)),
    )


def _are_alike(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return shared >= _ALIKE * (len(one) + len(other) - shared) > 0


def _shortlist(cue: Cue, rarity: Rarity, scope: Scope) -> list[Hit]:
    """The best matches of all, and of the kinds that are most often needed, which the rest would crowd out."""
    index, terms = rarity.index, rarity.rarest_known(cue.event | cue.said, _QUERY_TERMS)
    terms += rarity.rarest_known((cue.command | cue.error).difference(terms), _ERROR_TERMS)
    hits = index.best(terms, _SHORTLIST, scope) if terms else []
    if len(hits) == _SHORTLIST:
        notable = scope._replace(tag=NOTABLE)
        hits += index.best(terms, _SHORTLIST, notable)
        hits += index.best(terms, _SHORTLIST, notable._replace(after=max(scope.after or 1, cue.time - _RECENT_SECONDS)))
        hits += index.best(terms, _SHORTLIST, scope._replace(tag=branch_tag(cue.branch))) if cue.branch else []
    return list({hit.address: hit for hit in hits}.values())


def _measured(cue: Cue, rarity: Rarity, hit: Hit) -> Candidate:
    """The features that depend on the other candidates are left at 0."""
    finding, anchor, terms = finding_in(hit.document), frozenset(hit.terms[1]), frozenset(hit.terms[2])
    shared, ran, keywords = terms & cue.event, cue.command | cue.error, finding.keywords.split()
    on_subject = sum(term in cue.event or term in cue.said for term in keywords)
    features = Features(
        event=rarity.weight(shared),
        event_of_best=0.0,
        event_share=len(shared) / (len(terms) + 3),
        cue_share=len(shared) / (len(cue.event) + 3),
        covered=rarity.share(cue.event, terms.union(hit.terms[0])),
        stands_out=0.0,
        error=rarity.weight(terms & cue.error),
        same_command=len(anchor & ran) / math.sqrt((len(anchor) + 2) * (len(ran) + 2)),
        same_error=rarity.share(cue.error, anchor),
        said=rarity.weight(terms & cue.said),
        phrases=math.log1p(len(cue.phrases.intersection(pairwise(hit.terms[2])))),
        episode=on_subject / math.sqrt(KEYWORDS * (len(cue.event) + len(cue.said) + 3)),
        support=0.0,
        echoes=0.0,
        same_branch=bool(cue.branch) and cue.branch == finding.branch,
        age=math.log1p(min(max(0.0, cue.time - finding.time) / 3600, _OLD_HOURS)),
        worth=finding.worth,
        length=math.log(len(finding.text) / 90),
        is_users=finding.is_users,
        is_opening=cue.moment == "opening",
        is_prompt=cue.moment == "prompt",
        is_failure=cue.moment == "failure",
        is_plan=cue.is_plan,
        topic=max(-3.0, min(cue.topic, 3.0)),
        scarcity=max(0.0, 1 - rarity.index.size / _FEW_FINDINGS),
    )
    return Candidate(hit, finding, terms, features)
