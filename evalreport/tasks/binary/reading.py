"""What a score means beside two classes: whose it is, whether it is a probability, and which labels it gives."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.class_columns import sums_to_one
from evalreport.schema.classes import Classes, usual_pair
from evalreport.schema.conventions import name_key
from evalreport.schema.entries import Entry
from evalreport.schema.scores import (
    ROUNDING,
    as_probabilities,
    class_matrix,
    confidence_in,
    confidence_note,
    predicted_labels,
    says_logits,
)
from evalreport.schema.values import normalise
from evalreport.stats.rows import Prediction
from evalreport.tasks.binary.cuts import Reading, follow_from, refuse_other_scale, with_labels


def binary_reading(entry: Entry, classes: Classes, threshold: float | None, options: Options) -> Reading:
    labels = predicted_labels(entry, classes)
    reading = _scores_of(entry, classes, labels, options)
    if reading.prediction.scores is None:
        if threshold is not None:
            raise EvalReportError(f"{entry.table.origin.name} has no scores for --threshold to cut. Use --score.")
        return reading
    if threshold is not None:
        refuse_other_scale(entry, reading, threshold)
    elif entry.predicted and labels is not None and not follow_from(labels, reading.prediction.scores):
        name = entry.score_columns[0].name
        if options.score and not options.pred:
            raise entry.predicted.column.cells.refuse_column(
                f"does not follow from {quoted(name)}. If both are one model's, name it with --pred; if not, cut the "
                "score with --threshold"
            )
        if not options.score and name_key(name) in conventions.LOOSE_SCORE:
            note = (
                f"{quoted(name)} is not used, as the predictions do not follow from it; --score and --pred name both."
            )
            return Reading(Prediction(labels), (note,))
    return with_labels(entry, reading, classes, threshold)


def _scores_of(entry: Entry, classes: Classes, labels: Array | None, options: Options) -> Reading:
    if len(entry.class_scores) == 2 or (entry.vector and len(entry.vector.cells.vectors) == 2):
        negative, positive = matrix = class_matrix(entry, classes).astype(float, copy=False)
        if says_logits(entry.score_columns[0]):
            return Reading(_from_logits(labels, positive - negative), ("Logits are turned into probabilities.",), True)
        if sums_to_one(matrix):
            return Reading(Prediction(labels, positive.clip(0, 1), is_probability=True))
        if not options.proba and entry.class_scores and _rise_together(matrix):
            raise EvalReportError(
                f"{entry.table.origin.name}: {listing([column.name for column in entry.score_columns])} rise together, "
                "so they may be two models' scores. If so, name each with --score; if two classes', use --proba."
            )
        return Reading(
            Prediction(labels, positive - negative), ("The score is the gap between the two classes'.",), True
        )
    if not entry.score_columns:
        return Reading(Prediction(labels))

    column = entry.score_columns[0]
    scores = (column.vectors()[0] if entry.vector else column.numbers()).astype(float, copy=False)
    if labels is not None and _is_confidence(entry, scores, labels, options):
        confidence = confidence_in(column)
        prediction = Prediction(labels, np.where(labels, confidence, 1 - confidence), is_probability=True)
        return Reading(prediction, (confidence_note(column),))
    if labels is None:
        _refuse_confidence_without_truth(entry, scores, options)

    owner, why = _owner(entry, classes, scores, labels, options)
    probabilities = as_probabilities(scores)
    if says_logits(column):
        prediction, kind = _from_logits(labels, scores if owner else -scores), "logit"
    elif probabilities is None:
        prediction, kind = Prediction(labels, scores if owner else -scores), "score"
    elif owner:
        prediction, kind = Prediction(labels, probabilities, is_probability=True), "probability"
    else:
        prediction, kind = Prediction(labels, 1 - probabilities, is_probability=True, ranked_by=-scores), "probability"
    note = f"{quoted(column.name)} is the {kind} of {quoted(classes.names[owner])}, {why or 'the positive class'}."
    return Reading(prediction, (note,), kind == "logit" or not owner, None if why else column)


def _rise_together(pair: Array) -> bool:
    first, second = pair - pair.mean(axis=1, keepdims=True)
    return len(first) >= 20 and as_probabilities(pair) is not None and bool((first * second).sum() > 0)


def _from_logits(labels: Array | None, logits: Array) -> Prediction:
    return Prediction(labels, np.exp(-np.logaddexp(0, -logits)), is_probability=True, ranked_by=logits)


def _one_cut_gives(labels: Array, scores: Array) -> bool:
    ones, zeros = scores[labels == 1], scores[labels == 0]
    if not len(ones) or not len(zeros):
        return True
    low, high = sorted((ones, zeros), key=np.min)
    # Rounding can put rows of both labels exactly on the cut.
    return bool(low.max() < high.min() or low.min() < low.max() == high.min() < high.max())


def _is_confidence(entry: Entry, scores: Array, labels: Array, options: Options) -> bool:
    if options.confidence or options.score_of or entry.class_scores:
        return bool(options.confidence)
    if entry.confidence:
        return not (scores.min() < 0.5 and _one_cut_gives(labels, scores))
    if scores.min() < 0.5 or scores.max() > 1 + ROUNDING:
        return False
    return not _one_cut_gives(labels, scores)


def _refuse_confidence_without_truth(entry: Entry, scores: Array, options: Options) -> None:
    """`label` and `score` are also what a pipeline calls its prediction and confidence."""
    is_inferred = not (options.truth or options.score or options.labels is not None)
    names = [name_key(column.name) for column in entry.columns]
    if is_inferred and names == ["label", "score"] and len(scores) >= 10 and 0.5 <= scores.min() <= scores.max() <= 1:
        raise entry.truth.column.cells.refuse_column(
            "may be a prediction, since the score beside it never falls below 0.5. Name the truth with --truth, or "
            "give it with --labels"
        )


def _owner(entry: Entry, classes: Classes, scores: Array, labels: Array | None, options: Options) -> tuple[int, str]:
    """The position of the class that a lone score belongs to, and how that is known."""
    if options.score_of is not None:
        return classes.position_of(options.score_of, "--score-of"), "as --score-of says"
    named = conventions.SCORE_PATTERN.fullmatch(entry.score_columns[0].name)
    for label in (*entry.class_scores, *([normalise(named["positive"])] if named else [])):
        if label in classes.positions:
            return classes.positions[label], "by its name"
    if pair := usual_pair(classes.labels):
        return classes.positions[pair[1]], "the usual positive"
    if labels is not None and scores.min() < scores.max() and labels.min() < labels.max():
        return int(scores[labels == 1].mean() > scores[labels == 0].mean()), "as the predicted labels show"
    if labels is not None and as_probabilities(scores) is not None and (scores.min() > 0.5 or scores.max() < 0.5):
        return int(labels[0] if scores[0] > 0.5 else 1 - labels[0]), "as the predicted labels show"
    return 1, ""
