"""Named running totals. Those of different batches merge into those of all their rows."""

import operator
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from evalreport.common.arrays import Array

Combine = Callable[[Any, Any], Any]


def _in_place(combine: np.ufunc, total: Array, more: Array) -> Array:
    return np.asarray(combine(total, more, out=total))


class Sums:
    """Each total remembers how it combines. Large ones are updated in place, so a batch costs only its own rows."""

    def __init__(self) -> None:
        self.is_guess = False  # from a sample of the rows, until a pass has given the true totals
        self._totals: dict[Hashable, tuple[Any, Combine]] = {}

    def __getitem__(self, name: Hashable) -> Any:
        return self._totals[name][0]

    def __contains__(self, name: Hashable) -> bool:
        return name in self._totals

    def values(self) -> list[Any]:
        return [value for value, _ in self._totals.values()]

    def part(self, name: Hashable) -> "Sums":
        """The totals that are kept under this name."""
        if name not in self:
            self.add(name, Sums(), Sums.merged)
        part: Sums = self[name]
        return part

    def add(self, name: Hashable, value: Any, combine: Combine = operator.add) -> None:
        self._totals[name] = combine(self[name], value) if name in self else value, combine

    def tally(self, name: Hashable, codes: Array, size: int, weights: Array | None = None) -> None:
        """The weight of the rows under each code."""
        self._at(name, np.add, 0.0, size, codes, 1.0 if weights is None else weights.astype(float, copy=False))

    def extremes(self, codes: Array, size: int, values: Array) -> None:
        """The "lowest" and the "highest" value under each code."""
        values = values.astype(float, copy=False)
        self._at("lowest", np.minimum, np.inf, size, codes, values)
        self._at("highest", np.maximum, -np.inf, size, codes, values)

    def _at(self, name: Hashable, combine: np.ufunc, empty: float, size: int, codes: Array, values: Any) -> None:
        if name not in self:
            self.add(name, np.full(size, empty), partial(_in_place, combine))
        combine.at(self[name], codes, values)

    def merged(self, other: "Sums") -> "Sums":
        """This one, with the other's added. The other is used up."""
        while other._totals:
            name, (value, combine) = other._totals.popitem()
            self.add(name, value, combine)
        return self
