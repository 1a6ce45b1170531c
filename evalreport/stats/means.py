"""Metrics that are functions of the means of per-row losses."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from evalreport.common.arrays import Array, chunks
from evalreport.stats.jackknife import Summary

if TYPE_CHECKING:
    from evalreport.stats.run import Run

Loss = Callable[["Run"], Array]
Mean = Callable[[Loss], Array]


def means_of(run: "Run") -> Summary[Mean]:
    """What a family of such metrics names as its summary."""
    return run.means()


class Means(Summary[Mean]):
    """Made anew for each metric, so that its per-row losses are freed with it."""

    def __init__(self, run: "Run") -> None:
        self.run = run
        self._losses: dict[Loss, tuple[Array, Array]] = {}

    def whole(self) -> Mean:
        return lambda loss: self._weighted(loss)[1] / self.run.sample.weight

    def left_out(self) -> Iterator[Mean]:
        return (partial(self._mean_without, rows) for rows in chunks(len(self.run.sample)))

    def _mean_without(self, rows: slice, loss: Loss) -> Array:
        sample, (losses, total) = self.run.sample, self._weighted(loss)
        return np.asarray(
            (total - losses[rows]) / (sample.weight - (1 if sample.weights is None else sample.weights[rows]))
        )

    def _weighted(self, loss: Loss) -> tuple[Array, Array]:
        if loss not in self._losses:
            losses = self.run.sample.weighted(loss(self.run))
            self._losses[loss] = losses, losses.sum(dtype=float)
        return self._losses[loss]
