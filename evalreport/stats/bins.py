"""Scores, reduced to narrow bins. Calibration and score distributions merge these."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.rows import Sample

BINS = 1000


class Bins:
    """Equal bins from `low` to `high`, each closed on the right, with the weight of either outcome in them."""

    def __init__(self, sample: Sample, scores: Array, outcome: Array, low: float, high: float) -> None:
        self.low, self.high = low, high
        position = np.subtract(scores, low, dtype=float)
        position *= BINS / (high - low or 1)
        index = np.ceil(position, out=position).clip(1, BINS, out=position).astype(np.intp)
        del position
        index -= 1
        self.of_row = index.astype(np.int16)
        self.score_sums = np.bincount(index, sample.weighted(scores), BINS)
        index <<= 1
        index += outcome
        self.failures, self.successes = sample.tally(index, 2 * BINS).reshape(BINS, 2).T

    def holds(self, start: int, end: int) -> Array:
        """Which rows lie in these bins."""
        return (self.of_row >= start) & (self.of_row < end)

    def calibration_error(self) -> Array:
        gaps = (self.successes - self.score_sums).reshape(10, -1).sum(axis=1)
        return np.asarray(np.abs(gaps).sum() / (self.successes + self.failures).sum())
