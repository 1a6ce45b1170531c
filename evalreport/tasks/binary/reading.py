"""What a score means beside two classes: whose it is, and on which scale."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.classes import usual_pair
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.schema.scales import outside_unit, probabilities_in, scale_of, scale_of_confidence
from evalreport.schema.schema import Schema, Scores
from evalreport.stats.rows import Prediction
from evalreport.tasks.binary.predicted_labels import labels_follow_scores, one_cut_gives, with_cut, with_labels_at
from evalreport.tasks.binary.task import Binary
from evalreport.tasks.classification.reading import (
    ClassReader,
    class_matrix,
    classes_of,
    confidence_note,
    predicted_codes,
)

_PAIR_NOTES = {
    "logit": ("Logits are turned into probabilities.",),
    "raw": ("The score is the gap between the two classes'.",),
}


class BinaryReader(ClassReader):
    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        return super().settle([_with_fractions_as_score(run) for run in runs], thresholds, options)

    def settle_scores(self, run: RunTable, threshold: float | None, options: Options) -> Schema:
        schema = _with_meaning(run, options)
        abstentions = [
            label for label in classes_of(run).abstentions if run.predicted and label in run.predicted.counts
        ]
        if abstentions and threshold is None:
            note = f"A row predicted as {listing(abstentions, 4)} is wrong, and is not called positive."
            schema = replace(schema, notes=(*schema.notes, note))
        if schema.scores is None:
            if threshold is not None:
                raise EvalReportError(f"{run.table.origin.name} has no scores for --threshold to cut. Use --score.")
            return schema
        run = run.read_as(schema)
        uncut = self.prediction(run)
        if threshold is None and not _is_score_of_labels(run, uncut, options):
            name = quoted(schema.scores.columns[0])
            note = f"{name} is not used, as the predictions do not follow from it; --score and --pred name both."
            return replace(schema, scores=None, notes=(note,))
        return with_cut(run, uncut, threshold)

    def task(self, schema: Schema, options: Options) -> Binary:
        assert schema.classes
        return Binary(options, schema.classes)

    def prediction(self, run: RunTable) -> Prediction:
        scores, codes = run.schema.scores, predicted_codes(run)
        prediction = _scored(run, scores, codes) if scores else Prediction()
        if scores and scores.cut is not None:
            return with_labels_at(scores.cut, prediction, run)
        if codes is not None and classes_of(run).abstentions:
            return replace(prediction, values=codes.clip(min=0), abstained=codes < 0)
        return replace(prediction, values=codes)

    def roles(self, schema: Schema) -> list[str]:
        assert schema.classes
        return [*super().roles(schema), f"positive class {schema.classes.names[1]}"]


def _scored(run: RunTable, scores: Scores, codes: Array | None) -> Prediction:
    """The positive class's scores."""
    column = run.score_columns[0]
    if scores.form == "confidence":
        assert codes is not None
        confidence = probabilities_in(column, scores.scale)
        # Confidence in an abstention favours neither class.
        chances = np.select([codes == 1, codes == 0], [confidence, 1 - confidence], 0.5)
        return Prediction(scores=chances, is_probability=True)
    is_probability = scores.scale in ("probability", "percent")
    if scores.form == "per_class":
        negative, positive = class_matrix(run, scores).astype(float, copy=False)
        if is_probability:
            return Prediction(scores=positive.clip(0, 1), is_probability=True)
        margins = positive - negative
    else:
        numbers = column.numbers().astype(float, copy=False)
        is_of_positive_class = scores.classes[0] == classes_of(run).labels[1]
        margins = numbers if is_of_positive_class else -numbers
        if is_probability:
            chances = probabilities_in(column, scores.scale)
            if is_of_positive_class:
                return Prediction(scores=chances, is_probability=True)
            return Prediction(scores=1 - chances, is_probability=True, ranked_by=margins)
    if scores.scale == "logit":
        sigmoid = np.exp(-np.logaddexp(0, -margins))
        return Prediction(scores=sigmoid, is_probability=True, ranked_by=margins)
    return Prediction(scores=margins)


def _with_fractions_as_score(run: RunTable) -> RunTable:
    """Beside a truth of two classes, a prediction that holds fractions is a score."""
    if not run.predicted or run.predicted.keys is not None or not run.predicted.has_fractions:
        return run
    column = run.predicted.column
    if run.score_columns:
        raise column.refuse(0, f"is a score, but so is {quoted(run.score_columns[0].name)}. Choose one with --score")
    return run.read_as(replace(run.schema, prediction=None, scores=Scores("single", (column.name,))))


