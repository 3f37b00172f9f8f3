"""Fitting the relevance model with scikit-learn, and turning it into what sessions evaluate."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from gptme_ambient.recall.features import Features
from gptme_ambient.recall.model import RelevanceModel, Tree, shortness

# More of any other feature can only count for a document, which keeps the trees from learning noise.
FALLING = ("days_behind", "newer_share", "unknown")
FREE = ("length", "commonness", "query_terms", "is_question", "documents")
TREES = {"max_iter": 170, "max_depth": 5, "learning_rate": 0.06, "min_samples_leaf": 80, "l2_regularization": 5.0}
TREES_SHARE = 0.65
LINEAR_C = 0.01

_DIGITS = 6
# So that the penalty on weights hardly bears on the intercept of short queries.
_INTERCEPT_SCALE = 3


class Relevance:
    """The model as scikit-learn holds it. Alone, the trees fit one project's habits and the regression none."""

    def __init__(self, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        directions = [-1 if name in FALLING else 0 if name in FREE else 1 for name in Features._fields]
        self._trees = HistGradientBoostingClassifier(
            **TREES, max_bins=64, max_features=0.4, monotonic_cst=directions, early_stopping=False, random_state=0
        ).fit(rows, labels, sample_weight=weights)
        self._scaler = StandardScaler().fit(rows)
        self._linear = LogisticRegression(C=LINEAR_C, solver="newton-cholesky").fit(
            self._blended(rows), labels, weights
        )

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        linear = self._linear.decision_function(self._blended(rows))
        return TREES_SHARE * self._trees.decision_function(rows) + (1 - TREES_SHARE) * linear

    def _blended(self, rows: np.ndarray) -> np.ndarray:
        share = np.vectorize(shortness)(rows[:, [Features._fields.index("query_terms")]])
        scaled = self._scaler.transform(rows)
        return np.hstack([scaled * share, scaled * (1 - share), _INTERCEPT_SCALE * share])

    def exported(self) -> RelevanceModel:
        *weights, when_short = (1 - TREES_SHARE) * self._linear.coef_[0]
        short, long = np.reshape(weights, (2, -1)) / self._scaler.scale_
        intercept = (1 - TREES_SHARE) * self._linear.intercept_[0] + TREES_SHARE * self._trees._baseline_prediction[
            0, 0
        ]
        vectors = (self._scaler.mean_, [*short, intercept + _INTERCEPT_SCALE * when_short], [*long, intercept])
        trees = [_tree(predictor.nodes, 0)[0] for (predictor,) in self._trees._predictors]
        return RelevanceModel(Features._fields, *(np.round(vector, _DIGITS).tolist() for vector in vectors), trees)


def _tree(nodes: np.ndarray, position: int) -> tuple[Tree, float]:
    """The tree under a node, and the mean of its leaves over the rows of the fit."""
    node = nodes[position]
    if node["is_leaf"]:
        return round(value := TREES_SHARE * float(node["value"]), 4), value
    (left, low), (right, high) = (_tree(nodes, node[side]) for side in ("left", "right"))
    mean = (low * nodes[node["left"]]["count"] + high * nodes[node["right"]]["count"]) / node["count"]
    return [
        int(node["feature_idx"]),
        round(float(node["num_threshold"]), _DIGITS),
        left,
        right,
        round(float(mean), 3),
    ], mean
