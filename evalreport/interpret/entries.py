"""A table as the runs that it holds, each with its truth and the columns of its predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evalreport import limits
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.interpret import conventions
from evalreport.interpret.categories import categories_of
from evalreport.interpret.class_columns import ClassMatcher
from evalreport.interpret.labels_file import Joined, join_labels
from evalreport.interpret.roles import Columns, columns_of, named_columns, require
from evalreport.interpret.values import Values
from evalreport.options import Options
from evalreport.rows import Array
from evalreport.sources.column import Column
from evalreport.sources.table import Loaded, Table


@dataclass(frozen=True, eq=False)
class Entry:
    """One run, before the task is known."""

    name: str
    loaded: Loaded
    table: Table
    truth: Values
    predicted: Values | None = None
    score: Column | None = None
    confidence: Column | None = None
    class_scores: Mapping[str, Column] = field(default_factory=dict)
    vector: Column | None = None
    score_is_named: bool = False  # by an option, so it is not taken for a confidence
    notes: tuple[str, ...] = ()
    without_truth: int = 0
    without_prediction: int = 0

    def __len__(self) -> int:
        return self.table.length

    @property
    def score_columns(self) -> list[Column]:
        return [column for column in (self.score, self.confidence, self.vector, *self.class_scores.values()) if column]

    @property
    def columns(self) -> list[Column]:
        return [self.truth.column, *([self.predicted.column] if self.predicted else []), *self.score_columns]

    def take(self, rows: Array) -> Self:
        table = self.table.take(rows)
        moved = {id(column.cells): column for column in table.columns}

        def take(column: Column) -> Column:
            return moved.get(id(column.cells)) or column.take(rows)

        return replace(
            self,
            table=table,
            truth=Values(take(self.truth.column), self.truth.keys),
            predicted=self.predicted and Values(take(self.predicted.column), self.predicted.keys),
            score=self.score and take(self.score),
            confidence=self.confidence and take(self.confidence),
            vector=self.vector and take(self.vector),
            class_scores={label: take(column) for label, column in self.class_scores.items()},
        )


def entries_of(loaded: Loaded, labels: Table | None, options: Options, aliases: Mapping[str, str]) -> list[Entry]:
    entries = []
    for model, table in _stacked_models(loaded.table, options.run_column).items():
        joined = join_labels(table, labels, options) if labels else _with_own_truth(table, options)
        truth = Values.read(joined.truth, aliases)
        for pred, score, column in _model_columns(options):
            name = "/".join(filter(None, (model, column))) or loaded.name
            entry = Entry(name, loaded, joined.table, truth, notes=(*table.notes, *joined.notes),
                          without_truth=joined.without_truth, without_prediction=joined.without_prediction)  # fmt: skip
            entries.append(_with_truth_only(_with_predictions(entry, joined, pred, score, options, aliases)))
    return entries


def _stacked_models(table: Table, run_column: str | None) -> dict[str, Table]:
    if run_column is None:
        return {"": table}
    models = categories_of(table[require(table, run_column, "--run-column")], limits.RUNS, "runs")
    return {name: table.take(rows) for name, rows in sorted(models.rows().items(), key=lambda item: item[1][0])}


def _model_columns(options: Options) -> list[tuple[str | None, str | None, str | None]]:
    """Each model's prediction column, score column and name."""
    preds, scores = options.pred, options.score
    count = max(len(preds), len(scores))
    if count <= 1:
        return [(preds[0] if preds else None, scores[0] if scores else None, None)]
    if preds and scores and len(preds) != len(scores):
        raise EvalReportError(f"{len(preds)} --pred and {len(scores)} --score: give one of each for every model.")
    return list(zip(preds or [None] * count, scores or [None] * count, preds or scores, strict=True))


