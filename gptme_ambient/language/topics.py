"""Whether words name a topic, unlike "commit and push". benchmarks/fit.py fits the model and its vocabulary."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

from .terms import IDENTIFIER, terms_of

TOPICS_FILE = os.path.join(os.path.dirname(__file__), "topics.json")


class TopicModel(NamedTuple):
    """A logistic regression on whether a prompt has a topic."""

    everyday: frozenset[str]
    """The terms of chores and small talk."""
    weights: Sequence[float]
    intercept: float

    def own_terms(self, terms: Collection[str]) -> set[str]:
        """Those that can name a subject. A small number, as in "option 2", names nothing."""
        return {term for term in terms if term not in self.everyday and not (term.isdigit() and len(term) < 3)}

    def features(self, terms: Collection[str]) -> tuple[float, ...]:
        own = self.own_terms(terms)
        return (
            math.log1p(len(terms)),
            math.log1p(len(own)),
            len(own) / max(1, len(terms)),
            float(any(term[0] == IDENTIFIER for term in own)),
        )

    def log_odds(self, terms: Collection[str]) -> float:
        return self.intercept + math.fsum(w * x for w, x in zip(self.weights, self.features(terms), strict=True))


@cache
def load_topics() -> TopicModel:
    with open(TOPICS_FILE, "rb") as file:
        stored = json.load(file)
    return TopicModel(frozenset(stored["everyday"].split()), stored["weights"], stored["intercept"])


def subject_terms(text: str) -> set[str]:
    """The terms of a text that chores and small talk do not have."""
    return load_topics().own_terms(terms_of(text))
