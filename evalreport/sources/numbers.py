"""Arrow columns to NumPy, and text to numbers as people write them."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError

MISSING = r"(?:|NA|<NA>|#N/A|(?i:nan|null))"
BLANK = rf"\s*{MISSING}\s*"
_EXPONENT = r"(?:[eE][+−-]?\d+)?"
_SPACE = "[\\s\u00a0\u2009\u202f]"
_GAP = "[ \u00a0\u2009\u202f'’]"  # a thousands mark only before three digits: `1 2` is two numbers
_SPACED = rf"[1-9]\d{{0,2}}(?:{_GAP}\d{{3}})+"
_WITH_POINT = rf"[+−-]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{3}})+|{_SPACED}|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}"
_WITH_COMMA = rf"[+−-]?(?:(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|{_SPACED}|\d+)(?:,\d*)?|,\d+){_EXPONENT}"
_SPECIAL = r"[+−-]?(?i:nan|inf|infinity)"
_PADDING = f"(?:{_SPACE}|['%])*"  # spreadsheets put an apostrophe before a number that is kept as text
NUMBER = f"{_PADDING}(?:{_WITH_POINT}|{_WITH_COMMA}|{_SPECIAL}){_PADDING}"

is_missing = re.compile(BLANK).fullmatch
_is_number = re.compile(NUMBER, re.ASCII).fullmatch

Refuse = Callable[[int, str], EvalReportError]


def looks_numeric(text: str) -> bool:
    return bool(_is_number(text))


def any_fraction(numbers: Array) -> bool:
    """The first few mostly settle it, which spares a pass over all."""
    return any((np.floor(part) < part).any() for part in (numbers[..., :1000], numbers))


def decimal_mark(rows: list[list[str]], comma_is_usual: bool) -> str | None:
    """The mark that some of these cells must mean as decimal, if there is just one."""
    cells = [cell for row in rows for cell in row]
    readings = {(bool(re.fullmatch(_WITH_POINT, cell)), bool(re.fullmatch(_WITH_COMMA, cell))) for cell in cells}
    with_point, with_comma = (True, False) in readings, (False, True) in readings
    if with_point or with_comma:
        return None if with_point == with_comma else "." if with_point else ","
    # 1.200 among such as 950 is a thousand and more, where commas are the custom.
    forms = [{"." in cell for cell in column if looks_numeric(cell)} for column in zip(*rows, strict=False)]
    return "," if comma_is_usual and {True, False} in forms else None


def to_numpy(data: pa.ChunkedArray | pa.Array, null: float = np.nan, dtype: np.dtype | None = None) -> Array:
    """By DLPack where it can, since Arrow's own `to_numpy` imports pandas: a quarter of a small report's time."""
    if pa.types.is_boolean(data.type):
        return to_numpy(data.cast(pa.uint8()), 0).view(bool)
    if data.null_count:
        data = data.fill_null(null)
    chunks = [np.from_dlpack(chunk) for chunk in getattr(data, "chunks", [data]) if len(chunk)]
    if len(chunks) == 1:
        return chunks[0].astype(dtype or chunks[0].dtype, copy=False)
    return np.concatenate(chunks, dtype=dtype, casting="unsafe") if chunks else np.empty(0, dtype)


def from_numpy(numbers: Array) -> pa.Array:
    """Without `pa.array`, which imports pandas."""
    content = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, content])


def matches(text: pa.ChunkedArray, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(text, f"^(?:{pattern})$"))


def may_hold(text: pa.ChunkedArray, *pieces: bytes) -> bool:
    """False if no cell holds any of them. Searching the raw bytes is many times quicker than searching each cell."""
    contents = (bytes(chunk.buffers()[2] or b"") for chunk in text.chunks)
    return any(piece in content for content in contents for piece in pieces)


def plain_numbers(text: pa.ChunkedArray) -> Array | None:
    """The numbers, if all are written as programs write them."""
    try:
        text.slice(0, 100).cast(pa.float64())  # Arrow words an error for every cell that fails, which is slow
        return to_numpy(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def parse_numbers(text: pa.ChunkedArray, mark: str | None, refuse: Refuse) -> Array:
    """`mark` is the decimal mark that the rest of the table uses, if that is known."""
    if mark != "," and (plain := plain_numbers(text)) is not None:
        return plain
    percent = to_numpy(pc.match_substring(text, "%"))
    text = pc.replace_substring(pc.replace_substring_regex(text, f"^{_PADDING}|{_PADDING}$", ""), "−", "-")
    text = pc.replace_substring_regex(text, f"^{MISSING}$", "nan")
    absent = to_numpy(text.is_null())
    with_point, with_comma = (matches(text, f"{form}|{_SPECIAL}") | absent for form in (_WITH_POINT, _WITH_COMMA))

    if with_point.all() and with_comma.all():
        # Only values such as 1,234 or 1.234 fit both ways of writing.
        commas, points = (to_numpy(pc.match_substring(text, each)) for each in ",.")
        unsure = points if mark == "," else commas if mark is None else np.zeros(1, bool)
        if unsure.any():
            raise refuse(int(unsure.argmax()), "could hold a decimal or a thousands mark. Save it without the latter")
    elif with_point.all() or with_comma.all():
        mark = "." if with_point.all() else ","
    elif not (with_point | with_comma).all():
        raise refuse(int((with_point | with_comma).argmin()), "is not a number. Fix or remove it")
    else:
        odd = with_point if with_point.sum() >= with_comma.sum() else with_comma
        raise refuse(int(odd.argmin()), "has another decimal mark than the rest. Use one throughout")

    text = pc.replace_substring_regex(text, f"{_GAP}|[{'.' if mark == ',' else ','}]", "")
    numbers = to_numpy(pc.replace_substring(text, ",", ".").cast(pa.float64()))
    return np.where(percent, numbers / 100, numbers)
