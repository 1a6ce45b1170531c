"""The closed-form jackknife: from each row's effect on a metric to a variance, alone or for a pair of runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from evalreport.common.arrays import Array, bincount, chunks, code_type
from evalreport.stats.rows import Sample

View = TypeVar("View")


@dataclass(frozen=True, eq=False)
class Kinds:
    """Rows of one kind, such as one confusion cell, have the same effect, so it is computed once for them all."""

    sizes: Array
    of_row: Array
    _joint: dict[int, tuple[Self, Array, Array, Array]] = field(default_factory=dict)

    def joint(self, other: Self) -> tuple[Array, Array, Array]:
        """Each pair of kinds that occurs, and its number of rows."""
        if id(other) not in self._joint:
            count = len(self.sizes) * len(other.sizes)
            sizes = bincount(self.of_row.astype(code_type(count)) * len(other.sizes) + other.of_row, None, count)
            pairs = np.flatnonzero(sizes)
            self._joint[id(other)] = other, *np.divmod(pairs, len(other.sizes)), sizes[pairs]
        return self._joint[id(other)][1:]


class Summary(Generic[View]):
    """A run, reduced to what one family of metrics needs. Their formulas read a view of it.

    `left_out` is the same view with a batch axis, so one formula gives both a value and its leave-one-out values.
    """

    def whole(self) -> View:
        raise NotImplementedError

    def left_out(self) -> Iterator[View]:
        """Without each row in turn, or one row of each kind; in one batch or several."""
        raise NotImplementedError

    def kinds(self) -> Kinds | None:
        return None

    def with_misses(self, shares: Array) -> View | None:
        """With each class in turn losing that share of its hits, if the summary knows of classes."""
        return None

    def without_group_parts(self) -> View | None:
        """Without each group's part in each class in turn, if rows come in groups."""
        return None

    def influence(self, effects: Array, sample: Sample, by_class: bool = False) -> "Influence":
        """Centre the value minus each leave-one-out value, in place, and sum it within groups."""
        kinds = self.kinds()
        if kinds:
            effects[kinds.sizes == 0] = 0
        mean = float((effects * kinds.sizes if kinds else effects).sum() / len(sample))
        effects -= mean
        bias = -mean * (len(sample) - 1)
        if sample.groups is None:
            return Influence(effects, kinds, bias)
        leverage = sample.group_leverage_by_class if by_class else sample.group_leverage
        of_groups = np.bincount(sample.groups, (effects[kinds.of_row] if kinds else effects) * leverage)
        # Roughly: bias comes from how much the classes' sizes vary, and rows in groups vary that much more.
        return Influence(of_groups, None, bias * sample.group_size, sample.support)


class Uncertainty(NamedTuple):
    variance: float
    freedom: float  # few, when few rows carry the variance

    def plus(self, other: "Uncertainty") -> "Uncertainty":
        """Of the sum of two independent parts, with Satterthwaite's degrees of freedom."""
        total = self.variance + other.variance
        if not total:
            return self
        return Uncertainty(total, 1 / sum((part.variance / total) ** 2 / part.freedom for part in (self, other)))

    def is_flat(self, scale: float) -> bool:
        """No row moves the metric, beyond rounding."""
        return math.sqrt(self.variance) <= 1e-10 * abs(scale)


@dataclass(frozen=True, eq=False)
class Influence:
    """The centred effect of each independent unit on a metric."""

    effects: Array
    kinds: Kinds | None = None
    bias: float = 0.0
    support: float = math.inf  # groups of unequal size are worth fewer than their number

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        """On the mean of several metrics of the same units."""
        effects = np.zeros(len(parts[0]))
        for part in parts:
            effects += part._at(slice(None))
        return cls(effects / len(parts), None, sum(part.bias for part in parts) / len(parts), parts[0].support)

    def __len__(self) -> int:
        return len(self.kinds.of_row if self.kinds else self.effects)

    def spread(self) -> Uncertainty:
        parts = chunks(len(self.effects))
        sizes = self.kinds.sizes if self.kinds else None
        return self._spread([_powers(self.effects[at], None if sizes is None else sizes[at]) for at in parts])

    def spread_with(self, other: Self, sign: float) -> Uncertainty:
        """Of this metric plus `sign` times another, on the same rows."""
        if self.kinds and other.kinds and len(self.effects) * len(other.effects) <= len(self):
            mine, theirs, sizes = self.kinds.joint(other.kinds)
            return self._spread([_powers(self.effects[mine] + sign * other.effects[theirs], sizes)])
        combine = np.add if sign > 0 else np.subtract
        return self._spread([_powers(combine(self._at(rows), other._at(rows))) for rows in chunks(len(self))])

    def _spread(self, powers: list[Array]) -> Uncertainty:
        (second, fourth), units = np.sum(powers, axis=0), len(self)
        excess = fourth - second**2 / units
        freedom = min(2 * second**2 / excess if excess > 0 else units, units - 1, self.support - 1)
        return Uncertainty(float(second * (units - 1) / units), max(float(freedom), 2.0))

    def _at(self, rows: slice) -> Array:
        return self.effects.take(self.kinds.of_row[rows]) if self.kinds else self.effects[rows]


def _powers(effects: Array, sizes: Array | None = None) -> Array:
    """The sums of the second and fourth powers. No BLAS: its result depends on the number of threads."""
    squares = np.square(effects)
    counted = squares if sizes is None else squares * sizes
    return np.array([counted.sum(), np.einsum("i,i", counted, squares)])
