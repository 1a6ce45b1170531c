"""The difference between two runs, and whether it is more than noise."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Literal, NamedTuple

from evalreport.stats.estimate import Estimate, holding, unseen_share
from evalreport.stats.intervals import Ends
from evalreport.stats.jackknife import Influence, Uncertainty
from evalreport.stats.metric import AnyMetric
from evalreport.stats.seeds import training_noise
from evalreport.stats.student import normal_quantile, t_p_value, t_quantile

# A report prints three decimals of a share, and about four digits of anything else.
HALF_LAST_DECIMAL, HALF_LAST_DIGIT = 0.0005, 0.0001
NEAR_AN_END = 0.01  # 0.9990 against 0.9994 is no tie: it is more than this share of what is left to gain
JUST_ABOVE_ZERO = 1e-15  # a permutation test shows that there is a gain, not how large it is


class Difference(NamedTuple):
    """Run minus other. The least gains are lower bounds on the scale where more is better."""

    value: float | None
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    least_gain: float | None = None
    least_gain_guarded: float | None = None


class _Tested(NamedTuple):
    """The sum or the difference of two values, tested against zero."""

    ends: Ends
    p_value: float
    guard_stretch: float = 1.0  # how much of its reach the guarded bound takes, beside the unseen loss


def difference(metric: AnyMetric, run: Estimate, other: Estimate, level: float) -> Difference:
    """On the same rows. A random dummy has no rows, so its value counts as known."""
    if run.value is None or other.value is None:
        return Difference(None)
    if run.influence is None or (other.influence is None and not other.is_dummy):
        return Difference(run.value - other.value)
    total = _paired(metric, run, other, +1, level) if metric.direction == "zero" else None
    return _concluded(metric, run, other, _paired(metric, run, other, -1, level), total, level)


def unpaired_difference(metric: AnyMetric, run: Estimate, other: Estimate, level: float) -> Difference:
    """On different, independent rows. It needs only the two intervals."""
    if run.value is None or other.value is None:
        return Difference(None)
    if run.interval is None or other.interval is None:
        return Difference(run.value - other.value)
    total = _unpaired(run, other, +1, level) if metric.direction == "zero" else None
    return _concluded(metric, run, other, _unpaired(run, other, -1, level), total, level)


def _paired(metric: AnyMetric, run: Estimate, other: Estimate, sign: int, level: float) -> _Tested:
    assert run.influence is not None and run.value is not None and other.value is not None
    if other.is_dummy and run.interval and run.influence.spread().is_flat(run.value):
        return _unpaired(run, other, sign, level)  # as when it finds no positive: only its interval knows the noise
    method, seen, support = metric.interval, run.value + sign * other.value, min(run.support, other.support)
    rows, training = _rows_noise(run.influence, other.influence, sign), training_noise(run, other)
    cautious = reduce(Uncertainty.plus, training, rows)
    scale = 1.0 if metric.is_bounded else max(abs(run.value), abs(other.value))
    if cautious.is_flat(scale):
        # No row tells the runs apart differently from any other; all that is left is what so few rows can miss.
        reach = float(unseen_share(support, level)) * scale or run.unseen_loss
        return _Tested((seen - reach, seen + reach), max(1 - abs(seen) / scale, 0) ** support if seen else 1.0, 0.0)

    bias = 0.0
    if method.corrects_bias and not other.is_dummy:
        bias = run.influence.bias + sign * (other.influence.bias if other.influence else 0)
    # The correction for bias is noisy itself, so a lead must hold both with and without it.
    lowest, highest = sorted([seen, seen - bias])
    spread = reduce(Uncertainty.plus, training, rows._replace(freedom=method.paired_freedom(rows, support)))
    reach = _reach(spread, level)
    ends = lowest - reach, highest + reach
    if other.influence and (factors := method.paired_factors(run.value, other.value)):
        scaled = _rows_noise(_times(run.influence, factors[0]), _times(other.influence, factors[1]), sign)
        spread = reduce(Uncertainty.plus, training, scaled)
        ends = _fieller_ends(seen, reach, _reach(spread, level))
    error = math.sqrt(spread.variance)
    lead = max(lowest, -highest, 0)
    p_value = t_p_value(lead / error, spread.freedom) if error else float(not lead)
    return _Tested(ends, p_value, _reach(cautious, level) * method.worse_side_stretch(cautious) / reach)


def _rows_noise(run: Influence, other: Influence | None, sign: int) -> Uncertainty:
    return run.spread() if other is None else run.spread_with(other, sign)


def _times(influence: Influence, factor: float) -> Influence:
    return replace(influence, effects=influence.effects * factor)


def _reach(spread: Uncertainty, level: float) -> float:
    return t_quantile(level, spread.freedom) * math.sqrt(spread.variance)


def _fieller_ends(gap: float, reach: float, reach_of_sign: float) -> Ends:
    """The end that faces zero passes it only if the sign is in doubt. The rest of the noise just scales that end."""
    size = abs(gap)
    near = size - reach_of_sign
    if near > 0:
        near *= size / (size + max(reach - reach_of_sign, 0))
    return (near, size + reach) if gap > 0 else (-size - reach, -near)


def _unpaired(run: Estimate, other: Estimate, sign: int, level: float) -> _Tested:
    """Zou and Donner (2008), Statistics in Medicine 27, 1693-1702: on each side, the two reaches add as errors do."""
    assert run.interval and run.value is not None and other.value is not None
    seen = run.value + sign * other.value
    other_low, other_high = sorted(sign * end for end in other.interval or (other.value, other.value))
    down = math.hypot(run.value - run.interval[0], sign * other.value - other_low)
    up = math.hypot(run.interval[1] - run.value, other_high - sign * other.value)
    error = (down if seen > 0 else up) / normal_quantile(level)
    return _Tested((seen - down, seen + up), t_p_value(seen / error, math.inf) if error else float(not seen))


def _concluded(
    metric: AnyMetric, run: Estimate, other: Estimate, gap: _Tested, total: _Tested | None, level: float
) -> Difference:
    """`total` is the test of their sum, where zero is best."""
    assert run.value is not None and other.value is not None
    seen, span = run.value - other.value, metric.bounds[1] - metric.bounds[0]
    (low, high), p_value = holding(seen, gap.ends, (-span, span)), gap.p_value
    # Between equal models, all of so few rows favour one as often as a coin shows as many heads. A dummy is no coin.
    least_p = 0.0 if other.is_dummy else 0.5 ** min(run.support, other.support)
    if least_p >= 1 - level:
        low, high = min(low, 0.0), max(high, 0.0)

    if other.is_dummy and seen > 0 and metric.chance and run.runs:
        p_value = min(p_value, max(metric.chance(each, seen) for each in run.runs))
        low = max(low, JUST_ABOVE_ZERO) if p_value < 1 - level else low

    if total is None:
        least_gain = low if metric.direction == "higher" else -high
    else:  # one is nearer to zero only if both their difference and their sum have a sign
        p_value = max(p_value, total.p_value)
        least_gain = max(min(-high, total.ends[0]), min(low, -total.ends[1]))
    if is_tie(metric, run.value, other.value):
        least_gain = min(least_gain, 0.0)
    gain = metric.merit(run.value) - metric.merit(other.value)
    # The bound is one end of an interval, so it may fail only half as often as the unseen share allows for.
    unseen_loss = run.unseen_loss * math.log((1 - level) / 2) / math.log(1 - level)
    guarded = gain - math.hypot((gain - least_gain) * gap.guard_stretch, unseen_loss)
    return Difference(seen, low, high, max(p_value, least_p), least_gain, min(max(guarded, -span), least_gain))


def is_tie(metric: AnyMetric, run: float, other: float) -> bool:
    """The lead is too small to show in the printed values."""
    lead, (lowest, highest) = abs(metric.merit(run) - metric.merit(other)), metric.bounds
    if math.isinf(highest):
        return lead <= HALF_LAST_DIGIT * max(abs(run), abs(other))
    return lead <= min(HALF_LAST_DECIMAL, NEAR_AN_END * min(highest - min(run, other), max(run, other) - lowest))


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
    if run is None or other is None or p_value is None or metric.is_descriptive:
        return "untested"
    if p_value >= 1 - level or is_tie(metric, run, other):
        return "inconclusive"
    return "better" if metric.merit(run) > metric.merit(other) else "worse"
