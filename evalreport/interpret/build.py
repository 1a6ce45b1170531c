"""The steps from raw tables to a dataset, in order."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile

import numpy as np

from evalreport import limits
from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.interpret import conventions
from evalreport.interpret.align import align
from evalreport.interpret.binary_scores import binary_reading
from evalreport.interpret.class_columns import ClassMatcher
from evalreport.interpret.classes import Classes, aliases_of, find_classes
from evalreport.interpret.cohorts import cohort_of, sliceable, weights_in
from evalreport.interpret.cuts import Reading
from evalreport.interpret.dataset import Cohort, Dataset, RunInput
from evalreport.interpret.entries import Entry, entries_of
from evalreport.interpret.gaps import without_missing, without_weightless
from evalreport.interpret.labels_file import training_truth
from evalreport.interpret.multiclass_scores import multiclass_reading
from evalreport.interpret.names import index_of, reference_and_candidate, run_names
from evalreport.interpret.roles import Columns, known_names, named_columns, spelled
from evalreport.interpret.side_columns import columns_named
from evalreport.interpret.task import holds_classes, refuse_stray_rows, with_scores_found
from evalreport.interpret.values import Values
from evalreport.options import Options, flag_of
from evalreport.rows import Array, Prediction, Sample
from evalreport.sources.delimited import IsKnownName
from evalreport.sources.table import Loaded, Table
from evalreport.vocabulary import Task
from evalreport.work import side_by_side, threads_for

_ONLY_FOR: dict[str, tuple[Task, ...]] = {
    **dict.fromkeys(("positive", "score_of", "threshold", "beta", "cost_fp", "cost_fn"), ("binary",)),
    **dict.fromkeys(("min_precision", "min_recall"), ("binary",)),
    **dict.fromkeys(("class_names", "proba", "confidence", "score"), ("binary", "multiclass")),
}


def header_test(options: Options) -> IsKnownName:
    known = known_names(options)
    return lambda name: len(name) < 100 and conventions.name_key(name) in known


def prediction_test(options: Options) -> Callable[[Table], bool]:
    """Whether a table has, by its names alone, a model's output, and a truth unless that is kept apart."""

    def holds_predictions(table: Table) -> bool:
        columns = Columns.of(table, Options())
        named = {name for name in named_columns(options) if spelled(table.names, name)}
        has_output = columns.hint_at_predictions() or named & {*options.pred, *options.score} or options.proba
        return bool(has_output and (_has_truth(table, options) or options.labels is not None))

    return holds_predictions


def _has_truth(table: Table, options: Options) -> bool:
    usual = Columns.of(table, Options()).usual(conventions.TRUTH + conventions.LOOSE_TRUTH)
    return bool(usual or (options.truth and spelled(table.names, options.truth)))


def build_dataset(
    tables: Sequence[Loaded], labels: Table | None, train: Table | None, gated: Collection[str], options: Options
) -> Dataset:
    entries, skipped = _entries(tables, labels, options)
    for entry in entries:
        refuse_stray_rows(entry, options.task)
    aligned = without_missing(without_weightless(align(entries, options), options.weight), options.drop_missing)
    entries = [with_scores_found(entry, options.task) for entry in aligned.entries]
    names = run_names(entries, options.name)
    reference, candidate = reference_and_candidate(names, entries, aligned.cohorts, options)

    classes = _classes([entries[reference], *entries], options) if holds_classes(entries, options.task) else None
    task = _task(classes, options)
    thresholds = _thresholds(names, entries, options)

    def read(index: int) -> Reading:
        if classes is None:
            return Reading(Prediction(_measurements(entries[index])))
        if task == "binary":
            return binary_reading(entries[index], classes, thresholds[index], options)
        return multiclass_reading(entries[index], classes)

    readings = side_by_side(read, range(len(entries)), threads_for(len(entries[0])))
    cohorts, members = {}, aligned.members()
    for head, indices in members.items():
        truth, class_count = _truth(entries[head].truth, classes), len(classes.labels) if classes else 0
        cohorts[head] = cohort_of([entries[index] for index in indices], truth, class_count, gated, options)
    runs = [
        _run_input(name, entry, [entries[index] for index in members[head]], cohorts[head], reading, classes, options)
        for name, entry, head, reading in zip(names, entries, aligned.cohorts, readings, strict=True)
    ]
    notes = [None if options.task else f"The task is {task}.", classes.note if classes else None, aligned.note]
    return Dataset(
        task=task,
        classes=classes,
        runs=runs,
        reference=runs[reference],
        candidate=None if candidate is None else runs[candidate],
        train=_training_sample(train, classes, options) if train else None,
        notes=[note for note in notes if note],
        skipped=skipped,
        sliceable=sliceable(entries[reference], options),
    )


