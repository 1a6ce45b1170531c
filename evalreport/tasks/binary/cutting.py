"""Thresholds as numbers that people can type, and the labels that they give."""

from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.ranking import Levels
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run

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


def cut_at(run: Run, threshold: float) -> Run:
    """As in the model's own code, a score of 0.7 in single precision reaches a threshold of 0.7."""

    def labelled(rows: Run) -> Prediction:
        flagged = (rows.scores >= threshold) | (rows.scores == np.float32(threshold))
        return replace(rows.prediction, values=flagged.view(np.int8), threshold=threshold, abstained=None)

    return run.predicting(labelled)


def own_threshold(run: Run) -> float | None:
    """The cut that gives the run's labels, if there is one."""
    if run.prediction.threshold is not None or not run.has("predictions"):
        return run.prediction.threshold
    minus_at, below = run.total(_nearest_to_cut, np.maximum)
    return float(shortest_between(below[None], -minus_at[None])[0]) if -np.inf < below < -minus_at < np.inf else None


def _nearest_to_cut(run: Run) -> Array:
    """Minus the lowest score that is flagged, and the highest that is not."""
    flagged, scores = run.values == 1, run.scores
    return np.array([-scores.min(where=flagged, initial=np.inf), scores.max(where=~flagged, initial=-np.inf)])
