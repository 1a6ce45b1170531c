"""The tables that hold sets of labels. Each is brought to one form: a column of true sets beside the model's output."""

from dataclasses import dataclass, replace
from functools import cache, partial

from evalreport.errors import EvalReportError, listing, quoted
from evalreport.schema import conventions
from evalreport.schema.class_names import ClassColumns, ClassNames
from evalreport.schema.classes import spellings_of
from evalreport.schema.evidence import Evidence, NamedModel
from evalreport.schema.labels_file import with_truth
from evalreport.schema.layouts import LAYOUTS as SINGLE_LABELS
from evalreport.schema.layouts import Layout, by_first_fit
from evalreport.schema.roles import columns_of, require
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema, Scores
from evalreport.sources.column import Column
from evalreport.tasks.multilabel.cells import predicted_sets, true_sets
from evalreport.tasks.multilabel.sets import SetCells, Sets
from evalreport.tasks.multilabel.wide import (
    gathered,
    in_place_of,
    outputs_for,
    refuse_partial,
    wide_columns,
    with_kin,
    with_matrix_named,
)

TASK = "multilabel"


@dataclass(frozen=True, kw_only=True)
class _Found(Schema):
    """To tell that a table holds sets is to read them, so the schema carries the rows to where they are asked for."""

    run: RunTable


def _found(run: RunTable) -> Schema:
    return _Found(run.schema.truth, run=run)


def _run_table(seen: Evidence, found: Schema) -> RunTable:
    assert isinstance(found, _Found)
    return replace(found.run, schema=replace(found.run.schema, layout=found.layout))


def _joined_anew(seen: Evidence) -> Evidence:
    return replace(seen, join=cache(partial(with_truth, seen.table, seen.labels, seen.options)))


def _column_for_each_label(seen: Evidence) -> Schema | None:
    if seen.options.task not in (None, TASK, "multiclass"):
        return None
    seen = with_matrix_named(seen)
    if not (wide := wide_columns(seen)):
        return None
    table, labels = seen.table, seen.labels
    for family in (wide.predicted, wide.scores):
        refuse_partial(table, family, wide.truth)
    truth = gathered(labels or table, wide.truth)
    predicted = gathered(table, wide.predicted) if wide.predicted else None
    if labels:
        labels = in_place_of(labels, wide.truth, truth)
        copies = {label: name for label, name in wide.truth.items() if name not in wide.scores.values()}
        table = in_place_of(table, copies)
    else:
        table = in_place_of(table, wide.truth, truth)
    table = in_place_of(table, wide.predicted, *filter(None, [predicted]))
    model = NamedModel(predicted.name if predicted else None, None)
    options = replace(seen.options, truth=truth.name, pred=tuple(filter(None, [model.pred])))
    seen = _joined_anew(replace(seen, table=table, labels=labels, model=model, options=options))
    if options.task != TASK and _is_one_hot(truth):
        return _found(_as_single_labels(seen, predicted, wide.scores))
    if options.task == "multiclass":
        raise truth.cells.refuse_column("does not hold one label for each row. Leave out --task multiclass")
    joined = seen.join()
    return _found(_run(seen, joined.truth, predicted and joined.columns.table[predicted.name], _scores(wide.scores)))


def _is_one_hot(column: Column) -> bool:
    return isinstance(column.cells, SetCells) and column.cells.is_one_hot


def _as_single_labels(seen: Evidence, predicted: Column | None, scores: ClassColumns) -> RunTable:
    """A set of one reads as its label."""
    if predicted and not _is_one_hot(predicted):
        raise predicted.cells.refuse_column(
            "gives some rows no label or several, while each row has one true label. Add --task multilabel, or "
            "predict one label for each row"
        )
    if not scores:
        return by_first_fit(seen, SINGLE_LABELS)
    schema = Schema(seen.truth.column.name, seen.model.pred, _scores(scores), spellings=seen.truth.spellings)
    return RunTable.joined(seen, schema)


