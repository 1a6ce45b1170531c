"""Whether two graded runs hold the same cases in the same order. They have no truth that would show it."""

import re
from typing import TYPE_CHECKING

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.conventions import name_key
from evalreport.sources.column import Column
from evalreport.sources.table import Table

if TYPE_CHECKING:
    from evalreport.tasks.graded.table import GradedTable

_ANSWER = re.compile(
    r"(model|llm|generated|sample|final|judge)?"
    r"(answer|response|output|completion|generation|prediction|rationale|reasoning|explanation)s?(text)?"
)
_QUESTION = re.compile(r"question(text)?|dochash|problem")  # no model or template changes these
_REQUEST = re.compile(r"(user)?(prompt|input|request|query|instruction)s?(text)?")  # a template may
# With this many rows off the commonest grade, or this many moved, an order is no chance.
_FEWEST_TO_TELL = 5


def answer_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if _ANSWER.fullmatch(name_key(column.name))]


def names_questions(name: str) -> bool:
    return any(pattern.fullmatch(name_key(name)) for pattern in (_QUESTION, _REQUEST))


def are_same_cases(first: "GradedTable", second: "GradedTable", has_ids: bool, options: Options) -> bool:
    """Of runs that ids or row order have matched. Refuses them where the order may be wrong."""
    if options.id:
        return True
    taken = [column.name for run in (first, second) for column in run.columns]
    for mine, theirs in ids.shared_columns([first.table, second.table], taken):
        key = name_key(mine.name)
        if (has_ids and not _QUESTION.fullmatch(key)) or not ids.may_be_ids([mine, theirs]):
            continue
        codes, other_codes = ids.joint_codes([mine, theirs])
        differs = codes != other_codes
        if differs.sum() >= _FEWEST_TO_TELL and np.array_equal(np.sort(codes), np.sort(other_codes)):
            raise _unpaired(first, second, f"{quoted(mine.name)} holds the same values in another order")
        if differs.mean() > 0.5 and _QUESTION.fullmatch(key):
            return False
        if differs.mean() > 0.5 and _REQUEST.fullmatch(key):
            raise _unpaired(first, second, f"{quoted(mine.name)} differs on most rows")
    if not has_ids:
        for (name, grades), others in zip(first.grades.items(), second.grades.values(), strict=True):
            if (_is_sorted(grades) or _is_sorted(others)) and not np.array_equal(grades, others):
                raise _unpaired(first, second, f"the rows are sorted by {quoted(name)}")
    return True


def _is_sorted(grades: Array) -> bool:
    grades = grades[np.isfinite(grades)]
    steps = np.diff(grades)
    if not len(steps) or not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    return bool(np.count_nonzero(grades != grades[len(grades) // 2]) >= _FEWEST_TO_TELL)


def _unpaired(first: "GradedTable", second: "GradedTable", reason: str) -> EvalReportError:
    return EvalReportError(
        f"{first.table.origin.name} and {second.table.origin.name} cannot be paired by row order, since {reason}. "
        "Name the column that tells the cases apart with --id. If the order is right all the same, use --id none."
    )