def _with_meaning(run: RunTable, options: Options) -> Schema:
    schema, scores = run.schema, run.schema.scores
    if scores is None:
        return schema
    scale = scale_of(run.score_columns, run.score_arrays())
    if scores.form == "per_class":
        if scale == "raw" and not options.proba:
            _refuse_two_models(run)
        return replace(schema, scores=replace(scores, scale=scale), notes=_PAIR_NOTES.get(scale, ()))

    column, labels = run.score_columns[0], predicted_codes(run)
    numbers = column.numbers()
    if labels is None:
        _refuse_confidence_without_truth(run, numbers, options)
    elif classes_of(run).abstentions and labels.max() >= 0:
        numbers, labels = numbers[labels >= 0], labels[labels >= 0]
    if scores.form == "confidence" and scale_of_confidence(column) == "percent":
        scale, numbers = "percent", numbers / 100
    if labels is not None and _is_confidence(scores, numbers, labels, options):
        confidence = Scores("confidence", scores.columns, scale=scale_of_confidence(column))
        return replace(schema, scores=confidence, notes=(confidence_note(confidence),))

    classes = classes_of(run)
    owner, why = _owner(run, scores, numbers, labels, options)
    kind = {"raw": "score", "percent": "probability in percent"}.get(scale, scale)
    note = f"{quoted(column.name)} is the {kind} of {quoted(classes.names[owner])}, {why}."
    return replace(schema, scores=Scores("single", scores.columns, (classes.labels[owner],), scale), notes=(note,))


def _is_confidence(scores: Scores, numbers: Array, labels: Array, options: Options) -> bool:
    """A confidence never falls below 0.5, and is high for both labels. A class's score gives the labels by one cut."""
    if options.confidence or options.score or options.score_of or scores.classes:
        return bool(options.confidence)
    if scores.form == "confidence":
        return not (numbers.min() < 0.5 and one_cut_gives(labels, numbers))
    if numbers.min() < 0.5 or outside_unit(numbers).any():
        return False
    if not labels.any():  # a cut above all the scores would give these labels too, so the name decides
        return name_key(scores.columns[0]) not in conventions.UNMISTAKABLE
    return not one_cut_gives(labels, numbers)


def _owner(run: RunTable, scores: Scores, numbers: Array, labels: Array | None, options: Options) -> tuple[int, str]:
    """The position of the class that a single score belongs to, and how that is known."""
    classes = classes_of(run)
    if options.score_of is not None:
        return classes.position_of(options.score_of, "--score-of"), "as --score-of says"
    if scores.classes:
        return classes.positions[scores.classes[0]], "by its name"
    for spelled in (classes.labels, classes.names):
        if pair := usual_pair(spelled):
            return spelled.index(pair[1]), "the usual positive"
    if labels is not None and numbers.min() < numbers.max() and labels.min() < labels.max():
        return int(numbers[labels == 1].mean() > numbers[labels == 0].mean()), "as the predicted labels show"
    if labels is not None and not outside_unit(numbers).any() and (numbers.min() > 0.5 or numbers.max() < 0.5):
        return int(labels[0] if numbers[0] > 0.5 else 1 - labels[0]), "as the predicted labels show"
    _refuse_backwards(run)
    return 1, "the positive class"


def _is_score_of_labels(run: RunTable, uncut: Prediction, options: Options) -> bool:
    """False for a feature that is merely called `score`."""
    is_named_in_full = options.score and options.pred
    if not run.predicted or is_named_in_full or labels_follow_scores(uncut):
        return True
    name = run.score_columns[0].name
    if options.score:
        raise run.predicted.column.cells.refuse_column(
            f"does not follow from {quoted(name)}. If that is the probability of the predicted class, name it with "
            "--confidence, not --score. If it is this model's score, add --pred; if another's, cut it with --threshold"
        )
    return name_key(name) not in conventions.LOOSE_SCORE


def _refuse_backwards(run: RunTable) -> None:
    """Only the default ties this score to the positive class. The truth may speak against that, but never flips it."""
    classes, numbers = classes_of(run), run.score_columns[0].numbers()
    truth = run.truth.codes(classes.positions)
    if truth.min() == truth.max() or numbers.min() == numbers.max():
        return
    z_score = np.corrcoef(truth, numbers)[0, 1] * np.sqrt(len(truth))
    if z_score < -1.96:  # a negative correlation, at the 95% level
        negative, positive = map(quoted, classes.names)
        raise run.score_columns[0].cells.refuse_column(
            f"is lower for {positive} than for {negative}, so it is unclear whose score it is. Say so with --score-of"
        )


def _refuse_two_models(run: RunTable) -> None:
    pair = np.stack(run.score_arrays())
    first, second = pair - pair.mean(axis=1, keepdims=True)
    may_be_probabilities = len(run.score_columns) == 2 and not outside_unit(pair).any()
    if may_be_probabilities and len(run) >= 20 and first @ second > 0:
        raise EvalReportError(
            f"{run.table.origin.name}: {listing([column.name for column in run.score_columns])} rise together, so "
            "they may be two models' scores. If so, name each with --score; if two classes', use --proba."
        )


def _refuse_confidence_without_truth(run: RunTable, numbers: Array, options: Options) -> None:
    """`label` and `score` are also what a pipeline calls its prediction and confidence."""
    is_inferred = not (options.truth or options.score or options.labels is not None)
    names = [name_key(column.name) for column in run.columns]
    if is_inferred and names == ["label", "score"] and len(run) >= 10 and 0.5 <= numbers.min() <= numbers.max() <= 1:
        raise run.truth.column.cells.refuse_column(
            "may be a prediction, since the score beside it never falls below 0.5. Name the truth with --truth, or "
            "give it with --labels"
        )
