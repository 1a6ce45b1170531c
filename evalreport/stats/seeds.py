"""A model that was trained several times: the mean over its seeds, with the noise of both rows and training."""

import math
import statistics
from collections.abc import Sequence

from evalreport.stats.estimate import Estimate, SeedNoise, holding
from evalreport.stats.intervals import Ends
from evalreport.stats.jackknife import Influence, Uncertainty
from evalreport.stats.metric import AnyMetric
from evalreport.stats.student import t_quantile


def mean_over_seeds(metric: AnyMetric, seeds: Sequence[Estimate], level: float) -> Estimate:
    """All on the same rows. A seed without a value leaves the mean undefined: dropping it would hide a failure."""
    if len(seeds) == 1:
        return seeds[0]
    values = [each.value for each in seeds if each.value is not None]
    if len(values) < len(seeds):
        reason = next(each.reason for each in seeds if each.value is None)
        return Estimate(None, f"under some seeds, {reason}" if values else reason)
    value, support = statistics.fmean(values), min(each.support for each in seeds)
    influences = [each.influence for each in seeds if each.influence is not None]
    if len(influences) < len(seeds):
        return Estimate(value, next(each.reason for each in seeds if each.influence is None), support=support)

    influence, noise = Influence.mean(influences), SeedNoise(len(seeds), statistics.variance(values))
    rows, rows_of_one = influence.spread(), statistics.fmean(each.spread().variance for each in influences)
    ends = _ends(value, seeds, rows, rows.variance / rows_of_one if rows_of_one else 1.0, noise, level)
    is_known = ends[0] < ends[1]
    return Estimate(
        value,
        None if is_known else seeds[0].reason,
        holding(value, ends, metric.bounds) if is_known else None,
        support,
        influence,
        unseen_loss=statistics.fmean(each.unseen_loss for each in seeds),
        seeds=noise,
        smallest_part=seeds[0].smallest_part,
        runs=tuple(run for each in seeds for run in each.runs),
    )


def _ends(
    value: float, seeds: Sequence[Estimate], rows: Uncertainty, shared: float, noise: SeedNoise, level: float
) -> Ends:
    """Each side of the seeds' own intervals gives a variance, so the metric's method still shapes the interval.

    `shared` is the part of one seed's variance from rows that averaging the seeds leaves.
    """

    def reach(side: int) -> float:
        own_end = statistics.fmean(each.interval[side] if each.interval else each.value or 0.0 for each in seeds)
        from_rows = shared * ((own_end - value) / t_quantile(level, rows.freedom)) ** 2
        total = Uncertainty(from_rows, rows.freedom).plus(noise.of_mean())
        return t_quantile(level, total.freedom) * math.sqrt(total.variance)

    return value - reach(0), value + reach(1)


def training_noise(run: Estimate, other: Estimate) -> list[Uncertainty]:
    """What training adds to the variance of their difference.

    A single run is one draw of its training too. It is taken to vary as the other model does, unless it is a dummy.
    """
    repeated = [each.seeds for each in (run, other) if each.seeds]
    if len(repeated) != 1 or run.is_dummy or other.is_dummy:
        return [noise.of_mean() for noise in repeated]
    variance, freedom = repeated[0].of_mean()
    return [Uncertainty(variance + repeated[0].variance, freedom)]