def _task(classes: Classes | None, options: Options) -> Task:
    task: Task = "regression"
    if classes:
        task = options.task or ("binary" if len(classes.labels) == 2 else "multiclass")
    for name, tasks in _ONLY_FOR.items():
        if name in options.given() and task not in tasks:
            seen = f" with the classes {listing(classes.names, 6)}" if classes else ""
            raise EvalReportError(f"{flag_of(name)} does not apply to {task} data{seen}. Leave it out, or use --task.")
    return task


def _thresholds(names: list[str], entries: list[Entry], options: Options) -> list[float | None]:
    """For each run its own, or else the one given without a name."""
    own = {index_of(name, "--threshold", names, entries): cut for name, cut in options.threshold if name}
    return [own.get(index, dict(options.threshold).get("")) for index in range(len(names))]


def _run_input(
    name: str, entry: Entry, peers: list[Entry], cohort: Cohort, reading: Reading, classes: Classes | None,
    options: Options,
) -> RunInput:  # fmt: skip
    return RunInput(
        name=name,
        source=entry.loaded.source,
        cohort=cohort,
        prediction=reading.prediction,
        source_rows=entry.columns[-1].rows,
        shown={column: columns_named([entry, *peers], column, "--show")[0] for column in options.show},
        notes=[_roles_note(entry), *entry.notes, *reading.notes, *_weight_note(entry, options)],
        without_truth=entry.without_truth,
        without_prediction=entry.without_prediction,
        refusal_if_backwards=_refusal_if_backwards(reading, classes),
    )


def _entries(tables: Sequence[Loaded], labels: Table | None, options: Options) -> tuple[list[Entry], list[str]]:
    aliases = aliases_of(options)

    def attempt(loaded: Loaded) -> list[Entry] | NoPredictionsError:
        try:
            return entries_of(loaded, labels, options, aliases)
        except NoPredictionsError as error:
            if not loaded.optional:
                raise
            return error

    found = side_by_side(attempt, tables, threads_for(tables[0].table.length), "Reading")
    entries = [entry for each in found if isinstance(each, list) for entry in each]
    refused = {loaded: each for loaded, each in zip(tables, found, strict=True) if not isinstance(each, list)}
    if not entries:
        raise next(iter(refused.values()))
    if options.require and options.candidate is None:
        _refuse_skipped_candidate(tables, refused, options)
    if len(entries) > limits.RUNS:
        raise EvalReportError(f"There are {len(entries):,} runs; the limit is {limits.RUNS:,}.")
    return entries, [loaded.source.location for loaded in refused]


def _refuse_skipped_candidate(
    tables: Sequence[Loaded], refused: Mapping[Loaded, NoPredictionsError], options: Options
) -> None:
    """If the last file has a truth but cannot be read, a gate on the one before it would wrongly pass."""
    for loaded in takewhile(refused.__contains__, reversed(tables)):
        if _has_truth(loaded.table, options):
            raise EvalReportError(f"{refused[loaded]} Or, if --require is to judge another run, use --candidate.")


def _classes(entries: list[Entry], options: Options) -> Classes:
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


def _measurements(entry: Entry) -> Array:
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


def _roles_note(entry: Entry) -> str:
    roles = [f"Truth: {quoted(entry.truth.column.name)}."]
    if entry.predicted:
        roles.append(f"Prediction: {quoted(entry.predicted.column.name)}.")
    if entry.score_columns:
        roles.append(f"Scores: {listing([column.name for column in entry.score_columns], 4)}.")
    return " ".join(roles)


def _weight_note(entry: Entry, options: Options) -> list[str]:
    unused = [] if options.weight else Columns.of(entry.table, options).usual(conventions.WEIGHT)
    return [f"Rows are not weighted; --weight {name} would do that." for name in unused]


def _refusal_if_backwards(reading: Reading, classes: Classes | None) -> str | None:
    if reading.guessed_owner_of is None or classes is None:
        return None
    negative, positive = map(quoted, classes.names)
    problem = f"is lower for {positive} than for {negative}, so it is unclear whose score it is. Say so with --score-of"
    return str(reading.guessed_owner_of.cells.refuse_column(problem))
