"""Whether words name a topic, unlike "commit and push". benchmarks/fit.py fits the model and its vocabulary."""

import json
import math
import os
from collections.abc import Collection, Container, Mapping
from functools import cache
from typing import NamedTuple

from .terms import IDENTIFIER, terms_of

TOPICS_FILE = os.path.join(os.path.dirname(__file__), "topics.json")


class TopicModel(NamedTuple):
    """A logistic regression on whether a prompt has a topic."""

    everyday: frozenset[str]
    """The terms of chores and small talk."""
    weights: Mapping[str, float]
    intercept: float

    def has_topic(self, terms: Collection[str]) -> bool:
        return bool(terms) and self.log_odds(terms) >= 0

    def log_odds(self, terms: Collection[str]) -> float:
        features = features_of(terms, self.everyday)
        return self.intercept + math.fsum(self.weights.get(name, 0.0) * value for name, value in features.items())


def features_of(terms: Collection[str], everyday: Container[str]) -> dict[str, float]:
    """Each everyday term is a feature. The others are only counted, since they belong to one project."""
    own = own_terms(terms, everyday)
    return {term: len(terms) ** -0.5 for term in terms if term in everyday} | {
        "=terms": math.log1p(len(terms)),
        "=own terms": math.log1p(len(own)),
        "=own share": len(own) / max(1, len(terms)),
        "=identifier": float(any(term[0] == IDENTIFIER for term in own)),
    }


def own_terms(terms: Collection[str], everyday: Container[str]) -> set[str]:
    """Keep the terms that can name a subject. A small number, as in "option 2", names nothing."""
    return {term for term in terms if term not in everyday and not (term.isdigit() and len(term) < 3)}


@cache
def load_topics() -> TopicModel:
    with open(TOPICS_FILE, "rb") as file:
        stored = json.load(file)
    return TopicModel(frozenset(stored["everyday"].split()), stored["weights"], stored["intercept"])


def subject_terms(text: str) -> set[str]:
    """Return the terms of a text that chores and small talk do not have."""
    return own_terms(terms_of(text), load_topics().everyday)
