"""The conditions that one column offers: each of its categories, or each range of its numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evalreport.common.arrays import Array
from evalreport.schema.categories import MISSING, SHOWN_SLICES, slices_of
from evalreport.sources.column import Column

# Finer in the tails, where models tend to fail.
_CUT_AT = (0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.97)
_FEW_VALUES = 12  # so few numbers are categories
_MANY_CODES = 50  # and so many whole numbers may still be, as in --slice COLUMN


@dataclass(frozen=True, eq=False)
class Conditions:
    """Rows fall into bins, and a condition is a set of bins."""

    column: str
    names: list[str]
    holds: Array  # shaped (conditions, bins)
    bin_of_searched: Array
    bin_of_all: Callable[[], Array]  # asked for only if a slice is proposed


def conditions_of(name: str, column: Column, searched: Array) -> Conditions:
    if column.cells.is_numeric:
        numbers = column.take(searched).numbers()
        distinct = np.unique(numbers[np.isfinite(numbers)])
        if len(distinct) > (_FEW_VALUES if np.mod(distinct, 1).any() else _MANY_CODES):
            return _ranges(name, column, numbers)
    categories = slices_of(column, SHOWN_SLICES)
    each_alone = np.eye(len(categories.names), dtype=bool)
    return Conditions(name, categories.names, each_alone, categories.codes[searched], lambda: categories.codes)


def _ranges(name: str, column: Column, numbers: Array) -> Conditions:
    edges = _round_edges(np.quantile(numbers[np.isfinite(numbers)], _CUT_AT, method="higher"))
    texts, missing = [np.format_float_positional(edge, trim="-") for edge in edges], len(edges) + 1

    def bins(values: Array) -> Array:
        return np.where(np.isnan(values), missing, np.searchsorted(edges, values, "right")).astype(np.int8)

    def range_name(start: int, end: int) -> str:
        if start == 0:
            return f"under {texts[end - 1]}"
        return f"{texts[start - 1]} or more" if end == missing else f"{texts[start - 1]} to under {texts[end - 1]}"

    ranges = [pair for pair in combinations(range(missing + 1), 2) if pair != (0, missing)]
    every_bin = np.arange(missing + 1)
    holds = np.array([*((start <= every_bin) & (every_bin < end) for start, end in ranges), every_bin == missing])
    names = [*(range_name(*pair) for pair in ranges), MISSING]
    return Conditions(name, names, holds, bins(numbers), lambda: bins(column.numbers()))


def _round_edges(quantiles: Array) -> Array:
    """To about a thousandth of their range, so that each can be printed in full."""
    decimals = 2 - int(np.floor(np.log10(np.ptp(quantiles) or 1)))
    return np.unique([round(edge, decimals) for edge in quantiles.tolist()])