def _column_of_sets(seen: Evidence) -> Schema | None:
    if seen.options.task not in (None, TASK):
        return None
    truth = true_sets(seen.join().truth, is_declared=seen.options.task == TASK)
    if truth is None:
        return None
    if seen.table.with_blank_rows and not seen.labels and _holds_only_sets(seen, truth):
        return _column_of_sets(_joined_anew(replace(seen, table=seen.table.with_blank_rows())))
    table, spellings = seen.columns.table, spellings_of(seen.options)
    true = Sets.of(truth, spellings)
    written = [*true.cells.labels, *spellings]

    name = require(table, seen.model.pred, "--pred") if seen.model.pred else seen.columns.prediction(truth.name)
    taken = [truth.name, name or ""]
    is_one_of_several = bool(seen.model.name)
    by_label, scored = ({}, {}) if is_one_of_several else outputs_for(seen, written, taken)
    by_label, scored = (with_kin(seen, family) for family in (by_label, scored))
    name = name or (None if by_label or scored else seen.join().prediction)
    predicted = predicted_sets(table[name], written) if name else None
    vector = _vector_of_scores(seen) or (None if predicted else name)
    for family in (by_label if not name else {}, scored if not vector else {}):
        refuse_partial(table, {spellings.get(label, label): each for label, each in family.items()}, true.counts)
    if by_label and not name:
        predicted = gathered(table, by_label)
    if predicted and (said := Sets.of(predicted, spellings).cells).form == "vectors":
        _codes(predicted, len(said.labels), true)
    scores = _by_position(table[vector], true) if vector else _scores(scored)
    if not (predicted or scores):
        raise EvalReportError(
            f"{table.origin.name}: the truth holds sets of labels, but no column is known to hold the predicted ones. "
            f"{columns_of(table)} Name it with --pred, or the scores with --proba."
        )
    return _found(_run(seen, truth, predicted, scores))


def _holds_only_sets(seen: Evidence, truth: Column) -> bool:
    """Then a line of empty cells is a row without labels. Any other column, such as an id, would be filled on it."""
    table, is_empty_set = seen.table, isinstance(truth.cells, SetCells) and truth.cells.form == "joined"
    others = (column for column in (*table.columns, *table.unnamed) if column.name != truth.name)
    named = {*seen.options.pred, seen.model.pred or seen.columns.prediction(truth.name)}
    return is_empty_set and all(column.name in named for column in others)


def _vector_of_scores(seen: Evidence) -> str | None:
    table, pattern = seen.columns.table, seen.options.proba
    if seen.model.score:
        name = require(table, seen.model.score, "--score")
        if not table[name].cells.is_vector:
            raise table[name].cells.refuse_column("has one score for each row, but each label needs one. Use --proba")
        return name
    if pattern:
        if pattern not in table and not ClassNames((), {}).matching(pattern, table.names):
            raise EvalReportError(
                f"{table.origin.name}: --proba {quoted(pattern)} matches no column. {columns_of(table)}"
            )
        return pattern if pattern in table else None
    usual = (seen.usual_score(names, "score", "--score") for names in (conventions.SCORE, conventions.MARGIN))
    return next((name for name in usual if name and _is_full_vector(table[name])), None)


def _is_full_vector(column: Column) -> bool:
    """Scores of just the predicted labels, as many as those are, cannot rank the rows."""
    try:
        return column.cells.is_vector and len(column.cells.vectors) > 1
    except EvalReportError:
        return False


def _scores(family: ClassColumns) -> Scores | None:
    return Scores("per_class", tuple(family.values()), tuple(family)) if family else None


def _by_position(column: Column, truth: Sets) -> Scores:
    return Scores("per_class", (column.name,), _codes(column, len(column.cells.vectors), truth))


def _codes(column: Column, width: int, truth: Sets) -> tuple[str, ...]:
    """The labels of a vector's places. They must be coded from 0, and 0 must occur, or they may as well start at 1."""
    if truth.cells.form == "vectors" and width != len(truth.labels):
        raise column.cells.refuse_column(
            f"has {width:,} labels, but the truth has {len(truth.labels):,}. Give both the same labels, in one order"
        )
    codes = tuple(map(str, range(width)))
    labels = {*truth.labels, *filter(None, truth.spellings.values())}
    if codes[0] not in labels or not labels <= set(codes):
        raise column.cells.refuse_column(
            f"has {width:,} places, which cannot be matched to the labels {listing(truth.labels)}. Give each label a "
            "column named after it, or give the order, as in --class-names 0=cat,1=dog"
        )
    return codes


def _run(seen: Evidence, truth: Column, predicted: Column | None, scores: Scores | None) -> RunTable:
    joined, spellings = seen.join(), spellings_of(seen.options)
    outputs = {predicted.name: predicted} if predicted else {}
    if scores:
        outputs |= {name: joined.columns.table[name] for name in scores.columns}
        scores = replace(scores, classes=tuple(spellings.get(label, label) for label in scores.classes))
    run = RunTable(
        name=seen.name,
        loaded=seen.loaded,
        table=joined.table,
        schema=Schema(truth.name, predicted.name if predicted else None, scores, spellings=spellings, task=TASK),
        truth=Sets.of(truth, spellings),
        outputs=outputs,
        predicted=Sets.of(predicted, spellings) if predicted else None,
        notes=(*seen.table.notes, *joined.notes),
        without_truth=joined.without_truth,
        without_prediction=joined.without_prediction,
    ).with_truth_only()
    if not len(run):
        raise truth.cells.refuse_column(
            "is missing on every row. Name the truth with --truth, or give it with --labels"
        )
    return run


LAYOUTS = (
    Layout("a column for each label", _column_for_each_label, _run_table),
    Layout("sets of labels", _column_of_sets, _run_table),
)
