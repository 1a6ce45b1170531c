"""The metrics of two classes. The scorecard, intervals, slices, rules and glossary all follow from this list."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.intervals import HeavyTailed
from evalreport.stats.metric import AnyMetric, Family, Metric, Unsmooth, all_rows
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import (
    BY_CLASS,
    COUNTS,
    LABEL_METRICS,
    NOTHING_POSITIVE,
    ONE_CLASS,
    PER_CLASS,
    PROBABILITY_MEANS,
    agreement_metrics,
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
        interval=BY_CLASS,
        shown_with=("beta",),
    )


# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    *PER_CLASS,
    *LABEL_METRICS,
    *agreement_metrics(BY_CLASS),
    proportion("specificity", "Specificity", "Of the negative rows, the share that are left alone.",
               lambda c: (c.tn, c.negatives), by_class=True, undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("fpr", "False positive rate", "Of the negative rows, the share that raise a false alarm.",
               lambda c: (c.fp, c.negatives), by_class=True,
               direction="lower", undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("npv", "Negative predictive value", "Of the rows predicted negative, the share that are.",
               lambda c: (c.tn, c.classes.predicted[0, ...]), by_class=True,
               undefined="no row is predicted negative", support=predicted_as(0)),
    proportion("selection_rate", "Selection rate", "The share of rows predicted positive. Neither way is better.",
               lambda c: (c.tp + c.fp, c.rows), support=all_rows, is_descriptive=True),
    Metric("ks", "KS", "The widest gap between the score distributions of the two classes.",
           Family("scores", Unsmooth), lambda run: run.ranking_levels.steps.widest_gap(), undefined=ONE_CLASS),
    log_loss(lambda run: np.where(run.sample.truth, run.scores, 1 - run.scores)),
    Metric("brier", "Brier score", "The mean squared gap between the probability and what happened.",
           PROBABILITY_MEANS, lambda mean: mean(squared_miss), direction="lower", interval=HeavyTailed()),
    Metric("ece", "Calibration error", "The mean gap between probability and frequency, over ten equal-width bins.",
           Family("probabilities", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),
)
# fmt: on
