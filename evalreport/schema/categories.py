"""A column as categories: slices, folds, groups and the names of stacked models."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import pairwise

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array, code_type
from evalreport.common.formatting import numbers_by_value
from evalreport.sources.arrow_types import holds_text
from evalreport.sources.column import Column
from evalreport.sources.numbers import matches

MISSING = "(missing)"
SHOWN_SLICES = 100
_QUANTILES = 5
# Up to this many different numbers are codes, not measurements.
_FEW_WHOLE, _FEW_FRACTIONS = 50, 10
_MOST_PERIODS = 24  # two years of months, which one line chart still shows clearly
_PERIODS: tuple[Callable[[date], str], ...] = (
    lambda day: f"{day:%Y-%m-%d}",
    lambda day: f"{day:%G-W%V}",
    lambda day: f"{day:%Y-%m}",
    lambda day: f"{day:%Y}-Q{(day.month + 2) // 3}",
    lambda day: f"{day:%Y}",
)

Coder = Callable[[Column], Array]  # gives further cells of a column their codes, or -1


@dataclass(frozen=True, eq=False)
class Categories:
    names: list[str]
    codes: Array
    coder: Coder | None = None  # for slices and folds
    is_fitted: bool = False  # other rows would give other categories, as with quantiles

    def rows(self) -> dict[str, Array]:
        """The rows of each category that has any."""
        order = np.argsort(self.codes, kind="stable")
        parts = np.split(order, np.cumsum(np.bincount(self.codes, minlength=len(self.names)))[:-1])
        return {name: rows for name, rows in zip(self.names, parts, strict=True) if len(rows)}

    def renamed(self, names: list[str]) -> "Categories":
        """Categories that get one name become one."""
        return _merged(names, self.codes)


def natural_order(text: str) -> tuple[bool, float, list[str]]:
    """Numbers and intervals by value, then text with its numbers by value."""
    numeric = re.fullmatch(r"[(\[]?(-?\d+(?:\.\d+)?)(?:,.*[)\]])?", text, re.ASCII)
    number = float(numeric[1]) if numeric else np.inf
    return text == MISSING, number, numbers_by_value(text)


def _name(cell: object) -> str:
    if cell is None or cell != cell:
        return MISSING
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
    return re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(unicodedata.normalize("NFC", text).split())) or MISSING


def categories_of(column: Column, limit: int, what: str) -> Categories:
    codes, distinct = column.cells.encoded
    if len(distinct) > limit:
        raise column.refuse(0, f"is one of {len(distinct):,} different values; the limit is {limit:,} {what}")
    found = _merged(list(map(_name, distinct.to_pylist())), column.select(codes))
    return replace(found, coder=partial(_codes_by_name, found.names, -1))


def name_of(column: Column, row: int) -> str:
    """Of that row's category."""
    return _name(column.cells.data[column.source_row(row)].as_py())


def _positions(names: Iterable[str], among: Sequence[str], otherwise: int) -> Array:
    position = {name: index for index, name in enumerate(among)}
    return np.array([position.get(name, otherwise) for name in names], code_type(len(among)))


def _codes_by_name(names: Sequence[str], otherwise: int, column: Column) -> Array:
    codes, distinct = column.cells.encoded
    return np.asarray(_positions(map(_name, distinct.to_pylist()), names, otherwise)[column.select(codes)])


def _merged(names: list[str], codes: Array) -> Categories:
    ordered = sorted(set(names), key=natural_order)
    return Categories(ordered, _positions(names, ordered, -1)[codes])


