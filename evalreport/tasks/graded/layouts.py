"""Which columns are grades: by `--grade`, or as Inspect, lm-evaluation-harness and MLflow mark them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.schema import ids
from evalreport.schema.categories import categories_of
from evalreport.schema.conventions import name_key
from evalreport.schema.evidence import Evidence
from evalreport.schema.layouts import Layout
from evalreport.schema.roles import columns_of, no_such_column, require, spelled
from evalreport.schema.schema import Schema
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.tasks.graded.grades import Grade, GradedSchema, grades_in, refuse_lone_p
from evalreport.tasks.graded.table import GradedTable
from evalreport.tasks.grading.tables import first_rows, new_column, refuse_options, with_columns

_OF_PREDICTIONS = ("truth", "pred", "score", "proba", "confidence", "labels", "constant")
_LESS_IS_BETTER = re.compile(
    r"(total|mean|response|input|output)?"
    r"(latency|duration|time|cost|tokens|tokencount|toxicity|hallucination|error|loss|wer|cer)(s|ms|seconds|usd|rate)?"
)
_MOST_FILTERS = 100  # a task has a handful


class _Marked(NamedTuple):
    """A table with one row for each question, and the grades that its maker marked."""

    table: Table
    grades: Sequence[Grade] = ()
    notes: tuple[str, ...] = ()


def _is_harness(table: Table) -> bool:
    return "doc_id" in table and "filtered_resps" in table


def _propose(seen: Evidence) -> Schema | None:
    options, table = seen.options, seen.table
    is_marked = bool(table.grades) or table.layout == "inspect" or _is_harness(table)
    names_predictions = bool(options.given().keys() & {*_OF_PREDICTIONS, "query"})
    is_graded = options.task == "graded" if options.task else options.grade or (is_marked and not names_predictions)
    return GradedSchema(None, task="graded") if is_graded else None


def _run_table(seen: Evidence, schema: Schema) -> GradedTable:
    assert isinstance(schema, GradedSchema)
    refuse_options(seen.options, _OF_PREDICTIONS, "graded")
    named = Grade.named_by(seen.options)
    marked = _by_filter(seen.table) if _is_harness(seen.table) else _by_scorer(seen.table, named)
    table = marked.table
    grades = _found(named, marked) or sorted(marked.grades, key=lambda grade: grade.direction == "lower")
    if not grades:
        raise NoPredictionsError(
            f"{table.origin.name} marks no column as a grade. {columns_of(table)} Name the scores with --grade."
        )
    table.prefetch([grade.column for grade in grades])
    for column in (table[grade.column] for grade in grades):
        if not column.cells.is_numeric and not column.cells.is_vector and not _holds_grades(column):
            raise column.refuse(0, "is not a grade, nor is any other cell. Write numbers, or pass and fail")
        if table.layout != "inspect":
            refuse_lone_p(column)
    run = GradedTable.of(seen.name, seen.loaded, table, schema.of(grades))
    return replace(run, notes=(*table.notes, *marked.notes))


def _found(named: Sequence[Grade], marked: _Marked) -> list[Grade]:
    table, meanings = marked.table, {grade.column: grade.meaning for grade in marked.grades}
    if named and not any(grade.column in table or spelled(table.names, grade.column) for grade in named):
        raise NoPredictionsError(no_such_column(table, named[0].column, "--grade"))
    columns = [require(table, grade.column, "--grade") for grade in named]
    for column in columns:
        if columns.count(column) > 1:
            raise EvalReportError(f"--grade names {quoted(column)} twice. Give it once.")
    return [
        replace(each, column=name, meaning=meanings.get(name, "")) for each, name in zip(named, columns, strict=True)
    ]


def _by_name(column: str) -> Grade:
    return Grade(column, "lower" if _LESS_IS_BETTER.fullmatch(name_key(column)) else "higher")


def _holds_grades(column: Column) -> bool:
    """A scorer that failed on every row is still one, but a list or a category is not."""
    return not column.cells.is_vector and (not column.cells.head or bool(np.isfinite(grades_in(column)).any()))


def _by_scorer(table: Table, named: Sequence[Grade]) -> _Marked:
    """Inspect's epochs, and a request that MLflow was given twice, are repeats of one question: they are averaged."""
    if not table.grades:
        return _Marked(table)
    scorers = [] if named else [name for name in table.grades if _holds_grades(table[name])]
    passed_over = [] if named else [name for name in table.grades if name not in scorers]
    notes = [f"Not scored, since they hold no grades: {listing(passed_over)}."] if passed_over else []
    (questions,) = ids.joint_codes([table["id"]])
    if ids.repeated(questions) is not None:
        repeats, first = np.bincount(questions), table.take(first_rows(questions))
        origin = replace(table.origin, place=lambda row: f"id {quoted(first['id'].text(row))}")
        columns = scorers or [require(table, grade.column, "--grade") for grade in named]
        means = [new_column(name, origin, np.bincount(questions, grades_in(table[name])) / repeats) for name in columns]
        notes.append(f"Its {table.length:,} answers repeat {len(repeats):,} questions, each graded by their mean.")
        table = with_columns(first, means)
    return _Marked(table, [_by_name(name) for name in scorers], tuple(notes))


