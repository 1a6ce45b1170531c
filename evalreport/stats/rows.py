"""Checked per-row arrays: the test rows, and what a model said about them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from evalreport.common.arrays import Array, bincount, pick
from evalreport.common.lazy import lazy

# A group may hold all of a class, and then nothing would be left to divide by.
_LEAST_LEFT = 0.3
JUST_BESIDE = np.array([1 - 1e-13, 1 + 1e-13])  # sums of weights round


class Ordered:
    """Sorted values, with their weights if they have any."""

    def __init__(self, values: Array, weights: Array | None) -> None:
        if weights is None:
            self.values, self.cumulative = np.sort(values), None
        else:
            order = np.argsort(values)
            self.values, self.cumulative = values[order], np.cumsum(weights[order])

    def at(self, share: float) -> float:
        """Midway between two rows where the share falls exactly between them, as scikit-learn does."""
        if self.cumulative is None:
            position = share * len(self.values)
            sides = np.array([np.ceil(position) - 1, np.floor(position)])
        else:
            sides = np.searchsorted(self.cumulative, share * self.cumulative[-1] * JUST_BESIDE)
        return float(self.values[sides.clip(0, len(self.values) - 1).astype(int)].mean())


def rows_by_class(labels: Array, rows: Array, class_count: int) -> list[Array]:
    """These rows, split by their label. Those with no answer are left out."""
    rows = rows[np.argsort(labels[rows], kind="stable")]
    return np.split(rows, np.searchsorted(labels[rows], np.arange(class_count)))[1:]


def leverage(together: Array, alone: Array | float, whole: Array | float) -> Array:
    """From the weights of a row's group, of the row, and of all the rows in the mean."""
    least = whole * _LEAST_LEFT
    return np.asarray(np.maximum(whole - alone, least) / np.maximum(whole - together, least))


@dataclass(frozen=True, eq=False)
class Sample:
    """The test rows. Runs that can be compared share one of these."""

    truth: Array  # class codes (of two, 1 is the positive), or measurements
    class_count: int = 0  # 0 for regression
    weights: Array | None = None  # all above zero
    groups: Array | None = None  # codes from 0, each in use
    amounts: Mapping[str, Array] = field(default_factory=dict)  # other numbers that a metric reads, such as costs

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Array) -> Self:
        groups = None if self.groups is None else np.unique(self.groups[rows], return_inverse=True)[1]
        amounts = {name: values[rows] for name, values in self.amounts.items()}
        return replace(self, truth=self.truth[rows], weights=pick(self.weights, rows), groups=groups, amounts=amounts)

    @property
    def is_plain(self) -> bool:
        """All rows are independent and count alike."""
        return self.weights is None and self.groups is None

    @lazy
    def weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    @lazy
    def units(self) -> int:
        """How many independent observations there are."""
        return len(self) if self.groups is None else int(self.groups.max()) + 1

    @lazy
    def group_size(self) -> float:
        """Of the group that a typical row is in."""
        return 1.0 if self.groups is None else float(np.square(np.bincount(self.groups)).sum() / len(self))

    @lazy
    def class_rows(self) -> Array:
        return bincount(self.truth, None, self.class_count)

    @lazy
    def class_weights(self) -> Array:
        return self.class_rows.astype(float) if self.weights is None else self.tally(self.truth, self.class_count)

    @lazy
    def class_support(self) -> Array:
        """For each class, the number of equal, independent rows that its rows are worth."""
        if self.groups is None:
            squares = self.class_rows if self.weights is None else np.bincount(self.truth, self.weights**2)
        else:
            squares = np.bincount(self.truth, self.weighted(self._part_weight))
        squares = np.pad(squares, (0, self.class_count - len(squares)))
        return np.asarray(self.class_weights**2 / np.where(squares > 0, squares, 1))

    @lazy
    def _part_weight(self) -> Array:
        """For each row, the weight of its group's rows of its class."""
        assert self.groups is not None
        parts, part_of_row = np.unique(self.groups * np.int64(self.class_count) + self.truth, return_inverse=True)
        return np.asarray(self.tally(part_of_row, len(parts))[part_of_row])

    @lazy
    def group_leverage(self) -> Array:
        """How much more each row moves a mean when its whole group goes than when it goes alone."""
        assert self.groups is not None
        return self._leverage(self.tally(self.groups, self.units)[self.groups], self.weight)

    @lazy
    def group_leverage_by_class(self) -> Array:
        """The same, for a mean over the row's class."""
        return self._leverage(self._part_weight, self.class_weights[self.truth])

    def _leverage(self, together: Array, whole: Array | float) -> Array:
        return leverage(together, 1.0 if self.weights is None else self.weights, whole)

    @lazy
    def support(self) -> float:
        return self.support_of(np.ones(len(self), bool))

    def support_of(self, mask: Array) -> float:
        """The number of equal, independent rows that these rows are worth (Kish's effective size)."""
        if self.is_plain:
            return float(np.count_nonzero(mask))
        weights = self.weighted(mask)
        if self.groups is not None:
            weights = np.bincount(self.groups, weights)
        return float(weights.sum() ** 2 / np.square(weights).sum()) if mask.any() else 0.0

    @property
    def by_class(self) -> "Sample":
        """Rows that can stand for these, for a run that treats all rows of a class alike."""
        return self

    @lazy
    def mean_truth(self) -> float:
        return self.mean(self.truth)

    @lazy
    def median_truth(self) -> float:
        return Ordered(self.truth, self.weights).at(0.5)

    @lazy
    def centred_truth(self) -> Array:
        return self.centred(self.truth)

    def centred(self, values: Array) -> Array:
        """Deviations from the mean, exactly zero for a constant."""
        return np.zeros(len(self)) if values.min() == values.max() else values - self.mean(values)

    def weighted(self, values: Array) -> Array:
        return values if self.weights is None else values * self.weights

    def mean(self, values: Array) -> float:
        return float(self.weighted(values).sum(dtype=float) / self.weight)

    def as_counts(self, weights: Array) -> list[Any]:
        """As nested lists, of whole numbers unless the rows have weights."""
        return list((weights.astype(np.int64) if self.weights is None else weights).tolist())

    def tally(self, codes: Array, size: int) -> Array:
        """The weight of the rows under each code."""
        return bincount(codes, self.weights, size).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class Prediction:
    """What one model said about the rows of a sample."""

    values: Array | None = None  # class codes, or measurements
    scores: Array | None = None  # of the positive class; with more classes, shaped (classes, rows)
    is_probability: bool = False
    ranked_by: Array | None = None  # the raw scores, where turning them into probabilities may have merged some
    confidence: Array | None = None  # the probability of the predicted class, with more than two classes
    threshold: float | None = None  # the cut that made `values`, if they were not supplied
    abstained: Array | None = None  # beside two classes: rows with no answer. They have label 0, and are wrong

    def take(self, rows: Array) -> Self:
        per_row: dict[str, Any] = {name: pick(values, rows) for name, values in vars(self).items() if np.ndim(values)}
        return replace(self, **per_row)

    def equals(self, other: Self) -> bool:
        return all(np.array_equal(mine, vars(other)[name]) for name, mine in vars(self).items() if name != "threshold")
