"""Curves, thinned to what a figure can show. Every point that is kept is exact."""

from collections.abc import Sequence

import numpy as np

from evalreport.metrics.ranking import Steps
from evalreport.metrics.run import Run
from evalreport.results import Curve
from evalreport.rows import Array

POINTS = 100
SCATTER_POINTS = 300
HISTOGRAM_BINS = 20


def _curve(x: Array, y: Array, at: Array | Sequence[float] = ()) -> Curve:
    return Curve(x.tolist(), y.tolist(), np.asarray(at).tolist())


def _thinned(x: Array, y: Array, points: int) -> Array:
    """Indices evenly spaced along the line, with both ends of every long stretch."""
    length = np.concatenate([[0], np.cumsum(np.abs(np.diff(x)) + np.abs(np.diff(y)))])
    stretch = np.floor(length * (points / (length[-1] or 1)))
    step = np.diff(stretch)
    return np.flatnonzero(np.concatenate([[True], step > 0]) | np.concatenate([step > 1, [True]]))


def _candidates(steps: Steps) -> Array:
    """Enough levels to thin from, so that millions of them cost nothing more."""
    if len(steps.tp) <= 2000:
        return np.arange(len(steps.tp))
    shares = np.linspace(0, 1, 500)
    found = np.concatenate([np.searchsorted(total, shares * total[-1]) for total in (steps.tp, steps.fp)])
    return np.array(sorted({*found.tolist(), *(found[found > 0] - 1).tolist(), len(steps.tp) - 1}))


def precision_recall(steps: Steps, thresholds: Array | None = None, points: int = POINTS) -> Curve:
    levels = _candidates(steps)
    levels = levels[steps.tp[levels] > 0]
    levels = levels[_thinned(steps.tp[levels] / steps.tp[-1], steps.precision[levels], points)]
    recall = steps.tp[levels] / steps.tp[-1]
    # Across a level of many ties a straight line would promise too much, so it steps.
    before = np.concatenate([[0], recall[:-1]])
    has_corner = steps.positives[levels] / steps.tp[-1] > 0.02
    has_corner[0] = True
    recall = np.insert(recall, np.flatnonzero(has_corner), before[has_corner])
    levels = np.repeat(levels, 1 + has_corner)
    return _curve(recall, steps.precision[levels], () if thresholds is None else thresholds[levels])


def ranking_curves(run: Run) -> dict[str, Curve]:
    steps, thresholds = run.threshold_levels.steps, run.threshold_levels.lowest
    if not steps.tp[-1] or not steps.fp[-1]:
        return {}
    levels = _candidates(steps)
    tp, fp = steps.tp[levels], steps.fp[levels]

    def from_origin(x: Array) -> Curve:
        kept = _thinned(x, tp / tp[-1], POINTS)
        at = thresholds[levels[kept]]
        return _curve(np.append(0, x[kept]), np.append(0, tp[kept] / tp[-1]), np.append(at[0], at))

    def distribution(weights: Array) -> Curve:
        count = HISTOGRAM_BINS if run.sample.class_rows.min() >= 1000 else 10  # more bins would show only noise
        return _histogram(run.bins.low, run.bins.high, weights.reshape(count, -1).sum(axis=1) / weights.sum())

    return {
        "precision_recall": precision_recall(steps, thresholds),
        "roc": from_origin(fp / fp[-1]),
        "gain": from_origin((tp + fp) / (tp[-1] + fp[-1])),
        "positive_scores": distribution(run.bins.successes),
        "negative_scores": distribution(run.bins.failures),
    }


def _histogram(low: float, high: float, shares: Array) -> Curve:
    edges = np.linspace(low, high, len(shares) + 1)
    return _curve((edges[:-1] + edges[1:]) / 2, shares)


def error_range(runs: Sequence[Run]) -> float:
    """How far from zero the shared histogram reaches: outliers would squeeze it into one bar."""
    samples = (np.sort(np.abs(run.errors[:: len(run.errors) // 5000 + 1])) for run in runs)
    return float(max(errors[int(0.995 * len(errors))] for errors in samples)) * 1.02 or 1.0


def regression_curves(run: Run, reach: float) -> dict[str, Curve]:
    sample = run.sample
    rows = np.random.default_rng(0).choice(len(sample), min(len(sample), SCATTER_POINTS), replace=False)
    position = run.errors * (HISTOGRAM_BINS / 2 / reach)
    position += HISTOGRAM_BINS / 2 + 1
    weights = sample.tally(position.clip(0, HISTOGRAM_BINS + 1, out=position).astype(np.intp), HISTOGRAM_BINS + 2)
    return {
        "predicted_actual": _curve(sample.truth[rows], run.values[rows]),
        "residuals": _curve(run.values[rows], run.errors[rows]),
        "errors": _histogram(-reach, reach, weights[1:-1] / sample.weight),
    }
