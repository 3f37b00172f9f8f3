"""Fitting the model that tells a prompt with a topic from a chore."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from gptme_ambient.language.terms import IDENTIFIER, terms_of
from gptme_ambient.language.topics import TOPICS_FILE, TopicModel, features_of

from .histories import History, label_key, own_labels

# Losing a work prompt costs more than letting a chore through, which the relevance model may still stop.
CHORE_WEIGHT = 0.4
# A word of the real chores is an everyday one if it is in at least this many of them for each turn with a topic.
CHORES_A_TOPIC = 0.15

_DIGITS = 3


class Turn(NamedTuple):
    """One that a user really typed."""

    project: str
    terms: frozenset[str]
    is_chore: bool


def typed_turns(projects: Iterable[History]) -> list[Turn]:
    labels = own_labels("turn_labels.txt")
    said = {(one.name, step.text) for one in projects for record in one.records.values() for step in record.steps}
    return [
        Turn(name, frozenset(terms_of(text)), label == "C")
        for name, text in sorted(said)
        if len(text) <= 300 and (label := labels.get(label_key(text)))
    ]


def shared_terms(projects: Iterable[History]) -> set[str]:
    """Those that several projects use, which leaves out their names, tools and typing errors."""
    counts: Counter[str] = Counter()
    for one in projects:
        steps = (step for record in one.records.values() for step in record.steps if step.kind in ("request", "reply"))
        counts.update({term for step in steps for term in terms_of(step.text[:1500])})
    return {term for term, count in counts.items() if count > 1}


def fit_topics(
    chores: Sequence[str], turns: Sequence[Turn], shared: set[str], prompts: Mapping[str, Sequence[str]]
) -> tuple[TopicModel, Pipeline]:
    """`prompts` have a topic. Each kind of them weighs the same, so that short ones count beside the many long."""
    kinds = {kind: [frozenset(terms_of(text)) for text in texts] for kind, texts in prompts.items()}
    kinds["chore"] = [frozenset(terms_of(text)) for text in chores]
    kinds["typed chore"] = [turn.terms for turn in turns if turn.is_chore]
    kinds["typed"] = [turn.terms for turn in turns if not turn.is_chore]
    counts = {kind: Counter(term for terms in examples for term in terms) for kind, examples in kinds.items()}

    def is_everyday(term: str, without_one_of: str = "") -> bool:
        plain, typed, topical = (counts[k][term] - (k == without_one_of) for k in ("chore", "typed chore", "typed"))
        is_typical = plain > 0 or (term in shared and typed >= max(1, CHORES_A_TOPIC * topical))
        return is_typical and not term.isdigit() and term[0] != IDENTIFIER

    idle = len(kinds["chore"]) + len(kinds["typed chore"])
    rows, labels, weights = [], [], []
    for kind, examples in kinds.items():
        # An example is described by the words of the others, as an unseen one would be.
        rows += [features_of(terms, {term for term in terms if is_everyday(term, kind)}) for terms in examples]
        labels += ["chore" not in kind] * len(examples)
        weights += [CHORE_WEIGHT if "chore" in kind else idle / (len(kinds) - 2) / len(examples) for _ in examples]
    vectorizer = DictVectorizer()
    fitted = LogisticRegression(C=3, max_iter=500).fit(vectorizer.fit_transform(rows), labels, weights)
    named = dict(zip(vectorizer.get_feature_names_out(), fitted.coef_[0].round(_DIGITS).tolist(), strict=True))
    everyday = frozenset(filter(is_everyday, counts["chore"] + counts["typed chore"]))
    kept = {name: weight for name, weight in named.items() if name in everyday or name.startswith("=")}
    return TopicModel(everyday, kept, round(float(fitted.intercept_[0]), _DIGITS)), make_pipeline(vectorizer, fitted)


def save_topics(model: TopicModel) -> None:
    fields = {"version": 2, **model._asdict(), "everyday": " ".join(sorted(model.everyday))}
    Path(TOPICS_FILE).write_text(json.dumps(fields, separators=(",", ":")) + "\n")
