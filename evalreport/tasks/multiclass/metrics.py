"""The metrics of more than two classes."""

from collections.abc import Callable

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.means import Means
from evalreport.stats.metric import AnyMetric, Family, Metric, Unsmooth
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import (
    COUNTS,
    LABEL_METRICS,
    ONE_CLASS,
    PROBABILITY_MEANS,
    log_loss,
    macro,
    proportion,
)

CLASS_RANKS = Family("scores", lambda run: run.class_rankings)
SCORE_MEANS = Family("scores", Means)


def weighted(of_class: Callable[[Totals], Array]) -> Callable[[Counts], Array]:
    return lambda c: c.total(lambda each: of_class(each) * each.actual) / c.rows


def predicted_in_truth(c: Counts) -> Array:
    return c.total(lambda each: each.predicted * each.present)


def squared_miss(run: Run) -> Array:
    squares = np.einsum("ij,ij->j", run.scores, run.scores, dtype=float)
    return np.asarray(squares - 2 * run.score_of_truth.astype(float) + 1)


def top(count: int) -> AnyMetric:
    def among_top(run: Run) -> Array:
        return run.place_of_truth < count if run.sample.class_count > count else np.full(len(run.sample), np.nan)

    meaning = f"Share of rows whose true class is among the {count} with the highest scores."
    return Metric(f"top_{count}_accuracy", f"Top-{count} accuracy", meaning, SCORE_MEANS,
                  lambda mean: mean(among_top), undefined=f"there are no more than {count} classes")  # fmt: skip


# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    Metric("f1_macro", "Macro F1", "Each class's F1, averaged with equal say for every class.",
           COUNTS, macro(lambda each: each.f1), main=True, by_class=True, biased=True),
    *LABEL_METRICS,
    Metric("precision_macro", "Macro precision", "Each class's precision, averaged; one never predicted counts as 0.",
           COUNTS, macro(lambda each: each.precision), main=True, by_class=True, biased=True),
    Metric("recall_macro", "Macro recall", "Each class's recall, averaged with equal say for every class.",
           COUNTS, macro(lambda each: each.recall), main=True, by_class=True),
    Metric("f1_weighted", "Weighted F1", "Each class's F1, averaged by the classes' sizes.",
           COUNTS, weighted(lambda each: each.f1), biased=True),
    Metric("precision_weighted", "Weighted precision", "Each class's precision, averaged by the classes' sizes.",
           COUNTS, weighted(lambda each: each.precision), biased=True),
    proportion("recall_weighted", "Weighted recall", "Each class's recall, averaged by size. It equals accuracy.",
               lambda c: (c.right, c.rows)),
    Metric("f1_micro", "Micro F1", "F1 from the counts of all classes together.",
           COUNTS, lambda c: 2 * c.right / (c.rows + predicted_in_truth(c))),
    proportion("precision_micro", "Micro precision", "Precision from the counts of all classes together.",
               lambda c: (c.right, predicted_in_truth(c)), undefined="no true class is ever predicted"),
    proportion("recall_micro", "Micro recall", "Recall from the counts of all classes together. It equals accuracy.",
               lambda c: (c.right, c.rows)),
    Metric("roc_auc_macro", "Macro ROC AUC", "Each class's ROC AUC against the rest, averaged with equal say.",
           CLASS_RANKS, lambda average: average("roc_auc", "macro"),
           undefined=ONE_CLASS, by_class=True),
    Metric("roc_auc_weighted", "Weighted ROC AUC", "Each class's ROC AUC against the rest, averaged by size.",
           CLASS_RANKS, lambda average: average("roc_auc", "weighted"),
           undefined=ONE_CLASS, by_class=True),
    Metric("average_precision_macro", "Macro average precision",
           "Each class's average precision against the rest, averaged with equal say.",
           CLASS_RANKS, lambda average: average("average_precision", "macro"),
           by_class=True, biased=True),
    top(2),
    top(5),
    log_loss(lambda run: run.score_of_truth.astype(float)),
    Metric("brier", "Brier score", "The squared gap between probability and outcome, summed over the classes.",
           PROBABILITY_MEANS, lambda mean: mean(squared_miss),
           direction="lower", bounds=(0.0, 2.0), heavy_tailed=True),
    Metric("ece", "Calibration error", "The mean gap between confidence and accuracy, over ten equal-width bins.",
           Family("confidence", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),
)
# fmt: on
