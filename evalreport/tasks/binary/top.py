"""The top of the list, for a team that can act on only so many rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.common.arrays import Array
from evalreport.options import Top
from evalreport.results.decisions import Capacity, Decile
from evalreport.stats.jackknife import Kinds, Summary
from evalreport.stats.metric import FROM_ZERO, AnyMetric, Family, Metric
from evalreport.stats.ranking import Steps
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.tasks.classification.thresholds import shortest_between


@dataclass(frozen=True)
class TopCounts:
    caught: Array
    flagged: Array
    positives: Array
    rows: Array

    @property
    def precision(self) -> Array:
        return np.asarray(self.caught / self.flagged)


def _size(top: Top, sample: Sample) -> float:
    """A share is rounded up to whole rows. A weight counts like so many rows."""
    if not top.is_share:
        return min(top.size, sample.weight)
    size = top.size * sample.weight
    return math.ceil(round(size, 9)) if sample.weights is None else size


def _caught(steps: Steps, flagged: Array | float) -> Array:
    """Tied rows count by their expected value."""
    return np.asarray(np.interp(flagged, np.append(0, steps.tp + steps.fp), np.append(0, steps.tp)))


class TopOfList(Summary[TopCounts]):
    """When a row of the top goes, another moves up. Whether just that one is positive is luck, so it counts as the
    share of positives near the cut."""

    def __init__(self, top: Top, run: Run) -> None:
        self.sample, self.levels = run.sample, run.ranking_levels
        self.size = _size(top, run.sample)

    def whole(self) -> TopCounts:
        steps = self.levels.steps
        return TopCounts(_caught(steps, self.size), np.asarray(self.size), steps.tp[-1], np.asarray(self.sample.weight))

    def kinds(self) -> Kinds | None:
        return self.levels.kinds()

    def left_out(self) -> Iterator[TopCounts]:
        steps, whole = self.levels.steps, self.whole()
        on_level = steps.positives + steps.negatives
        is_flagged = np.tile(((self.size - steps.tp - steps.fp) / on_level + 1).clip(0, 1), 2)
        is_positive, weight = np.repeat([0, 1], len(on_level)), self.sample.weighted(np.ones(1))
        if self.kinds() is None:
            is_flagged, is_positive = (each[self.levels.level_kinds.of_row] for each in (is_flagged, is_positive))
        shrinks_by = weight * self.size / whole.rows
        caught = (
            whole.caught - weight * is_flagged * is_positive + self._share_at_cut() * (weight * is_flagged - shrinks_by)
        )
        yield TopCounts(caught, whole.flagged - shrinks_by, whole.positives - weight * is_positive, whole.rows - weight)

    def _share_at_cut(self) -> float:
        reach = self.size / max(self.rows_flagged(), 1) ** 0.2  # the usual rate for smoothing
        ends = np.clip([self.size - reach, self.size + reach], 0, self.sample.weight)
        return float(np.diff(_caught(self.levels.steps, ends))[0] / np.diff(ends)[0])

    def rows_flagged(self) -> float:
        """As equal, independent rows."""
        return self.size / self.sample.weight * self.sample.support


def top_metrics(top: Top) -> list[AnyMetric]:
    family, among = Family("scores", partial(TopOfList, top)), f"the {top} of the rows with the highest scores"

    def support(run: Run) -> float:
        return min(TopOfList(top, run).rows_flagged(), float(run.sample.class_support[1]))

    declare = partial(Metric, main=True, undefined="there are no positive rows", support=support)
    return [
        declare("precision_at_top", f"Precision in top {top}", f"Of {among}, the share that are positive.",
                family, lambda c: c.precision),
        declare("recall_at_top", f"Recall in top {top}", f"Of the positive rows, the share that are among {among}.",
                family, lambda c: c.caught / c.positives),
        declare("lift_at_top", f"Lift in top {top}", f"How many times more positives {among} hold than random rows.",
                family, lambda c: c.precision * c.rows / c.positives, bounds=FROM_ZERO),
    ]  # fmt: skip


def capacity_of(top: Top, run: Run) -> Capacity | None:
    steps, sample = run.ranking_levels.steps, run.sample
    if not steps.tp[-1]:
        return None
    caught = _caught(steps, np.linspace(0, sample.weight, 11))
    deciles = [
        Decile(float(positives), float(10 * positives / caught[-1]), float(so_far / caught[-1]))
        for positives, so_far in zip(np.diff(caught), caught[1:], strict=True)
    ]
    threshold, flagged = _threshold_flagging(run, _size(top, sample))
    return Capacity(str(top), threshold, sample.as_counts(np.array([flagged]))[0], deciles)


def _threshold_flagging(run: Run, size: float) -> tuple[float, float]:
    """The lowest that flags no more than `size`, and how much it flags."""
    best_first = run.threshold_levels.order[::-1]
    scores, weights = run.scores[best_first], run.sample.weighted(np.ones(len(best_first)))[best_first]
    fitting = int(np.searchsorted(np.cumsum(weights), size * (1 + 1e-12), "right"))
    margin = (np.abs(scores[[0, -1]]).max() or 1) / 100
    below = scores[fitting] if fitting < len(scores) else scores[-1] - margin
    flagged = np.count_nonzero(scores > below)
    at = scores[flagged - 1] if flagged else scores[0] + margin
    return float(shortest_between(np.array([below]), np.array([at]))[0]), float(weights[:flagged].sum())
