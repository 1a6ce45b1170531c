"""The rows on which a run is most wrong, and those on which it does better or worse than the reference."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.formatting import shortened
from evalreport.results.details import Changes, Mistake
from evalreport.sources.column import Column
from evalreport.stats.means import Loss
from evalreport.stats.run import Run

SHOWN = 10
CELL_LENGTH = 300  # characters; enough to see why a text was hard


@dataclass(frozen=True)
class RowNames:
    """What the report may say of a single row."""

    ids: Column | None
    places: Array | None  # where each row stands in its table, if not in order
    shown: Mapping[str, Column]

    def name(self, row: int) -> str:
        return self.ids.text(row) if self.ids else f"row {(row if self.places is None else self.places[row]) + 1}"

    def cells(self, row: int) -> dict[str, str]:
        return {title: shortened(column.text(row), CELL_LENGTH) for title, column in self.shown.items()}


def worst_rows(rows: Array, badness: Array | None, count: int) -> Array:
    """Of equally bad rows, the first."""
    if badness is None or not len(rows):
        return rows[:count]
    values = badness[rows]
    count = min(count, len(rows))
    cut = np.partition(values, -count)[-count]
    above, tied = np.flatnonzero(values > cut), np.flatnonzero(values == cut)[:count]
    above = above[np.argsort(-values[above], kind="stable")]
    return np.asarray(rows[np.concatenate([above, tied])[:count]])


def as_mistakes(
    names: RowNames, run: Run, rows: Array, show: Callable[[float], str | float], scores: Array | None
) -> list[Mistake]:
    return [
        Mistake(
            names.name(row),
            show(run.sample.truth[row]),
            show(run.values[row]) if run.has("predictions") else None,
            None if scores is None else float(scores[row]),
            names.cells(row),
        )
        for row in rows.tolist()
    ]


def is_wrong(run: Run) -> Array:
    return np.asarray(run.answers != run.sample.truth)


def changes(run: Run, reference: Run | None, loss: Loss, is_positive: Loss | None = None) -> Changes | None:
    def counts(mine: Run, theirs: Run) -> Array:
        losses, reference_losses = loss(mine), loss(theirs)
        changed = [losses < reference_losses, losses > reference_losses]
        of_positives = [] if is_positive is None else [rows & is_positive(mine) for rows in changed]
        return np.array([np.count_nonzero(rows) for rows in changed + of_positives])

    counted = run.total_beside(reference, counts) if reference else None
    return None if counted is None else Changes(*counted.tolist())
