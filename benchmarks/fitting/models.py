"""Fitting the two models with scikit-learn, and turning them into what sessions evaluate."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from gptme_ambient.index.terms import terms_of
from gptme_ambient.recall.features import Features
from gptme_ambient.recall.model import RelevanceModel, TopicModel, Tree

# More of any other feature can only count for a document, which keeps the trees from learning noise.
FALLING = ("days_behind", "newer_share", "unknown")
FREE = ("length", "commonness", "query_terms", "is_question", "documents")
TREES = {"max_iter": 220, "max_depth": 4, "learning_rate": 0.07, "min_samples_leaf": 40, "l2_regularization": 5.0}
# Losing a work prompt costs more than letting a chore through, which the other model may still stop.
CHORE_WEIGHT = 0.25

_DIGITS = 6


def fit_topics(chores: Sequence[str], prompts: Mapping[str, Sequence[str]]) -> tuple[TopicModel, LogisticRegression]:
    """`prompts` have a topic. Each kind of them weighs the same, so that short ones count beside the many long."""
    idle = [set(terms_of(text)) for text in chores]
    asked = [set(terms_of(text)) for texts in prompts.values() for text in texts]
    known = Counter(term for terms in idle for term in terms if not term.isdigit())
    everyday = frozenset(known)
    # A chore is described by the words of the others, as an unseen one would be.
    rows = [TopicModel(everyday - {t for t in terms if known[t] == 1}, (), 0).features(terms) for terms in idle]
    rows += [TopicModel(everyday, (), 0).features(terms) for terms in asked]
    weights = [CHORE_WEIGHT] * len(idle) + [
        len(idle) / len(prompts) / len(texts) for texts in prompts.values() for _ in texts
    ]
    fitted = LogisticRegression(C=3).fit(rows, [0] * len(idle) + [1] * len(asked), sample_weight=weights)
    coefficients = [round(float(weight), _DIGITS) for weight in fitted.coef_[0]]
    return TopicModel(everyday, coefficients, round(float(fitted.intercept_[0]), _DIGITS)), fitted


def fit_relevance(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> HistGradientBoostingClassifier:
    directions = [-1 if name in FALLING else 0 if name in FREE else 1 for name in Features._fields]
    model = HistGradientBoostingClassifier(
        **TREES, max_bins=64, max_features=0.4, monotonic_cst=directions, early_stopping=False, random_state=0
    )
    return model.fit(rows, labels, sample_weight=weights)


def exported(fitted: HistGradientBoostingClassifier) -> RelevanceModel:
    trees = [_tree(predictor.nodes, 0)[0] for (predictor,) in fitted._predictors]
    return RelevanceModel(Features._fields, float(fitted._baseline_prediction[0, 0]), trees)


def _tree(nodes: np.ndarray, position: int) -> tuple[Tree, float]:
    """The tree under a node, and the mean of its leaves over the rows of the fit."""
    node = nodes[position]
    if node["is_leaf"]:
        return round(float(node["value"]), _DIGITS), float(node["value"])
    (left, low), (right, high) = (_tree(nodes, node[side]) for side in ("left", "right"))
    mean = (low * nodes[node["left"]]["count"] + high * nodes[node["right"]]["count"]) / node["count"]
    return [int(node["feature_idx"]), float(node["num_threshold"]), left, right, round(float(mean), 3)], mean