def _with_own_truth(table: Table, options: Options) -> Joined:
    columns = Columns.of(table, named_columns(options))
    could_be_predictions = columns.hint_at_predictions() or any(
        name in table.names for name in options.pred + options.score
    )
    try:
        name = require(table, options.truth, "--truth") if options.truth else columns.claim_truth()
        if name is None:
            raise EvalReportError(
                f"{table.origin.name}: cannot tell which column holds the truth. {columns_of(table)} "
                "Name it with --truth, or give a file of true labels with --labels."
            )
    except EvalReportError as error:
        raise (
            error if could_be_predictions or columns.usual(conventions.LOOSE_TRUTH) else NoPredictionsError(error)
        ) from None
    return Joined(table, table[name], columns)


def _with_predictions(
    entry: Entry, joined: Joined, pred: str | None, score: str | None, options: Options, aliases: Mapping[str, str]
) -> Entry:
    table = joined.table
    columns = Columns(table, list(joined.columns.free))
    is_one_of_many = max(len(options.pred), len(options.score)) > 1
    has_named_scores = bool(score or options.proba or options.confidence)
    if is_one_of_many:
        columns.free = []
    pred = require(table, pred, "--pred") if pred else columns.claim_prediction(joined.truth.name) or joined.prediction
    if pred and not options.pred and not has_named_scores and pred in columns.free:
        columns.free.remove(pred)
    confidence = options.confidence and require(table, options.confidence, "--confidence")
    score = score and require(table, score, "--score")
    if pred and not options.pred and score and pred == score:
        pred = None

    # A regression has no scores, whatever its features are called.
    may_have_scores = entry.truth.keys is not None and not entry.truth.has_fractions and options.task != "regression"
    if may_have_scores and not has_named_scores:
        score = columns.claim_score()
        confidence = columns.claim(conventions.CONFIDENCE, "confidence", "--confidence")
    if pred and table[pred].cells.is_vector and may_have_scores:
        pred, score = None, score or pred
    predicted = Values.read(table[pred], aliases) if pred else None

    class_scores: dict[str, str] = {}
    if options.proba or (may_have_scores and not has_named_scores):
        matcher = ClassMatcher(table, entry.truth.counts, aliases)
        class_scores = matcher.by_glob(options.proba) if options.proba else matcher.by_convention(columns, bool(score))
    if class_scores and not (score and len(class_scores) == 1):
        score = confidence = None
    elif score:
        class_scores = {}

    entry = replace(
        entry,
        predicted=predicted,
        confidence=table[confidence] if confidence else None,
        class_scores={label: table[name] for label, name in class_scores.items()},
        score_is_named=bool(options.score),
    )
    if score:
        entry = (
            replace(entry, vector=table[score]) if table[score].cells.is_vector else replace(entry, score=table[score])
        )
    if not predicted and entry.score_columns and not options.score:
        entry = _with_label_as_prediction(entry, columns, aliases)
    if len(entry.columns) == 1:
        kind = EvalReportError if columns.hint_at_predictions() else NoPredictionsError
        raise kind(
            f"{table.origin.name}: cannot tell which column holds the predictions. {columns_of(joined.columns.table)} "
            "Name it with --pred, --score or --proba."
        )
    return entry


def _with_label_as_prediction(entry: Entry, columns: Columns, aliases: Mapping[str, str]) -> Entry:
    """mljar, PyCaret 2 and Hugging Face pipelines call their prediction `label`; others so call a copy of the truth."""
    for name in columns.usual(["label"]):
        label = Values.read(entry.table[name], aliases)
        if label.counts.keys() & entry.truth.counts.keys() and label.disagreement(entry.truth) is not None:
            return replace(entry, predicted=label)
    return entry


def _with_truth_only(entry: Entry) -> Entry:
    missing = entry.truth.missing
    if missing is None:
        return entry
    if missing.all():
        raise EvalReportError(
            f"{entry.table.origin.name}: the truth, column {quoted(entry.truth.column.name)}, is missing on every row. "
            "Name another column with --truth, or give a file of true labels with --labels."
        )
    return replace(entry.take(np.flatnonzero(~missing)), without_truth=entry.without_truth + int(missing.sum()))
