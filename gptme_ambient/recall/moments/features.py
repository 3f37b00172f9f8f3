"""Shortlisting findings for a cue, and measuring how each matches it."""

from __future__ import annotations

import math
import os
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from ...history.findings import Finding
from ...index.reading import Hit, Index, Scope
from ...language.terms import IDENTIFIER
from ...language.topics import load_topics
from ...sources.history import NOTABLE, branch_tag, finding_in
from .cue import Cue

_QUERY_TERMS = 40
_SHORTLIST, _RECENT_SHORTLIST = 20, 15
_RECENT_SECONDS = 2 * 86_400
# Beyond this age, a finding is no less likely to be needed than one that is older still.
_OLD_HOURS = 14 * 24
# Rarity is measured as if the index held this many more findings, so that a small one does not overrate a word.
_UNSEEN_FINDINGS = 300
_EVERYDAY_WEIGHT = 0.3
_ALIKE = 0.25


class Features(NamedTuple):
    """The evidence that a finding is needed now. A weight is the summed rarity of some terms, as ln(1 + n)."""

    event: float
    """The weight of the terms that it shares with the prompt, or with the command and its output."""
    event_of_best: float
    event_share: float
    """Their share of its own terms."""
    cue_share: float
    """Their share of the event's."""
    rarest: float
    identifiers: float
    error: float
    """The weight of the terms that it shares with the lines that tell of the failure."""
    same_error: float
    """Whether it followed the same error."""
    same_output: float
    """The cosine of this command and its failure with those that it followed."""
    said: float
    """The weight of the terms that it shares with the latest words."""
    subject: float
    """The weight of the terms that its conversation's subject shares with the event and those words."""
    same_files: float
    same_branch: float
    age: float
    worth: float
    echoes: float
    """In how many other conversations on the shortlist much the same was said."""
    is_users: float
    is_closing: float
    length: float
    is_opening: float
    is_prompt: float
    is_failure: float
    is_plan: float
    topic: float


class Candidate(NamedTuple):
    hit: Hit
    finding: Finding
    terms: frozenset[str]
    features: Features
    log_odds: float = 0.0


class Rarity(dict[str, float]):
    """By term, from 1 for a term that no finding holds to near 0 for one that all do."""

    def __init__(self, index: Index) -> None:
        self.index, self._size = index, index.size + _UNSEEN_FINDINGS

    def __missing__(self, term: str) -> float:
        rarity = (math.log(self._size / (1 + self.index.frequency(term))) / math.log(self._size)) ** 2
        self[term] = rarity = rarity * _EVERYDAY_WEIGHT if term in self._everyday else rarity
        return rarity

    def of(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self.__getitem__, terms))

    def rarest_known(self, terms: Collection[str], count: int) -> list[str]:
        known = (term for term in terms if self[term] not in (1.0, _EVERYDAY_WEIGHT))
        return sorted(known, key=lambda term: (-self[term], term))[:count]

    @cached_property
    def _everyday(self) -> frozenset[str]:
        return load_topics().everyday


def candidates_for(cue: Cue, rarity: Rarity, scope: Scope) -> list[Candidate]:
    index, terms = rarity.index, rarity.rarest_known(cue.event | cue.said, _QUERY_TERMS)
    terms += rarity.rarest_known((cue.command | cue.error).difference(terms), _QUERY_TERMS // 4)
    if not terms:
        return []
    hits = index.best(terms, 15, scope)
    if len(hits) == 15:
        notable = scope._replace(tag=NOTABLE)
        hits += index.best(terms, 20, notable)
        hits += index.best(terms, 20, notable._replace(after=cue.time - _RECENT_SECONDS))
        if cue.branch:
            hits += index.best(terms, 15, scope._replace(tag=branch_tag(cue.branch)))
        if cue.command:
            hits += index.best(cue.command | cue.error, 15, notable._replace(after=cue.time - 7*86400))
    unique = {hit.address: hit for hit in hits}.values()
    candidates = [_measured(cue, rarity, hit) for hit in unique]
    best = max((candidate.features.event for candidate in candidates), default=0.0) or 1.0
    return [
        one._replace(features=one.features._replace(event_of_best=one.features.event / best, echoes=echoes))
        for one in candidates
        for echoes in [_echoes(one, candidates)]
    ]


def likeness(one: frozenset[str], other: frozenset[str]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def _echoes(candidate: Candidate, others: list[Candidate]) -> float:
    terms, key = candidate.terms, candidate.hit.key
    return math.log1p(len({o.hit.key for o in others if o.hit.key != key and likeness(terms, o.terms) >= _ALIKE}))


def _measured(cue: Cue, rarity: Rarity, hit: Hit) -> Candidate:
    finding = finding_in(hit.document)
    subject, anchor, terms = map(frozenset, hit.terms)
    shared, ran = terms & cue.event, cue.command | cue.error
    weight = rarity.of(shared)
    features = Features(
        event=math.log1p(weight),
        event_of_best=0.0,
        event_share=len(shared) / (len(terms) + 3),
        cue_share=len(shared) / (len(cue.event) + 3),
        rarest=max(map(rarity.__getitem__, shared), default=0.0),
        identifiers=math.log1p(rarity.of(term for term in shared if term[0] == IDENTIFIER)),
        error=math.log1p(rarity.of(terms & cue.error)),
        same_error=bool(cue.signature) and cue.signature == finding.signature,
        same_output=len(anchor & ran) / math.sqrt((len(anchor) + 2) * (len(ran) + 2)),
        said=math.log1p(rarity.of(terms & cue.said)),
        subject=math.log1p(rarity.of((subject & cue.event) | (subject & cue.said))),
        same_files=math.log1p(len(cue.files.intersection(map(os.path.basename, finding.files)))),
        same_branch=bool(cue.branch) and cue.branch == finding.branch,
        age=math.log1p(min(max(0.0, cue.time - finding.time) / 3600, _OLD_HOURS)),
        worth=finding.worth,
        echoes=0.0,
        is_users=finding.is_users,
        is_closing=finding.is_closing,
        length=math.log(len(finding.text) / 90),
        is_opening=cue.moment == "opening",
        is_prompt=cue.moment == "prompt",
        is_failure=cue.moment == "failure",
        is_plan=cue.is_plan,
        topic=max(-3.0, min(cue.topic, 3.0)),
    )
    return Candidate(hit, finding, terms, features)
