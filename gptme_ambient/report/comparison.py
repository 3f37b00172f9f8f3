"""The difference between the two arms, and how sure it is."""

import math
from collections.abc import Sequence
from typing import NamedTuple

MIN_PER_ARM = 10
# 80% power at the 5% level needs this many sessions times p(1 - p), for half a standard deviation.
_SESSIONS_FOR_POWER = (1.96 + 0.8416) ** 2 / 0.5**2


class Comparison(NamedTuple):
    measure: str
    injected_n: int
    withheld_n: int
    injected_mean: float | None
    withheld_mean: float | None
    difference: float | None
    """This is the injected arm's mean minus the withheld arm's."""
    interval: tuple[float, float] | None
    """This is the 95% interval of the difference, by Welch's t-test."""
    effect: str
    """It is `higher`, `lower`, `none shown` or `not enough data`."""
    more_needed: int


def compare(measure: str, injected: Sequence[float], withheld: Sequence[float], share: float) -> Comparison:
    """`share` is the holdout in use, which says how fast each arm fills."""
    from statistics import fmean

    means = [fmean(arm) if arm else None for arm in (injected, withheld)]
    difference = fmean(injected) - fmean(withheld) if injected and withheld else None
    interval = _interval(injected, withheld) if min(len(injected), len(withheld)) > 1 else None
    for_minimum = max((MIN_PER_ARM - len(injected)) / (1 - share), (MIN_PER_ARM - len(withheld)) / share)
    for_power = _SESSIONS_FOR_POWER / (share * (1 - share)) - len(injected) - len(withheld)
    needed = max(0, math.ceil(max(for_minimum, for_power)))
    if interval is None or for_minimum > 0:
        effect = "not enough data"
    elif interval[0] > 0 or interval[1] < 0:
        effect, needed = "higher" if interval[0] > 0 else "lower", 0
    else:
        effect = "not enough data" if needed else "none shown"
    return Comparison(measure, len(injected), len(withheld), means[0], means[1], difference, interval, effect, needed)


def _interval(injected: Sequence[float], withheld: Sequence[float]) -> tuple[float, float]:
    from statistics import fmean, stdev

    from scipy.stats import ttest_ind

    arms, difference = (injected, withheld), fmean(injected) - fmean(withheld)
    overall = stdev([*injected, *withheld])
    if not overall:
        return difference, difference
    # An arm whose values are all equal is still uncertain, so it gets the spread of both arms together.
    samples = [arm if stdev(arm) else _spread_out(arm, overall) for arm in arms]
    low, high = ttest_ind(*samples, equal_var=False).confidence_interval()
    return float(low), float(high)


def _spread_out(arm: Sequence[float], deviation: float) -> list[float]:
    """Make a sample of the same size and mean with this standard deviation, since scipy's intervals need samples."""
    step = deviation * math.sqrt((len(arm) - 1) / 2)
    return [arm[0] - step, arm[1] + step, *arm[2:]]
