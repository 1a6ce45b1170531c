"""From a two-class score to labels: by the default cut, or by the user's threshold."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.schema.classes import Classes
from evalreport.schema.entries import Entry
from evalreport.sources.column import Column
from evalreport.stats.rows import Prediction


@dataclass(frozen=True)
class Reading:
    prediction: Prediction
    notes: tuple[str, ...] = ()
    is_rescaled: bool = False  # the scores are not in their column's units
    guessed_owner_of: Column | None = None  # a score that nothing but the default ties to the positive class


def refuse_other_scale(entry: Entry, reading: Reading, threshold: float) -> None:
    """A threshold meant for other units would call every row positive, or none."""
    scores = reading.prediction.scores
    assert scores is not None
    if reading.prediction.is_probability:
        scale, fits = "probability, from 0 to 1", 0 <= threshold <= 1.01 and (threshold > 0 or not reading.is_rescaled)
        fits = fits or (not scores.min() and -0.01 <= threshold <= 0)
    else:
        low, high = float(scores.min()), float(scores.max())
        scale, slack = f"score, from {low:.4g} to {high:.4g}", (max(-low, high) or 1) / 50
        fits = not reading.is_rescaled or low - slack <= threshold <= high + slack
    if not fits:
        raise EvalReportError(
            f"{entry.table.origin.name}: --threshold {threshold:g} is off the scale that it cuts: the positive class's "
            f"{scale}."
        )


def follow_from(labels: Array, scores: Array) -> bool:
    """Whether the two could be one model's, allowing for thresholds that differ a little between rows."""
    step = len(labels) // 100_000 + 1
    ones, zeros = (scores[::step][labels[::step] == label] for label in (1, 0))
    if not len(ones) or not len(zeros):
        return True
    low, high = sorted((ones, zeros), key=np.mean)
    return bool(np.quantile(low, 0.9) <= np.quantile(high, 0.1))


def _refuse_unclear_cut(entry: Entry, scores: Array, truth: Array) -> None:
    """A regression on 0 and 1 strays a little below 0, but is no margin: cut there, it flags most rows."""
    is_near_probability = len(scores) >= 50 and scores.min() > -0.5 and scores.max() < 1.5
    if is_near_probability and not truth.all() and scores[truth == 0].mean() > 0:
        raise entry.score_columns[0].cells.refuse_column(
            f"runs from {scores.min():.2g} to {scores.max():.2g}, so it could be a margin or a rough probability. "
            "Say where to cut it, with --threshold 0 or --threshold 0.5"
        )


def with_labels(entry: Entry, reading: Reading, classes: Classes, threshold: float | None) -> Reading:
    prediction = reading.prediction
    scores = prediction.scores
    assert scores is not None
    if threshold is None and prediction.values is not None:
        return reading
    if threshold is None and not prediction.is_probability and not scores.min() < 0 < scores.max():
        note = "The scores have no natural threshold, so they are only ranked; --threshold gives labels."
        return replace(reading, notes=(*reading.notes, note))
    if threshold is None and not prediction.is_probability:
        _refuse_unclear_cut(entry, scores, entry.truth.codes(classes.positions))
    cut = threshold if threshold is not None else 0.5 if prediction.is_probability else 0.0
    # In the precision of the column, as the model's own code would compare: there a score of 0.7 reaches 0.7.
    precision = np.float64 if reading.is_rescaled else entry.score_columns[0].cells.precision
    labelled = replace(prediction, values=(scores >= precision(cut)).view(np.int8), threshold=cut)
    note = f"A row is called positive from a {'probability' if prediction.is_probability else 'score'} of {cut} up."
    return replace(reading, prediction=labelled, notes=(*reading.notes, note))
