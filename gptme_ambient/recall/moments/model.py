"""The model that says whether a finding is needed now. benchmarks/fit_findings.py fits it."""

import json
import os
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from .features import Features

MODEL_FILE = os.path.join(os.path.dirname(__file__), "model.json")

INTERCEPT = "intercept"


class FindingModel(NamedTuple):
    """Two logistic regressions, as weights by feature. A finding is given if either puts it above 0."""

    need: Mapping[str, float]
    """For what real sessions turned out to need, which is mostly recent and on the same branch."""
    match: Mapping[str, float]
    """For a plain match with the prompt or the error, however old it is and however short the history."""
    slack: float
    """How far below 0 a finding may be if it joins another, in a long history."""
    rise: float
    """How much the bar goes up with each finding that a conversation has been given."""

    def log_odds(self, features: Features) -> float:
        values = features._asdict() | {INTERCEPT: 1.0}
        return max(sum(weight * values[name] for name, weight in one.items()) for one in (self.need, self.match))


@cache
def load_finding_model() -> FindingModel:
    with open(MODEL_FILE, "rb") as file:
        stored = json.load(file)
    return FindingModel(*(stored[name] for name in FindingModel._fields))
