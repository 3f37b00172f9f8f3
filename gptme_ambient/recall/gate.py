"""Deciding whether a match is good enough to show unasked."""

from __future__ import annotations

import math

from .ranking import Candidate

# A logistic regression on whether a prompt has a relevant note. docs/recall.md says how it was fitted.
WEIGHTS = {
    "bm25": 3.24,
    "log_similarity": 2.5,
    "log_coverage": 2.49,
    "about": 11.31,
    "is_dated": 3.13,
    "log_length": -0.81,
    "log_corpus": -0.54,
}
INTERCEPT = 12.4

_CLEAR_EVIDENCE = 2.0
_SUBSCRIPTION_EVIDENCE = 1.0
_COMPANION_SCORE = 0.7
_COMPANION_EVIDENCE = -3.5
_MEANING_WEIGHT, _USUAL_MEANING, _USUAL_LONG_MEANING = 14.0, 0.43, 0.36


def features(candidate: Candidate, corpus_size: int) -> dict[str, float]:
    """Sizes are held within the range that the fit has seen."""
    return {
        "bm25": candidate.bm25,
        "log_similarity": math.log(candidate.similarity + 0.01),
        "log_coverage": math.log(candidate.coverage + 0.02),
        "about": candidate.about,
        "is_dated": candidate.is_dated,
        "log_length": math.log(min(1500, max(80, len(candidate.note.body)))),
        "log_corpus": math.log(min(2000, max(3, corpus_size))),
    }


def _evidence(candidate: Candidate, corpus_size: int) -> float:
    evidence = INTERCEPT + sum(WEIGHTS[name] * value for name, value in features(candidate, corpus_size).items())
    by_cosine = 6 * math.log(candidate.similarity / 0.16)
    if candidate.meaning is not None:
        evidence += _MEANING_WEIGHT * (candidate.meaning - _USUAL_MEANING)
        by_cosine += _MEANING_WEIGHT * (max(candidate.meaning, candidate.gist) - _USUAL_LONG_MEANING)
    # No passage covers much of a long prompt, but its cosine rests on enough terms to be trusted.
    if candidate.matched >= 5 and candidate.coverage >= 0.25:
        evidence = max(evidence, by_cosine)
    return evidence + _SUBSCRIPTION_EVIDENCE * candidate.is_boosted


def _judge(candidate: Candidate, corpus_size: int) -> tuple[bool, str]:
    if candidate.identifier:
        return True, f"shares the rare identifier {candidate.identifier}"
    terms, evidence = len(candidate.query.counts), _evidence(candidate, corpus_size)
    if terms <= 2:
        candidate.is_weak = candidate.about < 0.99
        is_topic = not candidate.is_weak or (candidate.bm25 >= 0.7 and (terms == 1 or candidate.phrases > 0))
        if candidate.matched == terms and (is_topic or candidate.similarity >= 0.25):
            return True, "is about every word of a short prompt"
        return False, "a short prompt needs a note that is about all its words, not one that mentions them"
    two_suffice = candidate.coverage >= 0.5 or candidate.about >= 0.25 or evidence >= _CLEAR_EVIDENCE
    if candidate.matched < (2 if two_suffice else 3):
        return False, "no passage holds enough of the terms"
    candidate.is_weak = evidence < _CLEAR_EVIDENCE
    return evidence >= 0, f"evidence {evidence:+.1f}, against a bar of 0"


def admit(candidates: list[Candidate], corpus_size: int, floor: float | None) -> list[Candidate]:
    """Those that pass, in their order. Each candidate is told why it did or did not."""
    if floor is not None:
        for candidate in candidates:
            candidate.verdict = f"similarity {candidate.similarity:.2f}, against min_similarity {floor:g}"
        return [candidate for candidate in candidates if candidate.similarity >= floor]
    passed = {}
    for candidate in candidates:
        passed[candidate], candidate.verdict = _judge(candidate, corpus_size)
    best = next((candidate for candidate in candidates if passed[candidate]), None)
    if best is None:
        return []
    # One clear match shows that the notes know the topic, so its close rivals need less proof.
    for candidate in candidates:
        is_close = candidate.score >= _COMPANION_SCORE * best.score
        if passed[candidate] and candidate.score < 0.5 * best.score and not candidate.identifier:
            passed[candidate], candidate.verdict = False, "far behind the best match"
        elif not passed[candidate] and is_close and _may_accompany(candidate, corpus_size):
            passed[candidate], candidate.is_weak, candidate.verdict = True, True, "close to the best match"
    return [candidate for candidate in candidates if passed[candidate]]


def _may_accompany(candidate: Candidate, corpus_size: int) -> bool:
    return candidate.matched >= 2 and _evidence(candidate, corpus_size) >= _COMPANION_EVIDENCE
