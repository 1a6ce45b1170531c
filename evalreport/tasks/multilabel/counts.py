"""Predicted sets, reduced to each label's hits, misses and false alarms. A row leaves with all its labels at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.jackknife import Summary
from evalreport.tasks.multilabel.rows import LabelSample

# What became of one label on one row: twice the truth plus the prediction.
TRUE_NEGATIVE, FALSE_ALARM, MISS, HIT = range(4)
_COUNTED = HIT, MISS, FALSE_ALARM  # in the order of Totals
_BATCH_CELLS = 1_000_000  # even if all are flagged, their indices take only a few megabytes
_ROUNDING = 1e-12  # of a sum of weights, from which the same weights are taken in another order


class _Entries(NamedTuple):
    """Some cells of a stretch of rows."""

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
    usual: Array | None = None  # for each label, a kind that a member loses unless it has an entry for that label

    def total(self, term: Callable[[Totals], Array]) -> Array:
        before = np.asarray(term(self.everything), float)
        after = np.asarray(term(self.classes), float)
        otherwise = before if self.usual is None else after[self.usual]
        change = after - otherwise[self.label]
        return np.asarray(otherwise.sum() + np.bincount(self.member, change[self.kind], self.size))


class LabelCounts(Summary[Counts]):
    def __init__(self, sample: LabelSample, predicted: Array) -> None:
        self.sample, self.predicted = sample, predicted
        truth = sample.by_label
        self.totals = Totals(*map(sample.weight_of_each, (truth & predicted, truth > predicted, truth < predicted)))

    def whole(self) -> Counts:
        return Counts(self.totals)

    def left_out(self) -> Iterator[Counts]:
        weights = self.sample.weights
        return iter(self._without_each_row) if weights is None else self._without_weighted_rows(weights)

    @lazy
    def _without_each_row(self) -> list[Counts]:
        """Cells of one label and outcome have one effect. Only those unlike their label's usual one are listed."""
        labels = self.sample.class_count
        outcome_of_kind, label_of_kind = np.divmod(np.arange((HIT + 1) * labels), labels)
        after = self._less(label_of_kind, *(outcome_of_kind == each for each in _COUNTED))
        usual = np.where(2 * self.totals.false_alarms > len(self.sample), FALSE_ALARM, TRUE_NEGATIVE).astype(np.int8)

        def kind(outcome: Array, label: Array) -> Array:
            return np.asarray(outcome * np.intp(labels) + label)

        def batch(rows: slice) -> Counts:
            row, label, outcome = self._entries(rows, usual)
            listed = self._without(after, label_of_kind, kind(outcome, label), row, rows.stop - rows.start)
            return replace(listed, usual=kind(usual, np.arange(labels)))

        return list(map(batch, self._stretches()))

    def _without_weighted_rows(self, weights: Array) -> Iterator[Counts]:
        for rows in self._stretches():
            row, label, outcome = self._entries(rows)
            after = self._less(label, *(weights[rows][row] * (outcome == each) for each in _COUNTED))
            yield self._without(after, label, slice(None), row, rows.stop - rows.start)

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
        removed = (np.bincount(part, weights * (outcome == each), len(parts)) for each in _COUNTED)
        group, label = np.divmod(parts, sample.class_count)
        return self._without(self._less(label, *removed), label, slice(None), group, sample.units)

    def _less(self, label: Array, *removed: Array) -> Totals:
        before = [each[label] for each in (self.totals.hits, self.totals.misses, self.totals.false_alarms)]
        left = [whole - part for whole, part in zip(before, removed, strict=True)]
        return Totals(*(rest * (rest > _ROUNDING * whole) for rest, whole in zip(left, before, strict=True)))

    def _without(self, after: Totals, label: Array, kind: Array | slice, member: Array, size: int) -> _Without:
        return _Without(after, everything=self.totals, label=label, kind=kind, member=member, size=size)

    def _entries(self, rows: slice, unlike: Array | int = TRUE_NEGATIVE) -> _Entries:
        outcomes = np.ascontiguousarray(
            (MISS * self.sample.by_label[:, rows].view(np.int8) + self.predicted[:, rows]).T
        )
        cells = np.flatnonzero(outcomes != unlike)
        row = cells // self.sample.class_count
        return _Entries(row, cells - row * self.sample.class_count, outcomes.ravel()[cells])

    def _stretches(self) -> list[slice]:
        rows, step = len(self.sample), max(_BATCH_CELLS // self.sample.class_count, 1)
        return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
