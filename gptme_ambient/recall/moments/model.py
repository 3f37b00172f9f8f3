"""The model that says whether a finding is needed now. benchmarks/fit_findings.py fits it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

MODEL_FILE = os.path.join(os.path.dirname(__file__), "model.json")


class FindingModel(NamedTuple):
    """A logistic regression."""

    weights: Mapping[str, float]
    """By feature, in the order of `Features`."""
    intercept: float
    bars: Mapping[str, float]
    """By moment, the log-odds that a finding needs. `more` is for one that joins another."""
    rise: float
    """How much the bars go up with each finding that a conversation has been given."""

    def log_odds(self, values: Sequence[float]) -> float:
        return self.intercept + sum(weight * value for weight, value in zip(self.weights.values(), values, strict=True))


@cache
def load_finding_model() -> FindingModel:
    with open(MODEL_FILE, "rb") as file:
        stored = json.load(file)
    return FindingModel(*(stored[name] for name in FindingModel._fields))
