"""A column as a table holds it: a selection of rows over cells that are shared."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.sources.arrow_types import holds_text
from evalreport.sources.cells import Cells
from evalreport.sources.numbers import (
    BLANK,
    matches,
    to_numpy,
)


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

    def dates(self) -> Array | None:
        """As `datetime64[D]`, with NaT where a cell is empty; or None if this is no column of dates."""
        return None if self.cells.dates is None else self.select(self.cells.dates)

    def missing(self) -> Array:
        """The rows that hold nothing. Among words, `NA` is one more word."""
        data = self.cells.data
        missing = to_numpy(data.is_null(nan_is_null=True))
        if holds_text(data.type):
            missing = missing | matches(data, BLANK if self.cells.is_numeric else r"\s*")
        return self.select(missing)

    def source_row(self, row: int) -> int:
        return int(row if self.rows is None else self.rows[row])

    def place(self, row: int) -> str:
        return f"{self.cells.origin.name}, {self.cells.origin.place(self.source_row(row))}"

    def text(self, row: int) -> str:
        cell = self.cells.data[self.source_row(row)].as_py()
        return "" if cell is None else str(cell).strip()

    def refuse(self, row: int | np.integer[Any], problem: str) -> EvalReportError:
        return self.cells.refuse(self.source_row(int(row)), problem)
