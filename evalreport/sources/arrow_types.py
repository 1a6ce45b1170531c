"""Arrow's many types, brought down to the few that a column has to know."""

from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.errors import EvalReportError
from evalreport.sources.numbers import to_numpy

_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def holds_numbers(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def holds_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def is_any_text(kind: pa.DataType) -> bool:
    """Before `simplified`, text may also be a view or a dictionary."""
    return "string" in str(kind) and not pa.types.is_nested(kind)


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def simplified(data: pa.Array | pa.ChunkedArray, refuse: Callable[[str], EvalReportError]) -> pa.ChunkedArray:
    """As numbers, text, times, lists or records. Durations become seconds."""
    try:
        return _simplified(pa.chunked_array([data]) if isinstance(data, pa.Array) else data, refuse)
    except pa.ArrowException:
        raise refuse(f"holds {data.type}, which cannot be read as text or numbers. Save it as one of those") from None


def _simplified(data: pa.ChunkedArray, refuse: Callable[[str], EvalReportError]) -> pa.ChunkedArray:
    if pa.types.is_dictionary(data.type):
        if "view" in str(data.type.value_type):  # as polars writes them; Arrow cannot look values up in these
            data = data.cast(pa.dictionary(data.type.index_type, pa.large_string()))
        data = pa.chunked_array([chunk.dictionary_decode() for chunk in data.chunks])
    if isinstance(data.type, pa.BaseExtensionType):
        is_tensor = is_list(data.type.storage_type)
        data = pa.chunked_array([chunk.storage for chunk in data.chunks]) if is_tensor else _as_python_shows(data)
    if pa.types.is_struct(data.type) and data.type.get_field_index("values") >= 0:
        if data.type.get_field_index("indices") >= 0 and pc.struct_field(data, "indices").null_count < len(data):
            raise refuse("holds sparse vectors. Save them with Spark's vector_to_array")
        data = pc.struct_field(data, "values")  # Spark's vectors
    if pa.types.is_decimal(data.type):
        # Arrow's direct cast multiplies by a power of ten, so that 0.80 lands just below 0.8.
        return data.cast(pa.string()).cast(pa.float64())
    if pa.types.is_duration(data.type):
        return pc.divide(data.cast(pa.int64()).cast(pa.float64(), safe=False), _PER_SECOND[data.type.unit])
    if pa.types.is_float16(data.type):
        return data.cast(pa.float64())
    if any(test(data.type) for test in (holds_numbers, holds_text, pa.types.is_nested, pa.types.is_temporal)):
        return data
    return data.cast(pa.large_string())


def _as_python_shows(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """For types such as UUIDs and pandas' intervals and periods."""
    cells = zip(data.to_pandas(), to_numpy(data.is_null()), strict=True)
    return pa.chunked_array([[None if is_null else str(cell) for cell, is_null in cells]], pa.string())
