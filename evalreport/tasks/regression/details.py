"""A regression's plots and largest errors."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.results.details import Curve, Mistake
from evalreport.results.report import RunResult
from evalreport.stats.run import Run
from evalreport.tasks.curves import HISTOGRAM_BINS, histogram
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, worst_rows
from evalreport.tasks.regression.metrics import absolute_error
from evalreport.tasks.task import Context

DENSITY_ROWS = 20_000  # a sample of this size shows the shape as well as all rows do
GRID = 44  # cells a side: about the size of a dot in the plot
SKEWED = 3  # the upper half of the truth reaches this many times as far as the lower: linear axes would crowd most rows


def with_details(result: RunResult, context: Context) -> RunResult:
    run, reference = context.run, context.reference
    return replace(
        result,
        curves=_densities(run.sampled) | {"errors": _error_histogram(run, _error_range(context.leaders))},
        mistakes=_largest_errors(context.row_names, run),
        changes=changes(run, reference, absolute_error),
        tail_share=_tail_share(run),
    )


def _largest_errors(row_names: RowNames, run: Run) -> list[Mistake]:
    run, row_names = run.excerpt(_worst_rows, row_names)
    return as_mistakes(row_names, run, _worst_rows(run), float, run.errors)


def _worst_rows(run: Run) -> Array:
    return worst_rows(np.flatnonzero(run.errors), absolute_error(run), SHOWN)


def _weighted_squares(run: Run) -> Array:
    return run.sample.weighted(np.square(run.errors))


def _tail_share(run: Run) -> float | None:
    """The part of the squared error that the worst 1% of rows carry: the least of theirs for each, and all beyond it.

    If a sample misplaces that least value a little, the two parts make up for each other.
    """
    sampled = _weighted_squares(run.sampled)
    rank = max(len(sampled) // 100, 1)
    least = float(np.partition(sampled, -rank)[-rank])

    def sums(rows: Run) -> Array:
        squares = _weighted_squares(rows)
        return np.array([squares.sum(), (squares[squares > least] - least).sum()])

    total, beyond = run.total(sums).tolist()
    return min((max(len(run.sample) // 100, 1) * least + beyond) / total, 1.0) if 0 < total < np.inf else None


def _error_range(runs: Sequence[Run]) -> float:
    """How far from zero the shared histogram reaches: outliers would squeeze it into one bar."""
    each = (run.sampled.errors for run in runs)
    samples = (np.sort(np.abs(errors[:: len(errors) // 5000 + 1])) for errors in each)
    return float(max(errors[int(0.995 * len(errors))] for errors in samples)) * 1.02 or 1.0


def _error_histogram(run: Run, reach: float) -> Curve:
    def weights(rows: Run) -> Array:
        position = rows.errors * (HISTOGRAM_BINS / 2 / reach)
        position += HISTOGRAM_BINS / 2 + 1
        bins = position.clip(0, HISTOGRAM_BINS + 1, out=position).astype(np.intp)
        return rows.sample.tally(bins, HISTOGRAM_BINS + 2)[1:-1]

    return histogram(-reach, reach, run.total(weights) / run.sample.weight)


def _densities(run: Run) -> dict[str, Curve]:
    sample = run.sample
    rows = np.random.default_rng(0).choice(len(sample), min(len(sample), DENSITY_ROWS), replace=False)
    truth, predicted = sample.truth[rows], run.values[rows]
    weights = np.ones(len(rows)) if sample.weights is None else sample.weights[rows]
    is_log = _is_skewed(truth)
    floor = float(np.quantile(truth[truth > 0], 0.01)) if is_log else None
    of_truth, of_predicted = _grid_places(truth, floor), _grid_places(predicted, floor)
    errors = predicted - truth
    return {
        "predicted_actual": _density(truth, predicted, _cells(of_truth, of_predicted), weights, is_log),
        "residuals": _density(predicted, errors, _cells(of_predicted, _grid_places(errors, None)), weights, is_log),
    }


def _is_skewed(truth: Array) -> bool:
    """By the truth alone, so that all runs get the same axes."""
    low, middle, high = np.quantile(truth, [0.01, 0.5, 0.99])
    return bool(truth.min() >= 0 and high > 10 * low and high - middle > SKEWED * (middle - low))


def _grid_places(values: Array, floor: float | None) -> Array:
    """With a floor, the cells grow with the values, as on a logarithmic axis.

    The grid leaves out the farthest values, which get -1, so that one outlier does not put the rest into one cell.
    """
    spread = values if floor is None else np.log(values.clip(0) + floor)
    low, high = np.quantile(spread, [0.0005, 0.9995], method="nearest")
    places = ((spread.clip(low, high) - low) / ((high - low) or 1) * (GRID - 1)).astype(np.intp)
    return np.where((spread < low) | (spread > high), -1, places)


def _cells(across: Array, up: Array) -> Array:
    """A row that is off the grid has a cell to itself."""
    is_off = (across < 0) | (up < 0)
    return np.where(is_off, GRID**2 + np.cumsum(is_off), across * GRID + up)


def _density(x: Array, y: Array, cells: Array, weights: Array, is_log: bool) -> Curve:
    """A point for each cell that holds rows, at their mean: a single row stands exactly where it is."""
    totals = np.bincount(cells, weights)
    held = np.flatnonzero(totals)
    across, up = (np.bincount(cells, weights * values)[held] / totals[held] for values in (x, y))
    return Curve(across.tolist(), up.tolist(), shares=(totals[held] / totals.sum()).tolist(), is_log=is_log)
