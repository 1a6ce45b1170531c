"""What scores mean beside more than two classes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import code_type
from evalreport.errors import listing, quoted
from evalreport.options import Options
from evalreport.schema.run_table import RunTable
from evalreport.schema.scales import ROUNDING, probabilities_in, scale_of, scale_of_confidence
from evalreport.schema.schema import Schema, Scores
from evalreport.stats.rows import Prediction
from evalreport.tasks.classification.reading import (
    ClassReader,
    class_matrix,
    classes_of,
    confidence_note,
    predicted_codes,
)
from evalreport.tasks.multiclass.task import Multiclass

_SCALE_NOTES = {
    "logit": ("Logits are turned into probabilities by softmax.",),
    "raw": ("The scores do not sum to 1, so they are only ranked.",),
}


class MulticlassReader(ClassReader):
    def settle_scores(self, run: RunTable, threshold: float | None, options: Options) -> Schema:
        schema, scores = run.schema, run.schema.scores
        if scores is None:
            return schema
        if scores.form == "per_class":
            scale = scale_of(run.score_columns, run.score_arrays())
            notes = () if run.predicted else ("Each row's predicted class is the one with the highest score.",)
            return replace(schema, scores=replace(scores, scale=scale), notes=(*notes, *_SCALE_NOTES.get(scale, ())))
        if scores.form == "single" and not _could_be_confidence(run, scores):
            _refuse_single_score(run, options)
            note = f"{quoted(scores.columns[0])} is neither a confidence nor per class: not used."
            return replace(schema, scores=None, notes=(note,))
        confidence = Scores("confidence", scores.columns, scale=scale_of_confidence(run.score_columns[0]))
        return replace(schema, scores=confidence, notes=(confidence_note(confidence),))

    def task(self, schema: Schema, options: Options) -> Multiclass:
        assert schema.classes
        return Multiclass(options, schema.classes)

    def prediction(self, run: RunTable) -> Prediction:
        labels, scores = predicted_codes(run), run.schema.scores
        if scores is None:
            return Prediction(labels)
        if scores.form == "confidence":
            return Prediction(labels, confidence=probabilities_in(run.score_columns[0], scores.scale))
        matrix = class_matrix(run, scores)
        if labels is None:
            labels = matrix.argmax(axis=0).astype(code_type(len(matrix)))
        if scores.scale == "raw":
            return Prediction(labels, matrix)
        if scores.scale == "logit":
            matrix = np.exp(matrix - matrix.max(axis=0), dtype=float)
            matrix /= matrix.sum(axis=0)
        confidence = matrix[labels, np.arange(len(labels))].clip(0, 1)
        return Prediction(labels, matrix, is_probability=True, confidence=confidence)


def _could_be_confidence(run: RunTable, scores: Scores) -> bool:
    """The likeliest class has at least an equal share, give or take rounding to two places."""
    if not run.predicted or scores.classes or len(run.truth.counts) <= 2:
        return False
    numbers = run.score_columns[0].numbers()
    return bool(1 / len(classes_of(run).labels) - 0.01 <= numbers.min() <= numbers.max() <= 1 + ROUNDING)


def _refuse_single_score(run: RunTable, options: Options) -> None:
    """Unless it may be a feature that nobody named, beside labels that need no score."""
    column, classes = run.score_columns[0], classes_of(run)
    if run.predicted and min(len(run.truth.counts), len(run.predicted.counts)) <= 2:
        rows = Counter(run.truth.counts) + Counter(run.predicted.counts)
        odd = min(sorted(rows), key=rows.__getitem__)
        holder = run.truth if odd in run.truth.counts else run.predicted
        if len(rows) == 3:
            raise holder.column.refuse(
                holder.first_row_of(odd),
                f"is one of 3 classes, but {quoted(column.name)} is one score, which fits only two. Fix the label, "
                "or use --confidence if the score is the predicted class's probability",
            )
    if not run.predicted or options.score:
        raise column.cells.refuse_column(
            f"is one score, but there are {len(classes.labels):,} classes ({listing(classes.names, 6)}). Name the "
            "predicted class with --pred and its probability with --confidence, one column for each class with "
            "--proba, or check --truth"
        )
