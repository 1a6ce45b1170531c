"""A classifier's columns as arrays, whatever the number of classes."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.schema.class_columns import sums_to_one
from evalreport.schema.classes import Classes
from evalreport.schema.conventions import name_key
from evalreport.schema.entries import Entry
from evalreport.sources.column import Column

ROUNDING = 1e-6  # single precision can put a probability just outside 0 to 1


def predicted_labels(entry: Entry, classes: Classes) -> Array | None:
    labels = entry.predicted.codes(classes.positions) if entry.predicted else None
    if entry.confidence and labels is None:
        raise entry.confidence.cells.refuse_column(
            "is a confidence, which needs the predicted class (--pred). If it is one class's score, use --score"
        )
    return labels


def as_probabilities(scores: Array) -> Array | None:
    lowest, highest = scores.min(), scores.max()
    if lowest < -ROUNDING or highest > 1 + ROUNDING:
        return None
    return scores if lowest >= 0 and highest <= 1 else scores.clip(0, 1)


def says_logits(column: Column) -> bool:
    return "logit" in name_key(column.name)


def class_matrix(entry: Entry, classes: Classes) -> Array:
    """Shaped (classes, rows). A class without a column has no chance."""
    if entry.vector:
        by_label = {str(position): scores for position, scores in enumerate(entry.vector.vectors())}
    else:
        by_label = {label: column.numbers() for label, column in entry.class_scores.items()}
    rows = list(by_label.values())
    nothing = np.zeros(len(entry), rows[0].dtype)
    matrix = np.stack([by_label.get(label, nothing) for label in classes.labels])
    if sums_to_one(matrix[:, :100] / 100) and not says_logits(entry.score_columns[0]):
        matrix = matrix / 100  # percentages
    if len(rows) < len(classes.labels) and not sums_to_one(matrix):
        absent = [name for label, name in zip(classes.labels, classes.names, strict=True) if label not in by_label]
        raise EvalReportError(f"{entry.table.origin.name} has no score for {listing(absent)}. Check --proba.")
    return matrix


def confidence_in(column: Column) -> Array:
    numbers = column.numbers().astype(float, copy=False)
    confidence = as_probabilities(numbers)
    if confidence is None:
        raise column.refuse(np.abs(numbers - 0.5).argmax(), "is not a probability. If it is a score, use --score")
    return confidence


def confidence_note(column: Column) -> str:
    return f"{quoted(column.name)} is the probability of the predicted class."
