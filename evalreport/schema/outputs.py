"""Which columns hold one model's output: its predicted labels or values, and its scores in whatever form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evalreport.errors import EvalReportError, NoPredictionsError
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.class_columns import ClassMatcher
from evalreport.schema.roles import Columns, columns_of, require
from evalreport.schema.values import Values
from evalreport.sources.column import Column


class Named(NamedTuple):
    """The columns that options name for one model."""

    pred: str | None
    score: str | None
    model: str = ""  # its name, if the table has one column for each of several


@dataclass(frozen=True, eq=False)
class Outputs:
    """At most one form of score is set."""

    predicted: Values | None = None
    score: Column | None = None
    confidence: Column | None = None
    class_scores: Mapping[str, Column] = field(default_factory=dict)
    vector: Column | None = None

    @property
    def score_columns(self) -> list[Column]:
        return [column for column in (self.score, self.confidence, self.vector, *self.class_scores.values()) if column]


def named_models(options: Options) -> list[Named]:
    preds, scores = options.pred, options.score
    count = max(len(preds), len(scores))
    if count <= 1:
        return [Named(preds[0] if preds else None, scores[0] if scores else None)]
    if preds and scores and len(preds) != len(scores):
        raise EvalReportError(f"{len(preds)} --pred and {len(scores)} --score: give one of each for every model.")
    return [
        Named(*each) for each in zip(preds or [None] * count, scores or [None] * count, preds or scores, strict=True)
    ]


def find_outputs(
    columns: Columns, truth: Values, named: Named, fallback: str | None, options: Options, aliases: Mapping[str, str]
) -> Outputs:
    """`fallback` is the prediction if no column has a usual name for it."""
    table = columns.table
    # Beside a model that was named, columns with the usual names are another model's.
    is_one_of_several = bool(
        named.model
        or (named.pred and columns.usual(conventions.PREDICTION))
        or (named.score and columns.usual(conventions.SCORE))
    )
    columns = Columns(table, [], []) if is_one_of_several else replace(columns)
    if named.pred:
        pred: str | None = require(table, named.pred, "--pred")
    else:
        pred = columns.claim_prediction(truth.column.name) or columns.claim_named(fallback)

    is_told_classes = options.task in ("binary", "multiclass")
    has_classes = is_told_classes or (options.task is None and truth.keys is not None and not truth.has_fractions)
    if pred and table[pred].cells.is_vector and has_classes:
        return Outputs(vector=table[pred])
    predicted = Values.read(table[pred], aliases) if pred else None
    if predicted and predicted.has_fractions and len(truth.counts) > 2 and not truth.words:
        has_classes = is_told_classes

    outputs = _named_scores(columns, truth, named, options, aliases)
    if outputs is None and has_classes:  # a regression has no scores, whatever its features are called
        outputs = _usual_scores(columns, ClassMatcher(table, truth.counts, aliases))
    if predicted is None and outputs and outputs.score_columns:
        predicted = _label_as_prediction(columns, truth, outputs.score or outputs.confidence, aliases)
    outputs = replace(outputs or Outputs(), predicted=predicted)
    if not outputs.predicted and not outputs.score_columns:
        has_hint = columns.hint_at_predictions() or any("score" in name.lower() for name in table.names)
        kind = EvalReportError if has_hint else NoPredictionsError
        raise kind(
            f"{table.origin.name}: cannot tell which column holds the predictions. {columns_of(table)} "
            "Name it with --pred, --score or --proba."
        )
    return outputs


def _lone(column: Column) -> Outputs:
    return Outputs(vector=column) if column.cells.is_vector else Outputs(score=column)


def _named_scores(
    columns: Columns, truth: Values, named: Named, options: Options, aliases: Mapping[str, str]
) -> Outputs | None:
    table = columns.table
    if sum(map(bool, (named.score, options.proba, options.confidence))) > 1:
        raise EvalReportError("--score, --proba and --confidence each name a model's scores. Give one of them.")
    if named.score:
        column = table[require(table, named.score, "--score")]
        owner = None if named.model else ClassMatcher(table, truth.counts, aliases).owner_of(column.name)
        return _lone(column) if owner is None else Outputs(class_scores={owner: column})
    if options.confidence:
        return Outputs(confidence=table[require(table, options.confidence, "--confidence")])
    if not options.proba:
        return None
    if options.proba in table.names and table[options.proba].cells.is_vector:
        return Outputs(vector=table[options.proba])
    by_label = ClassMatcher(table, truth.counts, aliases).by_glob(options.proba)
    return Outputs(class_scores={label: table[name] for label, name in by_label.items()})


def _usual_scores(columns: Columns, matcher: ClassMatcher) -> Outputs:
    """One column for each class says most, then a lone score, then a confidence."""
    table = columns.table
    by_label = matcher.by_convention(columns, has_score=bool(columns.usual(conventions.SCORE)))
    if len(by_label) < 2:
        columns.set_aside_text((*conventions.SCORE, *conventions.CONFIDENCE))
        if score := columns.claim_score():
            return _lone(table[score])
    if by_label:
        return Outputs(class_scores={label: table[name] for label, name in by_label.items()})
    confidence = columns.claim(conventions.CONFIDENCE, "confidence", "--confidence")
    return Outputs(confidence=table[confidence] if confidence else None)


def _label_as_prediction(
    columns: Columns, truth: Values, score: Column | None, aliases: Mapping[str, str]
) -> Values | None:
    """mljar, PyCaret 2 and Hugging Face pipelines call their prediction `label`; others so call a copy of the truth."""
    for name in columns.usual(["label"]):
        label = Values.read(columns.table[name], aliases)
        is_no_copy = label.counts.keys() & truth.counts.keys() and label.disagreement(truth) is not None
        if is_no_copy or (score and not (score.numbers() < 0.5).any()):  # the latter is a confidence in something
            return label
    return None
