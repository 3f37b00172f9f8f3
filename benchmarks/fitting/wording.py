"""Fitting the model of how much a passage reads like something worth remembering."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gptme_ambient.history.findings import findings_of
from gptme_ambient.history.worth import INTERCEPT, WORTH_FILE, load_weights, wording_of
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from gptme_ambient.history.passages import Cut

from .examples import records_in
from .histories import History, words

# A word must be this common, and not be one project's own, to get a weight. Smaller weights are dropped.
FEWEST_USES, FEWEST_PROJECTS, LEAST_WEIGHT = 8, 2, 0.04


class Wording(NamedTuple):
    project: str
    features: dict[str, float]
    is_worthy: bool


def wordings_of(history: History) -> Iterator[Wording]:
    """All passages of the sessions that were read for findings, and of the others those that were needed later."""
    read = records_in(history.folder / "findings.jsonl")
    marked = {row["id"]: [words(finding["text"]) for finding in row["findings"]] for row in read}
    labels = (
        label for session in history.sessions.values() for label in (*(session["needs"] or ()), *session["rules"])
    )
    quotes = {words(quote) for label in labels for quote in label["quotes"]}
    for id, record in sorted(history.records.items()):
        for finding in findings_of(record):
            text = words(finding.text)
            was_needed = any(quote in text for quote in quotes)
            if was_needed or id in marked:
                is_worthy = was_needed or any(one in text or (text in one and len(text) > 30) for one in marked[id])
                passage = Cut(finding.text, finding.lead)
                features = wording_of(passage, is_users=finding.is_users, is_closing=finding.is_closing)
                yield Wording(history.name, features, is_worthy)


def fit_worth(wordings: Sequence[Wording]) -> dict[str, float]:
    projects, uses = defaultdict(set), Counter(name for wording in wordings for name in wording.features)
    for wording in wordings:
        for name in wording.features:
            projects[name].add(wording.project)
    known = {name for name in uses if uses[name] >= FEWEST_USES and len(projects[name]) >= FEWEST_PROJECTS}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform({name: w.features[name] for name in known & w.features.keys()} for w in wordings)
    fitted = LogisticRegression(C=0.07, max_iter=500).fit(rows, [wording.is_worthy for wording in wordings])
    weights = dict(zip(vectorizer.get_feature_names_out(), fitted.coef_[0], strict=True))
    weights[INTERCEPT] += fitted.intercept_[0]
    return {name: round(float(weight), 2) for name, weight in weights.items() if abs(weight) >= LEAST_WEIGHT}


def save_worth(weights: dict[str, float], path: Path = Path(WORTH_FILE)) -> None:
    """Indexes that are built from now on use them."""
    path.write_text(json.dumps({"version": 1, "weights": weights}, separators=(",", ":")) + "\n")
    load_weights.cache_clear()
