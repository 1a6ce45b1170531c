"""Rows that are not independent: those of one patient, of one id, or that are copies of each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalreport.common.arrays import Array
from evalreport.experiment.side_columns import agreed_column, unused_columns
from evalreport.options import OFF, Options
from evalreport.schema import conventions, ids
from evalreport.schema.categories import dense_codes
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column

# An id with fewer values names a few sites or shops, and so few groups would give no useful interval.
FEWEST_GROUPS = 20


class Grouping(NamedTuple):
    column: str = ""
    codes: Array | None = None  # None if every row stands alone
    duplicates: int = 0


def grouping_of(run_tables: Sequence[RunTable], unique_ids: str, options: Options) -> Grouping:
    """By `--group`, or else by the repeating id that leaves the fewest independent rows."""
    found: dict[str, tuple[RunTable, Array]] = {}
    for run_table in run_tables:
        if not found and (column := ids.declared_id(run_table.table, options)) and column.name != unique_ids:
            found[column.name] = run_table, _codes(column)
    declared = set(found)
    for run_table in run_tables:
        for name in filter(run_table.may_group_by, unused_columns(run_table, options)):
            is_switched_off = options.id == OFF and name_key(name) in conventions.ID
            if name not in (*found, unique_ids) and not is_switched_off and ids.may_be_ids([run_table.table[name]]):
                found[name] = run_table, _codes(run_table.table[name])
    repeating = {name: codes for name, (_, codes) in found.items() if codes.max() + 1 < len(codes)}
    enough = [name for name in repeating if name in declared or _values(found[name][0].table[name]) >= FEWEST_GROUPS]
    finest = max(found, key=lambda name: found[name][1].max(), default=None)
    duplicates = duplicate_rows(*found[finest]) if finest and finest in enough and not unique_ids else 0

    if options.group == OFF:
        return Grouping(duplicates=duplicates)
    if options.group:
        codes = _codes(agreed_column(run_tables, options.group, "--group"))
        return Grouping(options.group, codes if codes.max() + 1 < len(codes) else None, duplicates)
    if not enough:
        return Grouping()
    name = max(enough, key=lambda name: np.square(np.bincount(repeating[name])).sum())
    return Grouping(name, repeating[name], duplicates)


def _values(column: Column) -> int:
    return int(np.count_nonzero(np.bincount(column.select(column.cells.encoded[0])[~column.missing()])))


def _codes(column: Column) -> Array:
    """A row without a group stands alone."""
    (codes,) = ids.joint_codes([column])
    if codes.max() + 1 < len(codes) and len(alone := np.flatnonzero(column.missing())):
        codes = codes.astype(np.int64)
        codes[alone] = codes.max() + 1 + np.arange(len(alone))
        return dense_codes(codes)
    return codes


def duplicate_rows(run_table: RunTable, id_codes: Array) -> int:
    """How many rows equal an earlier one in every column. Only rows that are still alike are looked at further."""
    rows, codes = np.arange(len(id_codes)), id_codes
    for column in [*run_table.columns[::-1], *run_table.table.columns]:
        alike = np.bincount(codes)[codes] > 1
        rows, codes = rows[alike], codes[alike]
        if not len(rows):
            return 0
        if not column.cells.is_vector:
            codes = ids.pair_codes(codes, ids.joint_codes([column.take(rows)])[0])
        elif column in run_table.columns:
            codes = ids.pair_codes(codes, np.unique(column.take(rows).vectors(), axis=1, return_inverse=True)[1])
    return len(rows) - int(codes.max()) - 1
