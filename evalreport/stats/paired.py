"""The difference between two runs on the same rows, and whether it is more than noise."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from evalreport.stats.estimate import Estimate, is_flat, unseen_share
from evalreport.stats.jackknife import Uncertainty
from evalreport.stats.metric import AnyMetric
from evalreport.stats.student import t_p_value, t_quantile

_OTHER_PREDICTION = [1, 0, 3, 2]  # for the cells TN, FP, FN and TP
BLIND_SPOT = 0.05  # a share of the positives


class Difference(NamedTuple):
    value: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None


def difference(metric: AnyMetric, run: Estimate, other: Estimate, level: float) -> Difference:
    """Run minus other. A random dummy has no rows, so its value counts as known."""
    if run.value is None or other.value is None:
        return Difference(None)
    gap = run.value - other.value
    if run.influence is None or (other.influence is None and not other.is_dummy):
        return Difference(gap)
    support = min(run.support, other.support)
    low, high, p_value = _tested(metric, run, other, support, level)
    # Between equal models, all of so few rows favour one as often as a coin shows as many heads. A dummy is no coin.
    least_p = 0.0 if other.is_dummy else 0.5**support
    if least_p >= 1 - level:
        low, high = min(low, 0.0), max(high, 0.0)
    span = metric.bounds[1] - metric.bounds[0]
    return Difference(gap, max(min(low, gap), -span), min(max(high, gap), span), max(p_value, least_p))


def _tested(metric: AnyMetric, run: Estimate, other: Estimate, support: float, level: float) -> tuple[float, ...]:
    """The ends of the interval, and the p-value."""
    assert run.influence and run.value is not None and other.value is not None
    gap = run.value - other.value

    def spread_with(sign: float) -> Uncertainty:
        assert run.influence is not None
        return run.influence.spread() if other.influence is None else run.influence.spread_with(other.influence, sign)

    spread = _widened(spread_with(-1), _unseen_disagreements(run, other))
    scale = 1.0 if metric.is_bounded else max(abs(run.value), abs(other.value))
    if is_flat(spread, scale):
        # No row tells the runs apart differently from any other; all that is left is what so few rows can miss.
        reach = float(unseen_share(support, level)) * scale
        return gap - reach, gap + reach, max(1 - abs(gap) / scale, 0) ** support if gap else 1.0

    if metric.hides_blind_spots:
        # Its size, which cannot exceed what the weaker run lacks, by the chance that these rows hold none of it.
        size = min(BLIND_SPOT, 1 - min(run.value, other.value))
        spread = _widened(spread, size**2 * (1 - BLIND_SPOT) ** support)
    centre = gap
    if metric.biased:
        centre -= run.influence.bias - (other.influence.bias if other.influence else 0)
    reach = t_quantile(level, spread.freedom) * math.sqrt(spread.variance)
    p_value = _p_value(centre, spread) if centre * gap > 0 else 1.0
    if metric.direction == "zero":  # one is nearer to zero only if both their difference and their sum have a sign
        p_value = max(p_value, _p_value(run.value + other.value, spread_with(+1)))
    return centre - reach, centre + reach, p_value


def _p_value(distance: float, spread: Uncertainty) -> float:
    return t_p_value(distance / math.sqrt(spread.variance), spread.freedom) if spread.variance else float(not distance)


def _unseen_disagreements(run: Estimate, other: Estimate) -> float:
    """Half a row for each of the four ways in which two classifiers can disagree, so no interval has zero width."""
    if run.extra_row is None or other.extra_row is None:
        return 0.0
    return float(np.square(run.extra_row - other.extra_row[_OTHER_PREDICTION]).sum()) / 2


def _widened(spread: Uncertainty, variance: float) -> Uncertainty:
    """The added variance is known, not estimated, so it brings the quantile nearer to the normal one."""
    total = spread.variance + variance
    return Uncertainty(total, spread.freedom * total / spread.variance if spread.variance else math.inf)


def holm(p_values: Sequence[float | None], family: int = 0) -> list[float | None]:
    """Adjusted for having made all these tests, or `family` tests if that is more."""
    tested = sorted((p_value, index) for index, p_value in enumerate(p_values) if p_value is not None)
    adjusted, floor = list(p_values), 0.0
    for rank, (p_value, index) in enumerate(tested):
        adjusted[index] = floor = min(max(floor, p_value * (max(family, len(tested)) - rank)), 1.0)
    return adjusted


def verdict(
    metric: AnyMetric, run: float | None, other: float | None, p_value: float | None, level: float
) -> Literal["better", "worse", "inconclusive", "untested"]:
    if run is None or other is None or p_value is None:
        return "untested"
    if p_value >= 1 - level or metric.merit(run) == metric.merit(other):
        return "inconclusive"
    return "better" if metric.merit(run) > metric.merit(other) else "worse"
