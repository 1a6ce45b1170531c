"""Predicted labels, reduced to confusion cells and per-class totals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalreport.common.arrays import Array, bincount, chunks, code_type
from evalreport.common.lazy import lazy
from evalreport.stats.jackknife import Influence, Kinds, Summary
from evalreport.stats.rows import Sample

NO_ANSWER = -1  # the label of a row on which the model abstained: a miss, and nobody's false alarm


@dataclass(frozen=True, eq=False)
class Totals:
    """The first axis runs over classes; any further axes are a batch."""

    hits: Array
    misses: Array
    false_alarms: Array

    @lazy
    def actual(self) -> Array:
        return np.asarray(self.hits + self.misses)

    @lazy
    def predicted(self) -> Array:
        return np.asarray(self.hits + self.false_alarms)

    @lazy
    def present(self) -> Array:
        return self.actual > 0

    # In an average a class that is never predicted counts as 0, so these three are never undefined.
    @lazy
    def precision(self) -> Array:
        return _share(self.hits, self.predicted)

    @lazy
    def recall(self) -> Array:
        return _share(self.hits, self.actual)

    @lazy
    def f1(self) -> Array:
        return _share(2 * self.hits, self.actual + self.predicted)


def are_light(weights: Array, totals: Array) -> bool:
    """No row is over 1% of any total, so to within that a row's effect is its weight times that of its kind."""
    return bool(weights.max() <= 0.01 * totals[totals > 0].min())


def _share(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, 1))


@dataclass(frozen=True, eq=False)
class Counts:
    """What every count metric reads: one confusion matrix, or a batch of them."""

    classes: Totals
    # A batch that changes few of many classes holds only those, with all the totals and the same few before the change.
    origin: tuple[Totals, Totals] | None = None

    @classmethod
    def of_cells(cls, tp: Array, fp: Array, fn: Array, tn: Array) -> Self:
        return cls(Totals(np.stack([tn, tp]), np.stack([fp, fn]), np.stack([fn, fp])))

    @classmethod
    def of_guessing(cls, actual: Array, shares: Array) -> Self:
        """What guessing each class at its share is expected to get."""
        return cls(Totals(actual * shares, actual * (1 - shares), (actual.sum() - actual) * shares))

    def total(self, term: Callable[[Totals], Array]) -> Array:
        """The sum of a term over all classes."""
        if self.origin is None:
            return np.asarray(term(self.classes).sum(axis=0))
        everything, before = self.origin
        return np.asarray(term(everything).sum() + (term(self.classes).sum(axis=0) - term(before).sum(axis=0)))

    @lazy
    def rows(self) -> Array:
        return self.total(lambda each: each.actual)

    @lazy
    def right(self) -> Array:
        return self.total(lambda each: each.hits)

    @property
    def tp(self) -> Array:
        return self.classes.hits[1, ...]

    @property
    def tn(self) -> Array:
        return self.classes.hits[0, ...]

    @property
    def fn(self) -> Array:
        return self.classes.misses[1, ...]

    @property
    def fp(self) -> Array:
        return self.classes.false_alarms[1, ...]

    @property
    def negatives(self) -> Array:
        return self.classes.actual[0, ...]

    @lazy
    def unanswered(self) -> Array:
        weight = self.total(lambda each: each.misses) - self.total(lambda each: each.false_alarms)
        return np.where(weight > 1e-12 * self.rows, weight, 0.0)  # sums of weights round

    def each_against_rest(self) -> Self:
        """A batch of two-class counts, one for each class."""
        each = self.classes
        return self.of_cells(each.hits, each.false_alarms, each.misses, self.rows - each.actual - each.false_alarms)

    def plus(self, truth: Array, predicted: Array, weight: Array | float) -> "Counts":
        """A batch, each member with `weight` added to one cell."""
        hit = truth == predicted
        wrong = weight * ~hit
        return self._changed(truth, predicted, weight * hit, wrong)

    def with_hits_moved(self, truth: Array, predicted: Array, weight: Array) -> "Counts":
        """A batch, each member with `weight` of one class's hits predicted as another class."""
        return self._changed(truth, predicted, -weight, weight)

    def _changed(self, truth: Array, predicted: Array, right: Array, wrong: Array) -> "Counts":
        each = self.classes
        if len(each.hits) <= 2:  # a change touches two classes, so leaving out the others would save nothing
            labels = np.arange(len(each.hits))[:, None]
            is_truth = truth == labels
            hits, misses = each.hits[:, None] + right * is_truth, each.misses[:, None] + wrong * is_truth
            return Counts(Totals(hits, misses, each.false_alarms[:, None] + wrong * (predicted == labels)))
        touched = np.stack([truth, predicted])
        before = Totals(each.hits[touched], each.misses[touched], each.false_alarms[touched])
        after = Totals(before.hits.copy(), before.misses.copy(), before.false_alarms.copy())
        after.hits[0] += right
        after.misses[0] += wrong
        after.false_alarms[1] += wrong
        return Counts(after, (each, before))


