"""Rows that each hold a set of labels, and each label as a question with two answers."""

from collections.abc import Callable
from typing import Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run

Result = TypeVar("Result")


class LabelSample(Sample):
    """`truth` is a mask shaped (rows, labels), and a row is of every class that it has the label of.

    A prediction's `values` and `scores` are shaped (labels, rows).
    """

    @classmethod
    def of(cls, by_label: Array) -> Self:
        return cls(by_label.T, len(by_label))

    @lazy
    def by_label(self) -> Array:
        return np.ascontiguousarray(self.truth.T)

    @lazy
    def of_each_label(self) -> list[Sample]:
        return [Sample(truth.view(np.int8), 2, self.weights, self.groups) for truth in self.by_label]

    def weight_of_each(self, by_label: Array) -> Array:
        """The weight of the rows that a mask holds, for each label."""
        if self.weights is None:
            return np.fromiter(map(np.count_nonzero, by_label), float)
        return np.asarray(np.einsum("ij,j->i", by_label, self.weights))

    @lazy
    def class_rows(self) -> Array:
        return np.fromiter(map(np.count_nonzero, self.by_label), int)

    @lazy
    def class_weights(self) -> Array:
        return self.weight_of_each(self.by_label)

    @lazy
    def class_support(self) -> Array:
        return np.fromiter(map(self.support_of, self.by_label), float)

    @lazy
    def group_leverage_by_class(self) -> Array:
        """A row has no one class to be weighed within."""
        return self.group_leverage


def label_sample(sample: Sample) -> LabelSample:
    assert isinstance(sample, LabelSample)
    return sample


def once_per_run(compute: Callable[[Run], Result]) -> Callable[[Run], Result]:
    """Like one of the run's own lazy attributes. The result must not refer to the run, or neither is ever freed."""
    results: WeakKeyDictionary[Run, Result] = WeakKeyDictionary()

    def cached(run: Run) -> Result:
        if run not in results:
            results[run] = compute(run)
        return results[run]

    return cached


@once_per_run
def label_runs(run: Run) -> list[Run]:
    """A two-class run for each label."""
    values, scores, ranked_by = run.prediction.values, run.prediction.scores, run.prediction.ranked_by

    def of_label(label: int) -> Prediction:
        return Prediction(
            values=None if values is None else values[label].view(np.int8),
            scores=None if scores is None else scores[label],
            ranked_by=None if ranked_by is None else ranked_by[label],
        )

    return [Run(sample, of_label(label)) for label, sample in enumerate(label_sample(run.sample).of_each_label)]


def with_labels_only(run: Run, labels: Array) -> Run:
    sample, prediction = run.sample, run.prediction
    values, scores, ranked_by = (
        None if each is None else each[labels] for each in (prediction.values, prediction.scores, prediction.ranked_by)
    )
    fewer = LabelSample(sample.truth[:, labels], len(labels), sample.weights, sample.groups)
    return Run(fewer, Prediction(values, scores, ranked_by=ranked_by))
