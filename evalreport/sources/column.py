"""One column, read as numbers, as vectors or as categories, each at most once."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array, code_type
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError, quoted
from evalreport.sources.numbers import MISSING, is_missing, looks_numeric, matches, parse_numbers, to_numpy

_HEAD = 200  # cells that say what kind of column this is


@dataclass(frozen=True)
class Origin:
    """What a message needs to point into a source, and how its cells were written."""

    name: str
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    is_text: bool = False  # no cell has a type, so `NA` can stand for a missing value
    decimal_mark: str | None = None


class Cells:
    """All the cells of a column. Each selection of its rows shares them, and what has been parsed."""

    def __init__(self, name: str, origin: Origin, load: Callable[[], Any]) -> None:
        self.name, self.origin, self._load = name, origin, load

    @lazy
    def data(self) -> pa.ChunkedArray:
        data = self._load()
        data = pa.chunked_array([data]) if isinstance(data, pa.Array) else data
        if pa.types.is_dictionary(data.type):
            if "view" in str(data.type.value_type):  # as polars writes them; Arrow cannot look values up in these
                data = data.cast(pa.dictionary(data.type.index_type, pa.large_string()))
            data = pa.chunked_array([chunk.dictionary_decode() for chunk in data.chunks])
        if isinstance(data.type, pa.BaseExtensionType) and "tensor" not in data.type.extension_name:
            data = _as_text(data)
        if pa.types.is_struct(data.type) and data.type.get_field_index("values") >= 0:
            if data.type.get_field_index("indices") >= 0 and pc.struct_field(data, "indices").null_count < len(data):
                raise self.refuse_column("holds sparse vectors. Save them with Spark's vector_to_array")
            data = pc.struct_field(data, "values")  # Spark's vectors
        if pa.types.is_float16(data.type) or pa.types.is_decimal(data.type):
            return data.cast(pa.float64())
        if _holds_numbers(data.type) or pa.types.is_nested(data.type) or pa.types.is_string(data.type):
            return data
        try:
            return data.cast(pa.large_string())
        except pa.ArrowException:
            raise self.refuse_column(f"holds {data.type}, which is neither text nor numbers") from None

    def refuse(self, row: int, problem: str) -> EvalReportError:
        value = self.data[row].as_py()
        shown = "an empty cell" if value in (None, "") else quoted(value)
        return EvalReportError(
            f"{self.origin.name}, {self.origin.place(row)}: {shown} in column {quoted(self.name)} {problem}."
        )

    def refuse_column(self, problem: str) -> EvalReportError:
        return EvalReportError(f"{self.origin.name}: column {quoted(self.name)} {problem}.")

    @lazy
    def head(self) -> list[Any]:
        """The first few cells that hold something."""
        cells = self.data.slice(0, _HEAD).to_pylist()
        return [cell for cell in cells if cell is not None and not (isinstance(cell, str) and is_missing(cell))]

    @lazy
    def is_numeric(self) -> bool:
        """Mostly so, for text: a stray word is refused when the numbers are read."""
        if _holds_numbers(self.data.type) or pa.types.is_nested(self.data.type):
            return _holds_numbers(self.data.type)
        return 2 * sum(map(looks_numeric, self.head)) > len(self.head)

    @lazy
    def has_fractions(self) -> bool:
        """Judged by the first cells."""
        return self.is_numeric and any(re.search(r"[.,]\d*[1-9]", str(cell)) for cell in self.head)

    @lazy
    def is_vector(self) -> bool:
        if pa.types.is_nested(self.data.type):
            return True
        texts = [cell.strip() for cell in self.head[:10] if isinstance(cell, str)]
        return bool(texts) and all(text.endswith(("]", "])")) and text.count("[") == 1 and
                                   any(map(str.isdigit, text)) for text in texts)  # fmt: skip

    @lazy
    def numbers(self) -> Array:
        """NaN where a cell is missing. Single precision stays so."""
        if self.is_vector:
            if len(self.vectors) > 1:
                raise self.refuse(0, "is not a number")
            return self.vectors[0, :]
        return self._as_numbers(self.data, self.refuse)

    @property
    def precision(self) -> type[np.floating[Any]]:
        return np.float32 if (self.vectors if self.is_vector else self.numbers).dtype == np.float32 else np.float64

    def _as_numbers(self, data: pa.ChunkedArray, refuse: Callable[[int, str], EvalReportError]) -> Array:
        if not _holds_numbers(data.type):
            return parse_numbers(data.cast(pa.large_string()), self.origin.decimal_mark, refuse)
        return to_numpy(data if pa.types.is_floating(data.type) else data.cast(pa.float64(), safe=False))

    @lazy
    def vectors(self) -> Array:
        """Shaped (length of a vector, rows), with NaN where a row has none."""
        lists = self.data
        if not pa.types.is_nested(lists.type):
            inside = pc.utf8_trim_whitespace(pc.replace_substring_regex(lists, r"(?s)^[^\[]*\[?|\].*$", ""))
            lists = pc.split_pattern_regex(inside, r"\s*[,;]\s*|\s+")
        elif pa.types.is_struct(lists.type) or pa.types.is_nested(pc.list_flatten(lists).type):
            raise self.refuse(0, "is not a flat list of numbers")
        lengths = to_numpy(pc.list_value_length(lists), 0)
        width, ends = int(lengths.max()), np.cumsum(lengths)
        flat = self._as_numbers(
            pc.list_flatten(lists), lambda at, problem: self.refuse(int(np.searchsorted(ends, at, "right")), problem)
        )
        full = lengths == width
        if not full.all():
            odd = ~full & (np.diff(np.cumsum(np.isfinite(flat))[ends - 1] * (ends > 0), prepend=0) > 0)
            if odd.any():
                raise self.refuse(int(odd.argmax()), f"has not the {width} numbers that other rows have")
            flat = flat[np.repeat(full, lengths)]
        vectors = np.full((width, len(lists)), np.nan, flat.dtype)
        vectors[:, slice(None) if full.all() else full] = flat.reshape(-1, max(width, 1)).T
        return vectors

    @lazy
    def encoded(self) -> tuple[Array, pa.Array]:
        """Each row's index among the distinct cells, and those."""
        if pa.types.is_nested(self.data.type):
            raise self.refuse(0, "is a list, where one value per row is needed. Sets of labels are not supported")
        chunks = pc.dictionary_encode(self.data, null_encoding="encode").chunks
        distinct = chunks[-1].dictionary
        indices = pa.chunked_array([chunk.indices for chunk in chunks])
        return to_numpy(indices, dtype=code_type(len(distinct))), distinct

    def distinct_numbers(self) -> Array:
        codes, distinct = self.encoded
        return self._as_numbers(
            pa.chunked_array([distinct]), lambda at, problem: self.refuse(int((codes == at).argmax()), problem)
        )


