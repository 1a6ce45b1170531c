"""From the runs' tables to arrays: one task for them all, and each table read by its schema."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError, listing
from evalreport.experiment.cohorts import weights_in
from evalreport.options import Options, flag_of
from evalreport.schema import conventions
from evalreport.schema.conventions import name_key
from evalreport.schema.labels_file import training_truth
from evalreport.schema.layouts import runs_in
from evalreport.schema.roles import FreeColumns, spelled
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.sources.table import LoadedTable, Table
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks import all_layouts, reader_of, task_named, task_options
from evalreport.tasks.choice import other_reading, task_of
from evalreport.tasks.reading import Reader, names_of
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class ColumnRoles:
    """For the "Read as" line."""

    text: str  # as in "truth `label`, score `p1`, positive class 1"
    unused: list[str]  # columns that are named like outputs or weights


@dataclass(frozen=True)
class Readings:
    """The lists have one item for each table."""

    task: Task
    schemas: list[Schema]
    truth_of: Callable[[int], Sample]  # without weights or groups; runs that share their rows ask only once
    predictions: list[Prediction]
    run_notes: list[list[str]]
    notes: list[str]
    training_labels: Sample | None
    roles: ColumnRoles  # of the leading table


def run_tables_in(loaded: LoadedTable, labels: Table | None, options: Options) -> list[RunTable]:
    """The runs that a table holds."""
    if options.task:
        task_named(options.task)  # a mistyped one is refused before any layout heeds it
    return runs_in(loaded, labels, all_layouts(), options)


def read_tables(
    runs: Sequence[RunTable], leading: int, thresholds: Sequence[float | None], train: Table | None, options: Options
) -> Readings:
    """The `leading` table, the reference's test rows, decides what the truth must, such as which class is the rarer."""
    order = sorted(range(len(runs)), key=lambda index: index != leading)
    kind = task_named(task_of([runs[index] for index in order], options))
    _refuse_options_of_other_tasks(kind, runs[leading], options)
    reader = reader_of(kind.name)
    settled = reader.settle([runs[index] for index in order], [thresholds[index] for index in order], options)
    schemas = [replace(settled[place], task=kind.name) for place in np.argsort(order)]
    runs = [run.read_as(schema) for run, schema in zip(runs, schemas, strict=True)]
    classes = schemas[leading].classes
    notes = [None if options.task else f"The task is {kind.name}.", classes.note if classes else None]
    roles = [*reader.roles(schemas[leading]), other_reading(kind.name, runs[leading], options)]
    return Readings(
        task=reader.task(schemas[leading], options),
        schemas=schemas,
        truth_of=lambda index: reader.truth(runs[index]),
        predictions=parallel_map(reader.prediction, runs, threads_for(len(runs[0]))),
        run_notes=[[_reading_note(reader, run, options), *run.notes, *run.schema.notes] for run in runs],
        notes=[note for note in notes if note],
        training_labels=_training_sample(train, reader, schemas[leading], options) if train else None,
        roles=ColumnRoles(", ".join(filter(None, roles)), _unused(runs[leading], options)),
    )


def _refuse_options_of_other_tasks(kind: type[Task], run: RunTable, options: Options) -> None:
    for name in sorted(options.given().keys() & (task_options() - kind.own_options)):
        labels = sorted(run.truth.counts)
        seen = f" with the true values {listing(labels, 6)}" if labels else ""
        raise EvalReportError(f"{flag_of(name)} does not apply to {kind.name} data{seen}. Leave it out, or use --task.")


def _training_sample(train: Table, reader: Reader, schema: Schema, options: Options) -> Sample:
    train, column = training_truth(train, options)
    sample, missing = reader.training_truth(column, schema)
    if missing is not None and missing.all():
        raise column.refuse(0, "is missing, like every training label. Check --train")
    if weight := options.weight and spelled(train.names, options.weight):
        sample = replace(sample, weights=weights_in(train[weight]))
    return sample if missing is None else sample.take(np.flatnonzero(~missing))


def _reading_note(reader: Reader, run: RunTable, options: Options) -> str:
    unused = _unused(run, options)
    return f"Read as {', '.join(reader.roles(run.schema))}" + (f"; not used: {names_of(unused)}." if unused else ".")


def _unused(run: RunTable, options: Options) -> list[str]:
    used = set(run.schema.columns)
    return [
        name
        for name in FreeColumns.of(run.table, options).free
        if name not in used and (name_key(name) in conventions.WEIGHT or conventions.MEANINGFUL.search(name_key(name)))
    ]