class ConfusionCells(Summary[Counts]):
    """The occupied cells of a confusion matrix: `truth`, `predicted` and `weight` hold one entry for each.

    `predicted` is `NO_ANSWER` for the rows on which the model abstained.
    """

    def __init__(self, sample: Sample, labels: Array) -> None:
        self.sample, self.labels = sample, labels
        size = sample.class_count
        columns = size + 1  # the first is for no answer
        cell_of_row = sample.truth.astype(code_type(size * columns)) * columns + labels
        cell_of_row -= NO_ANSWER
        cells, self.cells = _occupied(cell_of_row, size * columns)
        self.truth, column = np.divmod(cells, columns)
        self.predicted = column + NO_ANSWER
        unweighted = sample.weights is None
        self.weight = self.cells.sizes.astype(float) if unweighted else sample.tally(self.cells.of_row, len(cells))
        hit = self.truth == self.predicted
        hits = np.bincount(self.truth, self.weight * hit, size)
        misses = np.bincount(self.truth, self.weight * ~hit, size)
        self.counts = Counts(Totals(hits, misses, np.bincount(column, self.weight * ~hit, columns)[1:]))
        self._with_misses: dict[bytes, Counts] = {}  # every count metric asks for the same

    def whole(self) -> Counts:
        return self.counts

    def matrix(self) -> Array:
        """Truth by prediction. A row with no answer has label 0."""
        matrix = np.zeros((self.sample.class_count,) * 2)
        np.add.at(matrix, (self.truth, self.predicted.clip(0)), self.weight)
        return matrix

    def kinds(self) -> Kinds | None:
        return self.cells if self.sample.weights is None else None

    def left_out(self) -> Iterator[Counts]:
        sample = self.sample
        if sample.weights is None or self._typical_weight:
            yield self._without_each_cell
            return
        for rows in chunks(len(sample)):
            yield self.counts.plus(sample.truth[rows], self.labels[rows], -sample.weights[rows])

    def influence(self, effects: Array, sample: Sample, by_class: bool = False) -> Influence:
        if self._typical_weight:
            effects = sample.weighted((effects / self._typical_weight).take(self.cells.of_row))
        return super().influence(effects, sample, by_class)

    @lazy
    def _typical_weight(self) -> float | None:
        """If all rows are light: the weight whose effect, scaled to each row's, keeps the jackknife's bias too."""
        weights, each = self.sample.weights, self.counts.classes
        if weights is None or not are_light(weights, np.append(each.actual, each.predicted)):
            return None
        return float(np.square(weights).sum() / self.sample.weight)

    @lazy
    def _without_each_cell(self) -> Counts:
        return self.counts.plus(self.truth, self.predicted, -(self._typical_weight or 1.0))

    def with_misses(self, shares: Array) -> Counts:
        asked = shares.tobytes()
        if asked not in self._with_misses:
            self._with_misses[asked] = self.counts.with_hits_moved(
                *self._likely_mixups, self.counts.classes.hits * shares
            )
        return self._with_misses[asked]

    @property
    def _likely_mixups(self) -> tuple[Array, Array]:
        """Each class is taken for the largest, and that one for the smallest, whose precision suffers most."""
        each = self.counts.classes
        by_size = np.lexsort([-each.actual, ~each.present])
        largest, smallest = by_size[0], by_size[max(int(each.present.sum()) - 1, 1)]
        labels = np.arange(len(by_size))
        return labels, np.where(labels == largest, smallest, largest)

    def without_group_parts(self) -> Counts | None:
        return None if self.sample.groups is None else self._without_group_parts

    @lazy
    def _without_group_parts(self) -> Counts:
        sample, each = self.sample, self.counts.classes
        assert sample.groups is not None
        of_group = sample.groups * np.int64(sample.class_count)
        parts, part_of = np.unique([of_group + sample.truth, of_group + self.labels], return_inverse=True)
        as_truth, as_prediction = part_of.reshape(2, -1)
        hit, label = sample.truth == self.labels, parts[None] % sample.class_count
        before = Totals(each.hits[label], each.misses[label], each.false_alarms[label])
        after = Totals(
            before.hits - np.bincount(as_truth, sample.weighted(hit), len(parts)),
            before.misses - np.bincount(as_truth, sample.weighted(~hit), len(parts)),
            before.false_alarms - np.bincount(as_prediction, sample.weighted(~hit), len(parts)),
        )
        return Counts(after, (each, before))


def _occupied(cell_of_row: Array, cell_count: int) -> tuple[Array, Kinds]:
    if cell_count > 4 * len(cell_of_row):  # a table of all cells would outweigh the rows
        cells, of_row, sizes = np.unique(cell_of_row, return_inverse=True, return_counts=True)
        return cells, Kinds(sizes, of_row)
    sizes = bincount(cell_of_row, None, cell_count)
    cells = np.flatnonzero(sizes)
    return cells, Kinds(sizes[cells], (np.cumsum(sizes > 0) - 1).astype(code_type(len(cells)))[cell_of_row])
