"""Counts, means, quantiles and bins from merged totals. The jackknife leaves out a bucket where it would a row."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from evalreport.common.arrays import Array
from evalreport.engines.merged.grid import Grid
from evalreport.engines.merged.rows import BUCKETS, Rows
from evalreport.engines.merged.sample import MergedSample
from evalreport.engines.merged.sums import Sums
from evalreport.stats.bins import Bins
from evalreport.stats.counts import NO_ANSWER, ConfusionCells, Counts, Totals
from evalreport.stats.jackknife import Influence, Summary, View
from evalreport.stats.means import Loss, Mean
from evalreport.stats.quantiles import Quantiles
from evalreport.stats.rows import JUST_BESIDE, Sample

if TYPE_CHECKING:
    from evalreport.engines.merged.run import MergedRun


class OfBuckets(Summary[View]):
    def kinds(self) -> None:
        return None

    def without_group_parts(self) -> None:
        """A group goes whole with its bucket, so the bias needs no approximation."""

    def influence(self, effects: Array, sample: Sample, by_class: bool = False) -> Influence:
        assert isinstance(sample, MergedSample)
        return sample.influence(effects)


class MergedCells(OfBuckets[Counts], ConfusionCells):
    def __init__(self, run: "MergedRun") -> None:
        self._totals, size = run.ask("cells", lambda: _count_cells), run.sample.class_count
        cells = np.flatnonzero(self._totals["cells"])
        truth, column = np.divmod(cells, size + 1)
        super().__init__(Sample(truth, size, self._totals["cells"][cells]), column + NO_ANSWER)
        self.sample, self._buckets = run.sample, run.sample.buckets

    def left_out(self) -> Iterator[Counts]:
        size = self.sample.class_count
        misses, hits = self._totals["by truth"].reshape(BUCKETS, size, 2)[self._buckets].T
        false_alarms = self._totals["false alarms"].reshape(BUCKETS, size + 1)[self._buckets, 1:].T
        yield Counts(Totals(*(each.sum(axis=1, keepdims=True) - each for each in (hits, misses, false_alarms))))


def _count_cells(rows: Rows, sums: Sums) -> None:
    sample, size = rows.sample, rows.sample.class_count
    truth, column = sample.truth.astype(np.intp), rows.answers - np.intp(NO_ANSWER)
    is_hit = sample.truth == rows.answers
    sums.tally("cells", truth * (size + 1) + column, size * (size + 1), sample.weights)
    sums.tally("by truth", (rows.buckets * size + truth) * 2 + is_hit, BUCKETS * size * 2, sample.weights)
    sums.tally("false alarms", rows.buckets * (size + 1) + column * ~is_hit, BUCKETS * (size + 1), sample.weights)


class MergedMeans(OfBuckets[Mean]):
    def __init__(self, run: "MergedRun") -> None:
        self.run = run

    def whole(self) -> Mean:
        return partial(self._mean, lambda by_bucket: by_bucket.sum())

    def left_out(self) -> Iterator[Mean]:
        yield partial(self._mean, lambda by_bucket: by_bucket.sum() - by_bucket)

    def _mean(self, total: Callable[[Array], Array], loss: Loss) -> Array:
        losses, sample = self.run.ask(loss, lambda: partial(_add_losses, loss))["losses"], self.run.sample
        return np.asarray(total(losses[sample.buckets]) / total(sample.bucket_weights))


def _add_losses(loss: Loss, rows: Rows, sums: Sums) -> None:
    sums.tally("losses", rows.buckets, BUCKETS, rows.sample.weighted(loss(rows)))


class MergedQuantiles(OfBuckets[Array], Quantiles):
    """One pass finds the level that holds the median, and the next lists that level's values, so it is exact."""

    def __init__(self, run: "MergedRun", values: Loss) -> None:
        self.sample = sample = run.sample
        counted = run.ask(("levels", values), lambda: partial(_count_values, run.value_grid(values), values))
        used = np.flatnonzero(counted["weights"])
        lowest, highest, weights = (counted[name][used] for name in ("lowest", "highest", "weights"))
        first, last = np.searchsorted(np.cumsum(weights), weights.sum() / 2 * JUST_BESIDE)
        question = partial(_list_values, values, lowest[first], highest[last])
        listed = run.ask(("median", values), lambda: question, after=counted)
        middle, middle_weights = listed["middle"]

        def opened(levels: Array, inside: Array) -> Array:
            return np.concatenate([levels[:first], inside, levels[last + 1 :]])

        self._corners = np.column_stack([opened(lowest, middle), opened(highest, middle)]).ravel()
        self._weight_below = np.repeat(np.append(0, np.cumsum(opened(weights, middle_weights))), 2)[1:-1]
        self._pulls: Array = listed["pulls"][sample.buckets] / (2 * sample.weight)

    def at(self, share: float) -> float:
        """Within a level, rows are taken to be spread evenly."""
        return float(np.interp(share * self._weight_below[-1] * JUST_BESIDE, self._weight_below, self._corners).mean())

    def _pull(self) -> Array:
        return self._pulls


def _count_values(grid: Grid, values: Loss, rows: Rows, sums: Sums) -> None:
    found = values(rows)
    levels = grid.levels_of(found)
    sums.tally("weights", levels, len(grid), rows.sample.weights)
    sums.extremes(levels, len(grid), found)


def _list_values(values: Loss, low: float, high: float, rows: Rows, sums: Sums) -> None:
    found = values(rows).astype(float, copy=False)
    inside = np.flatnonzero((found >= low) & (found <= high))
    weights = np.ones(len(inside)) if rows.sample.weights is None else rows.sample.weights[inside]
    sums.add("middle", _distinct(np.stack([found[inside], weights])), _distinct)
    sums.tally("pulls", rows.buckets, BUCKETS, rows.sample.weighted(np.sign(found - (low / 2 + high / 2))))


def _distinct(*lists: Array) -> Array:
    """Each list has values in its first row and their weights in its second."""
    values, weights = np.concatenate(lists, axis=1)
    distinct, position = np.unique(values, return_inverse=True)
    return np.stack([distinct, np.bincount(position, weights, len(distinct))])


class MergedBins(Bins):
    def __init__(self, run: "MergedRun") -> None:
        self.low, self.high = run.sampled.binned_range
        totals = run.ask("bins", lambda: partial(_add_bins, self.low, self.high))
        self.score_sums, self.failures, self.successes = totals["bins"]


def _add_bins(low: float, high: float, rows: Rows, sums: Sums) -> None:
    bins = rows.bins_between(low, high)
    sums.add("bins", np.stack([bins.score_sums, bins.failures, bins.successes]))
