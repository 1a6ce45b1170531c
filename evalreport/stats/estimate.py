"""A metric's value on a run, with its interval."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.jackknife import Influence, Summary, Uncertainty, View
from evalreport.stats.metric import AnyMetric, Metric, Unsmooth
from evalreport.stats.quantiles import Quantiles
from evalreport.stats.run import LACKING, Run
from evalreport.stats.student import normal_quantile, t_quantile

FEWEST = 2 - 1e-9  # rows that an interval needs; sums of weights round
ROUGH_BELOW = 25 - 1e-9


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float | None
    reason: str | None = None  # why the value or its interval is missing
    interval: tuple[float, float] | None = None
    support: float = math.inf
    influence: Influence | None = None
    is_dummy: bool = False
    extra_row: Array | None = None  # what one more row in each of the four confusion cells would add

    @property
    def is_rough(self) -> bool:
        return self.interval is not None and self.support < ROUGH_BELOW


def point(metric: AnyMetric, raw: Array | float) -> Estimate:
    """A formula's result, without an interval."""
    value = float(raw)
    if not math.isfinite(value):
        return Estimate(None, metric.undefined)
    return Estimate(min(max(value, metric.bounds[0]), metric.bounds[1]) + 0.0)


def estimate(metric: Metric[View], run: Run, level: float | None) -> Estimate:
    """With no level, only the value."""
    if not run.has(metric.family.needs):
        return Estimate(None, LACKING[metric.family.needs])
    summary = metric.family.summarise(run)
    if level is None or isinstance(summary, Unsmooth):
        plain = point(metric, metric.formula(summary.whole()))
        return plain if level is None or plain.reason else replace(plain, reason="no interval: it is not smooth")

    # These come first, since some summaries get the whole from the same pass.
    left_out = np.concatenate([metric.formula(view) for view in summary.left_out()])
    plain = point(metric, metric.formula(summary.whole()))
    value, support = plain.value, metric.support(run)
    if value is None:
        return plain
    if support < FEWEST:
        return Estimate(value, "no interval: it rests on fewer than two rows", support=support)
    influence = summary.influence(np.subtract(value, left_out, out=left_out), run.sample, metric.by_class)
    if metric.biased and (parts := summary.without_group_parts()) is not None:
        # An average is a sum over classes, so a group's effect is the sum of its parts' effects.
        influence = replace(influence, bias=float((metric.formula(parts) - value).sum()) * (1 - 1 / run.sample.units))
    spread = influence.spread()
    if not math.isfinite(spread.variance):
        return Estimate(value, "no interval: one row decides it", support=support)

    extra_row = summary.with_extra_row()
    interval = _interval(metric, summary, run, value, influence, spread, level)
    return Estimate(
        value,
        None if interval else "no interval: the rows do not vary",
        interval,
        support,
        influence,
        extra_row=None if extra_row is None else np.nan_to_num(metric.formula(extra_row) - value),
    )


def is_flat(spread: Uncertainty, scale: float) -> bool:
    """No row moves the metric, beyond rounding."""
    return math.sqrt(spread.variance) <= 1e-10 * abs(scale)


def unseen_share(support: Array | float, level: float) -> Array:
    """The largest share of cases that so many rows can plausibly miss altogether: about 3/m at 95%."""
    return np.asarray(1 - (1 - level) ** (1 / np.maximum(support, 1)))


def wilson(share: float, trials: float, level: float) -> tuple[float, float]:
    pull = normal_quantile(level) ** 2 / trials
    centre, reach = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    return max(min((centre - reach) / (1 + pull), share), 0.0), min(max((centre + reach) / (1 + pull), share), 1.0)


def agresti_coull(successes: float, trials: float, level: float) -> tuple[float, float]:
    """Wilson's interval, a little wider near 0 and 1, where that one covers too seldom."""
    pull = normal_quantile(level) ** 2
    centre = (successes + pull / 2) / (trials + pull)
    reach = math.sqrt(pull * centre * (1 - centre) / (trials + pull))
    edge = (1 - level) / 2 / trials  # one success seen rules out a share below this, and one failure likewise
    return max(centre - reach, edge if successes else 0.0), min(centre + reach, 1 - edge if successes < trials else 1.0)


def _interval(
    metric: Metric[View], summary: Summary[View], run: Run, value: float, influence: Influence, spread: Uncertainty,
    level: float,
) -> tuple[float, float] | None:  # fmt: skip
    lowest, highest = metric.bounds
    if isinstance(summary, Quantiles):
        low, high = summary.interval(level)
    elif metric.share and run.sample.is_plain:
        successes, trials = map(float, metric.share(summary.whole()))
        low, high = map(metric.from_share, agresti_coull(successes, trials, level))
    elif is_flat(spread, 1 if metric.is_bounded else value) or value in metric.bounds:
        if not metric.is_bounded:
            return None
        ends = wilson((value - lowest) / (highest - lowest), metric.support(run), level)
        low, high = (lowest + end * (highest - lowest) for end in ends)
    else:
        low, high = _jackknife_interval(metric, value, influence.bias, spread, level)
    if metric.by_class:
        shares = unseen_share(run.sample.class_support, level)
        low = min(low, float(np.nanmin(metric.formula(summary.with_misses(shares)))))
    return max(min(low, value), lowest), min(max(high, value), highest)


def _jackknife_interval(
    metric: AnyMetric, value: float, bias: float, spread: Uncertainty, level: float
) -> tuple[float, float]:
    (lowest, highest), corrected = metric.bounds, value - bias
    centre = corrected if metric.biased and lowest < corrected < highest else value
    reach = t_quantile(level, spread.freedom) * math.sqrt(spread.variance)
    low, high = _around(centre, reach, metric.bounds)
    if metric.optimistic and corrected < value:
        low = _around(corrected, reach, metric.bounds)[0] if corrected > lowest else lowest
    if metric.heavy_tailed:
        # Cornish and Fisher's correction for skewness, which is at most √(2/freedom), on the side of large errors.
        wider = _around(centre, reach * (1 + 1 / math.sqrt(spread.freedom)), metric.bounds)
        low, high = (wider[0], high) if metric.direction == "higher" else (low, wider[1])
    return low, high


def _around(centre: float, reach: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """Symmetric on a scale that has no edges: the logit between two bounds, the logarithm beside one."""
    lowest, highest = bounds
    below, above = centre - lowest, highest - centre
    if math.isinf(below) and math.isinf(above):
        return centre - reach, centre + reach
    factor = math.exp(min(reach * (1 / below + 1 / above), 30))
    if math.isinf(above):
        return lowest + below / factor, lowest + below * factor
    if math.isinf(below):
        return highest - above * factor, highest - above / factor
    span = highest - lowest
    return lowest + span * below / (below + above * factor), lowest + span * below / (below + above / factor)
