"""A run's worst rows: each batch sends its own, and the same rule picks the worst of those."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evalreport.common.arrays import Array
from evalreport.engines.merged.questions import Address
from evalreport.engines.merged.rows import Rows
from evalreport.engines.merged.sums import Sums
from evalreport.stats.run import Run
from evalreport.tasks.mistakes import RowNames

Pick = Callable[..., Array]  # from one run, or from several on the same rows


@dataclass(frozen=True)
class ListedNames(RowNames):
    """Written out, since the columns that they come from are gone."""

    listed: Sequence[tuple[str, dict[str, str]]] = ()

    def name(self, row: int) -> str:
        return self.listed[row][0]

    def cells(self, row: int) -> dict[str, str]:
        return self.listed[row][1]


@dataclass(frozen=True)
class Excerpt:
    """In the order of the table, so that ties fall as they would among all the rows."""

    run: Run
    places: Array
    listed: Sequence[tuple[str, dict[str, str]]]

    def take(self, rows: Array) -> "Excerpt":
        return Excerpt(_taken(self.run, rows), self.places[rows], [self.listed[row] for row in rows])

    @property
    def names(self) -> ListedNames:
        return ListedNames(None, self.places, {}, listed=self.listed)


def add_excerpts(pick: Pick, others: Sequence[Address], rows: Rows, sums: Sums) -> None:
    """One for this run and one for each of the others, of the same rows."""
    runs = [rows, *filter(None, map(rows.beside, others))]
    if len(runs) <= len(others):
        sums.add("apart", True, max)
        return
    picked = _picked(pick, runs)
    sums.add("excerpts", [_excerpt(each, picked) for each in runs], partial(_joined, pick))


def _excerpt(rows: Rows, picked: Array) -> Excerpt:
    assert rows.names.places is not None
    named = np.searchsorted(rows.names.places, rows.places[picked]).tolist()
    listed = [(rows.names.name(row), rows.names.cells(row)) for row in named]
    return Excerpt(_taken(rows, picked), rows.places[picked], listed)


def _picked(pick: Pick, runs: Sequence[Run]) -> Array:
    """With the first row, so that no excerpt is empty."""
    return np.union1d(pick(*runs), [0]).astype(np.intp)


def _taken(run: Run, rows: Array) -> Run:
    return Run(run.sample.take(rows), run.prediction.take(rows))


def _joined(pick: Pick, firsts: Sequence[Excerpt], seconds: Sequence[Excerpt]) -> list[Excerpt]:
    order = np.argsort(np.append(firsts[0].places, seconds[0].places))
    joined = [_both(first, second).take(order) for first, second in zip(firsts, seconds, strict=True)]
    picked = _picked(pick, [each.run for each in joined])
    return [each.take(picked) for each in joined]


def _both(first: Any, second: Any) -> Any:
    """Two excerpts as one, field by field."""
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second], axis=-1)
    if isinstance(first, list):
        return first + second
    if isinstance(first, dict):
        return {name: _both(first[name], second[name]) for name in first}
    if not is_dataclass(first) or isinstance(first, type):
        return first
    names = [field.name for field in fields(first)]
    return replace(first, **{name: _both(getattr(first, name), getattr(second, name)) for name in names})