def slices_of(column: Column, most: int | None) -> Categories:
    """Numbers are cut into quantiles. Past `most` categories the smallest are pooled; None pools nothing,
    and cuts whole numbers only if there are very many, since they may be codes."""
    codes, distinct = column.cells.encoded
    if _is_measurement(column, len(distinct), _FEW_WHOLE if most else limits.GATED_SLICES):
        return _quantiles(column.numbers())
    if most is None or len(distinct) <= most:
        return categories_of(column, most or limits.GATED_SLICES, "slices in a rule")
    codes = column.select(codes)
    largest = np.argsort(-np.bincount(codes, minlength=len(distinct)), kind="stable")[: most - 1]
    kept = np.full(len(distinct), most - 1)
    kept[largest] = np.arange(most - 1)
    largest_names = [_name(distinct[int(index)].as_py()) for index in largest]
    pooled = _merged([*largest_names, MISSING], kept[codes])
    is_pooled = kept[codes] == most - 1
    names = [*pooled.names, f"({len(distinct) - most + 1:,} smaller ones)"]
    codes = np.where(is_pooled, len(pooled.names), pooled.codes).astype(code_type(len(names)))
    in_use = [name if name in largest_names else "" for name in pooled.names]
    return Categories(names, codes, partial(_codes_by_name, in_use, len(pooled.names)), is_fitted=True)


def periods_of(days: Array) -> Categories:
    """The finest of days, weeks, months, quarters and years that gives few enough periods, oldest first."""
    dates, codes = _distinct_days(days)
    for period_of in _PERIODS:
        names = list(map(period_of, dates))
        if len(set(names)) <= _MOST_PERIODS:
            break
    found = _merged([*names, MISSING], codes)

    def coder(column: Column) -> Array:
        if (further := column.dates()) is None:  # only gaps
            return _codes_by_name(found.names, -1, column)
        dates, codes = _distinct_days(further)
        return np.asarray(_positions([*map(period_of, dates), MISSING], found.names, -1)[codes])

    return replace(found, coder=coder)


def _distinct_days(days: Array) -> tuple[list[date], Array]:
    """With each row's position among them; a missing day comes after the last."""
    known = ~np.isnat(days)
    numbers = days[known].astype(np.int64)
    first = int(numbers.min()) if len(numbers) else 0
    seen = np.flatnonzero(np.bincount(numbers - first))
    codes = np.full(len(days), len(seen))
    codes[known] = dense_codes(numbers - first)
    return (seen + first).astype("datetime64[D]").tolist(), codes


def _is_measurement(column: Column, distinct: int, few_whole: int) -> bool:
    cells = column.cells
    if distinct <= _FEW_FRACTIONS or not cells.is_numeric:
        return False
    if holds_text(cells.data.type) and matches(cells.encoded[1], r"0\d.*").any():  # codes, such as 01234
        return False
    return distinct > few_whole or bool((np.mod(cells.distinct_numbers(), 1) > 0).any())


def _quantiles(numbers: Array) -> Categories:
    known = np.sort(numbers[~np.isnan(numbers)])
    if not len(known):
        return Categories([MISSING], np.zeros(len(numbers), np.int8), partial(_codes_by_name, [MISSING], -1))
    tops = np.unique(known[np.arange(1, _QUANTILES + 1) * len(known) // _QUANTILES - 1])
    edges = [0, *np.searchsorted(known, tops, "right")]
    spans = [(float(known[start]), float(known[end - 1])) for start, end in pairwise(edges)]
    for digits in range(3, 18):
        names = [" to ".join(dict.fromkeys(_short(end, digits) for end in span)) for span in spans]
        if len(set(names)) == len(names):
            break
    edges_above = np.append(tops[:-1], np.inf)  # past the last edge lies only NaN

    def coded(numbers: Array) -> Array:
        return np.searchsorted(edges_above, numbers).astype(np.int8)

    return Categories([*names, MISSING], coded(numbers), lambda column: coded(column.numbers()), is_fitted=True)


def _short(number: float, digits: int) -> str:
    return f"{number:,.0f}" if abs(number) >= 10 ** (digits - 1) else f"{number:.{digits}g}"


def dense_codes(codes: Array) -> Array:
    """Renumbered from 0, so that each code is in use."""
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])
