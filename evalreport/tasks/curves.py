"""Curves, thinned to what a figure can show. Every point that is kept is exact."""

from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.details import Curve

POINTS = 100
HISTOGRAM_BINS = 20


def as_curve(x: Array, y: Array, at: Array | Sequence[float] = ()) -> Curve:
    return Curve(x.tolist(), y.tolist(), np.asarray(at).tolist())


def thinned(x: Array, y: Array, points: int) -> Array:
    """Indices evenly spaced along the line, with both ends of every long stretch."""
    length = np.concatenate([[0], np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))])
    stretch = np.floor(length * (points / (length[-1] or 1)))
    step = np.diff(stretch)
    return np.flatnonzero(np.concatenate([[True], step > 0]) | np.concatenate([step > 1, [True]]))


def histogram(low: float, high: float, shares: Array) -> Curve:
    edges = np.linspace(low, high, len(shares) + 1)
    return as_curve((edges[:-1] + edges[1:]) / 2, shares)
