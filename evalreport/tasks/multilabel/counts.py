"""Predicted sets, reduced to each label's hits, misses and false alarms. A row leaves with all its labels at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.jackknife import Summary
from evalreport.tasks.multilabel.rows import LabelSample

# What became of one label on one row: twice the truth plus the prediction. 0 is a true negative, which moves no total.
FALSE_ALARM, MISS, HIT = 1, 2, 3
_BATCH_CELLS = 1_000_000  # even if all are flagged, their indices take only a few megabytes
_ROUNDING = 1e-12  # of a sum of weights, from which the same weights are taken in another order


class _Entries(NamedTuple):
    """The cells of a stretch of rows that are no true negatives."""

    row: Array  # from the start of the stretch
    label: Array
    outcome: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class _Without(Counts):
    """A batch, each member without some entries. `classes` holds one label's totals for each kind of removal."""

    everything: Totals
    label: Array  # of each kind
    kind: Array | slice  # of each entry
    member: Array  # of each entry
    size: int

    def total(self, term: Callable[[Totals], Array]) -> Array:
        before = np.asarray(term(self.everything), float)
        change = term(self.classes) - before[self.label]
        return np.asarray(before.sum() + np.bincount(self.member, change[self.kind], self.size))


class LabelCounts(Summary[Counts]):
    def __init__(self, sample: LabelSample, predicted: Array) -> None:
        self.sample, self.predicted = sample, predicted
        truth = sample.by_label
        self.totals = Totals(*map(sample.weight_of_each, (truth & predicted, truth > predicted, truth < predicted)))

    def whole(self) -> Counts:
        return Counts(self.totals)

    def left_out(self) -> Iterator[Counts]:
        weights, labels = self.sample.weights, self.sample.class_count
        for rows, (row, label, outcome) in self._batches():
            size = rows.stop - rows.start
            if weights is None:
                yield self._without(*self._without_one, outcome * np.intp(labels) + label, row, size)
            else:
                after = self._less(
                    label, *(weights[rows][row] * (outcome == each) for each in (HIT, MISS, FALSE_ALARM))
                )
                yield self._without(after, label, slice(None), row, size)

    def with_misses(self, shares: Array) -> Counts:
        each, labels = self.totals, np.arange(self.sample.class_count)
        lost = each.hits * shares
        after = Totals(each.hits - lost, each.misses + lost, each.false_alarms)
        return self._without(after, labels, slice(None), labels, len(labels))

    def without_group_parts(self) -> Counts | None:
        return None if self.sample.groups is None else self._without_each_group

    @lazy
    def _without_each_group(self) -> Counts:
        sample = self.sample
        assert sample.groups is not None
        row, label, outcome = self._entries(slice(None))
        parts, part = np.unique(sample.groups[row] * np.int64(sample.class_count) + label, return_inverse=True)
        weights = sample.weighted(np.ones(len(sample)))[row]
        removed = (np.bincount(part, weights * (outcome == each), len(parts)) for each in (HIT, MISS, FALSE_ALARM))
        group, label = np.divmod(parts, sample.class_count)
        return self._without(self._less(label, *removed), label, slice(None), group, sample.units)

    @lazy
    def _without_one(self) -> tuple[Totals, Array]:
        """For each outcome and label."""
        outcome, label = np.divmod(np.arange((HIT + 1) * self.sample.class_count), self.sample.class_count)
        return self._less(label, outcome == HIT, outcome == MISS, outcome == FALSE_ALARM), label

    def _less(self, label: Array, *removed: Array) -> Totals:
        before = [each[label] for each in (self.totals.hits, self.totals.misses, self.totals.false_alarms)]
        left = [whole - part for whole, part in zip(before, removed, strict=True)]
        return Totals(*(rest * (rest > _ROUNDING * whole) for rest, whole in zip(left, before, strict=True)))

    def _without(self, after: Totals, label: Array, kind: Array | slice, member: Array, size: int) -> Counts:
        return _Without(after, everything=self.totals, label=label, kind=kind, member=member, size=size)

    @lazy
    def _outcomes(self) -> Array:
        """Shaped (rows, labels)."""
        return np.ascontiguousarray((MISS * self.sample.by_label.view(np.int8) + self.predicted).T)

    def _entries(self, rows: slice) -> _Entries:
        outcomes = self._outcomes[rows].ravel()
        cells = np.flatnonzero(outcomes != 0)
        row = cells // self.sample.class_count
        return _Entries(row, cells - row * self.sample.class_count, outcomes[cells])

    def _batches(self) -> Iterator[tuple[slice, _Entries]]:
        step = max(_BATCH_CELLS // self.sample.class_count, 1)
        for start in range(0, len(self.sample), step):
            rows = slice(start, min(start + step, len(self.sample)))
            yield rows, self._entries(rows)
