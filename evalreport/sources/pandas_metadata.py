"""What pandas keeps beside the columns of a Parquet, Feather or Arrow table: its index and its own types."""

from collections.abc import Sequence

import msgspec
import numpy as np
import pyarrow as pa

from evalreport.sources.numbers import from_numpy


class _Range(msgspec.Struct):
    name: str | int | None
    start: int
    stop: int
    step: int


class _Metadata(msgspec.Struct):
    index_columns: list[str | _Range] = []


def shown_name(stored: str) -> str:
    return "" if stored.startswith("__index_level_") else stored


def range_index(parts: Sequence[tuple[pa.Schema, int]]) -> tuple[str, pa.Array] | None:
    """The name and values of an index that is stored only as its ends, given each part's schema and row count.

    None if there is none, or if it only counts the rows from 0 and has no name.
    """
    ranges = [found for schema, rows in parts if (found := _range_of(schema, rows))]
    if len(ranges) < len(parts) or all(each.name is None and (each.start, each.step) == (0, 1) for each in ranges):
        return None
    name = "" if ranges[0].name is None else str(ranges[0].name)
    if name and name in parts[0][0].names:
        return None
    return name, from_numpy(np.concatenate([np.arange(each.start, each.stop, each.step) for each in ranges]))


def _range_of(schema: pa.Schema, rows: int) -> _Range | None:
    try:
        (index,) = msgspec.json.decode((schema.metadata or {}).get(b"pandas", b"{}"), type=_Metadata).index_columns
        # Tools that filter or divide a table copy its metadata unchanged.
        return index if isinstance(index, _Range) and len(range(index.start, index.stop, index.step)) == rows else None
    except (msgspec.DecodeError, ValueError, OverflowError):
        return None


def with_pandas_type(field: pa.Field, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Until pandas has registered its types with Arrow, Arrow knows a month only as its number."""
    is_of_pandas = (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas.")
    if not is_of_pandas or isinstance(column.type, pa.BaseExtensionType):
        return column
    import pandas as pd

    pa.array(pd.PeriodIndex([], freq="M").array)  # registers them all
    known = pa.ipc.read_schema(pa.schema([field]).serialize()).field(0).type
    return known.wrap_array(column) if isinstance(known, pa.BaseExtensionType) else column
