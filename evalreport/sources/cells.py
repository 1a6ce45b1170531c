"""All the cells of one column, read as numbers, as vectors or as categories, each at most once."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array, code_type
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError, quoted
from evalreport.sources import dates, printed
from evalreport.sources.arrow_types import holds_numbers, holds_text, is_list, simplified
from evalreport.sources.numbers import (
    BLANK,
    NUMBER,
    any_fraction,
    is_missing,
    matches,
    parse_numbers,
    plain_numbers,
    to_numpy,
)
from evalreport.sources.origin import Origin

_HEAD = 200  # enough cells to see whether a column repeats itself, and few enough to handle in Python


class Cells:
    """All the cells of a column. Each selection of its rows shares them, and what has been parsed.

    What kind of column it is follows from all its cells, so the order of the rows never changes that.
    """

    def __init__(self, name: str, origin: Origin, load: Callable[[], Any]) -> None:
        self.name, self.origin, self._load = name, origin, load

    @lazy
    def stored(self) -> pa.ChunkedArray:
        """As the source has it, in one of the few types that `simplified` gives."""
        return simplified(self._load(), self.refuse_column)

    @lazy
    def _unwrapped(self) -> pa.ChunkedArray:
        return printed.without_wrappers(self.stored) if holds_text(self.stored.type) else self.stored

    @lazy
    def data(self) -> pa.ChunkedArray:
        """The plain values: numbers, text, lists or records. `tensor(2)` and `[2]` are 2, and times are text."""
        if pa.types.is_temporal(self.stored.type):
            return dates.as_text(self.stored)
        return printed.without_singleton_lists(self._unwrapped)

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
        """The first few cells that hold something. They depend on row order, so they must not decide a meaning."""
        data = self.data
        cells: list[Any] = data.slice(0, _HEAD).to_pylist()
        if not all(map(_is_filled, cells)):
            blank = to_numpy(data.is_null()) | (holds_text(data.type) and self._matches(BLANK))
            cells = [data[row].as_py() for row in islice(np.flatnonzero(~blank), _HEAD)]
        return cells

    @lazy
    def _repeats(self) -> bool:
        """Whether it is quicker to work on the distinct cells. The results are the same."""
        first = self.data.slice(0, _HEAD)
        return 4 * len(first.unique()) <= len(first)

    def _matches(self, pattern: str) -> Array:
        if not self._repeats:
            return matches(self.data, pattern)
        codes, distinct = self.encoded
        return matches(distinct, pattern).take(codes)

    def _mostly(self, pattern: str) -> bool:
        """Whether more than half of the cells that hold something are such text."""
        fitting = self._matches(pattern)
        if not fitting.any():
            return False
        filled = ~(self._matches(BLANK) | to_numpy(self.data.is_null()))
        return bool(2 * np.count_nonzero(fitting & filled) > np.count_nonzero(filled))

    @lazy
    def _plain_numbers(self) -> Array | None:
        return None if self.origin.decimal_mark == "," or self._repeats else plain_numbers(self.data)

    @lazy
    def is_numeric(self) -> bool:
        """Mostly so, for text: a stray word is refused when the numbers are read."""
        if not holds_text(self.data.type):
            return holds_numbers(self.data.type)
        if self._plain_numbers is not None and not np.isnan(self._plain_numbers).all():
            return True
        return self._mostly(NUMBER)

    @lazy
    def has_fractions(self) -> bool:
        if not self.is_numeric or pa.types.is_integer(self.data.type):
            return False
        try:
            return any_fraction(self.numbers)
        except EvalReportError:  # a stray word, which matters only if the column is used
            return bool(self._matches(r".*[.,]\d*[1-9].*").any())

    @lazy
    def is_vector(self) -> bool:
        """A list or record of any kind in a typed format; in text, a list of numbers."""
        if not holds_text(self.data.type):
            return bool(pa.types.is_nested(self.data.type))
        return printed.may_hold_lists(self.data) and self._mostly(printed.VECTOR)

    @lazy
    def lists(self) -> pa.ChunkedArray | None:
        """Each cell as a list, if cells are lists, typed or printed. Unlike in `data`, a list of one stays a list."""
        if holds_text(self._unwrapped.type):
            return printed.as_lists(self._unwrapped)
        return self.stored if is_list(self.stored.type) else None

    @lazy
    def fields(self) -> dict[str, "Cells"]:
        """If the cells are records, a column for each of their fields, named like `doc.question`."""
        if not pa.types.is_struct(self.stored.type):
            return {}
        return {
            field.name: Cells(f"{self.name}.{field.name}", self.origin, partial(pc.struct_field, self.stored, [place]))
            for place, field in enumerate(self.stored.type)
        }

    @lazy
    def dates(self) -> Array | None:
        """Each cell's day by its own clock, or NaT. None unless the cells are typed dates, or mostly ISO text."""
        if dates.holds_dates(self.stored.type):
            return dates.days_of_typed(self.stored)
        if not holds_text(self.data.type) or not self._mostly(dates.WRITTEN):
            return None
        return dates.days_of_text(self.data, self.refuse)

    @lazy
    def numbers(self) -> Array:
        """NaN where a cell is missing. Single precision stays so."""
        if self.is_vector:
            if len(self.vectors) > 1:
                raise self.refuse(0, "is not a number")
            return self.vectors[0, :]
        if holds_text(self.data.type) and self._repeats:
            return self.distinct_numbers().take(self.encoded[0])
        if holds_text(self.data.type) and self._plain_numbers is not None:
            return self._plain_numbers
        return self._as_numbers(self.data, self.refuse)

    @property
    def precision(self) -> type[np.floating[Any]]:
        return np.float32 if (self.vectors if self.is_vector else self.numbers).dtype == np.float32 else np.float64

    def _as_numbers(self, data: pa.ChunkedArray, refuse: Callable[[int, str], EvalReportError]) -> Array:
        if not holds_numbers(data.type):
            return parse_numbers(data.cast(pa.large_string()), self.origin.decimal_mark, refuse)
        return to_numpy(data if pa.types.is_floating(data.type) else data.cast(pa.float64(), safe=False))

    @lazy
    def vectors(self) -> Array:
        """Shaped (length of a vector, rows), with NaN where a row has none."""
        lists = self.data
        if holds_text(lists.type):
            stray = ~(matches(lists, rf"(?s)\s*\[.*\]\s*|{BLANK}") | to_numpy(lists.is_null()))
            if stray.any():
                raise self.refuse(int(stray.argmax()), "is not a list of numbers, as others are. Fix or remove it")
            inside = pc.utf8_trim_whitespace(pc.replace_substring_regex(lists, r"(?s)^[^\[]*\[?|\].*$", ""))
            lists = pc.split_pattern_regex(inside, r"\s*[,;]\s*|\s+")
        elif not is_list(lists.type) or pa.types.is_nested(pc.list_flatten(lists).type):
            raise self.refuse(0, "is not a flat list of numbers")
        lengths = to_numpy(pc.list_value_length(lists), 0)
        width, ends = max(int(lengths.max()), 1), np.cumsum(lengths)
        flat = self._as_numbers(
            pc.list_flatten(lists), lambda at, problem: self.refuse(int(np.searchsorted(ends, at, "right")), problem)
        )
        full = lengths == width
        if not full.all():
            numbers_so_far = np.concatenate([[0], np.cumsum(np.isfinite(flat))])[ends]
            odd = ~full & (np.diff(numbers_so_far, prepend=0) > 0)
            if odd.any():
                raise self.refuse(int(odd.argmax()), f"does not have the {width} numbers that other rows have")
            flat = flat[np.repeat(full, lengths)]
        vectors = np.full((width, len(lists)), np.nan, flat.dtype)
        vectors[:, slice(None) if full.all() else full] = flat.reshape(-1, width).T
        return vectors

    @lazy
    def encoded(self) -> tuple[Array, pa.Array]:
        """Each row's index among the distinct cells, and those."""
        if pa.types.is_nested(self.data.type):
            raise self.refuse(0, "is a list, where one value per row is needed")
        chunks = pc.dictionary_encode(self.data, null_encoding="encode").chunks
        distinct = chunks[-1].dictionary
        indices = pa.chunked_array([chunk.indices for chunk in chunks])
        return to_numpy(indices, dtype=code_type(len(distinct))), distinct

    def distinct_numbers(self) -> Array:
        codes, distinct = self.encoded
        return self._as_numbers(
            pa.chunked_array([distinct]), lambda at, problem: self.refuse(int((codes == at).argmax()), problem)
        )


def _is_filled(cell: object) -> bool:
    return cell is not None and not (isinstance(cell, str) and is_missing(cell))
