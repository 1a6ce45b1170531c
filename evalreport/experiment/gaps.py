"""Rows that cannot be scored, left out of every run that shares them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError
from evalreport.experiment.cohorts import weights_of
from evalreport.experiment.parts import RunRows, grouped
from evalreport.schema.run_table import RunTable


def without_weightless(runs: Sequence[RunRows], weight: str | None) -> list[RunRows]:
    """A row of weight 0 counts for nothing, and would only make classes and levels that are empty."""
    changed: dict[RunRows, RunRows] = {}
    for members in grouped(runs, lambda run: run.cohort).values():
        if weight and not (weights := weights_of([run.entry for run in members], weight)).all():
            note = weightless_note(int(np.count_nonzero(weights == 0)))
            for run in members:
                entry = replace(run.entry.take(np.flatnonzero(weights)), notes=(*run.entry.notes, note))
                changed[run] = replace(run, entry=entry)
    return [changed.get(run, run) for run in runs]


def weightless_note(count: int) -> str:
    return f"Left out {count:,} rows of weight 0."


def without_missing(runs: Sequence[RunRows], drop: bool, weight: str | None) -> list[RunRows]:
    gaps = dict(
        zip(runs, parallel_map(lambda run: run.entry.gaps(), runs, threads_for(len(runs[0].entry))), strict=True)
    )
    for run, found in gaps.items():
        if found and not drop:
            column, missing = found[0]
            raise column.refuse(
                missing.argmax(),
                f"is not a usable {run.entry.output_word} ({missing.sum():,} in all). Leaving rows out can flatter a "
                "model; --drop-missing drops them from every run",
            )
    changed: dict[RunRows, RunRows] = {}
    for members in grouped(runs, lambda run: run.cohort).values():
        if masks := [missing for run in members for _, missing in gaps[run]]:
            kept = np.flatnonzero(~reduce(np.logical_or, masks))
            if not len(kept):
                raise EvalReportError(f"{members[0].entry.table.origin.name}: no row has a prediction from every run.")
            weights = weights_of([run.entry for run in members], weight) if weight else None
            changed |= {run: replace(run, entry=run.entry.without_gaps(kept, weights)) for run in members}
    return [changed.get(run, run) for run in runs]


def has_no_predictions(entry: RunTable) -> bool:
    return any(missing.all() for _, missing in entry.gaps())
