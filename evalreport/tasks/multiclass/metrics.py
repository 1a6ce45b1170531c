"""The metrics of more than two classes."""

from collections.abc import Callable, Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.intervals import BiasCorrected, HeavyTailed
from evalreport.stats.means import Mean, means_of
from evalreport.stats.metric import JACKKNIFE, SIGNED, AnyMetric, Family, Metric, Unsmooth, all_rows, smallest_class
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import (
    BY_CLASS,
    COUNTS,
    LABEL_METRICS,
    ONE_CLASS,
    PROBABILITY_MEANS,
    SAME_SINGLE_CLASS,
    agreement_metrics,
    log_loss,
    macro,
    proportion,
)

CLASS_RANKS = Family("scores", lambda run: run.class_rankings)
SCORE_MEANS = Family("scores", means_of)
LABEL_MEANS = Family("predictions", means_of)

CLASS_AVERAGE = BiasCorrected(by_class=True)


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
                  lambda mean: mean(among_top), support=all_rows,
                  undefined=f"there are no more than {count} classes")  # fmt: skip


def quadratic_kappa(numbers: Sequence[float]) -> AnyMetric:
    """For classes that are these numbers. As in scikit-learn, a miss counts by how many classes away it is."""
    places = np.argsort(np.argsort(numbers)).astype(float)

    def truth(run: Run) -> Array:
        return places.take(run.sample.truth)

    def predicted(run: Run) -> Array:
        return places.take(run.values, mode="clip")  # a dummy may say a class that only the training rows have

    def squares(run: Run) -> Array:
        return np.asarray(truth(run) ** 2 + predicted(run) ** 2)

    def squared_gap(run: Run) -> Array:
        return np.asarray((truth(run) - predicted(run)) ** 2)

    def formula(mean: Mean) -> Array:
        by_chance = mean(squares) - 2 * mean(truth) * mean(predicted)
        return np.asarray(1 - mean(squared_gap) / np.where(by_chance > 1e-12 * mean(squares), by_chance, np.nan))

    meaning = "Agreement beyond chance for ordered classes: a miss counts by its distance squared. Guessing scores 0."
    return Metric(
        "kappa_quadratic", "Quadratic kappa", meaning, LABEL_MEANS, formula, bounds=SIGNED, undefined=SAME_SINGLE_CLASS
    )


# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    macro("f1_macro", "Macro F1", "Each class's F1, averaged with equal say for every class.",
          lambda each: (each.actual + each.predicted) / 2, main=True, interval=CLASS_AVERAGE),
    *LABEL_METRICS,
    *agreement_metrics(JACKKNIFE),
    macro("precision_macro", "Macro precision", "Each class's precision, averaged; one never predicted counts as 0.",
          lambda each: each.predicted, main=True, interval=CLASS_AVERAGE),
    macro("recall_macro", "Macro recall", "Each class's recall, averaged with equal say for every class.",
          lambda each: each.actual, main=True, interval=BY_CLASS),
    Metric("f1_weighted", "Weighted F1", "Each class's F1, averaged by the classes' sizes.",
           COUNTS, weighted(lambda each: each.f1), interval=BiasCorrected()),
    Metric("precision_weighted", "Weighted precision", "Each class's precision, averaged by the classes' sizes.",
           COUNTS, weighted(lambda each: each.precision), interval=BiasCorrected()),
    proportion("recall_weighted", "Weighted recall", "Each class's recall, averaged by size. It equals accuracy.",
               lambda c: (c.right, c.rows), support=all_rows),
    Metric("f1_micro", "Micro F1", "F1 from the counts of all classes together.",
           COUNTS, lambda c: 2 * c.right / (c.rows + predicted_in_truth(c)), support=all_rows),
    proportion("precision_micro", "Micro precision", "Precision from the counts of all classes together.",
               lambda c: (c.right, predicted_in_truth(c)),
               undefined="no true class is ever predicted", support=all_rows),
    proportion("recall_micro", "Micro recall", "Recall from the counts of all classes together. It equals accuracy.",
               lambda c: (c.right, c.rows), support=all_rows),
    Metric("roc_auc_macro", "Macro ROC AUC", "Each class's ROC AUC against the rest, averaged with equal say.",
           CLASS_RANKS, lambda average: average("roc_auc", "macro"),
           undefined=ONE_CLASS, interval=BY_CLASS, smallest_part=smallest_class),
    Metric("roc_auc_weighted", "Weighted ROC AUC", "Each class's ROC AUC against the rest, averaged by size.",
           CLASS_RANKS, lambda average: average("roc_auc", "weighted"),
           undefined=ONE_CLASS, interval=BY_CLASS, smallest_part=smallest_class),
    Metric("average_precision_macro", "Macro average precision",
           "Each class's average precision against the rest, averaged with equal say.",
           CLASS_RANKS, lambda average: average("average_precision", "macro"),
           interval=CLASS_AVERAGE, smallest_part=smallest_class),
    top(2),
    top(5),
    log_loss(lambda run: run.score_of_truth.astype(float)),
    Metric("brier", "Brier score", "The squared gap between probability and outcome, summed over the classes.",
           PROBABILITY_MEANS, lambda mean: mean(squared_miss),
           direction="lower", bounds=(0.0, 2.0), interval=HeavyTailed()),
    Metric("ece", "Calibration error", "The mean gap between confidence and accuracy, over ten equal-width bins.",
           Family("confidence", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),
)
# fmt: on
