"""A column whose cells are sets of labels, however they were written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError
from evalreport.schema.values import TargetValues
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column

Form = Literal["lists", "joined", "vectors", "columns"]  # the labels of vectors are their places

MOST_CELLS = 1_000_000_000  # rows times labels; each takes a byte in several masks


def empty_mask(labels: int, rows: int, where: str) -> Array:
    if labels * rows > MOST_CELLS:
        raise EvalReportError(
            f"{where}: {rows:,} rows by {labels:,} labels are too many; the limit is {MOST_CELLS:,} pairs. "
            "Evaluate a sample of the rows, or the commonest labels."
        )
    return np.zeros((labels, rows), bool)


class SetCells(Cells):
    """`mask` is shaped (labels, cells). To code that knows nothing of sets, a cell is its labels joined by `|`."""

    def __init__(self, name: str, like: Cells, labels: Sequence[str], mask: Array, missing: Array, form: Form) -> None:
        super().__init__(name, like.origin, self._as_text)
        self.labels, self.mask, self.missing, self.form = labels, mask, missing, form

    @property
    def is_one_hot(self) -> bool:
        stretches = (slice(100), slice(None))  # the first rows mostly tell
        return all(((self.mask[:, rows].sum(axis=0) == 1) | self.missing[rows]).all() for rows in stretches)

    def _as_text(self) -> pa.Array:
        order = np.argsort(self.labels)
        ends = np.append(0, np.cumsum(self.mask.sum(axis=0)))
        labels = pa.array(self.labels, pa.string()).take(order[np.nonzero(self.mask[order].T)[1]])
        return pc.binary_join(pa.ListArray.from_arrays(ends, labels, mask=pa.array(self.missing)), "|")


@dataclass(frozen=True, eq=False)
class Sets(TargetValues):
    """Its column has `SetCells`, and its keys are their labels, as `--class-names` spells them."""

    @classmethod
    def of(cls, column: Column, spellings: Mapping[str, str | None]) -> Self:
        assert isinstance(column.cells, SetCells)
        return cls(column, [spellings.get(label, label) for label in column.cells.labels], None, spellings)

    @property
    def cells(self) -> SetCells:
        assert isinstance(self.column.cells, SetCells)
        return self.column.cells

    @property
    def labels(self) -> list[str]:
        """With those that have a column or a position, but no row."""
        return [key for key in self.keys or () if key]

    @lazy
    def _mask(self) -> Array:
        return self.column.select(self.cells.mask)

    @lazy
    def counts(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for key, rows in zip(self.keys or (), map(np.count_nonzero, self._mask), strict=True):
            if key and rows:
                counts[key] = counts.get(key, 0) + int(rows)
        return counts

    @lazy
    def numbers(self) -> Array:
        """A fingerprint of each row's set, by which repeats of the whole truth are found. These sums are exact."""
        marks = np.random.default_rng(0).integers(2**37, size=len(self._mask)).astype(float)
        return np.asarray(np.einsum("ij,i->j", self._mask, marks))

    @lazy
    def missing(self) -> Array | None:
        missing = self.column.select(self.cells.missing)
        return missing if missing.any() else None

    def by_label(self, positions: Mapping[str, int]) -> Array:
        """A mask of these labels by the rows. Other labels are left out."""
        if self.keys == list(positions):
            return self._mask
        mask = empty_mask(len(positions), self._mask.shape[1], self.cells.origin.name)
        for key, rows in zip(self.keys or (), self._mask, strict=True):
            if key and key in positions:
                mask[positions[key]] |= rows
        return mask

    def first_row_of(self, label: str) -> int:
        return int(self.by_label({label: 0}).argmax())

    def disagreement(self, other: TargetValues) -> int | None:
        if not isinstance(other, Sets):
            return 0
        positions = {label: position for position, label in enumerate(dict.fromkeys(self.labels + other.labels))}
        differs = (self.by_label(positions) != other.by_label(positions)).any(axis=0)
        return int(differs.argmax()) if differs.any() else None