def _as_text(data: pa.ChunkedArray) -> pa.ChunkedArray:
    """Types such as UUIDs and pandas' intervals and periods, as Python shows them."""
    cells = zip(data.to_pandas(), to_numpy(data.is_null()), strict=True)
    return pa.chunked_array([[None if is_null else str(cell) for cell, is_null in cells]], pa.string())


def _holds_numbers(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


@dataclass(frozen=True, eq=False)
class Column:
    """Some rows of a column, in some order."""

    cells: Cells
    rows: Array | None = None

    @property
    def name(self) -> str:
        return self.cells.name

    def take(self, rows: Array) -> Self:
        return replace(self, rows=rows if self.rows is None else self.rows[rows])

    def select(self, per_cell: Array) -> Array:
        return per_cell if self.rows is None else per_cell.take(self.rows, axis=-1)

    def numbers(self) -> Array:
        return self.select(self.cells.numbers)

    def vectors(self) -> Array:
        return self.select(self.cells.vectors)

    def gaps(self) -> Array:
        """The rows that hold nothing. Among words, `NA` is one more word."""
        data = self.cells.data
        gaps = to_numpy(data.is_null(nan_is_null=True))
        if not _holds_numbers(data.type):
            gaps = gaps | matches(data, rf"\s*{MISSING if self.cells.is_numeric else ''}\s*")
        return self.select(gaps)

    def source_row(self, row: int) -> int:
        return int(row if self.rows is None else self.rows[row])

    def place(self, row: int) -> str:
        return f"{self.cells.origin.name}, {self.cells.origin.place(self.source_row(row))}"

    def text(self, row: int) -> str:
        cell = self.cells.data[self.source_row(row)].as_py()
        return "" if cell is None else str(cell).strip()

    def refuse(self, row: int | np.integer[Any], problem: str) -> EvalReportError:
        return self.cells.refuse(self.source_row(int(row)), problem)
