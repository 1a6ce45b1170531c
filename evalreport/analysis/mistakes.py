"""The rows on which a run is most wrong, and those that it mends or breaks."""

from collections.abc import Callable

import numpy as np

from evalreport.interpret.dataset import RunInput
from evalreport.metrics.run import Run
from evalreport.results import Changes, Mistake
from evalreport.rows import Array

SHOWN = 10


def _worst(rows: Array, badness: Array | None, count: int) -> Array:
    """Of equally bad rows, the first."""
    if badness is None or not len(rows):
        return rows[:count]
    values = badness[rows]
    cut = np.partition(values, -min(count, len(rows)))[-min(count, len(rows))]
    above = np.flatnonzero(values > cut)
    above = above[np.argsort(-values[above], kind="stable")]
    return np.asarray(rows[np.concatenate([above, np.flatnonzero(values == cut)[:count]])[:count]])


def _described(
    source: RunInput, run: Run, rows: Array, show: Callable[[float], str | float], scores: Array | None
) -> list[Mistake]:
    cohort = source.cohort

    def name(row: int) -> str:
        if cohort.ids:
            return cohort.ids.text(row)
        return f"row {(row if source.source_rows is None else source.source_rows[row]) + 1}"

    return [
        Mistake(
            name(row),
            show(run.sample.truth[row]),
            show(run.values[row]) if run.has("predictions") else None,
            None if scores is None else float(scores[row]),
            {title: column.text(row)[:200] for title, column in source.shown.items()},
        )
        for row in rows.tolist()
    ]


def binary_mistakes(source: RunInput, run: Run, names: list[str]) -> list[Mistake]:
    """Both kinds, since the commoner would crowd the other out."""
    truth, scores = run.sample.truth, run.prediction.scores
    wrong = np.flatnonzero(run.values != truth) if run.has("predictions") else np.arange(len(truth))
    missed, alarms = wrong[truth[wrong] == 1], wrong[truth[wrong] == 0]
    missed = missed[_worst(np.arange(len(missed)), None if scores is None else -scores[missed], SHOWN // 2)]
    rows = np.concatenate([missed, _worst(alarms, scores, SHOWN // 2)])
    return _described(source, run, rows, lambda label: names[int(label)], scores)


def multiclass_mistakes(source: RunInput, run: Run, names: list[str]) -> list[Mistake]:
    confidence = run.prediction.confidence
    rows = _worst(np.flatnonzero(run.values != run.sample.truth), confidence, SHOWN)
    return _described(source, run, rows, lambda label: names[int(label)], confidence)


def largest_errors(source: RunInput, run: Run) -> list[Mistake]:
    return _described(source, run, _worst(np.flatnonzero(run.errors), np.abs(run.errors), SHOWN), float, run.errors)


def tail_share(run: Run) -> float | None:
    """The part of the squared error that the worst 1% of rows carry."""
    squares, worst = run.sample.weighted(np.square(run.errors)), max(len(run.sample) // 100, 1)
    squares.partition(-worst)
    return float(squares[-worst:].sum() / squares.sum()) if 0 < squares.sum() < np.inf else None


def changes(run: Run, reference: Run, is_binary: bool) -> Changes | None:
    if not run.has("predictions") or not reference.has("predictions"):
        return None
    mine, theirs = (
        each.values != each.sample.truth if each.sample.class_count else np.abs(each.errors)
        for each in (run, reference)
    )
    changed = [mine < theirs, mine > theirs]
    of_positives = [rows & (run.sample.truth == 1) for rows in changed] if is_binary else []
    return Changes(*(int(np.count_nonzero(rows)) for rows in changed + of_positives))
