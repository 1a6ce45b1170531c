"""Precision against recall, for one class against the rest."""

from collections.abc import Callable

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.details import Curve
from evalreport.stats.ranking import Steps
from evalreport.tasks.curves import POINTS, as_curve, thinned


def candidate_levels(steps: Steps) -> Array:
    """Enough levels to thin from, so that millions of them cost nothing more."""
    if len(steps.tp) <= 2000:
        return np.arange(len(steps.tp))
    shares = np.linspace(0, 1, 500)
    found = np.concatenate([np.searchsorted(total, shares * total[-1]) for total in (steps.tp, steps.fp)])
    return np.array(sorted({*found.tolist(), *(found[found > 0] - 1).tolist(), len(steps.tp) - 1}))


def precision_recall(steps: Steps, thresholds: Callable[[Array], Array] | None = None, points: int = POINTS) -> Curve:
    levels = candidate_levels(steps)
    levels = levels[steps.tp[levels] > 0]
    levels = levels[thinned(steps.tp[levels] / steps.tp[-1], steps.precision[levels], points)]
    recall = steps.tp[levels] / steps.tp[-1]
    # Across a level of many ties a straight line would promise too much, so it steps.
    before = np.concatenate([[0], recall[:-1]])
    has_corner = steps.positives[levels] / steps.tp[-1] > 0.02
    has_corner[0] = True
    recall = np.insert(recall, np.flatnonzero(has_corner), before[has_corner])
    levels = np.repeat(levels, 1 + has_corner)
    return as_curve(recall, steps.precision[levels], () if thresholds is None else thresholds(levels))
