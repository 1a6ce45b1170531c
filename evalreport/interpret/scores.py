"""What a run's score columns mean: whose they are, whether they are probabilities, and which labels they give."""

from collections import Counter

import numpy as np

from evalreport.errors import EvalReportError, listing, quoted
from evalreport.interpret import conventions
from evalreport.interpret.class_columns import sums_to_one
from evalreport.interpret.classes import Classes, usual_pair
from evalreport.interpret.conventions import fold
from evalreport.interpret.cuts import Reading, refuse_foreign_labels, refuse_other_scale, with_labels
from evalreport.interpret.entries import Entry
from evalreport.interpret.values import normalise
from evalreport.options import Options
from evalreport.rows import Array, Prediction, code_type
from evalreport.sources.column import Column

_ROUNDING = 1e-6  # single precision can put a probability just outside 0 to 1


def class_prediction(
    entry: Entry, classes: Classes, is_binary: bool, threshold: float | None, options: Options
) -> Reading:
    labels = entry.predicted.codes(classes.positions) if entry.predicted else None
    if entry.confidence and labels is None:
        raise entry.confidence.cells.refuse_column(
            "is a confidence, which needs the predicted class (--pred). If it is one class's score, use --score"
        )
    if not is_binary:
        return _many_classes(entry, classes, labels)
    reading = _two_classes(entry, classes, labels, options)
    if reading.prediction.scores is None:
        if threshold is not None:
            raise EvalReportError(f"{entry.table.origin.name} has no scores for --threshold to cut. Use --score.")
        return reading
    if threshold is not None:
        refuse_other_scale(entry, reading, threshold)
    elif labels is not None and options.score and not options.pred:
        refuse_foreign_labels(entry, labels, reading.prediction.scores)
    return with_labels(entry, reading, threshold)


def _probabilities(scores: Array) -> Array | None:
    lowest, highest = scores.min(), scores.max()
    if lowest < -_ROUNDING or highest > 1 + _ROUNDING:
        return None
    return scores if lowest >= 0 and highest <= 1 else scores.clip(0, 1)


def _says_logits(column: Column) -> bool:
    return "logit" in fold(column.name)


def _class_matrix(entry: Entry, classes: Classes) -> Array:
    """Shaped (classes, rows). A class without a column has no chance."""
    if entry.vector:
        by_label = {str(position): scores for position, scores in enumerate(entry.vector.vectors())}
    else:
        by_label = {label: column.numbers() for label, column in entry.class_scores.items()}
    rows = list(by_label.values())
    nothing = np.zeros(len(entry), rows[0].dtype)
    matrix = np.stack([by_label.get(label, nothing) for label in classes.labels])
    if sums_to_one(matrix[:, :100] / 100) and not _says_logits(entry.score_columns[0]):
        matrix = matrix / 100  # percentages
    if len(rows) < len(classes.labels) and not sums_to_one(matrix):
        absent = [name for label, name in zip(classes.labels, classes.names, strict=True) if label not in by_label]
        raise EvalReportError(f"{entry.table.origin.name} has no score for {listing(absent)}. Check --proba.")
    return matrix


def _many_classes(entry: Entry, classes: Classes, labels: Array | None) -> Reading:
    if entry.class_scores or entry.vector:
        scores, notes = _class_matrix(entry, classes), []
        if labels is None:
            labels = scores.argmax(axis=0).astype(code_type(len(scores)))
            notes.append("Each row's predicted class is the one with the highest score.")
        if _says_logits(entry.score_columns[0]):
            scores = np.exp(scores - scores.max(axis=0), dtype=float)
            scores /= scores.sum(axis=0)
            notes.append("Logits are turned into probabilities by softmax.")
        if not sums_to_one(scores):
            return Reading(Prediction(labels, scores), (*notes, "The scores do not sum to 1, so they are only ranked."))
        confidence = scores[labels, np.arange(len(labels))].clip(0, 1)
        return Reading(Prediction(labels, scores, is_probability=True, confidence=confidence), tuple(notes))

    column = entry.confidence or entry.score
    if column is None:
        return Reading(Prediction(labels))
    if labels is None:
        raise column.cells.refuse_column(
            f"is one score, but there are {len(classes.labels):,} classes ({listing(classes.names, 6)}). Name the "
            "predicted class with --pred, one column for each class with --proba, or check --truth"
        )
    scores = column.numbers()
    could_be_confidence = 1 / len(classes.labels) - 0.01 <= scores.min() <= scores.max() <= 1 + _ROUNDING
    if entry.confidence or (could_be_confidence and len(entry.truth.counts) > 2):
        return Reading(Prediction(labels, confidence=_confidence(column)), (_confidence_note(column),))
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


