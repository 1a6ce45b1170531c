"""Error by the size of the prediction. By the size of the truth, even a perfect model would look biased."""

from itertools import pairwise

import numpy as np

from evalreport.results.decisions import Band
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics

BANDS = 5
FEWEST_ROWS = 20  # in a band; fewer would show only noise


def bands_of(run: Run, scorer: Scorer) -> list[Band]:
    """Fifths of the rows, or fewer bands where rows are few or predictions tie."""
    count, ordered = min(BANDS, len(run.sample) // FEWEST_ROWS), np.sort(run.sampled.values)
    if count < 2 or ordered[0] == ordered[-1]:
        return []
    tops = np.unique(ordered[np.arange(1, count + 1) * len(ordered) // count - 1])

    def band(below: float, top: float) -> Band:
        part = run.where(lambda rows: (rows.values > below) & (rows.values <= top))
        lowest, highest = part.extremes(lambda rows: rows.values)
        return Band(lowest, highest, len(part.sample), as_metrics(scorer.estimates(part, ("mae", "bias"))))

    return [band(below, top) for below, top in pairwise([-np.inf, *tops.tolist()])]
