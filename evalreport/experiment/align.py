"""Which runs are on the same rows, put in the same order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.formatting import series
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.parts import PlacedRun
from evalreport.experiment.row_keys import RowKeys
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.run_table import RunTable


def align(
    runs: Sequence[PlacedRun], found: RowKeys, options: Options, is_judged: bool
) -> tuple[list[PlacedRun], list[str]]:
    """The runs of one split, each with its cohort, and notes on how they were aligned."""
    run_tables = [run.run_table for run in runs]
    keys = found.codes
    # Each run was joined to the labels on its own, and may have lost other ids there.
    has_lost_ids = (
        options.drop_missing and found.columns and any(run_table.without_prediction for run_table in run_tables)
    )
    if (options.common_rows or has_lost_ids) and len(run_tables) > 1 and is_judged:
        run_tables, keys = _common_rows(run_tables, [None] * len(keys) if found.is_by_order else keys)

    # Ids may start anew in each night's rows, and in each run's own training rows.
    may_conflict = options.history or not is_judged or found.is_by_order
    cohorts: list[int] = []
    for index, (run_table, key) in enumerate(zip(run_tables, keys, strict=True)):
        cohorts.append(index)
        for head in dict.fromkeys(cohorts[:index]):
            matched = _in_order_of(run_tables[head], keys[head], run_table, key, may_conflict)
            has_ids = key is not None and keys[head] is not None and not found.is_by_order
            if matched and run_tables[head].has_cases_of(matched, has_ids, options):
                run_tables[index], cohorts[index] = matched, head
                break
    unique = found.columns[0] if found.are_unique and found.columns else ""
    aligned = [
        replace(run, run_table=run_tables[at], cohort=cohorts[at], unique_ids=unique) for at, run in enumerate(runs)
    ]
    return aligned, _notes(found, cohorts, options)


def _notes(keys: RowKeys, cohorts: list[int], options: Options) -> list[str]:
    columns, notes = series([quoted(name) for name in keys.columns]), []
    if len(set(cohorts)) < len(cohorts):
        notes.append(f"Runs are aligned by {columns if columns and not keys.is_by_order else 'row order'}.")
    if len(set(cohorts)) > 1 and columns and not (options.id or options.history):
        notes.append(
            f"Runs whose {columns} differ are on other rows. If that does not identify the rows, name the column that "
            "does with --id, or align by row order with --id none."
        )
    return notes


def _common_rows(run_tables: list[RunTable], keys: Sequence[Array | None]) -> tuple[list[RunTable], list[Array | None]]:
    known = [key for key in keys if key is not None]
    if len(known) < len(keys):
        without = next(run_table for run_table, key in zip(run_tables, keys, strict=True) if key is None)
        raise EvalReportError(f"{without.table.origin.name} has no id column, which --common-rows needs. Use --id.")
    is_common = np.bincount(np.concatenate(known)) == len(known)
    if not is_common.any():
        raise EvalReportError("No id occurs in every run, so --common-rows leaves nothing. Check --id.")
    kept = [np.flatnonzero(is_common[key]) for key in known]
    trimmed = [run_table.answering(rows) for run_table, rows in zip(run_tables, kept, strict=True)]
    return trimmed, [key[rows] for key, rows in zip(known, kept, strict=True)]


def _in_order_of(
    head: RunTable, head_key: Array | None, run_table: RunTable, key: Array | None, may_conflict: bool
) -> RunTable | None:
    if head_key is None or key is None:
        return run_table if len(head) == len(run_table) and head.truth.disagreement(run_table.truth) is None else None
    mine, is_same_rows = head.truth, len(head) == len(run_table)
    if not np.array_equal(head_key, key):
        found = ids.positions(head_key, key)
        if not (found >= 0).any():
            return None
        if not (found >= 0).all():
            mine, is_same_rows = mine.take(np.flatnonzero(found >= 0)), False
        run_table = run_table.take(found[found >= 0])
    if (row := mine.disagreement(run_table.truth)) is not None:
        if may_conflict:
            return None
        raise run_table.truth.column.refuse(
            row,
            f"differs from {quoted(mine.column.text(row))}, the truth of the same id in "
            f"{mine.column.place(row)}. One id cannot have two truths: check the test sets, or --id "
            "(--id none aligns by row order). If each run has a test window of its own, add --history",
        )
    return run_table if is_same_rows else None
