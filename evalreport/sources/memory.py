"""Tables that are in memory already: pandas, polars, Arrow, a mapping of columns, or one bare sequence."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.errors import EvalReportError
from evalreport.sources.arrow_types import is_any_text
from evalreport.sources.numbers import from_numpy
from evalreport.sources.origin import Origin
from evalreport.sources.pandas_metadata import range_index, shown_name, with_pandas_type
from evalreport.sources.table import PREVIEW_ROWS, Table, encodable


def is_table(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def read_memory(name: str, data: Any) -> Table:
    origin = Origin(name)
    if hasattr(data, "iloc"):
        columns = list(data.items()) if is_table(data) else [("value", data)]
        levels = [(level, data.index.get_level_values(at)) for at, level in enumerate(data.index.names)]
        named = [(level, values) for level, values in levels if level and level not in getattr(data, "columns", ())]
        unnamed = [("", values) for level, values in levels if not level and not _counts_rows(values)]
        columns = [*named, *columns, *unnamed]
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


def _counts_rows(index: Any) -> bool:
    return (getattr(index, "start", None), getattr(index, "step", None)) == (0, 1)


def from_arrow(origin: Origin, table: pa.Table) -> Table:
    names = [shown_name(name) for name in table.column_names]
    columns = [with_pandas_type(field, column) for field, column in zip(table.schema, table.columns, strict=True)]
    if index := range_index([(table.schema, table.num_rows)]):
        names, columns = [*names, index[0]], [*columns, index[1]]

    def preview() -> dict[str, list[Any]]:
        texts = [(name, cells) for name, cells in zip(names, columns, strict=True) if name and is_any_text(cells.type)]
        return {name: cells.slice(0, PREVIEW_ROWS).to_pylist() for name, cells in texts}

    return Table.of(origin, names, columns.__getitem__, table.num_rows, preview=preview)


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
        preview=lambda: {
            encodable(name): list(column[:PREVIEW_ROWS]) for name, column in zip(names, columns, strict=True) if name
        },
    )


def to_arrow(values: Any) -> pa.Array | pa.ChunkedArray:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "to_arrow"):
        return values.to_arrow()
    if isinstance(values, np.ndarray) and values.ndim == 2 and values.size:
        flat = to_arrow(values.ravel())
        return flat if values.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "iu" and values.dtype.isnative:
        return from_numpy(values)
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError, TypeError):  # mixed types, as in [1, "2"]
        if all(isinstance(value, dict) or value is None for value in values):
            return _as_records([value or {} for value in values])
        return pa.array([_as_text(value) for value in values], pa.string())


def _as_records(records: list[dict[Any, Any]]) -> pa.Array:
    """Field by field, so that one of mixed types leaves the others as they are."""
    keys = list(dict.fromkeys(key for record in records for key in record))
    fields = [to_arrow([record.get(key) for record in records]) for key in keys]
    return pa.StructArray.from_arrays(fields, [encodable(str(key)) for key in keys])


def _as_text(value: Any) -> str | None:
    if value is None or str(value) in ("nan", "<NA>"):
        return None
    return json.dumps(value, default=str) if isinstance(value, list | dict) else encodable(str(value))
