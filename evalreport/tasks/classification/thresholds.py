"""Thresholds as numbers that people can type."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.ranking import Levels

_MOST_DIGITS = 15  # a double holds no more


def shortest_between(below: Array, at: Array) -> Array:
    """For each pair, the number with the fewest digits that is above `below` and at most `at`.

    Many models compute in single precision, where 0.7 is 0.69999999; it must not flag that score by accident.
    """
    below, at = np.asarray(below, float), np.asarray(at, float)
    single_below, single_at = below.astype(np.float32), at.astype(np.float32)
    middle = below / 2 + at / 2
    decimals = np.arange(_MOST_DIGITS)[:, None] - np.floor(np.log10(np.abs(middle)))
    up, down = 10.0 ** decimals.clip(min=0), 10.0 ** (-decimals).clip(min=0)  # 10⁻¹ is not exact, but 10 is
    rounded = np.rint(middle * up / down) / up * down
    choices = np.vstack([np.full_like(at, 0.5), np.zeros_like(at), rounded, at])
    fits = (below < choices) & (choices <= at)
    fits &= (choices.astype(np.float32) > single_below) | (single_below == single_at)
    fits[-1] = True
    return np.asarray(choices[fits.argmax(axis=0), np.arange(len(at))])


def thresholds_flagging(levels: Levels, flagged: Array) -> Array:
    """The thresholds that flag just the highest so many levels."""
    lowest, highest = float(levels.lowest[-1]), float(levels.highest[0])
    last = len(levels.lowest) - 1
    below = np.where(flagged > last, lowest - (abs(lowest) or 1) / 100, levels.highest[np.minimum(flagged, last)])
    at = np.where(flagged == 0, highest + (abs(highest) or 1) / 100, levels.lowest[flagged - 1])
    return shortest_between(below, at)
