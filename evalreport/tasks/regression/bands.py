"""Error by the size of the prediction. By the size of the truth, even a perfect model would look biased."""

import numpy as np

from evalreport.results.decisions import Band
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics

BANDS = 5
FEWEST_ROWS = 20  # in a band; fewer would show only noise


def bands_of(run: Run, scorer: Scorer) -> list[Band]:
    """Fifths of the rows, or fewer bands where rows are few or predictions tie."""
    count, ordered = min(BANDS, len(run.sample) // FEWEST_ROWS), np.sort(run.values)
    if count < 2 or ordered[0] == ordered[-1]:
        return []
    tops = np.unique(ordered[np.arange(1, count + 1) * len(ordered) // count - 1])
    bands, below = [], -np.inf
    for top in tops.tolist():
        rows = np.flatnonzero((run.values > below) & (run.values <= top))
        part, below = run.on(run.sample.take(rows), rows), top
        bands.append(
            Band(float(part.values.min()), top, len(rows), as_metrics(scorer.estimates(part, ("mae", "bias"))))
        )
    return bands
