"""How far apart a metric lies in the slices of one column.

Intervals are recovered from those of the slices (Zou and Donner's MOVER, Statistics in Medicine, 2008).
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.decisions import Gap
from evalreport.results.values import Part, Value
from evalreport.stats.scorer import Scorer
from evalreport.stats.student import normal_quantile

_LEAST = 1e-300  # stands for a zero, whose logarithm is needed


def gaps_of(slices: Mapping[str, Part], keys: Sequence[str], scorer: Scorer) -> dict[str, Gap]:
    """For each metric that at least two slices have."""
    gaps = {}
    for key in keys:
        values = {name: each for name, part in slices.items() if (each := part.metrics[key]).value is not None}
        if len(values) > 1:
            gaps[key] = _gap(values, scorer.metrics[key].bounds, scorer.level)
    return gaps


def _gap(slices: Mapping[str, Value], bounds: tuple[float, float], level: float) -> Gap:
    names = list(slices)
    # Of a slice without an interval, only the metric's range is known.
    value, low, high = np.array(
        [(each.value, *(bounds if each.low is None else (each.low, each.high))) for each in slices.values()], float
    ).T
    is_rough = any(each.rough or each.low is None for each in slices.values())
    least, most = _widest_difference(value, low, high, level)
    gap = _bounded(float(np.ptp(value)), least, most, is_rough)

    ratio = Value(None, reason="it is below 0 in some slice, or 0 in all")
    if value.min() >= 0 and value.max() > 0:
        log_value, log_low, log_high = np.log(np.maximum([value, low, high], _LEAST))
        least, most = _widest_difference(log_value, log_low, log_high, level)
        ratio = _bounded(float(value.min() / value.max()), math.exp(-most), math.exp(-least), is_rough)
    return Gap(names[int(value.argmin())], names[int(value.argmax())], gap, ratio)


def _bounded(value: float, low: float, high: float, is_rough: bool) -> Value:
    if not math.isfinite(high - low):
        return Value(value, reason="no interval: some slice has none")
    return Value(value, min(low, value), max(high, value), rough=is_rough)


def _widest_difference(value: Array, low: Array, high: Array, level: float) -> tuple[float, float]:
    """The widest of many differences is partly luck, so the low end allows for every pair. The high end need not."""
    below, above = value - low, high - value
    differences = value[:, None] - value
    pairs = len(value) * (len(value) - 1) / 2
    stretch = normal_quantile(1 - (1 - level) / pairs) / normal_quantile(level)
    lows = differences - stretch * np.hypot(below[:, None], above)
    highs = differences + np.hypot(above[:, None], below)
    is_pair = ~np.eye(len(value), dtype=bool)
    return max(float(lows[is_pair].max()), 0.0), float(highs[is_pair].max())
