"""Fitting the model that says whether a finding is needed now."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from gptme_ambient.recall.moments.features import Features
from gptme_ambient.recall.moments.model import INTERCEPT, FindingModel

from .moments import Moment

# Each regression gets few features, since there are few facts to learn from.
FOR_LABELS = """is_opening is_prompt is_failure is_users episode event_share event_of_best cue_share error said phrases
    same_command same_branch support echoes length age worth topic"""
FOR_NEED = """event event_share event_of_best cue_share said same_command same_branch support echoes length age worth
    is_plan"""
FOR_MATCH = """event cue_share covered stands_out error same_error same_command worth is_opening is_prompt is_failure
    scarcity"""
# The share of such moments at which the need model gives something to a conversation that has had nothing yet.
SHARES = {"opening": 0.38, "prompt": 0.08, "failure": 0.22, "command": 0.055}
# A long history, and the output of a command that passed, have matches by chance, which the labelled pairs understate.
MATCH_SHIFTS = {INTERCEPT: -2.0, "scarcity": 1.5, "is_opening": 1.5, "is_prompt": 1.5, "is_failure": 1.5}
SLACK, RISE = 1.2, 0.06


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


def is_on_subject(label: str) -> bool:
    """It is specific and about the same thing, and so no noise."""
    return "0" not in label


def is_useful(label: str) -> bool:
    """It could save a step, or is a lasting fact on the subject."""
    return label[1] == "2" or label == "21"


def fit_labels(moments: Sequence[Moment], is_good: Callable[[str], bool], names: str, c: float) -> np.ndarray:
    labels = [label for moment in moments for label in moment.labels]
    rows = rows_of(moments)[np.array([label is not None for label in labels])]
    return regression(rows, np.array([is_good(label) for label in labels if label]), names, c)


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
    """The need model is the mean of three regressions, since each has few labels."""
    by_labels = [fit_labels(real, is_good, FOR_LABELS, 0.1) for is_good in (is_on_subject, is_useful)]
    need = with_bars(np.mean([*by_labels, fit_needs(real)], axis=0), real)
    match = fit_labels([*scenes, *real], is_on_subject, FOR_MATCH, 1.0)
    names = (*Features._fields, INTERCEPT)
    match += [MATCH_SHIFTS.get(name, 0.0) for name in names]
    named = ({name: round(float(w), 4) for name, w in zip(names, one, strict=True) if w} for one in (need, match))
    return FindingModel(*named, SLACK, RISE)
