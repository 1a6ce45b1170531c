"""The metrics of any number of classes, and the parts that others are built from."""

from collections.abc import Callable
from typing import Any

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.chance import lucky_hits, mann_whitney
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.intervals import DeLong, HeavyTailed, Jackknife, Optimistic, Proportion
from evalreport.stats.means import means_of
from evalreport.stats.metric import FROM_ZERO, SIGNED, AnyMetric, Family, Metric, all_rows, smallest_class
from evalreport.stats.run import Run

COUNTS = Family("predictions", lambda run: run.confusion)
RANKS = Family("scores", lambda run: run.ranking_levels)
PROBABILITY_MEANS = Family("probabilities", means_of)

Share = Callable[[Counts], tuple[Array, Array]]  # successes and trials

BY_CLASS = Jackknife(by_class=True)

NO_POSITIVES, NOTHING_POSITIVE = "there are no positive rows", "no row is positive, or predicted so"
ONE_CLASS = "the truth holds only one class"
SAME_SINGLE_CLASS = "truth and prediction hold the same single class"


def rows_of(label: int) -> Callable[[Run], float]:
    return lambda run: float(run.sample.class_support[label])


def predicted_as(label: int) -> Callable[[Run], float]:
    return lambda run: run.support_of_label(label)


def f_beta(c: Counts, beta: float) -> Array:
    return (1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


def proportion(key: str, title: str, meaning: str, share: Share, by_class: bool = False, **rest: Any) -> AnyMetric:
    interval = Proportion(share, by_class=by_class)
    return Metric(key, title, meaning, COUNTS, lambda c: np.divide(*share(c)), interval=interval, **rest)


def macro(key: str, title: str, meaning: str, divisor: Callable[[Totals], Array], **rest: Any) -> AnyMetric:
    """The average of each class's hits over its divisor, for the classes in the truth. With no divisor it counts 0."""

    def of_class(each: Totals) -> Array:
        whole = divisor(each)
        return np.asarray(each.hits / np.where(whole > 0, whole, 1))

    def average(c: Counts) -> Array:
        return c.total(of_class) / c.total(lambda each: each.present)

    return Metric(
        key, title, meaning, COUNTS, average, smallest_part=smallest_class, chance=lucky_hits(divisor), **rest
    )


def chance_agreement(c: Counts) -> Array:
    return c.total(lambda each: each.actual * each.predicted)


def matthews(c: Counts) -> Array:
    truth_spread = c.rows**2 - c.total(lambda each: each.actual**2)
    answered = c.total(lambda each: each.predicted)
    predicted_spread = answered**2 - c.total(lambda each: each.predicted**2) + 2 * answered * c.unanswered
    return np.asarray((c.right * c.rows - chance_agreement(c)) / np.sqrt(truth_spread * predicted_spread))


def kappa(c: Counts) -> Array:
    chance = chance_agreement(c)
    return np.asarray((c.right * c.rows - chance) / (c.rows**2 - chance))


def log_loss(probability_of_truth: Callable[[Run], Array]) -> AnyMetric:
    def surprise(run: Run) -> Array:
        tiny, of_truth = np.finfo(float).eps, probability_of_truth(run)
        np.log(of_truth.clip(tiny, 1 - tiny, out=of_truth), out=of_truth)
        return np.asarray(np.negative(of_truth, out=of_truth))

    return Metric(
        "log_loss",
        "Log loss",
        "The mean of minus the log of the true class's probability.",
        PROBABILITY_MEANS,
        lambda mean: mean(surprise),
        direction="lower",
        bounds=FROM_ZERO,
        interval=HeavyTailed(),
    )


# fmt: off
# Of one class against the rest.
PER_CLASS: tuple[AnyMetric, ...] = (
    Metric("average_precision", "Average precision",
           "Precision averaged over all levels of recall. Guessing scores the share of positives.",
           RANKS, lambda area: area("average_precision"),
           undefined=NO_POSITIVES, main=True, interval=Optimistic(), chance=mann_whitney),
    Metric("roc_auc", "ROC AUC", "The chance that a positive row outranks a negative one. Guessing scores 0.5.",
           RANKS, lambda area: area("roc_auc"),
           undefined=ONE_CLASS, main=True, interval=DeLong(), chance=mann_whitney),
    Metric("f1", "F1", "The harmonic mean of precision and recall.",
           COUNTS, lambda c: f_beta(c, 1), undefined=NOTHING_POSITIVE, main=True, support=rows_of(1),
           interval=Proportion(lambda c: (c.tp, c.tp + c.fp + c.fn), lambda jaccard: 2 * jaccard / (1 + jaccard),
                               by_class=True)),
    proportion("precision", "Precision", "Of the rows predicted positive, the share that are.",
               lambda c: (c.tp, c.tp + c.fp), by_class=True,
               undefined="no row is predicted positive", main=True, support=predicted_as(1)),
    proportion("recall", "Recall", "Of the positive rows, the share that are found. Also called sensitivity.",
               lambda c: (c.tp, c.tp + c.fn), by_class=True, undefined=NO_POSITIVES, main=True, support=rows_of(1)),
)
LABEL_METRICS: tuple[AnyMetric, ...] = (
    proportion("accuracy", "Accuracy", "The share of rows predicted right. With a rare class it says little.",
               lambda c: (c.right, c.rows), main=True, support=all_rows),
    proportion("error_rate", "Error rate", "The share of rows predicted wrong.",
               lambda c: (c.total(lambda each: each.misses), c.rows), direction="lower", support=all_rows),
    macro("balanced_accuracy", "Balanced accuracy", "Each class's recall, averaged with equal say for every class.",
           lambda each: each.actual, interval=BY_CLASS),
)


def agreement_metrics(interval: Jackknife) -> tuple[AnyMetric, ...]:
    return (
        Metric("mcc", "MCC", "Matthews' correlation between truth and prediction. Guessing scores 0.",
               COUNTS, matthews, bounds=SIGNED, interval=interval,
               undefined="the truth or the prediction holds only one class"),
        Metric("kappa", "Kappa", "Cohen's agreement beyond chance. Guessing scores 0.",
               COUNTS, kappa, bounds=SIGNED, interval=interval, undefined=SAME_SINGLE_CLASS),
    )
# fmt: on
