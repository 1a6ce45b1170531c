"""Rows that cannot be scored, left out of every run that shares them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from evalreport.common.formatting import counted
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.common.words import VALIDATION
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.experiment.cohorts import weights_of
from evalreport.experiment.parts import PlacedRun, SourcePart, grouped, is_judged
from evalreport.experiment.reading import run_tables_in
from evalreport.options import Options
from evalreport.schema.roles import spelled
from evalreport.schema.run_table import RunTable
from evalreport.schema.values import normalise
from evalreport.sources.numbers import is_missing
from evalreport.sources.table import Table
from evalreport.tasks.choice import rows_of_judged_classes


def without_unlabelled_tests(parts: Sequence[SourcePart], options: Options) -> tuple[list[SourcePart], list[str]]:
    """Competitions withhold the test rows' truth, or write -1 for it. The validation rows are then judged."""
    tests = [part for part in parts if is_judged(part.split)]
    validation = next((part for part in parts if part.split == VALIDATION), None)
    if not tests or not validation or not (truth := _truth_column(validation, options)):
        return list(parts), []
    if not all(_is_withheld(part.labels or part.table, truth) for part in tests):
        return list(parts), []
    if options.require and not options.drop_missing:
        raise EvalReportError(
            f"{tests[0].table.origin.name}: {quoted(truth)} holds no truth. Give it with --labels, or let the gate "
            "judge the validation rows with --drop-missing."
        )
    note = "The test rows have no truth, so the validation rows are judged."
    return [part for part in parts if part not in tests], [note]


def _truth_column(part: SourcePart, options: Options) -> str | None:
    try:
        return run_tables_in(part.loaded, part.labels, options)[0].schema.truth
    except NoPredictionsError:  # it is skipped or refused when all are read
        return None


def _is_withheld(table: Table, truth: str) -> bool:
    if (name := spelled(table.names, truth)) is None or table[name].cells.is_vector:
        return False
    column = table[name]
    if normalise(column.text(0)) == "-1":
        return not np.ptp(column.select(column.cells.encoded[0]))
    return bool(is_missing(column.text(0)) and column.missing().all())


def without_other_classes(
    runs: Sequence[PlacedRun], judged: Sequence[str], options: Options
) -> tuple[list[PlacedRun], list[str]]:
    """The judged rows say what the task is. A `pending` or a smoothed label among the other rows does not."""
    tested = [run.run_table for run in runs if run.part.split in judged]
    kept, notes = [], []
    for run in runs:
        rows = None if run.part.split in judged else rows_of_judged_classes(run.run_table, tested, options)
        if rows is None:
            kept.append(run)
            continue
        left_out = counted(len(run.run_table) - len(rows), f"{run.part.split} row")
        notes.append(f"Left out {left_out} whose truth is not a class of the judged rows.")
        kept += [replace(run, run_table=run.run_table.take(rows))] if len(rows) else []
    return kept, notes


def without_weightless(runs: Sequence[PlacedRun], weight: str | None) -> list[PlacedRun]:
    """A row of weight 0 counts for nothing, and would only make classes and levels that are empty."""
    changed: dict[PlacedRun, PlacedRun] = {}
    for members in grouped(runs, lambda run: run.cohort).values():
        if weight and not (weights := weights_of([run.run_table for run in members], weight)).all():
            note = weightless_note(int(np.count_nonzero(weights == 0)))
            for run in members:
                run_table = replace(run.run_table.take(np.flatnonzero(weights)), notes=(*run.run_table.notes, note))
                changed[run] = replace(run, run_table=run_table)
    return [changed.get(run, run) for run in runs]


def weightless_note(count: int) -> str:
    return f"Left out {count:,} rows of weight 0."


def without_missing(runs: Sequence[PlacedRun], drop: bool, weight: str | None) -> list[PlacedRun]:
    threads = threads_for(len(runs[0].run_table))
    missing_of = dict(zip(runs, parallel_map(lambda run: run.run_table.missing_outputs(), runs, threads), strict=True))
    for run, found in missing_of.items():
        if found and not drop:
            column, missing = found[0]
            raise column.refuse(
                missing.argmax(),
                f"is not a usable {run.run_table.output_word} ({missing.sum():,} in all). Leaving rows out can "
                "flatter a model; --drop-missing drops them from every run",
            )
    changed: dict[PlacedRun, PlacedRun] = {}
    for members in grouped(runs, lambda run: run.cohort).values():
        if masks := [missing for run in members for _, missing in missing_of[run]]:
            kept = np.flatnonzero(~reduce(np.logical_or, masks))
            if not len(kept):
                raise EvalReportError(f"{members[0].origin_name}: no row has a prediction from every run.")
            weights = weights_of([run.run_table for run in members], weight) if weight else None
            changed |= {
                run: replace(run, run_table=run.run_table.without_missing_outputs(kept, weights)) for run in members
            }
    return [changed.get(run, run) for run in runs]


def has_no_predictions(run_table: RunTable) -> bool:
    return any(missing.all() for _, missing in run_table.missing_outputs())
