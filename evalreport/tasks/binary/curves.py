"""A score's precision-recall, ROC and gain curves, and how each class spreads over it."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.details import Curve
from evalreport.stats.run import Run
from evalreport.tasks.classification.curves import candidate_levels, precision_recall
from evalreport.tasks.classification.thresholds import thresholds_flagging
from evalreport.tasks.curves import HISTOGRAM_BINS, POINTS, as_curve, histogram, thinned


def curves_of(run: Run) -> dict[str, Curve]:
    steps = run.threshold_levels.steps
    if not steps.tp[-1] or not steps.fp[-1]:
        return {}
    levels = candidate_levels(steps)
    tp, fp = steps.tp[levels], steps.fp[levels]

    def thresholds(down_to: Array) -> Array:
        return thresholds_flagging(run.threshold_levels, down_to + 1)

    def from_origin(x: Array) -> Curve:
        kept = thinned(x, tp / tp[-1], POINTS)
        at = thresholds(np.append(-1, levels[kept]))
        return as_curve(np.append(0, x[kept]), np.append(0, tp[kept] / tp[-1]), at)

    def distribution(weights: Array) -> Curve:
        count = HISTOGRAM_BINS if run.sample.class_rows.min() >= 1000 else 10  # more bins would show only noise
        return histogram(run.bins.low, run.bins.high, weights.reshape(count, -1).sum(axis=1) / weights.sum())

    return {
        "precision_recall": precision_recall(steps, thresholds),
        "roc": from_origin(fp / fp[-1]),
        "gain": from_origin((tp + fp) / (tp[-1] + fp[-1])),
        "positive_scores": distribution(run.bins.successes),
        "negative_scores": distribution(run.bins.failures),
    }
