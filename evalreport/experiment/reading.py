"""From the runs' tables to arrays: one task for them all, and each table read by it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.experiment.cohorts import weights_in
from evalreport.options import Options, flag_of
from evalreport.schema.class_columns import ClassMatcher
from evalreport.schema.classes import Classes, aliases_of, find_classes
from evalreport.schema.labels_file import training_truth
from evalreport.schema.roles import spelled
from evalreport.schema.run_table import RunTable, entries_of
from evalreport.schema.task import holds_classes, refuse_stray_rows, with_scores_found
from evalreport.schema.values import Values
from evalreport.sources.table import Loaded, Table
from evalreport.stats.estimate import estimate
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.tasks.binary.cuts import Reading
from evalreport.tasks.binary.reading import binary_reading
from evalreport.tasks.binary.task import Binary
from evalreport.tasks.multiclass.reading import multiclass_reading
from evalreport.tasks.multiclass.task import Multiclass
from evalreport.tasks.regression.task import Regression
from evalreport.tasks.task import Task


@dataclass(frozen=True)
class Readings:
    """The lists have one item for each table."""

    task: Task
    truth_of: Callable[[int], Sample]  # without weights or groups; runs that share their rows ask only once
    predictions: list[Prediction]
    run_notes: list[list[str]]
    notes: list[str]
    training_labels: Sample | None
    roles: str  # for the "Read as" line, as in "truth `label`, score `p1`, positive class 1"


def run_tables(loaded: Loaded, labels: Table | None, options: Options) -> list[RunTable]:
    """The runs that a table holds."""
    runs = entries_of(loaded, labels, options, aliases_of(options))
    for run in runs:
        refuse_stray_rows(run, options.task)
    return runs


def read_tables(
    entries: list[RunTable], leading: int, thresholds: Sequence[float | None], train: Table | None, options: Options
) -> Readings:
    """The `leading` table, the reference's test rows, decides which class is the rarer."""
    entries = [with_scores_found(entry, options.task) for entry in entries]
    classes = _classes([entries[leading], *entries], options) if holds_classes(entries, options.task) else None
    task = _task(classes, options)

    def truth_of(index: int) -> Sample:
        return Sample(_truth(entries[index].truth, classes), len(classes.labels) if classes else 0)

    def read(index: int) -> Reading:
        if classes is None:
            return Reading(Prediction(_measurements(entries[index])))
        if task.name == "binary":
            reading = binary_reading(entries[index], classes, thresholds[index], options)
            if reading.guessed_owner_of:
                _refuse_backwards(reading, Run(truth_of(index), reading.prediction), task, classes)
            return reading
        return multiclass_reading(entries[index], classes)

    readings = parallel_map(read, range(len(entries)), threads_for(len(entries[0])))
    notes = [None if options.task else f"The task is {task.name}.", classes.note if classes else None]
    return Readings(
        task,
        truth_of,
        [reading.prediction for reading in readings],
        [[_roles_note(entry), *entry.notes, *reading.notes] for entry, reading in zip(entries, readings, strict=True)],
        [note for note in notes if note],
        _training_sample(train, classes, options) if train else None,
        _roles_note(entries[leading]),
    )


def _task(classes: Classes | None, options: Options) -> Task:
    task: Task = Regression(options)
    if classes:
        is_binary = options.task != "multiclass" and len(classes.labels) == 2
        task = (Binary if is_binary else Multiclass)(options, classes)
    for name in options.given().keys() & (Binary.own_options - task.own_options):
        seen = f" with the classes {listing(classes.names, 6)}" if classes else ""
        raise EvalReportError(f"{flag_of(name)} does not apply to {task.name} data{seen}. Leave it out, or use --task.")
    return task


def _refuse_backwards(reading: Reading, run: Run, task: Task, classes: Classes) -> None:
    with np.errstate(all="ignore"):
        auc = estimate(next(metric for metric in task.metrics() if metric.key == "roc_auc"), run, 0.95).interval
    if reading.guessed_owner_of and auc and auc[1] < 0.5:
        negative, positive = map(quoted, classes.names)
        raise reading.guessed_owner_of.cells.refuse_column(
            f"is lower for {positive} than for {negative}, so it is unclear whose score it is. Say so with --score-of"
        )


def _classes(entries: list[RunTable], options: Options) -> Classes:
    scored = {label for entry in entries for label in entry.class_scores}
    for entry in entries:
        if entry.vector and (width := len(entry.vector.cells.vectors)) > 1:
            seen = {*entry.truth.counts, *(entry.predicted.counts if entry.predicted else ())}
            named = set(aliases_of(options).values())
            scored.update(ClassMatcher(entry.table, seen | named, {}).by_position([entry.vector.name] * width))
    predictions = [entry.predicted for entry in entries if entry.predicted]
    return find_classes([entry.truth for entry in entries], predictions, scored, options)


def _truth(values: Values, classes: Classes | None) -> Array:
    return values.numbers if classes is None else values.codes(classes.positions)


def _measurements(entry: RunTable) -> Array:
    if entry.predicted is None:
        raise entry.score_columns[0].cells.refuse_column("is named like a score. If it is the prediction, use --pred")
    return entry.predicted.numbers


def _training_sample(train: Table, classes: Classes | None, options: Options) -> Sample:
    """Classes that only the training rows have get codes after the others."""
    train, column = training_truth(train, options)
    values = Values.read(column, aliases_of(options))
    if values.missing is not None and values.missing.all():
        raise column.refuse(0, "is missing, like every training label. Check --train")
    if classes:
        others = [label for label in values.counts if label not in classes.positions]
        if len(others) == len(values.counts) or (others and len(classes.labels) == 2):
            row = values.first_row_of(others[0]) if others else 0
            raise column.refuse(row, f"is none of the evaluated classes ({listing(classes.names, 6)}). Check --train")
        classes = Classes([*classes.labels, *others], {})
    weight = options.weight and spelled(train.names, options.weight)
    weights = weights_in(train[weight]) if weight else None
    sample = Sample(_truth(values, classes), len(classes.labels) if classes else 0, weights)
    return sample if values.missing is None else sample.take(np.flatnonzero(~values.missing))


def _roles_note(entry: RunTable) -> str:
    roles = [f"Truth: {quoted(entry.truth.column.name)}."]
    if entry.predicted:
        roles.append(f"Prediction: {quoted(entry.predicted.column.name)}.")
    if entry.score_columns:
        roles.append(f"Scores: {listing([column.name for column in entry.score_columns], 4)}.")
    return " ".join(roles)
