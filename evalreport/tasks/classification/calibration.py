"""Whether probabilities mean what they say."""

from itertools import pairwise

import numpy as np

from evalreport.results.details import CalibrationBin
from evalreport.stats.bins import BINS
from evalreport.stats.intervals import wilson
from evalreport.stats.run import Run

MOST_BINS = 10
EXPECTED_PER_BIN = 8


def calibration_of(run: Run, level: float) -> list[CalibrationBin]:
    if not run.has("probabilities") and not run.has("confidence"):
        return []
    bins, sample = run.bins, run.sample
    weights = bins.successes + bins.failures
    found = []
    for start, end in pairwise(_edges(run)):
        if weight := float(weights[start:end].sum()):
            support = weight if sample.is_plain else run.support_of_bins(start, end)
            observed = min(float(bins.successes[start:end].sum()) / weight, 1.0)
            predicted = float(bins.score_sums[start:end].sum()) / weight
            found.append(
                CalibrationBin(predicted, observed, *wilson(observed, support, level), weight / sample.weight, support)
            )
    return found


def _edges(run: Run) -> list[int]:
    """Each bin expects equally many of the rarer outcome, so the high scores of a rare class get bins of their own.

    The edges depend on the probabilities alone. Chosen by the outcomes, they would bias what is observed.
    """
    bins, sample = run.bins, run.sample
    successes, failures = bins.score_sums, (bins.successes + bins.failures - bins.score_sums).clip(0)
    is_success_rarer = successes.sum() <= failures.sum()
    expected = np.cumsum(successes if is_success_rarer else failures)
    count = int(np.clip(expected[-1] / sample.weight * sample.support / EXPECTED_PER_BIN, 3, MOST_BINS))
    inner = np.searchsorted(expected, expected[-1] * np.arange(1, count) / count) + 1
    # The far end holds few expected cases but may hold many real ones, if the model is too sure.
    far = BINS // 100 if is_success_rarer else BINS - BINS // 100
    return sorted({0, *inner.clip(max=BINS).tolist(), far, BINS})
