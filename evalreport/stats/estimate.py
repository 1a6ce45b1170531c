"""A metric's value on a run, with its interval."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Counts
from evalreport.stats.intervals import Ends, IntervalInput, Proportion
from evalreport.stats.jackknife import Influence, Summary, Uncertainty, View
from evalreport.stats.metric import AnyMetric, Metric, Unsmooth
from evalreport.stats.run import LACKING, Run

FEWEST = 2 - 1e-9  # rows that an interval needs; sums of weights round
ROUGH_BELOW = 25 - 1e-9
TOO_FEW = "no interval: it rests on fewer than two rows"


class SeedNoise(NamedTuple):
    """How a model's value varies when it is trained again."""

    repeats: int
    variance: float  # between the seeds' values

    def of_mean(self) -> Uncertainty:
        return Uncertainty(self.variance / self.repeats, self.repeats - 1)


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float | None
    reason: str | None = None  # why the value or its interval is missing
    interval: Ends | None = None
    support: float = math.inf
    influence: Influence | None = None
    is_dummy: bool = False
    unseen_loss: float = 0.0  # what cases too rare to show in these rows could cost
    seeds: SeedNoise | None = None
    smallest_part: float = math.inf
    runs: tuple[Run, ...] = ()  # under each seed, if the metric's test against doing nothing reads them

    @property
    def is_rough(self) -> bool:
        return self.interval is not None and min(self.support, self.smallest_part) < ROUGH_BELOW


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
    sample, summary, method = run.sample, metric.family.summarise(run), metric.interval
    if level is None or isinstance(summary, Unsmooth):
        plain = point(metric, metric.formula(summary.whole()))
        return plain if level is None or plain.reason else replace(plain, reason="no interval: it is not smooth")

    # These come first only to save time: some summaries get the whole from the same pass.
    left_out = np.concatenate([metric.formula(view) for view in summary.left_out()])
    plain = point(metric, metric.formula(summary.whole()))
    value, support = plain.value, metric.support(run)
    if value is None:
        return plain
    if support < FEWEST:
        return Estimate(value, TOO_FEW, support=support)
    influence = summary.influence(np.subtract(value, left_out, out=left_out), sample, method.by_class)
    if method.corrects_bias and (parts := summary.without_group_parts()) is not None:
        # An average is a sum over classes, so a group's effect is the sum of its parts' effects.
        influence = replace(influence, bias=float((metric.formula(parts) - value).sum()) * (1 - 1 / sample.units))
    spread = influence.spread()
    if not math.isfinite(spread.variance):
        return Estimate(value, "no interval: one row decides it", support=support)

    unseen_loss = _unseen_loss(metric, summary, run, value, level)
    evidence = IntervalInput(
        value, metric.bounds, metric.direction, spread, influence.bias, support, unseen_loss, summary, sample.is_plain
    )
    ends = method.ends(evidence, level)
    return Estimate(
        value,
        None if ends else "no interval: the rows do not vary",
        holding(value, ends, metric.bounds) if ends else None,
        support,
        influence,
        unseen_loss=unseen_loss,
        smallest_part=metric.smallest_part(run) if metric.smallest_part else math.inf,
        runs=(run,) if metric.chance else (),
    )


def of_counts(metric: AnyMetric, batch: Counts, level: float) -> list[Estimate]:
    """A proportion for each member of a batch of counts of plain rows, with no pass over the rows."""
    method = metric.interval
    assert isinstance(method, Proportion)

    def one(raw: float, successes: float, trials: float) -> Estimate:
        plain = point(metric, raw)
        if plain.value is None:
            return plain
        if trials < FEWEST:
            return Estimate(plain.value, TOO_FEW, support=trials)
        ends = method.of_counts(successes, trials, level)
        return Estimate(plain.value, None, holding(plain.value, ends, metric.bounds), trials)

    return list(map(one, metric.formula(batch).tolist(), *(counts.tolist() for counts in method.share(batch))))


def holding(value: float, ends: Ends, bounds: Ends) -> Ends:
    """An interval stretched to hold its value, and cut to the metric's range."""
    return max(min(ends[0], value), bounds[0]), min(max(ends[1], value), bounds[1])


def unseen_share(support: Array | float, level: float) -> Array:
    """The largest share of cases that so many rows can plausibly miss altogether: about 3/m at 95%."""
    return np.asarray(1 - (1 - level) ** (1 / np.maximum(support, 1)))


def _unseen_loss(metric: Metric[View], summary: Summary[View], run: Run, value: float, level: float) -> float:
    """The most that failing on the unseen share of any one class would cost, or else on that of all rows."""
    if run.sample.class_count:
        worsened = summary.with_misses(unseen_share(run.sample.class_support, level))
        if worsened is not None:
            losses = metric.merit(value) - metric.merit(metric.formula(worsened))
            return float(losses.max(initial=0, where=np.isfinite(losses)))
    best, worst = metric.bounds[::-1] if metric.direction == "higher" else metric.bounds
    # With no worst value to fall to, such a row is taken to add one more typical error.
    at_stake = next((abs(value - end) for end in (worst, best) if math.isfinite(end)), 0.0)
    return float(unseen_share(run.sample.support, level)) * at_stake