def _harness_metrics(table: Table) -> tuple[list[str], list[str]]:
    """Those that are a mean over the documents, and the rest, such as BLEU. Older logs do not list their metrics."""
    if "metrics" in table and (lists := table["metrics"].cells.lists) is not None:
        names = list(dict.fromkeys(name for row in lists.to_pylist() for name in row or () if name in table))
    else:
        after = table.names[table.names.index("filtered_resps") + 1 :]
        names = [name for name in after if name != "filter" and not name.endswith("_hash")]
    # Under `perplexity` the harness logs a log-likelihood.
    means = [name for name in names if name != "perplexity" and _holds_grades(table[name])]
    return means, [name for name in names if name not in means]


def _by_filter(table: Table) -> _Marked:
    """The harness logs each document once for each filter. `exact_match` is of the first, as in its own summary;
    any filter's is `exact_match,NAME`."""
    metrics, passed_over = _harness_metrics(table)
    notes = [f"Not scored, since they are not a mean over the rows: {listing(passed_over)}."] if passed_over else []
    by_filter = {"none": np.arange(table.length)}
    if "filter" in table:
        found = categories_of(table["filter"], _MOST_FILTERS, "filters").rows()
        by_filter = dict(sorted(found.items(), key=lambda item: item[1][0]))
    (documents,) = ids.joint_codes([table["doc_id"]])
    once = table.take(first_rows(documents))
    origin = replace(table.origin, place=lambda row: f"doc_id {once['doc_id'].text(row)}")

    columns, grades = [new_column("id", origin, ids.cells_of(once["doc_id"]))], []
    for place, (name, rows) in enumerate(by_filter.items()):
        if (again := ids.repeated(documents[rows])) is not None:
            raise table["doc_id"].refuse(
                rows[again], "is repeated within one filter. Give one file for each task and run"
            )
        for metric in metrics:
            values = np.full(once.length, np.nan)
            values[documents[rows]] = grades_in(table[metric])[rows]
            keys = [f"{metric},{name}"] if place else [metric, f"{metric},{name}"]
            columns += [new_column(key, origin, values) for key in keys]
            meaning = "" if place else f"{metric} under the filter {name}"
            grades.append(replace(_by_name(metric), column=keys[0], meaning=meaning))
    if len(by_filter) > 1:
        notes.append(f"Each document is one row. A grade that names no filter is of {quoted(next(iter(by_filter)))}.")
    once = replace(with_columns(once, columns), grades=tuple(column.name for column in columns[1:]))
    return _Marked(once, grades, tuple(notes))


LAYOUT = Layout("grades", _propose, _run_table)
