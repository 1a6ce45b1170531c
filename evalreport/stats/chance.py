"""Tests against doing nothing, whose null hypothesis is exact: the predictions are unrelated to the truth.

Each gives a two-sided p-value for a run's lead over the best dummy. They suit only metrics on which unrelated
predictions score about what that dummy does; on accuracy or F1 a related model can still do worse.
"""

import math
from collections.abc import Callable

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Totals
from evalreport.stats.estimate import ROUGH_BELOW
from evalreport.stats.metric import Chance, smallest_class
from evalreport.stats.run import Run
from evalreport.stats.student import t_p_value

# Chernoff's bound holds at any tilt, so a coarse grid loses only a little power. In units of the largest hit's worth.
_TILTS = np.geomspace(0.01, 100, 40)[:, None]


def mann_whitney(run: Run, lead: float) -> float:
    """Mann and Whitney (1947), for any area under a curve of two classes.

    Ties lower the variance, but with many of them the normal tail would be too thin, so they are not taken off.
    """
    above_half, (negatives, positives) = float(run.ranking_levels.whole()("roc_auc")) - 0.5, run.sample.class_support
    if not above_half > 0:
        return 1.0
    return t_p_value(above_half / math.sqrt((negatives + positives + 1) / (12 * negatives * positives)), math.inf)


def lucky_hits(divisor: Callable[[Totals], Array]) -> Chance:
    """For the average of each class's hits over its divisor: Chernoff's bound on gaining the lead by lucky hits.

    A class of one or two rows makes the jackknife's variance huge, however plainly the other classes beat guessing.
    """

    def p_value(run: Run, lead: float) -> float:
        if smallest_class(run) >= ROUGH_BELOW:
            return 1.0
        classes = run.confusion.counts.classes
        can_hit = classes.present & (classes.predicted > 0)
        rows, luck = run.sample.class_support[can_hit], classes.predicted[can_hit] / classes.actual.sum()
        worth = classes.actual[can_hit] / rows / divisor(classes)[can_hit] / np.count_nonzero(classes.present)
        tilts = _TILTS / worth.max(initial=1e-300)
        growth = rows * (np.log1p(luck * np.expm1(tilts * worth)) - tilts * worth * luck)
        return min(2 * math.exp(min((growth.sum(axis=1) - tilts[:, 0] * lead).min(), 0)), 1.0)

    return p_value
