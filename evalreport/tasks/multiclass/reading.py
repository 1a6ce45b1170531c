"""What scores mean beside more than two classes."""

from collections import Counter

import numpy as np

from evalreport.common.arrays import Array, code_type
from evalreport.errors import listing, quoted
from evalreport.schema.class_columns import sums_to_one
from evalreport.schema.classes import Classes
from evalreport.schema.entries import Entry
from evalreport.schema.scores import (
    ROUNDING,
    class_matrix,
    confidence_in,
    confidence_note,
    predicted_labels,
    says_logits,
)
from evalreport.sources.column import Column
from evalreport.stats.rows import Prediction
from evalreport.tasks.binary.cuts import Reading


def multiclass_reading(entry: Entry, classes: Classes) -> Reading:
    labels = predicted_labels(entry, classes)
    if entry.class_scores or entry.vector:
        scores, notes = class_matrix(entry, classes), []
        if labels is None:
            labels = scores.argmax(axis=0).astype(code_type(len(scores)))
            notes.append("Each row's predicted class is the one with the highest score.")
        if says_logits(entry.score_columns[0]):
            scores = np.exp(scores - scores.max(axis=0), dtype=float)
            scores /= scores.sum(axis=0)
            notes.append("Logits are turned into probabilities by softmax.")
        if not sums_to_one(scores):
            return Reading(Prediction(labels, scores), (*notes, "The scores do not sum to 1, so they are only ranked."))
        confidence = scores[labels, np.arange(len(labels))].clip(0, 1)
        return Reading(Prediction(labels, scores, is_probability=True, confidence=confidence), tuple(notes))
    column = entry.confidence or entry.score
    return _with_lone_score(entry, column, classes, labels) if column else Reading(Prediction(labels))


def _with_lone_score(entry: Entry, column: Column, classes: Classes, labels: Array | None) -> Reading:
    if labels is None:
        raise column.cells.refuse_column(
            f"is one score, but there are {len(classes.labels):,} classes ({listing(classes.names, 6)}). Name the "
            "predicted class with --pred, one column for each class with --proba, or check --truth"
        )
    scores = column.numbers()
    could_be_confidence = 1 / len(classes.labels) - 0.01 <= scores.min() <= scores.max() <= 1 + ROUNDING
    if entry.confidence or (could_be_confidence and len(entry.truth.counts) > 2):
        return Reading(Prediction(labels, confidence=confidence_in(column)), (confidence_note(column),))
    assert entry.predicted
    if min(len(entry.truth.counts), len(entry.predicted.counts)) <= 2:
        rows = Counter(entry.truth.counts) + Counter(entry.predicted.counts)
        odd = min(rows, key=rows.__getitem__)
        holder = entry.truth if odd in entry.truth.counts else entry.predicted
        raise holder.column.refuse(
            holder.first_row_of(odd),
            f"is one of {len(classes.labels)} classes, but {quoted(column.name)} is one score, which fits only two. "
            "Mend the label, or use --confidence if the score is the predicted class's probability",
        )
    return Reading(Prediction(labels), (f"{quoted(column.name)} is neither a confidence nor per class: not used.",))
