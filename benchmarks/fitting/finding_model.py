"""Fitting the model that says whether a finding is needed now."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from gptme_ambient.recall.moments.features import Features
from gptme_ambient.recall.moments.model import INTERCEPT, FindingModel

from .moments import Moment

# Each regression gets few features, since there are few facts to learn from.
FOR_FIT = """is_opening is_prompt is_failure is_users episode event_share event_of_best cue_share error said phrases
    same_command same_branch support echoes length age worth topic"""
FOR_NEED = """event event_share event_of_best cue_share said same_command same_branch support echoes length age worth
    is_plan"""
FOR_MATCH = """event cue_share covered stands_out error same_error same_command worth is_opening is_prompt is_failure
    scarcity"""
NEED_WEIGHT = 0.75
# The share of such moments at which the need model gives something to a conversation that has had nothing yet.
SHARES = {"opening": 0.38, "prompt": 0.07, "failure": 0.17, "command": 0.06}
SLACK, RISE = 3.0, 0.1


def regression(
    rows: np.ndarray, labels: np.ndarray, names: str, c: float, weights: np.ndarray | None = None
) -> np.ndarray:
    """A weight for every feature, which is 0 for those not named, and then the intercept."""
    columns = [Features._fields.index(name) for name in names.split()]
    mean, spread = rows[:, columns].mean(0), rows[:, columns].std(0) + 1e-9
    fitted = LogisticRegression(C=c, max_iter=500).fit((rows[:, columns] - mean) / spread, labels, weights)
    found = np.zeros(len(Features._fields) + 1)
    found[columns] = fitted.coef_[0] / spread
    found[-1] = fitted.intercept_[0] - found[columns] @ mean
    return found


def rows_of(moments: Sequence[Moment]) -> np.ndarray:
    return np.array([(*candidate.features, 1.0) for moment in moments for candidate in moment.candidates], float)


def fit_fitting(moments: Sequence[Moment], names: str = FOR_FIT, c: float = 0.1) -> np.ndarray:
    """Whether a finding is specific and on the subject, which keeps the noise down."""
    labels = np.array([np.nan if label is None else label for moment in moments for label in moment.are_fitting], float)
    return regression(rows_of(moments)[~np.isnan(labels)], labels[~np.isnan(labels)], names, c)


def fit_needs(moments: Sequence[Moment], names: str = FOR_NEED, c: float = 0.05) -> np.ndarray:
    """Whether a finding was needed. One delivery meets a need, so its weight goes to its most promising moments."""
    rows, chances = rows_of(moments), defaultdict(list)
    needs = [[(moment.session, fact) for fact in facts] for moment in moments for facts in moment.needs]
    for position, met in enumerate(needs):
        for need in met:
            chances[need].append(position)
    labels, sessions = np.array(list(map(bool, needs))), Counter(fact for _, fact in chances)
    scores = np.zeros(len(rows))
    for _ in range(2):
        weights = np.where(labels, 0.0, 600 / (~labels).sum())
        for (_, fact), positions in chances.items():
            odds = np.exp(scores[positions] - scores[positions].max())
            weights[positions] += 2 * odds / odds.sum() / sessions[fact] ** 0.5
        found = regression(rows, labels, names, c, weights)
        scores = rows @ found
    return found


def with_bars(weights: np.ndarray, moments: Sequence[Moment]) -> np.ndarray:
    """The weights, shifted for each kind of moment so that its share of them has a finding above 0."""
    best = defaultdict(list)
    for moment in moments:
        best[moment.cue.moment].append((rows_of([moment]) @ weights).max() if moment.candidates else -99.0)
    bars = {kind: np.quantile(best[kind], 1 - share) for kind, share in SHARES.items()}
    shifted = weights.copy()
    shifted[-1] -= bars["command"]
    for kind in ("opening", "prompt", "failure"):
        shifted[Features._fields.index(f"is_{kind}")] -= bars[kind] - bars["command"]
    return shifted


def fit_finding_model(real: Sequence[Moment], scenes: Sequence[Moment]) -> FindingModel:
    need = with_bars(fit_fitting(real) + NEED_WEIGHT * fit_needs(real), real)
    match = fit_fitting([*scenes, *real], FOR_MATCH, 1.0)
    names = (*Features._fields, INTERCEPT)
    named = ({name: round(float(w), 4) for name, w in zip(names, one, strict=True) if w} for one in (need, match))
    return FindingModel(*named, SLACK, RISE)
