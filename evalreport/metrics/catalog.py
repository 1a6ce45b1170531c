"""Every metric, declared once. The scorecard, intervals, slices, rules and glossary all follow from this list."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from evalreport.metrics.counts import Counts, Totals
from evalreport.metrics.means import Mean, Means
from evalreport.metrics.metric import AnyMetric, Family, Metric, Unsmooth
from evalreport.metrics.quantiles import Quantiles
from evalreport.metrics.run import Run
from evalreport.rows import Array
from evalreport.vocabulary import Task

BINARY: tuple[Task, ...] = ("binary",)
MULTICLASS: tuple[Task, ...] = ("multiclass",)
REGRESSION: tuple[Task, ...] = ("regression",)
CLASSES = BINARY + MULTICLASS

COUNTS = Family("predictions", lambda run: run.confusion)
RANKS = Family("scores", lambda run: run.ranking_levels)
CLASS_RANKS = Family("scores", lambda run: run.class_rankings)
SCORE_MEANS = Family("scores", Means)
PROBABILITY_MEANS = Family("probabilities", Means)
ERROR_MEANS = Family("predictions", Means)
ERROR_MEDIAN = Family("predictions", lambda run: Quantiles(run.sample, absolute_error(run)))

FROM_ZERO, UP_TO_ONE, SIGNED, ANY = (0.0, math.inf), (-math.inf, 1.0), (-1.0, 1.0), (-math.inf, math.inf)
NO_POSITIVES, NO_NEGATIVES = "there are no positive rows", "there are no negative rows"
NOTHING_POSITIVE = "no row is positive, or predicted so"
ONE_CLASS, CONSTANT_TRUTH = "the truth holds only one class", "the truth is constant"


def all_rows(run: Run) -> float:
    return run.sample.support


def rows_of(label: int) -> Callable[[Run], float]:
    return lambda run: float(run.sample.class_support[label])


def predicted_as(label: int) -> Callable[[Run], float]:
    return lambda run: run.sample.support_of(run.values == label)


def proportion(
    key: str,
    title: str,
    meaning: str,
    tasks: tuple[Task, ...],
    share: Callable[[Counts], tuple[Array, Array]],
    **rest: Any,
) -> AnyMetric:
    return Metric(key, title, meaning, tasks, COUNTS, lambda c: np.divide(*share(c)), share=share, **rest)


def f_beta(c: Counts, beta: float) -> Array:
    return (1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


def macro(of_class: Callable[[Totals], Array]) -> Callable[[Counts], Array]:
    return lambda c: c.total(of_class) / c.total(lambda each: each.present)


def weighted(of_class: Callable[[Totals], Array]) -> Callable[[Counts], Array]:
    return lambda c: c.total(lambda each: of_class(each) * each.actual) / c.rows


def predicted_in_truth(c: Counts) -> Array:
    return c.total(lambda each: each.predicted * each.present)


def chance_agreement(c: Counts) -> Array:
    return c.total(lambda each: each.actual * each.predicted)


def matthews(c: Counts) -> Array:
    truth_spread = c.rows**2 - c.total(lambda each: each.actual**2)
    predicted_spread = c.total(lambda each: each.predicted) ** 2 - c.total(lambda each: each.predicted**2)
    return np.asarray((c.right * c.rows - chance_agreement(c)) / np.sqrt(truth_spread * predicted_spread))


def kappa(c: Counts) -> Array:
    chance = chance_agreement(c)
    return np.asarray((c.right * c.rows - chance) / (c.rows**2 - chance))


def surprise(run: Run) -> Array:
    is_binary = run.scores.ndim == 1
    of_truth = np.where(run.sample.truth, run.scores, 1 - run.scores) if is_binary else run.score_of_truth.astype(float)
    tiny = np.finfo(float).eps
    np.log(of_truth.clip(tiny, 1 - tiny, out=of_truth), out=of_truth)
    return np.asarray(np.negative(of_truth, out=of_truth))


def squared_miss(run: Run) -> Array:
    if run.scores.ndim == 1:
        return np.asarray((run.scores - run.sample.truth) ** 2)
    squares = np.einsum("ij,ij->j", run.scores, run.scores, dtype=float)
    return np.asarray(squares - 2 * run.score_of_truth.astype(float) + 1)


def top(count: int) -> AnyMetric:
    def among_top(run: Run) -> Array:
        return run.place_of_truth < count if run.sample.class_count > count else np.full(len(run.sample), np.nan)

    meaning = f"Share of rows whose true class is among the {count} with the highest scores."
    return Metric(f"top_{count}_accuracy", f"Top-{count} accuracy", meaning, MULTICLASS, SCORE_MEANS,
                  lambda mean: mean(among_top), undefined=f"there are no more than {count} classes")  # fmt: skip


def error(run: Run) -> Array:
    return run.errors


def absolute_error(run: Run) -> Array:
    return np.asarray(np.abs(run.errors))


def squared_error(run: Run) -> Array:
    return np.asarray(np.square(run.errors))


def relative_error(run: Run) -> Array:
    return np.asarray(np.abs(run.errors / run.sample.truth))


def variance_of(centred: Callable[[Run], Array]) -> Callable[[Mean], Array]:
    def squared(run: Run) -> Array:
        return np.asarray(np.square(centred(run)))

    return lambda mean: mean(squared) - mean(centred) ** 2


truth_variance = variance_of(lambda run: run.sample.centred_truth)
error_variance = variance_of(lambda run: run.sample.centred(run.errors))

# fmt: off
CATALOG: tuple[AnyMetric, ...] = (
    Metric("average_precision", "Average precision",
           "Precision averaged over all levels of recall. Guessing scores the share of positives.",
           BINARY, RANKS, lambda area: area("average_precision"),
           undefined=NO_POSITIVES, main=True, by_class=True, optimistic=True),
    Metric("roc_auc", "ROC AUC", "The chance that a positive row outranks a negative one. Guessing scores 0.5.",
           BINARY, RANKS, lambda area: area("roc_auc"),
           undefined=ONE_CLASS, main=True, by_class=True, hides_blind_spots=True),
    Metric("f1", "F1", "The harmonic mean of precision and recall.",
           BINARY, COUNTS, lambda c: f_beta(c, 1), undefined=NOTHING_POSITIVE, main=True, support=rows_of(1),
           share=lambda c: (c.tp, c.tp + c.fp + c.fn), from_share=lambda jaccard: 2 * jaccard / (1 + jaccard)),
    proportion("precision", "Precision", "Of the rows predicted positive, the share that are.",
               BINARY, lambda c: (c.tp, c.tp + c.fp),
               undefined="no row is predicted positive", main=True, support=predicted_as(1)),
    proportion("recall", "Recall", "Of the positive rows, the share that are found. Also called sensitivity.",
               BINARY, lambda c: (c.tp, c.tp + c.fn), undefined=NO_POSITIVES, main=True, support=rows_of(1)),
    Metric("f1_macro", "Macro F1", "Each class's F1, averaged with equal say for every class.",
           MULTICLASS, COUNTS, macro(lambda each: each.f1), main=True, by_class=True, biased=True),
    proportion("accuracy", "Accuracy", "The share of rows predicted right. With a rare class it says little.",
               CLASSES, lambda c: (c.right, c.rows), main=True, support=all_rows),
    proportion("error_rate", "Error rate", "The share of rows predicted wrong.",
               CLASSES, lambda c: (c.total(lambda each: each.misses), c.rows), direction="lower", support=all_rows),
    Metric("balanced_accuracy", "Balanced accuracy", "Each class's recall, averaged with equal say for every class.",
           CLASSES, COUNTS, macro(lambda each: each.recall), by_class=True),
    Metric("mcc", "MCC", "Matthews' correlation between truth and prediction. Guessing scores 0.",
           CLASSES, COUNTS, matthews, bounds=SIGNED, undefined="the truth or the prediction holds only one class"),
    Metric("kappa", "Kappa", "Cohen's agreement beyond chance. Guessing scores 0.",
           CLASSES, COUNTS, kappa, bounds=SIGNED, undefined="truth and prediction hold the same single class"),
    proportion("specificity", "Specificity", "Of the negative rows, the share that are left alone.",
               BINARY, lambda c: (c.tn, c.tn + c.fp), undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("fpr", "False positive rate", "Of the negative rows, the share that raise a false alarm.",
               BINARY, lambda c: (c.fp, c.tn + c.fp), direction="lower", undefined=NO_NEGATIVES, support=rows_of(0)),
    proportion("npv", "Negative predictive value", "Of the rows predicted negative, the share that are.",
               BINARY, lambda c: (c.tn, c.tn + c.fn),
               undefined="no row is predicted negative", support=predicted_as(0)),
    Metric("fbeta", "F-beta", "Like F1, with recall counting beta times as much as precision (--beta, by default 1).",
           BINARY, COUNTS, lambda c: f_beta(c, c.stakes.beta), undefined=NOTHING_POSITIVE, support=rows_of(1),
           shown_with=("beta",)),
    Metric("cost", "Cost per row", "The mean cost of false alarms and misses (--cost-fp, --cost-fn, by default 1).",
           BINARY, COUNTS, lambda c: (c.fp * c.stakes.cost_fp + c.fn * c.stakes.cost_fn) / c.rows,
           direction="lower", bounds=FROM_ZERO, shown_with=("cost_fp", "cost_fn")),
    Metric("ks", "KS", "The widest gap between the score distributions of the two classes.",
           BINARY, Family("scores", Unsmooth), lambda run: run.ranking_levels.steps.widest_gap(), undefined=ONE_CLASS),

    Metric("precision_macro", "Macro precision", "Each class's precision, averaged; one never predicted counts as 0.",
           MULTICLASS, COUNTS, macro(lambda each: each.precision), main=True, by_class=True, biased=True),
    Metric("recall_macro", "Macro recall", "Each class's recall, averaged with equal say for every class.",
           MULTICLASS, COUNTS, macro(lambda each: each.recall), main=True, by_class=True),
    Metric("f1_weighted", "Weighted F1", "Each class's F1, averaged by the classes' sizes.",
           MULTICLASS, COUNTS, weighted(lambda each: each.f1), biased=True),
    Metric("precision_weighted", "Weighted precision", "Each class's precision, averaged by the classes' sizes.",
           MULTICLASS, COUNTS, weighted(lambda each: each.precision), biased=True),
    proportion("recall_weighted", "Weighted recall", "Each class's recall, averaged by size. It equals accuracy.",
               MULTICLASS, lambda c: (c.right, c.rows)),
    Metric("f1_micro", "Micro F1", "F1 from the counts of all classes together.",
           MULTICLASS, COUNTS, lambda c: 2 * c.right / (c.rows + predicted_in_truth(c))),
    proportion("precision_micro", "Micro precision", "Precision from the counts of all classes together.",
               MULTICLASS, lambda c: (c.right, predicted_in_truth(c)), undefined="no true class is ever predicted"),
    proportion("recall_micro", "Micro recall", "Recall from the counts of all classes together. It equals accuracy.",
               MULTICLASS, lambda c: (c.right, c.rows)),
    Metric("roc_auc_macro", "Macro ROC AUC", "Each class's ROC AUC against the rest, averaged with equal say.",
           MULTICLASS, CLASS_RANKS, lambda average: average("roc_auc", "macro"),
           undefined=ONE_CLASS, by_class=True),
    Metric("roc_auc_weighted", "Weighted ROC AUC", "Each class's ROC AUC against the rest, averaged by size.",
           MULTICLASS, CLASS_RANKS, lambda average: average("roc_auc", "weighted"),
           undefined=ONE_CLASS, by_class=True),
    Metric("average_precision_macro", "Macro average precision",
           "Each class's average precision against the rest, averaged with equal say.",
           MULTICLASS, CLASS_RANKS, lambda average: average("average_precision", "macro"),
           by_class=True, biased=True),
    top(2),
    top(5),

    Metric("log_loss", "Log loss", "The mean of minus the log of the true class's probability.",
           CLASSES, PROBABILITY_MEANS, lambda mean: mean(surprise),
           direction="lower", bounds=FROM_ZERO, heavy_tailed=True),
    Metric("brier", "Brier score", "The mean squared gap between the probability and what happened.",
           BINARY, PROBABILITY_MEANS, lambda mean: mean(squared_miss), direction="lower", heavy_tailed=True),
    Metric("brier", "Brier score", "The squared gap between probability and outcome, summed over the classes.",
           MULTICLASS, PROBABILITY_MEANS, lambda mean: mean(squared_miss),
           direction="lower", bounds=(0.0, 2.0), heavy_tailed=True),
    Metric("ece", "Calibration error", "The mean gap between probability and frequency, over ten equal-width bins.",
           BINARY, Family("probabilities", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),
    Metric("ece", "Calibration error", "The mean gap between confidence and accuracy, over ten equal-width bins.",
           MULTICLASS, Family("confidence", Unsmooth), lambda run: run.bins.calibration_error(), direction="lower"),

    Metric("r2", "R²", "The share of the truth's variance that is predicted. Guessing its mean scores 0.",
           REGRESSION, ERROR_MEANS, lambda mean: 1 - mean(squared_error) / truth_variance(mean),
           bounds=UP_TO_ONE, undefined=CONSTANT_TRUTH, main=True, heavy_tailed=True),
    Metric("mae", "MAE", "The mean absolute error, in the truth's unit.",
           REGRESSION, ERROR_MEANS, lambda mean: mean(absolute_error), direction="lower", bounds=FROM_ZERO, main=True),
    Metric("rmse", "RMSE", "The root of the mean squared error. Large errors count most.",
           REGRESSION, ERROR_MEANS, lambda mean: np.sqrt(mean(squared_error)),
           direction="lower", bounds=FROM_ZERO, main=True, heavy_tailed=True),
    Metric("bias", "Bias", "The mean of prediction minus truth. Above 0 the model predicts too much.",
           REGRESSION, ERROR_MEANS, lambda mean: mean(error), direction="zero", bounds=ANY, main=True),
    Metric("mse", "MSE", "The mean squared error.",
           REGRESSION, ERROR_MEANS, lambda mean: mean(squared_error),
           direction="lower", bounds=FROM_ZERO, heavy_tailed=True),
    Metric("median_ae", "Median error", "Half of the absolute errors are smaller than this.",
           REGRESSION, ERROR_MEDIAN, lambda median: median, direction="lower", bounds=FROM_ZERO),
    Metric("max_error", "Largest error", "The largest absolute error on any row.",
           REGRESSION, Family("predictions", Unsmooth), lambda run: absolute_error(run).max(),
           direction="lower", bounds=FROM_ZERO),
    Metric("mape", "MAPE", "The mean absolute error as a share of the truth: 0.1 is 10%.",
           REGRESSION, ERROR_MEANS, lambda mean: mean(relative_error),
           direction="lower", bounds=FROM_ZERO, undefined="the truth is zero on some rows"),
    Metric("explained_variance", "Explained variance", "Like R², but blind to a constant offset.",
           REGRESSION, ERROR_MEANS, lambda mean: 1 - error_variance(mean) / truth_variance(mean),
           bounds=UP_TO_ONE, undefined=CONSTANT_TRUTH, heavy_tailed=True),
)
# fmt: on


def metrics_of(task: Task) -> dict[str, AnyMetric]:
    return {metric.key: metric for metric in CATALOG if task in metric.tasks}
