"""Row ids: which column holds them, and matching the rows of two tables by them."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.interpret import conventions
from evalreport.interpret.conventions import fold
from evalreport.interpret.roles import require
from evalreport.options import Options
from evalreport.rows import Array
from evalreport.sources.column import Column
from evalreport.sources.numbers import to_numpy
from evalreport.sources.table import Table

_NAMED_LIKE_ID = re.compile(r"(?i:(^|[\W_])(id|idx|index|key|uuid))$|[a-z]I[dD]$")


def declared_id(table: Table, options: Options) -> Column | None:
    """The column that `--id` names, or that has a usual name for it. An id that names groups does not name rows."""
    if options.id:
        name = require(table, options.id, "--id")
    else:
        name = next((name for usual in conventions.ID for name in table.names if fold(name) == usual), "")
    other_roles = [fold(other) for other in (options.group, options.fold, options.run_column) if other]
    return table[name] if name and fold(name) not in other_roles else None


def shared_ids(tables: Sequence[Table], options: Options, taken: Collection[str]) -> list[Column] | None:
    """The id column of each table: declared, or else one that they share and that plainly names their rows."""
    declared = [column for table in tables if (column := declared_id(table, options))]
    if len(declared) == len(tables):
        return declared
    unfit = conventions.KNOWN_NAMES | {fold(name) for name in taken}
    by_folded = [{fold(name): name for name in table.names} for table in tables]
    for folded, name in by_folded[0].items():
        if folded in unfit or not all(folded in names for names in by_folded):
            continue
        if _NAMED_LIKE_ID.search(name) or all(next(iter(names)) == folded for names in by_folded):
            columns = [table[names[folded]] for table, names in zip(tables, by_folded, strict=True)]
            if all(map(_could_be_id, columns)):
                first, *others = joint_codes(columns)
                if all(repeated(codes) is None for codes in (first, *others)) and np.isin(others[-1], first).any():
                    return columns
    return None


def _could_be_id(column: Column) -> bool:
    cells = column.cells
    has_fractions = cells.is_numeric and any(re.search(r"[.,]\d*[1-9]", str(cell)) for cell in cells.head)
    return not cells.is_vector and not has_fractions


def joint_codes(columns: Sequence[Column]) -> list[Array]:
    """Codes that are equal where the cells are. Cells stay as typed: `007` is not `7`."""
    distinct: list[pa.ChunkedArray] = []
    places = []
    for column in columns:
        if column.cells.is_vector:
            raise column.refuse(0, "is a list, where one value per row is needed")
        data = column.cells.data
        places.append(
            next((at for at, seen in enumerate(distinct) if seen is data or seen.equals(data)), len(distinct))
        )
        if places[-1] == len(distinct):
            distinct.append(data)
    if not all(data.type == distinct[0].type and pa.types.is_integer(data.type) for data in distinct):
        distinct = [_as_typed(data) for data in distinct]
    together = pa.chunked_array([chunk for data in distinct for chunk in data.chunks])
    encoded = pc.dictionary_encode(together, null_encoding="encode")
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    parts = np.split(codes, np.cumsum([len(data) for data in distinct])[:-1])
    return [column.select(parts[place]) for column, place in zip(columns, places, strict=True)]


def _as_typed(data: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(data.type) and not (np.mod(to_numpy(data), 1) != 0).any():
        data = data.cast(pa.int64(), safe=False)
    return pc.utf8_trim_whitespace(data.cast(pa.large_string()))


def repeated(codes: Array) -> int | None:
    """A row whose code an earlier row has, if there is one."""
    counts = np.bincount(codes)
    if counts.max() == 1:
        return None
    return int(np.flatnonzero(codes == codes[(counts[codes] > 1).argmax()])[1])


def positions(of: Array, among: Array) -> Array:
    """Where each code stands among others that do not repeat, or -1."""
    lookup = np.full(max(int(of.max()), int(among.max())) + 1, -1)
    lookup[among] = np.arange(len(among))
    return np.asarray(lookup[of])
