"""The metrics of two classes. The scorecard, intervals, slices, rules and glossary all follow from this list."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.metric import AnyMetric, Family, Metric, Unsmooth
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import (
    COUNTS,
    LABEL_METRICS,
    NOTHING_POSITIVE,
    ONE_CLASS,
    PER_CLASS,
    PROBABILITY_MEANS,
    f_beta,
    log_loss,
    predicted_as,
    proportion,
    rows_of,
)

NO_NEGATIVES = "there are no negative rows"


def squared_miss(run: Run) -> Array:
    return np.asarray((run.scores - run.sample.truth) ** 2)


def f_beta_metric(beta: float) -> AnyMetric:
    return Metric(
        "fbeta",
        "F-beta",
        "Like F1, with recall counting beta times as much as precision (--beta, by default 1).",
        COUNTS,
        lambda c: f_beta(c, beta),
        undefined=NOTHING_POSITIVE,
        support=rows_of(1),
        shown_with=("beta",),
    )


# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    *PER_CLASS,
    *LABEL_METRICS,
    proportion("specificity", "Specificity", "Of the negative rows, the share that are left alone.",
               lambda c: (c.tn, c.tn + c.fp), undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("fpr", "False positive rate", "Of the negative rows, the share that raise a false alarm.",
               lambda c: (c.fp, c.tn + c.fp), direction="lower", undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("npv", "Negative predictive value", "Of the rows predicted negative, the share that are.",
               lambda c: (c.tn, c.tn + c.fn),
               undefined="no row is predicted negative", support=predicted_as(0)),
    Metric("ks", "KS", "The widest gap between the score distributions of the two classes.",
           Family("scores", Unsmooth), lambda run: run.ranking_levels.steps.widest_gap(), undefined=ONE_CLASS),
    log_loss(lambda run: np.where(run.sample.truth, run.scores, 1 - run.scores)),
    Metric("brier", "Brier score", "The mean squared gap between the probability and what happened.",
           PROBABILITY_MEANS, lambda mean: mean(squared_miss), direction="lower", heavy_tailed=True),
    Metric("ece", "Calibration error", "The mean gap between probability and frequency, over ten equal-width bins.",
           Family("probabilities", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),
)
# fmt: on
