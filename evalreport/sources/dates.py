"""Dates and times, as text that is equal where they are, and as days."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.sources.numbers import Refuse, is_missing, to_numpy

# Only with the year first: nothing in 01/02/2026 says which is the month.
_DAY = r"(\d{4})[-/](\d\d)[-/](\d\d)"
WRITTEN = rf"\s*{_DAY}(?:[ T]\d\d?:.*)?\s*"


def holds_dates(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def as_text(times: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same whatever the unit or zone. If all are at midnight they are dates, as pandas writes them."""
    if pa.types.is_timestamp(times.type) and times.type.tz:
        times = times.cast(pa.timestamp(times.type.unit, "UTC"))
    text = pc.replace_substring_regex(times.cast(pa.large_string()), r"(?:\.0+|(\.\d*[1-9])0+)(Z?)$", r"\1\2")
    at_midnight = pc.all(pc.ends_with(text, " 00:00:00")).as_py()
    return pc.replace_substring(text, " 00:00:00", "") if at_midnight else text


def days_of_typed(times: pa.ChunkedArray) -> Array:
    local = pc.local_timestamp(times) if pa.types.is_timestamp(times.type) else times
    days = to_numpy(local.cast(pa.date32(), safe=False).cast(pa.int32()), 0).astype("datetime64[D]")
    days[to_numpy(times.is_null())] = np.datetime64("NaT", "D")
    return days


def days_of_text(text: pa.ChunkedArray, refuse: Refuse) -> Array:
    without_time = pc.replace_substring_regex(text, f"^{WRITTEN}$", r"\1-\2-\3")
    encoded = pc.dictionary_encode(without_time.combine_chunks(), null_encoding="encode")
    codes, written = to_numpy(encoded.indices), encoded.dictionary.to_pylist()
    days = np.full(len(written), "NaT", "datetime64[D]")
    for code, cell in enumerate(written):
        if cell is None or is_missing(cell) or cell == "NaT":
            continue
        with suppress(ValueError):
            days[code] = np.datetime64(cell, "D")
        if str(days[code]) != cell:  # NumPy would also take `2026` and `today`
            raise refuse(int((codes == code).argmax()), "is not a date like 2026-03-31, as others are. Fix it")
    return days.take(codes)
