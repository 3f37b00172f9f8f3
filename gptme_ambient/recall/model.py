"""The fitted models, read from JSON. benchmarks/fit.py writes it, and docs/recall.md describes it."""

import json
import math
import os
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from ..language.topics import TopicModel, load_topics

MODEL_FILE = os.path.join(os.path.dirname(__file__), "model.json")

Tree = Any
"""A leaf's value, or [feature, threshold, tree for at most that, tree for more, mean value of the leaves]."""


class RelevanceModel(NamedTuple):
    """Whether a document is relevant to a query: boosted trees plus a logistic regression.

    The regression has one set of weights for short queries and one for long, and blends them by length.
    """

    features: Sequence[str]
    means: Sequence[float]
    for_short: Sequence[float]
    """A weight for each feature's distance from its mean, then an intercept. Likewise `for_long`."""
    for_long: Sequence[float]
    trees: Sequence[Tree]

    def log_odds(self, values: Sequence[float]) -> float:
        total = sum(self._linear_terms(values))
        for node in self.trees:
            while type(node) is list:
                node = node[2] if values[node[0]] <= node[1] else node[3]
            total += node
        return total

    def drivers(self, values: Sequence[float]) -> dict[str, float]:
        """Map each feature to how far it moved the log-odds, the strongest first."""
        moved = self._linear_terms(values)
        for node in self.trees:
            while type(node) is list:
                taken = node[2] if values[node[0]] <= node[1] else node[3]
                moved[node[0]] += (taken[4] if type(taken) is list else taken) - node[4]
                node = taken
        named = zip(self.features, moved, strict=False)
        return dict(sorted(named, key=lambda item: -abs(item[1])))

    def _linear_terms(self, values: Sequence[float]) -> list[float]:
        share = shortness(values[self.features.index("query_terms")])
        distances = [*(value - mean for value, mean in zip(values, self.means, strict=True)), 1.0]
        weighted = zip(distances, self.for_short, self.for_long, strict=True)
        return [distance * (share * short + (1 - share) * long) for distance, short, long in weighted]


class Model(NamedTuple):
    topic: TopicModel
    relevance: RelevanceModel
    bars: Sequence[float]
    """These are the probabilities that the slots need. The last applies to any further slots."""
    meaning: Sequence[float]
    """With embeddings: what the log-odds gain for the passage's cosine and the opening's, and an offset."""


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def shortness(query_terms: float) -> float:
    """Say how short a query is, from 1 for a few words to 0 for a page. It is a half at about 20 terms."""
    return probability(2.5 * (3 - query_terms))


@cache
def load_model() -> Model:
    with open(MODEL_FILE, "rb") as file:
        stored = json.load(file)
    return Model(load_topics(), RelevanceModel(**stored["relevance"]), stored["bars"], stored["meaning"])
