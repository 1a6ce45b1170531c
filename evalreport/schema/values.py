"""A column of truths or predictions, read as labels or as measurements."""

import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array, bincount, code_type
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import any_fraction, is_missing, looks_numeric

_WHOLE = re.compile(r"[+-]?\d+", re.ASCII)
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
IGNORE_INDEX = "-100"  # PyTorch and Hugging Face give this label to padding


def normalise(label: object) -> str:
    """One spelling for each class: `1`, `1.0`, `" 1"` and `True` all give `"1"`."""
    text = unicodedata.normalize("NFC", str(label)).strip()
    if whole := re.fullmatch(r"\+?(-?\d+)(?:\.0*)?", text, re.ASCII):
        return "0" if whole[1] == "-0" else whole[1]
    return {"true": "1", "false": "0"}.get(text.lower(), text)


def is_whole(label: str) -> bool:
    return bool(_WHOLE.fullmatch(label))


@dataclass(frozen=True, eq=False)
class TargetValues:
    """Cell `i` has the label `keys[cell_keys[i]]`, or None if it is missing. Measurements have no keys."""

    column: Column
    keys: list[str | None] | None = None
    cell_keys: Array | None = None
    spellings: Mapping[str, str | None] = field(default_factory=dict)

    @classmethod
    def read(cls, column: Column, spellings: Mapping[str, str | None], as_classes: bool = False) -> Self:
        """Numbers with fractions are measurements, unless they are to be read `as_classes`."""
        cells = column.cells
        if cells.is_vector:
            keys, cell_keys = _one_hot_keys(column)
        elif not as_classes and cells.has_fractions and any_fraction(column.numbers()):
            return cls(column)
        elif (count := len(cells.encoded[1])) <= limits.CLASSES:
            keys, cell_keys = _keys(cells), cells.encoded[0]
        elif cells.is_numeric and not as_classes:
            return cls(column)
        else:
            raise column.refuse(0, too_many_classes(count))
        return cls(column, [key and spellings.get(key, key) for key in keys], cell_keys, spellings)

    @staticmethod
    def is_one_hot(column: Column) -> bool:
        return not _not_one_hot(column.vectors()).any()

    def alike(self, column: Column) -> Self:
        """Another column in the terms of this truth."""
        return self.read(column, self.spellings, as_classes=self.keys is not None and self.has_fractions)

    def take(self, rows: Array) -> Self:
        return replace(self, column=self.column.take(rows))

    @property
    def _codes(self) -> Array:
        assert self.cell_keys is not None
        return self.column.select(self.cell_keys)

    @lazy
    def counts(self) -> dict[str, int]:
        """The rows of each label."""
        counts: dict[str, int] = {}
        if self.keys is not None:
            for key, count in zip(self.keys, bincount(self._codes, None, len(self.keys)).tolist(), strict=True):
                if key is not None and count:
                    counts[key] = counts.get(key, 0) + count
        return counts

    @lazy
    def words(self) -> list[str]:
        return [label for label in self.counts if not looks_numeric(label)]

    @lazy
    def has_fractions(self) -> bool:
        if self.keys is None:
            return any_fraction(self.numbers)
        return any(looks_numeric(label) and not is_whole(label) for label in self.counts)

    @lazy
    def numbers(self) -> Array:
        if self.keys is None or self.words or self.has_fractions:
            return self.column.numbers().astype(float, copy=False)
        return np.array([float(key) if key and key in self.counts else np.nan for key in self.keys])[self._codes]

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
        """Each row's position, or -1."""
        assert self.keys is not None
        lookup = [-1 if key is None else positions.get(key, -1) for key in self.keys]
        return np.array(lookup, code_type(len(positions)))[self._codes]

    def first_row_of(self, label: str) -> int:
        return int(self.codes({label: 0}).argmax())

    def disagreement(self, other: Self) -> int | None:
        """The first row on which two columns of one length differ. Measurements may differ by rounding."""
        if self.keys is not None and other.keys is not None:
            positions = {label: position for position, label in enumerate(self.counts | other.counts)}
            differs = self.codes(positions) != other.codes(positions)
        elif self.words or other.words:
            return 0
        elif np.array_equal(self.numbers, other.numbers):
            return None
        else:
            rounding = np.minimum(1e-6 * np.abs(self.numbers) + 1e-9, 1e-4 * np.ptp(self.numbers) + 1e-9)
            differs = np.abs(self.numbers - other.numbers) > rounding
        return int(differs.argmax()) if differs.any() else None


def read_truth(column: Column, spellings: Mapping[str, str | None], task: str | None) -> TargetValues:
    """Beside class codes, the ignore index marks rows to leave out."""
    as_classes = task in ("binary", "multiclass")
    truth = TargetValues.read(column, spellings, as_classes)
    others = truth.counts.keys() - {IGNORE_INDEX}
    is_beside_codes = IGNORE_INDEX in truth.counts and not any(label.startswith("-") for label in others)
    if is_beside_codes and task != "regression" and IGNORE_INDEX not in spellings.values():
        return TargetValues.read(column, {**spellings, IGNORE_INDEX: None}, as_classes)
    return truth


def too_many_classes(count: int) -> str:
    return (
        f"is one of {count:,} different values; the limit is {limits.CLASSES:,} classes. If this is an id, name the "
        "right column with --truth or --pred; if these are measurements, add --task regression"
    )


def _not_one_hot(vectors: Array) -> Array:
    """A row that is missing may stand among one-hot rows."""
    is_one_hot = ((vectors == 1).sum(axis=0) == 1) & ((vectors == 0).sum(axis=0) == len(vectors) - 1)
    return np.asarray(~is_one_hot & ~np.isnan(vectors).all(axis=0))


def _one_hot_keys(column: Column) -> tuple[list[str | None], Array]:
    problem = (
        "is a list, and not one-hot. Boxes and several targets are not supported: give one value for each row, or "
        "add --task multilabel if it is a set of labels"
    )
    try:
        vectors = column.cells.vectors
    except EvalReportError:
        raise column.refuse(0, problem) from None
    if (odd := column.select(_not_one_hot(vectors))).any():
        raise column.refuse(odd.argmax(), problem)
    width = len(vectors)
    return [*map(str, range(width)), None], np.where(np.isnan(vectors[0]), width, vectors.argmax(axis=0))


def _keys(cells: Cells) -> list[str | None]:
    keys: list[str | None] = []
    for cell in cells.encoded[1].to_pylist():
        absent = is_missing(cell) if isinstance(cell, str) and cells.origin.is_text else cell is None or cell != cell
        keys.append(None if absent else normalise(cell))
    present = [key for key in keys if key is not None]
    if all(map(is_whole, present)) or not all(map(looks_numeric, present)):
        return keys
    # Such as 1,0 or 1.0e+00: only the whole column can say what its marks mean.
    numbers = cells.distinct_numbers().tolist()
    return [key and _spelling(key, number) for key, number in zip(keys, numbers, strict=True)]


def _spelling(text: str, number: float) -> str | None:
    """Codes keep their digits: `1.10` is not `1.1`, and `01` is not `1`."""
    if _PLAIN_NUMBER.fullmatch(text) and float(text) == number:
        return text
    if not math.isfinite(number):
        return None
    return str(int(number)) if number.is_integer() else repr(number)
