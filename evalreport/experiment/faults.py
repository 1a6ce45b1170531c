"""Tracked models whose output cannot be judged. They are found early, so that one does not cost the others a report."""

from collections.abc import Sequence

import numpy as np

from evalreport.errors import EvalReportError
from evalreport.experiment.dropped_rows import has_no_predictions
from evalreport.experiment.reading import read_tables, run_tables_in
from evalreport.options import Options
from evalreport.schema.run_table import RunTable
from evalreport.sources.table import LoadedTable, Table

_NO_VALUES = "its output is empty or not finite on every row. Check whether its training diverged."


def faults_of(tables: Sequence[LoadedTable], labels: Table | None, options: Options) -> dict[LoadedTable, str]:
    """Each with its cause and remedy. Logged predictions can be corrected, so they count only if they hold no value."""
    faults: dict[LoadedTable, str] = {}
    unread: dict[LoadedTable, EvalReportError] = {}
    scored: dict[LoadedTable, list[RunTable]] = {}
    for loaded in tables:
        is_scored = bool(loaded.table.outputs)
        try:
            runs = run_tables_in(loaded, labels, options)
            if all(map(has_no_predictions, runs)):
                faults[loaded] = _NO_VALUES
            elif is_scored and not options.drop_missing and (fault := _missing_outputs_fault(runs)):
                faults[loaded] = fault
            elif is_scored:
                scored[loaded] = runs
        except EvalReportError as error:
            if is_scored:
                unread[loaded] = error

    misread = {}
    if scored and _refusal([run for runs in scored.values() for run in runs], options):
        misread = {loaded: refusal for loaded, runs in scored.items() if (refusal := _refusal(runs, options))}
    if len(misread) == len(scored):  # what stops every model lies in the data or the options, and is said once, later
        return faults
    for loaded, refusal in (unread | misread).items():
        faults[loaded] = str(refusal).removeprefix(loaded.table.origin.name).lstrip(":, ")
    return faults


def _missing_outputs_fault(runs: Sequence[RunTable]) -> str | None:
    count = max((int(missing.sum()) for run in runs for _, missing in run.missing_outputs()), default=0)
    if not count:
        return None
    return (
        f"its output is empty or not finite on {count:,} of {len(runs[0]):,} rows. Leaving rows out can flatter a "
        "model; --drop-missing drops them from every run."
    )


def _refusal(runs: Sequence[RunTable], options: Options) -> EvalReportError | None:
    try:
        read_tables(list(map(_with_outputs_only, runs)), 0, [None] * len(runs), None, options)
    except EvalReportError as error:
        return error
    return None


def _with_outputs_only(run: RunTable) -> RunTable:
    masks = [missing for _, missing in run.missing_outputs()]
    return run.take(np.flatnonzero(~np.any(masks, axis=0))) if masks else run
