"""The fitted models, read from JSON. benchmarks/fit.py writes it, and docs/recall.md describes it."""

from __future__ import annotations

import json
import math
import os
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, NamedTuple

from ..index.terms import IDENTIFIER

MODEL_FILE = os.path.join(os.path.dirname(__file__), "model.json")

Tree = Any
"""A leaf's value, or [feature, threshold, tree for at most that, tree for more, mean value of the leaves]."""


class TopicModel(NamedTuple):
    """A logistic regression on whether a prompt has a topic, unlike "commit and push" or "thanks"."""

    everyday: frozenset[str]
    """The terms of known chores and small talk."""
    weights: Sequence[float]
    intercept: float

    def features(self, terms: Collection[str]) -> tuple[float, ...]:
        # A number alone, as in "review PR 227", does not make a subject.
        own = [term for term in terms if term not in self.everyday and not term.isdigit()]
        return (
            math.log1p(len(terms)),
            math.log1p(len(own)),
            len(own) / max(1, len(terms)),
            float(any(term[0] == IDENTIFIER for term in own)),
        )

    def log_odds(self, terms: Collection[str]) -> float:
        return self.intercept + math.fsum(w * x for w, x in zip(self.weights, self.features(terms), strict=True))


class RelevanceModel(NamedTuple):
    """Boosted trees on whether a document is relevant to a query."""

    features: Sequence[str]
    baseline: float
    trees: Sequence[Tree]

    def log_odds(self, values: Sequence[float]) -> float:
        total = self.baseline
        for node in self.trees:
            while type(node) is list:
                node = node[2] if values[node[0]] <= node[1] else node[3]
            total += node
        return total

    def drivers(self, values: Sequence[float]) -> dict[str, float]:
        """By feature, how far its splits moved the log-odds, the strongest first."""
        moved: Counter[str] = Counter()
        for node in self.trees:
            while type(node) is list:
                taken = node[2] if values[node[0]] <= node[1] else node[3]
                moved[self.features[node[0]]] += (taken[4] if type(taken) is list else taken) - node[4]
                node = taken
        return dict(sorted(moved.items(), key=lambda item: -abs(item[1])))


class Model(NamedTuple):
    topic: TopicModel
    relevance: RelevanceModel
    first_bar: float
    """The probability that the best document needs."""
    later_bar: float
    """The probability that slots two and three need."""
    meaning: Sequence[float]
    """With embeddings: what the log-odds gain for the passage's cosine and the opening's, and an offset."""


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@cache
def load_model() -> Model:
    with open(MODEL_FILE, "rb") as file:
        stored = json.load(file)
    topic = stored["topic"]
    return Model(
        TopicModel(frozenset(topic["everyday"].split()), topic["weights"], topic["intercept"]),
        RelevanceModel(**stored["relevance"]),
        *(stored[name] for name in ("first_bar", "later_bar", "meaning")),
    )
