"""How the grades spread, the rows that score lowest, and those that changed against the reference."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.details import Curve, Mistake
from evalreport.results.grades import ChangedRow, Outcomes
from evalreport.stats.means import Loss
from evalreport.stats.metric import AnyMetric
from evalreport.stats.run import Run
from evalreport.tasks.curves import HISTOGRAM_BINS, histogram
from evalreport.tasks.mistakes import SHOWN, worst_rows
from evalreport.tasks.task import Context

CHANGED_SHOWN = 5  # in each direction, since each comes with two answers to read
GLANCE = 5_000  # rows of each run that set the histograms' range
FAR_TAIL = 0.995  # a few timeouts beyond this would squeeze all other rows into one bar
ROUNDING = 1e-12  # the same grades, averaged in another order


def spread_of(grade: Loss, run: Run, leaders: Sequence[Run]) -> Curve:
    """All runs share the bins. A few whole numbers get one each, and what lies beyond the ends is counted there."""
    each_leader = (grade(leader.sampled) for leader in leaders)
    seen = np.sort(np.concatenate([grades[:: len(grades) // GLANCE + 1] for grades in each_leader]))
    low, high, bins = float(seen[0]), float(seen[-1]), HISTOGRAM_BINS
    if high - low < bins and not np.mod(seen, 1).any():
        low, high, bins = low - 0.5, high + 0.5, int(high - low) + 1
    elif low == high:
        low, high, bins = low - 0.5, high + 0.5, 1
    else:
        bins = min(bins, math.isqrt(len(seen) // len(leaders)) + 1)  # more would show only noise
        if (tail := float(seen[int(FAR_TAIL * len(seen))])) > low and high - tail > tail - low:
            high = tail

    def weights(rows: Run) -> Array:
        position = (grade(rows) - low) * (bins / (high - low))
        return rows.sample.tally(position.clip(0, bins - 1, out=position).astype(np.intp), bins)

    return histogram(low, high, run.total(weights) / run.sample.weight)


def _gains(metric: AnyMetric, mine: Array, theirs: Array) -> Array:
    gains = metric.merit(mine - theirs)
    gains[np.abs(gains) <= ROUNDING * np.abs(mine)] = 0
    return np.asarray(gains)


def outcomes_of(metrics: Sequence[AnyMetric], run: Run, reference: Run) -> dict[str, Outcomes]:
    def counted(mine: Run, theirs: Run) -> Array:
        gains = map(_gains, metrics, mine.values, theirs.values)
        return np.array([[np.count_nonzero(rows) for rows in (each > 0, each == 0, each < 0)] for each in gains])

    if (counts := run.total_beside(reference, counted)) is None:
        return {}
    return {metric.key: Outcomes(*map(int, each)) for metric, each in zip(metrics, counts, strict=True)}


def changed_rows(metric: AnyMetric, grade: Loss, context: Context) -> tuple[list[ChangedRow], list[ChangedRow]]:
    """Those that fell most, and those that rose most."""
    reference = context.reference
    assert reference

    def largest(sign: int, run: Run, reference: Run) -> Array:
        changes = sign * _gains(metric, grade(run), grade(reference))
        return worst_rows(np.flatnonzero(changes > 0), changes, CHANGED_SHOWN)

    def listed(sign: int) -> list[ChangedRow]:
        both_names = context.row_names, context.reference_names
        if not (excerpts := context.run.excerpt_beside(reference, partial(largest, sign), both_names)):
            return []
        (mine, names), (theirs, their_names) = excerpts
        new, old = grade(mine), grade(theirs)
        return [
            ChangedRow(names.name(row), float(new[row]), float(old[row]), names.cells(row), their_names.cells(row))
            for row in largest(sign, mine, theirs).tolist()
        ]

    return listed(-1), listed(+1)


def lowest_rows(metric: AnyMetric, grade: Loss, context: Context) -> list[Mistake]:
    """A row with the best score that there is, is no mistake."""
    best = max(map(metric.merit, metric.bounds))

    def lowest(rows: Run) -> Array:
        merits = metric.merit(grade(rows))
        return worst_rows(np.flatnonzero(merits < best), -merits, SHOWN)

    run, names = context.run.excerpt(lowest, context.row_names)
    return [
        Mistake(names.name(row), None, None, float(grade(run)[row]), names.cells(row)) for row in lowest(run).tolist()
    ]
