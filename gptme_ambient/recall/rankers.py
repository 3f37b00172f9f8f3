"""Ordering the documents that match a query."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from ..errors import Fault
from ..index.reading import Hit, Index, Scope
from .features import Features, measure
from .model import Model, probability
from .query import Query


class Candidate(NamedTuple):
    """A document with the evidence that it answers one query."""

    hit: Hit
    query: Query
    weights: Mapping[str, float]
    """This maps each term of the query to its share of the query's weight."""
    features: Features
    score: float
    """The probability that it is relevant. With a ranker that has a `floor`, the cosine."""
    meaning: float | None = None
    """With embeddings on, the cosine of its best passage's."""
    is_boosted: bool = False

    def lifted(self, log_odds: float) -> "Candidate":
        odds = self.score / max(1e-9, 1 - self.score) * math.exp(log_odds)
        return self._replace(score=odds / (1 + odds))


class Ranker(ABC):
    floor: float | None = None
    """The cosine that a document needs, for a ranker whose scores are no probabilities."""

    def __init__(self) -> None:
        self.faults: list[Fault] = []

    @abstractmethod
    def rank(self, index: Index, query: Query, scope: Scope, depth: int) -> list[Candidate]:
        """Return the query's candidates, in any order."""

    def prepare(self, index: Index | None, *, downloads: bool) -> None:  # noqa: B027
        """Do the slow work in advance, so that a prompt need not wait for it."""


class FittedRanker(Ranker):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def rank(self, index: Index, query: Query, scope: Scope, depth: int) -> list[Candidate]:
        hits, rows, weights = measure(index, query, scope, depth)
        return [
            Candidate(hit, query, weights, row, probability(self.model.relevance.log_odds(row)))
            for hit, row in zip(hits, rows, strict=True)
        ]
