"""One batch of a run's rows, with the bucket that each row falls in."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.means import Loss
from evalreport.stats.run import FOLDS, Run

if TYPE_CHECKING:
    from evalreport.engines.merged.grid import Grid
    from evalreport.engines.merged.questions import Address
    from evalreport.tasks.mistakes import RowNames

# The jackknife over B buckets gives a standard error to within 1/√(2B), here 1.1%. With 256 it was 9% off.
BUCKET_BITS = 12
BUCKETS = 2**BUCKET_BITS


def buckets_of(hashes: Array) -> Array:
    return (hashes >> np.uint64(64 - BUCKET_BITS)).view(np.int64)


def signs_of(hashes: Array) -> Array:
    """Groups that share a bucket add up with random signs, so the square of the sum estimates their squares."""
    return np.asarray((hashes & np.uint64(1)) * 2.0 - 1)


@dataclass(frozen=True, eq=False)
class Rows(Run):
    """Its sample has no groups: a group's rows lie in many batches, and meet only in their bucket."""

    keys: Array  # a hash of each row's id, or else of its place
    places: Array
    units: Array  # a hash of each row's group, or else its key
    names: "RowNames"
    beside: Callable[["Address"], "Rows | None"]  # another run, if it has the same rows here in the same order
    anchor: Run | None = None  # a few rows, the same for every batch

    @lazy
    def buckets(self) -> Array:
        return buckets_of(self.units)

    @lazy
    def signs(self) -> Array:
        return signs_of(self.units)

    @lazy
    def folds(self) -> Array:
        return self.buckets % FOLDS

    def take(self, rows: Array) -> Self:
        taken = self.on(self.sample.take(rows), rows)
        return replace(taken, keys=self.keys[rows], places=self.places[rows], units=self.units[rows])

    def where(self, is_chosen: Callable[[Run], Array]) -> Self:
        return self.take(np.flatnonzero(is_chosen(self)))

    @lazy
    def _levels(self) -> dict["Grid", Array]:
        return {}

    def levels_on(self, grid: "Grid", values: Loss) -> Array:
        """Finding them costs more than all else, so every question of a pass shares them."""
        if grid not in self._levels:
            self._levels[grid] = grid.levels_of(values(self))
        return self._levels[grid]

    def centred(self, values: Loss) -> Array:
        """A variance does not depend on the centre, but every batch must use the same one."""
        assert self.anchor is not None
        return np.asarray(values(self) - float(np.median(values(self.anchor))))
