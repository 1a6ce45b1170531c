"""The levels on which all batches count their scores, so that the counts add."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evalreport.common.arrays import Array

# Between two neighbours of a sample lie anything from none to several times their share of all rows. Between every
# eighth value, that evens out.
_STRIDE = 8
_CURVE_POINTS = 2**12  # levels at the quantiles of all scores, which draw the curves where there are no positives


@dataclass(frozen=True, eq=False)
class Grid:
    edges: Array  # rising; level i holds the values from edges[i - 1] up to, but not including, edges[i]

    @classmethod
    def at_quantiles(cls, sampled: Array, size: int) -> Self:
        """A value that the sample repeats gets a level to itself."""
        knots = np.sort(sampled.astype(float))
        edges = np.interp(np.linspace(0, len(knots) - 1, size), np.arange(len(knots)), knots)
        repeated = np.intersect1d(edges, knots[1:][knots[1:] == knots[:-1]])
        return cls(np.union1d(edges, np.nextafter(repeated, np.inf)))

    @classmethod
    def for_ranking(cls, scores: Array, is_positive: Array, size: int) -> Self:
        """From a sample, which is taken to stand for many more rows, spread evenly between its own."""
        marks = np.sort(scores[is_positive])
        knots = np.unique(
            np.concatenate([marks[::_STRIDE], marks[:_STRIDE], marks[-_STRIDE:], [scores.min(), scores.max()]])
        )
        coarse = cls.at_quantiles(scores, min(size, _CURVE_POINTS))
        if len(knots) < 2:
            return coarse
        positives, negatives = (np.histogram(scores[rows], knots)[0] + 0.5 for rows in (is_positive, ~is_positive))
        return coarse.refined(knots[:-1], knots[1:], positives, negatives, size)

    def refined(self, lows: Array, highs: Array, positives: Array, negatives: Array, size: int) -> Self:
        """With about `size` more edges in these rising stretches, where rows of unknown order would matter most.

        Cut into k levels, a stretch's doubt falls to a kth. The sum is least with k as the root of the doubt.
        """
        tp, fp = (np.cumsum(each[::-1])[::-1] for each in (positives, negatives))
        of_precision = (positives * fp + negatives * tp) / (tp + fp) ** 2
        roots = np.sqrt(positives * (of_precision + negatives / fp[0])) * (lows < highs)
        pieces = (roots * (size / (roots.sum() or 1))).astype(np.intp) + 1
        stretch = np.repeat(np.arange(len(pieces)), pieces)
        share = (np.arange(len(stretch)) - (np.cumsum(pieces) - pieces)[stretch]) / pieces[stretch]
        return type(self)(np.union1d(self.edges, lows[stretch] * (1 - share) + highs[stretch] * share))

    def __len__(self) -> int:
        return len(self.edges) + 1

    def levels_of(self, values: Array) -> Array:
        """Sorting first is five times as fast, since the search then stays in the processor's cache."""
        order = np.argsort(values)
        levels = np.empty(len(values), np.intp)
        levels[order] = np.searchsorted(self.edges, values.take(order), "right")
        return levels
