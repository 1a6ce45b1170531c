"""Tables that are in memory already: pandas, polars, Arrow, a mapping of columns, or one bare sequence."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.errors import EvalReportError
from evalreport.sources.column import Origin
from evalreport.sources.table import Table


def is_table(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def read_memory(name: str, data: Any) -> Table:
    origin = Origin(name)
    if hasattr(data, "iloc"):
        named = {level: data.index.get_level_values(at) for at, level in enumerate(data.index.names) if level}
        columns = list(data.items()) if is_table(data) else [("value", data)]
        columns[:0] = [(level, values) for level, values in named.items() if level not in getattr(data, "columns", ())]
        return from_columns(origin, [name for name, _ in columns], [values for _, values in columns])
    if hasattr(data, "get_columns"):  # polars, column by column, since Arrow lacks some of its types
        return from_columns(origin, data.columns, data.get_columns())
    if isinstance(data, Mapping):
        return from_columns(origin, list(data), list(data.values()))
    if is_table(data) and hasattr(data, "__arrow_c_stream__"):
        return from_arrow(origin, pa.table(data))
    if hasattr(data, "__len__") and not is_table(data):
        return from_columns(origin, ["value"], [data])
    raise EvalReportError(f"{name} is a {type(data).__name__}. Give a path, or a pandas, polars or Arrow table.")


def from_arrow(origin: Origin, table: pa.Table) -> Table:
    return Table.of(origin, table.column_names, table.column, table.num_rows)


def from_columns(origin: Origin, names: Sequence[Any], columns: Sequence[Any]) -> Table:
    lengths = {len(column) if hasattr(column, "__len__") and not isinstance(column, str) else -1 for column in columns}
    if len(lengths) > 1 or -1 in lengths:
        raise EvalReportError(f"{origin.name} is not a table: its columns must be lists of one length.")
    names = [str(name) for name in names]
    return Table.of(
        origin,
        names,
        lambda index: to_arrow(columns[index]),
        max(lengths, default=0),
        preview=lambda: {name: list(column[:500]) for name, column in zip(names, columns, strict=True)},
    )


def to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "to_arrow"):
        return values.to_arrow()
    if isinstance(values, np.ndarray) and values.ndim == 2:
        flat = pa.array(values.ravel())
        return flat if values.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed types, as in [1, "2"]
        return pa.array([_as_text(value) for value in values], pa.string())


def _as_text(value: Any) -> str | None:
    if value is None or str(value) in ("nan", "<NA>"):
        return None
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)
