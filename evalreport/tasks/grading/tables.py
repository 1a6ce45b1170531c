"""Tables that have no truth, and whose rows are made from several rows of a source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.options import Options, flag_of
from evalreport.schema.values import TargetValues
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import from_numpy
from evalreport.sources.origin import Origin
from evalreport.sources.table import Table


def new_column(name: str, origin: Origin, cells: Array | pa.Array | pa.ChunkedArray) -> Column:
    return Column(Cells(name, origin, lambda: from_numpy(cells) if isinstance(cells, np.ndarray) else cells))


def no_truth(table: Table) -> TargetValues:
    """The same on every row, so that any two runs agree on it."""
    zeros = np.zeros(table.length, np.int8)
    return TargetValues(new_column("(no truth)", table.origin, zeros), ["0"], zeros)


def with_columns(table: Table, columns: Sequence[Column]) -> Table:
    """They come first, and take the place of any that have their names."""
    names = {column.name for column in columns}
    return replace(table, columns=[*columns, *(column for column in table.columns if column.name not in names)])


def first_rows(codes: Array, count: int = 0) -> Array:
    """Of each code, and at least `count` of them. One that is not in use gets row 0."""
    first = np.zeros(max(int(codes.max()) + 1, count), np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def refuse_options(options: Options, names: Sequence[str], task: str) -> None:
    for name in (name for name in names if name in options.given()):
        raise EvalReportError(f"{flag_of(name)} does not apply to {task} data. Leave it out, or use --task.")
