"""Scores, reduced to narrow bins. Calibration and score distributions merge these."""

import numpy as np

from evalreport.common.arrays import Array, bincount, chunks
from evalreport.stats.rows import Sample

BINS = 1000


class Bins:
    """Equal bins from `low` to `high`, each closed on the right, with the weight of either outcome in them."""

    def __init__(self, sample: Sample, scores: Array, outcome: Array, low: float, high: float) -> None:
        self.low, self.high = low, high
        self.of_row = np.empty(len(scores), np.int16)
        for rows in chunks(len(scores)):
            position = np.subtract(scores[rows], low, dtype=float) * (BINS / (high - low or 1))
            self.of_row[rows] = np.ceil(position).clip(1, BINS) - 1
        self.score_sums = bincount(self.of_row, sample.weighted(scores), BINS)
        self.failures, self.successes = sample.tally(2 * self.of_row + outcome, 2 * BINS).reshape(BINS, 2).T

    def holds(self, start: int, end: int) -> Array:
        """Which rows lie in these bins."""
        return (self.of_row >= start) & (self.of_row < end)

    def calibration_error(self) -> Array:
        gaps = (self.successes - self.score_sums).reshape(10, -1).sum(axis=1)
        return np.asarray(np.abs(gaps).sum() / (self.successes + self.failures).sum())
