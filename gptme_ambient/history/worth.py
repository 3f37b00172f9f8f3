"""How much a passage reads like something that a later session may need, from its wording alone.

It is a logistic regression, which benchmarks/fit_findings.py fits.
"""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Mapping
from functools import cache

from .passages import Cut

WORTH_FILE = os.path.join(os.path.dirname(__file__), "worth.json")

INTERCEPT = "#intercept"


def wording_of(passage: Cut, *, is_users: bool, is_closing: bool) -> dict[str, float]:
    """The model's features. Code counts only as being there, since its names belong to one project."""
    text = passage.text
    words = re.findall(r"[a-z']+|[`?!:—✅(]|0", re.sub(r"\d+", "0", re.sub(r"`[^`]*`", " ` ", text.lower())))
    features = dict.fromkeys([*words, *(f"lead {word}" for word in re.findall("[a-z]+", passage.lead.lower()))], 1.0)
    ending = "" if text[-1].isalnum() else text[-1]
    features |= dict.fromkeys([INTERCEPT, f"starts {''.join(words[:1])}", f"ends {ending}"], 1.0)
    return features | {"#length": math.log(len(text) / 90), "#user": is_users, "#closing": is_closing}


def worth_of(wording: Mapping[str, float], weights: Mapping[str, float] | None = None) -> float:
    """In log-odds."""
    weights = load_weights() if weights is None else weights
    return sum(weights.get(name, 0.0) * value for name, value in wording.items())


@cache
def load_weights() -> dict[str, float]:
    with open(WORTH_FILE, "rb") as file:
        weights: dict[str, float] = json.load(file)["weights"]
    return weights
