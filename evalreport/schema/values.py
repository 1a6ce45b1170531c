"""A column of truths or predictions, read as labels or as measurements."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array, code_type
from evalreport.common.lazy import lazy
from evalreport.sources.column import Cells, Column
from evalreport.sources.numbers import is_missing, looks_numeric

_WHOLE = re.compile(r"[+-]?\d+", re.ASCII)


def normalise(label: object) -> str:
    """One spelling for each class: `1`, `1.0`, `" 1"` and `True` all give `"1"`."""
    text = unicodedata.normalize("NFC", str(label)).strip()
    if whole := re.fullmatch(r"\+?(-?\d+)(?:\.0*)?", text, re.ASCII):
        return "0" if whole[1] == "-0" else whole[1]
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def is_whole(label: str) -> bool:
    return bool(_WHOLE.fullmatch(label))


@dataclass(frozen=True, eq=False)
class Values:
    """`keys` holds the label of each distinct cell, or None for a missing one. Measurements have no keys."""

    column: Column
    keys: list[str | None] | None

    @classmethod
    def read(cls, column: Column, aliases: Mapping[str, str]) -> Self:
        cells = column.cells
        if cells.is_vector and len(cells.head) > 1 and all(map(_is_lone_fraction, cells.head)):
            return cls(column, None)
        if cells.is_vector:
            raise column.refuse(0, "is a list. Sets of labels per row are not supported: give one label for each row")
        if cells.is_numeric and sum(not is_whole(normalise(cell)) for cell in set(cells.head)) > 50:
            return cls(column, None)
        count = len(cells.encoded[1])
        if count > limits.CLASSES:
            if cells.is_numeric:
                return cls(column, None)
            raise column.refuse(0, too_many_classes(count))
        keys = _keys(cells)
        for name, label in aliases.items():
            if name != label and name in keys and label in keys:
                raise cells.refuse_column(
                    f"holds both {label!r} and {name!r}, which --class-names would make one class"
                )
        return cls(column, [key and aliases.get(key, key) for key in keys])

    def take(self, rows: Array) -> Self:
        return replace(self, column=self.column.take(rows))

    @property
    def _codes(self) -> Array:
        return self.column.select(self.column.cells.encoded[0])

    @lazy
    def counts(self) -> dict[str, int]:
        """The rows of each label."""
        counts: dict[str, int] = {}
        if self.keys is not None:
            for key, count in zip(self.keys, np.bincount(self._codes).tolist(), strict=False):
                if key is not None and count:
                    counts[key] = counts.get(key, 0) + count
        return counts

    @lazy
    def words(self) -> list[str]:
        return [label for label in self.counts if not looks_numeric(label)]

    @lazy
    def has_fractions(self) -> bool:
        if self.keys is None:
            known = (numbers[np.isfinite(numbers)] for numbers in (self.numbers[:1000], self.numbers))
            return any(np.mod(numbers, 1).any() for numbers in known)
        return any(looks_numeric(label) and not is_whole(label) for label in self.counts)

    @lazy
    def numbers(self) -> Array:
        return self.column.numbers().astype(float, copy=False)

    @lazy
    def missing(self) -> Array | None:
        """The rows that are missing or infinite, if any are."""
        if self.keys is None:
            missing = ~np.isfinite(self.numbers)
        elif None in self.keys:
            missing = np.array([key is None for key in self.keys])[self._codes]
        else:
            return None
        return missing if missing.any() else None

    def codes(self, positions: Mapping[str, int]) -> Array:
        assert self.keys is not None
        lookup = [-1 if key is None else positions.get(key, -1) for key in self.keys]
        return np.array(lookup, code_type(len(positions)))[self._codes]

    def first_row_of(self, label: str) -> int:
        return int(self.codes({label: 0}).argmax())

    def disagreement(self, other: Self) -> int | None:
        """The first row on which two columns of one length differ. Measurements may differ by rounding."""
        if self.words or other.words or not (self.has_fractions or self.keys is None or other.keys is None):
            if self.keys is None or other.keys is None:
                return 0
            positions = {label: position for position, label in enumerate(self.counts | other.counts)}
            differs = self.codes(positions) != other.codes(positions)
        elif np.array_equal(self.numbers, other.numbers):
            return None
        else:
            rounding = np.minimum(1e-6 * np.abs(self.numbers) + 1e-9, 1e-4 * np.ptp(self.numbers) + 1e-9)
            differs = np.abs(self.numbers - other.numbers) > rounding
        return int(differs.argmax()) if differs.any() else None


def _is_lone_fraction(cell: object) -> bool:
    """As a network with one output gives it: `[0.37]`."""
    return bool(re.fullmatch(r"\s*\[\s*-?\d*\.\d*(e[+-]?\d+)?\s*\]\s*", str(cell)))


def too_many_classes(count: int) -> str:
    return (
        f"is one of {count:,} different values; the limit is {limits.CLASSES:,} classes. If this is an id, name the "
        "right column with --truth or --pred; if these are measurements, add --task regression"
    )


def _keys(cells: Cells) -> list[str | None]:
    keys: list[str | None] = []
    for cell in cells.encoded[1].to_pylist():
        absent = is_missing(cell) if isinstance(cell, str) and cells.origin.is_text else cell is None or cell != cell
        keys.append(None if absent else normalise(cell))
    present = [key for key in keys if key is not None]
    if all(map(is_whole, present)) or not all(map(looks_numeric, present)):
        return keys
    # Such as 1,0 or 1.0e+00: only the whole column can say what its marks mean.
    return [
        key if key is None or is_whole(key) else _spelling(number)
        for key, number in zip(keys, cells.distinct_numbers().tolist(), strict=True)
    ]


def _spelling(number: float) -> str | None:
    if not math.isfinite(number):
        return None
    return str(int(number)) if number.is_integer() else repr(number)
