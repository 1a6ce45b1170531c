"""A column beside the predictions, such as a weight or a slice. One run may hold it for all, but none may disagree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.errors import quoted
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import named_columns, no_such_column, spelled
from evalreport.schema.run_table import RunTable
from evalreport.schema.values import normalise
from evalreport.sources.column import Column
from evalreport.sources.numbers import is_missing


def unused_columns(run_table: RunTable, options: Options) -> list[str]:
    """Those with no role. To show a column gives it none."""
    named = named_columns(replace(options, show=()))
    used = {name_key(name) for name in (*named, *(column.name for column in run_table.columns))}
    return [name for name in dict.fromkeys(run_table.table.names) if name_key(name) not in used]


def columns_named(run_tables: Sequence[RunTable], name: str, flag: str) -> list[Column]:
    """In each of these runs that has one."""
    found = [
        run_table.table[own]
        for run_table in run_tables
        if (own := name if name in run_table.table else spelled(run_table.table.names, name))
    ]
    if not found:
        raise no_such_column(run_tables[0].table, name, flag)
    return found


def agreed_column(run_tables: Sequence[RunTable], name: str, flag: str) -> Column:
    """Of runs that are aligned."""
    first, *others = columns_named(run_tables, name, flag)
    for other in others:
        if (row := _first_difference(first, other)) is not None:
            raise other.refuse(
                row,
                f"differs from {quoted(first.text(row))}, on {first.place(row)}. Runs share their rows, so {flag} "
                "needs one value for each: keep the column in one run, or report on each run alone",
            )
    return first


def _first_difference(first: Column, second: Column) -> int | None:
    """Beyond what saving in another format does: rounding, or another way to write a number or a gap."""
    if ids.cells_of(first).equals(ids.cells_of(second)):
        return None
    mine, theirs = ids.joint_codes([first, second])
    rows = np.flatnonzero(mine != theirs)
    if len(rows) and first.cells.has_fractions and second.cells.has_fractions:
        rows = np.flatnonzero(~np.isclose(first.numbers(), second.numbers(), rtol=1e-5, atol=1e-9, equal_nan=True))
    one_of_each_pair = np.unique(mine[rows] * np.int64(theirs.max() + 1) + theirs[rows], return_index=True)[1]
    return next((row for row in np.sort(rows[one_of_each_pair]) if _meaning(first, row) != _meaning(second, row)), None)


def _meaning(column: Column, row: int) -> str:
    text = column.text(row)
    return "" if is_missing(text) else normalise(text)
