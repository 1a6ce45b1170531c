"""The labels that a table's scores give as it is read: at the default threshold, or at the user's."""

from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.schema import conventions
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.stats.rows import Prediction
from evalreport.tasks.classification.reading import classes_of


def with_cut(run: RunTable, uncut: Prediction, threshold: float | None) -> Schema:
    """Labels that were supplied win, unless there is a threshold."""
    schema = run.schema
    assert schema.scores
    if threshold is not None:
        _refuse_other_scale(run, uncut, threshold)
    elif run.predicted:
        return schema
    cut = _default_cut(run, uncut) if threshold is None else threshold
    if cut is None:
        note = "The scores have no natural threshold, so they are only ranked; --threshold gives labels."
    else:
        note = f"A row is called positive from a {'probability' if uncut.is_probability else 'score'} of {cut} up."
    return replace(schema, scores=replace(schema.scores, cut=cut), notes=(*schema.notes, note))


def with_labels_at(cut: float, uncut: Prediction, run: RunTable) -> Prediction:
    # In the precision of the column, as the model's own code would compare: there a score of 0.7 reaches 0.7.
    precision = np.float64 if _is_rescaled(run) else run.score_columns[0].cells.precision
    assert uncut.scores is not None
    return replace(uncut, values=(uncut.scores >= precision(cut)).view(np.int8), threshold=cut)


def _is_rescaled(run: RunTable) -> bool:
    """Whether the positive class's score is in other units than its column."""
    scores = run.schema.scores
    assert scores
    if scores.form == "single" and scores.classes[0] != classes_of(run).labels[1]:
        return True
    return scores.scale in ("logit", "percent") or (scores.form == "per_class" and scores.scale == "raw")


def _default_cut(run: RunTable, uncut: Prediction) -> float | None:
    if uncut.is_probability:
        return 0.5
    assert uncut.scores is not None
    column = run.score_columns[0]
    is_named_margin = name_key(column.name) in conventions.MARGIN
    if run.schema.scores and run.schema.scores.form == "single" and not is_named_margin:
        _refuse_rough_probability(run)
    return 0.0 if uncut.scores.min() < 0 < uncut.scores.max() else None


def _refuse_rough_probability(run: RunTable) -> None:
    """A regression on 0 and 1 strays below 0, but is no margin: cut there, it flags most rows.

    However good it is, its mean lies between 0 and 1, and most of its values near that range.
    """
    column = run.score_columns[0]
    numbers = column.numbers()
    if len(run) < 20 or numbers.min() >= 0 or "-1" in classes_of(run).labels:
        return
    # A column that is called a score must look more like a regression than one that is called a prediction.
    needed = 0.9 if name_key(column.name) in conventions.SCORE else 0.5
    share_near_unit_range = (np.abs(numbers - 0.5) < 1).mean()
    if 0 < numbers.mean() < 1 and share_near_unit_range > needed:
        raise column.cells.refuse_column(
            f"runs from {numbers.min():.2g} to {numbers.max():.2g}, so it could be a margin or a rough probability. "
            "Say where to cut it, with --threshold 0 or --threshold 0.5, or add --task regression"
        )


def _refuse_other_scale(run: RunTable, uncut: Prediction, threshold: float) -> None:
    """A threshold meant for other units would call every row positive, or none."""
    scores, is_rescaled = uncut.scores, _is_rescaled(run)
    assert scores is not None
    if uncut.is_probability:
        scale = "probability, from 0 to 1"
        fits = 0 <= threshold <= 1.01 and (threshold > 0 or not is_rescaled)
        is_just_below_lowest = scores.min() == 0 and -0.01 <= threshold <= 0
        fits = fits or is_just_below_lowest
    else:
        low, high = float(scores.min()), float(scores.max())
        scale, slack = f"score, from {low:.4g} to {high:.4g}", (max(-low, high) or 1) / 50
        fits = not is_rescaled or low - slack <= threshold <= high + slack
    if not fits:
        raise EvalReportError(
            f"{run.table.origin.name}: --threshold {threshold:g} is off the scale that it cuts: the positive class's "
            f"{scale}."
        )


def one_cut_gives(labels: Array, scores: Array) -> bool:
    ones, zeros = scores[labels == 1], scores[labels == 0]
    if not len(ones) or not len(zeros):
        return True
    low, high = sorted((ones, zeros), key=np.min)
    # Rounding can put rows of both labels exactly on the cut.
    return bool(low.max() < high.min() or low.min() < low.max() == high.min() < high.max())


def labels_follow_scores(prediction: Prediction) -> bool:
    """Whether its labels and scores could be one model's, allowing for thresholds that differ a little between rows."""
    labels, scores = prediction.values, prediction.scores
    assert labels is not None and scores is not None
    answered = True if prediction.abstained is None else ~prediction.abstained
    ones, zeros = (scores[(labels == label) & answered] for label in (1, 0))
    if not len(ones) or not len(zeros):
        return True
    low, high = sorted((ones, zeros), key=np.mean)
    return bool(low.max() <= high.min() or np.quantile(low, 0.9) <= np.quantile(high, 0.1))
