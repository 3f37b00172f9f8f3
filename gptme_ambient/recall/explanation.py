"""How a prompt became terms, and what became of each candidate."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..language.languages import language_of
from ..language.terms import IDENTIFIER, terms_of
from .model import probability
from .prompt_history import PromptHistory
from .prompts import checked_prompt, opening_text
from .query import subject_of, topic_log_odds
from .recaller import Recalled, Recaller
from .selection import Verdict

_DRIVERS = 4


class Term(NamedTuple):
    term: str
    notes: int
    weight: float


class ExplainedCandidate(NamedTuple):
    path: str
    score: float
    probability: float | None
    similarity: float
    coverage: float
    meaning: float | None
    boosted: bool
    shown: bool
    reason: str
    drivers: dict[str, float]
    """These are the features that moved its log-odds most, and how far."""
    features: dict[str, float]


class Explanation(NamedTuple):
    origin: str
    topic: float
    """This is the probability that the prompt has a topic."""
    terms: list[Term]
    dropped: list[str]
    standing_lines: int
    candidates: list[ExplainedCandidate]


def explain_recall(recaller: Recaller, prompt: str, recalled: Recalled, history: PromptHistory) -> Explanation:
    weights = {term: 0.0 for query in recalled.queries for term in query.counts}
    for verdict in recalled.verdicts:
        weights |= {term: weight for term, weight in verdict.candidate.weights.items() if term in weights}
    terms = [
        Term(term.removeprefix(IDENTIFIER), recaller.index.frequency(term), round(weight, 3))
        for term, weight in sorted(weights.items(), key=lambda item: -item[1])
    ]
    text = checked_prompt(prompt)
    language, subject = language_of(text), subject_of(text, recaller.corpus.project.today)[0]
    kept = set(re.findall(r"\w+", subject.casefold())) if recalled.is_from_prompt else set()
    words = dict.fromkeys(re.findall(r"\w+", text.casefold()))
    topic = topic_log_odds(text, set(terms_of(subject, language)), recaller.model.topic)
    if recalled.is_from_prompt:
        topic = max(topic, recalled.queries[0].topic)
    return Explanation(
        recalled.origin,
        round(probability(topic), 3),
        terms,
        [word for word in words if word not in kept or not terms_of(word, language)],
        len(history.standing_lines(opening_text(prompt))),
        [_explained(recaller, verdict) for verdict in recalled.verdicts],
    )


def _explained(recaller: Recaller, verdict: Verdict) -> ExplainedCandidate:
    candidate, features = verdict.candidate, verdict.candidate.features
    is_modelled = recaller.ranker.floor is None and bool(features.query_terms)
    drivers = list(recaller.model.relevance.drivers(features).items())[:_DRIVERS] if is_modelled else []
    return ExplainedCandidate(
        verdict.path,
        round(candidate.score, 3),
        round(candidate.score, 3) if is_modelled else None,
        round(features.similarity, 3),
        round(features.coverage, 3),
        candidate.meaning,
        candidate.is_boosted,
        verdict.document is not None,
        verdict.reason,
        {name: round(moved, 2) for name, moved in drivers},
        {name: round(value, 3) for name, value in features._asdict().items()},
    )
