"""Metrics that are functions of the means of per-row losses."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from evalreport.metrics.jackknife import Summary
from evalreport.rows import Array

if TYPE_CHECKING:
    from evalreport.metrics.run import Run

Loss = Callable[["Run"], Array]
Mean = Callable[[Loss], Array]


class Means(Summary[Mean]):
    """Made anew for each metric, so that its per-row losses are freed with it."""

    def __init__(self, run: "Run") -> None:
        self.run = run
        self._losses: dict[Loss, tuple[Array, Array]] = {}

    def whole(self) -> Mean:
        return lambda loss: self._weighted(loss)[1] / self.run.sample.weight

    def left_out(self) -> Mean:
        sample = self.run.sample

        def mean_of_others(loss: Loss) -> Array:
            losses, total = self._weighted(loss)
            others: Array = np.subtract(total, losses, dtype=float)
            others /= sample.weight - (1 if sample.weights is None else sample.weights)
            return others

        return mean_of_others

    def _weighted(self, loss: Loss) -> tuple[Array, Array]:
        if loss not in self._losses:
            losses = self.run.sample.weighted(loss(self.run))
            self._losses[loss] = losses, losses.sum(dtype=float)
        return self._losses[loss]
