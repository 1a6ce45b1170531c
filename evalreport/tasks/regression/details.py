"""A regression's plots and largest errors."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalreport.results.details import Curve, Mistake
from evalreport.results.report import RunResult
from evalreport.stats.run import Run
from evalreport.tasks.curves import HISTOGRAM_BINS, as_curve, histogram
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, worst_rows
from evalreport.tasks.task import Context

SCATTER_POINTS = 300


def with_details(result: RunResult, context: Context) -> RunResult:
    run, reference = context.run, context.reference
    return replace(
        result,
        curves=_curves(run, _error_range(context.leaders)),
        mistakes=_largest_errors(context.row_names, run),
        changes=reference and changes(np.abs(run.errors), np.abs(reference.errors)),
        tail_share=_tail_share(run),
    )


def _largest_errors(row_names: RowNames, run: Run) -> list[Mistake]:
    return as_mistakes(
        row_names, run, worst_rows(np.flatnonzero(run.errors), np.abs(run.errors), SHOWN), float, run.errors
    )


def _tail_share(run: Run) -> float | None:
    """The part of the squared error that the worst 1% of rows carry."""
    squares, worst = run.sample.weighted(np.square(run.errors)), max(len(run.sample) // 100, 1)
    squares.partition(-worst)
    return float(squares[-worst:].sum() / squares.sum()) if 0 < squares.sum() < np.inf else None


def _error_range(runs: Sequence[Run]) -> float:
    """How far from zero the shared histogram reaches: outliers would squeeze it into one bar."""
    samples = (np.sort(np.abs(run.errors[:: len(run.errors) // 5000 + 1])) for run in runs)
    return float(max(errors[int(0.995 * len(errors))] for errors in samples)) * 1.02 or 1.0


def _curves(run: Run, reach: float) -> dict[str, Curve]:
    sample = run.sample
    rows = np.random.default_rng(0).choice(len(sample), min(len(sample), SCATTER_POINTS), replace=False)
    position = run.errors * (HISTOGRAM_BINS / 2 / reach)
    position += HISTOGRAM_BINS / 2 + 1
    weights = sample.tally(position.clip(0, HISTOGRAM_BINS + 1, out=position).astype(np.intp), HISTOGRAM_BINS + 2)
    return {
        "predicted_actual": as_curve(sample.truth[rows], run.values[rows]),
        "residuals": as_curve(run.values[rows], run.errors[rows]),
        "errors": histogram(-reach, reach, weights[1:-1] / sample.weight),
    }