def _confidence(column: Column) -> Array:
    numbers = column.numbers().astype(float, copy=False)
    confidence = _probabilities(numbers)
    if confidence is None:
        raise column.refuse(np.abs(numbers - 0.5).argmax(), "is not a probability. If it is a score, use --score")
    return confidence


def _confidence_note(column: Column) -> str:
    return f"{quoted(column.name)} is the probability of the predicted class."


def _two_classes(entry: Entry, classes: Classes, labels: Array | None, options: Options) -> Reading:
    if len(entry.class_scores) == 2 or (entry.vector and len(entry.vector.cells.vectors) == 2):
        negative, positive = matrix = _class_matrix(entry, classes).astype(float, copy=False)
        if _says_logits(entry.score_columns[0]):
            return Reading(_from_logits(labels, positive - negative), ("Logits are turned into probabilities.",), True)
        if sums_to_one(matrix):
            return Reading(Prediction(labels, positive.clip(0, 1), is_probability=True))
        return Reading(
            Prediction(labels, positive - negative), ("The score is the gap between the two classes'.",), True
        )
    if not entry.score_columns:
        return Reading(Prediction(labels))

    column = entry.score_columns[0]
    scores = (column.vectors()[0] if entry.vector else column.numbers()).astype(float, copy=False)
    if labels is not None and _is_confidence(entry, scores, labels, options):
        confidence = _confidence(column)
        prediction = Prediction(labels, np.where(labels, confidence, 1 - confidence), is_probability=True)
        return Reading(prediction, (_confidence_note(column),))
    if labels is None:
        _refuse_confidence_without_truth(entry, scores, options)

    owner, why = _owner(entry, classes, scores, labels, options)
    probabilities = _probabilities(scores)
    if _says_logits(column):
        prediction, kind = _from_logits(labels, scores if owner else -scores), "logit"
    elif probabilities is None:
        prediction, kind = Prediction(labels, scores if owner else -scores), "score"
    elif owner:
        prediction, kind = Prediction(labels, probabilities, is_probability=True), "probability"
    else:
        prediction, kind = Prediction(labels, 1 - probabilities, is_probability=True, ranks=-scores), "probability"
    note = f"{quoted(column.name)} is the {kind} of {quoted(classes.names[owner])}, {why or 'the positive class'}."
    return Reading(prediction, (note,), kind == "logit" or not owner, None if why else column)


def _from_logits(labels: Array | None, logits: Array) -> Prediction:
    return Prediction(labels, np.exp(-np.logaddexp(0, -logits)), is_probability=True, ranks=logits)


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
    if scores.min() < 0.5 or scores.max() > 1 + _ROUNDING:
        return False
    return not _one_cut_gives(labels, scores)


def _refuse_confidence_without_truth(entry: Entry, scores: Array, options: Options) -> None:
    """`label` and `score` are also what a pipeline calls its prediction and confidence."""
    is_inferred = not (options.truth or options.score or options.labels is not None)
    names = [fold(column.name) for column in entry.columns]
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
    if labels is not None and _probabilities(scores) is not None and (scores.min() > 0.5 or scores.max() < 0.5):
        return int(labels[0] if scores[0] > 0.5 else 1 - labels[0]), "as the predicted labels show"
    return 1, ""
