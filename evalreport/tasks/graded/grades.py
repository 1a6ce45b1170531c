"""A grade: the numbers that its cells stand for, and the scale that they lie on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.common.direction import Direction
from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.schema.roles import graded_columns
from evalreport.schema.schema import Schema
from evalreport.sources.arrow_types import holds_text
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import NUMBER, from_numpy, matches, parse_numbers
from evalreport.stats.metric import ANY, FROM_ZERO

# The letters are Inspect's: correct, partial, incorrect and no answer.
_WORDS = {
    1.0: "true|yes|y|pass|passed|correct|right|c",
    0.5: "partial|p",
    0.0: "false|no|n|fail|failed|incorrect|wrong|i",
}
_USUAL_TOPS = (1.0, 5.0, 10.0, 100.0)  # shares, stars, marks and percentages


@dataclass(frozen=True)
class Grade:
    """`lowest` and `highest` are the extremes over all runs."""

    column: str
    direction: Direction = "higher"
    meaning: str = ""  # what the column holds, if its name does not say it all
    lowest: float = -math.inf
    highest: float = math.inf
    is_pass_fail: bool = False

    @classmethod
    def named_by(cls, options: Options) -> list[Self]:
        named = zip(graded_columns(options), options.grade, strict=True)
        return [cls(column, "lower" if option.endswith(":lower") else "higher") for column, option in named]

    def on_scale_of(self, runs: Sequence[Array]) -> Self:
        lowest, highest = float(min(map(np.min, runs))), float(max(map(np.max, runs)))
        is_pass_fail = {lowest, highest} <= {0, 1} and all(((each == 0) | (each == 1)).all() for each in runs)
        return replace(self, lowest=lowest, highest=highest, is_pass_fail=is_pass_fail)

    @property
    def bounds(self) -> tuple[float, float]:
        """A time or a cost has no top, however small its values are."""
        if self.lowest < 0:
            return ANY
        if self.direction == "lower" and not self.is_pass_fail:
            return FROM_ZERO
        return 0.0, next((top for top in _USUAL_TOPS if self.highest <= top), math.inf)

    @property
    def extremes(self) -> tuple[float, float]:
        """What a row without a grade might have got: the ends of the scale, or else the farthest seen."""
        low, high = self.bounds
        return low if math.isfinite(low) else self.lowest, high if math.isfinite(high) else self.highest


@dataclass(frozen=True)
class GradedSchema(Schema):
    grades: tuple[Grade, ...] = ()

    def of(self, grades: Sequence[Grade]) -> Self:
        return replace(self, grades=tuple(grades), others=tuple(grade.column for grade in grades))


def grades_in(column: Column) -> Array:
    """Not finite where the grader gave nothing, or a word such as `error`."""
    cells = column.cells
    if cells.is_vector:
        raise column.refuse(0, "is a list or a record, where a grade is needed. Name one field, as in scores.quality")
    try:
        if not holds_text(cells.data.type) or cells.is_numeric:
            return column.numbers().astype(float, copy=False)
    except EvalReportError:  # words among the numbers
        pass
    return column.select(_distinct_grades(cells).take(cells.encoded[0]))


def _distinct_grades(cells: Cells) -> Array:
    codes, distinct = cells.encoded
    texts, grades = pa.chunked_array([distinct]), np.full(len(distinct), np.nan)

    def refuse(place: int, problem: str) -> EvalReportError:
        return cells.refuse(int((codes == place).argmax()), problem)

    if len(numeric := np.flatnonzero(matches(texts, NUMBER))):
        mark = cells.origin.decimal_mark
        grades[numeric] = parse_numbers(
            texts.take(from_numpy(numeric)), mark, lambda at, problem: refuse(numeric[at], problem)
        )
    for grade, words in _WORDS.items():
        grades[matches(texts, rf"\s*(?i:{words})\s*")] = grade
    # Beside an A or an F, the letters C and P do not mean what Inspect means by them.
    if (odd := matches(texts, r"\s*[A-Za-z]\s*") & np.isnan(grades)).any():
        raise refuse(int(odd.argmax()), "is none of the letters C, I, P and N. Write the grades as numbers")
    return grades


def refuse_lone_p(column: Column) -> None:
    """Alone or beside N, P is as likely to mean pass or positive."""
    if holds_text(column.cells.data.type) and not column.cells.is_numeric:
        codes, distinct = column.cells.encoded
        texts = pa.chunked_array([distinct])
        is_p = column.select(matches(texts, r"\s*[Pp]\s*")[codes])
        if is_p.any() and np.isnan(_distinct_grades(column.cells)[~matches(texts, r"\s*[PpNn]\s*")]).all():
            raise column.refuse(is_p.argmax(), "could mean partial, pass or positive. Write the grades as numbers")
