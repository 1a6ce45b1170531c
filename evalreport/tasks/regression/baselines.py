"""Always saying the mean, the median or a given number."""

from contextlib import suppress
from functools import partial

import numpy as np

from evalreport.common.formatting import number
from evalreport.common.parallel import parallel_map
from evalreport.errors import EvalReportError, quoted
from evalreport.stats.estimate import Estimate
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy


def regression_dummies(run: Run, fitted: Sample, scorer: Scorer, constant: str | None) -> list[Dummy]:
    guesses = {"mean": fitted.mean_truth, "median": fitted.median_truth}
    if constant is not None:
        guesses["constant"] = _finite(constant)

    def always(name: str) -> Dummy:
        saying = partial(_saying, guesses[name])
        # A run keeps its errors once they are read, so the one that is scored is not the one that is kept.
        estimates = scorer.estimates(run.predicting(saying), with_interval=())
        if abs(estimates["bias"].value or 0) < 1e-12 * (estimates["mae"].value or 0):  # what rounding leaves of a zero
            estimates = {**estimates, "bias": Estimate(0.0)}
        return Dummy(name, f"always says {number(guesses[name], unitless=False)}", estimates, run.predicting(saying))

    return parallel_map(always, guesses, scorer.threads_for(len(run.sample)))


def _saying(guess: float, run: Run) -> Prediction:
    return Prediction(np.broadcast_to(guess, len(run.sample)))


def _finite(constant: str) -> float:
    with suppress(ValueError):
        if abs(float(constant)) < 1e150:  # its square must be finite too
            return float(constant)
    raise EvalReportError(f"--constant takes a number for regression, not {quoted(constant)}.")
