"""The metrics of sets of labels. The row is the unit of every interval, since its labels are not independent."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.estimate import ROUGH_BELOW, estimate
from evalreport.stats.intervals import BiasCorrected, DeLong, HeavyTailed
from evalreport.stats.means import means_of
from evalreport.stats.metric import FROM_ZERO, AnyMetric, Family, Metric, all_rows, smallest_class
from evalreport.stats.run import Run
from evalreport.stats.student import t_p_value
from evalreport.tasks.multilabel.areas import LabelAreas
from evalreport.tasks.multilabel.counts import LabelCounts
from evalreport.tasks.multilabel.intervals import LabelAverage, OptimisticAverage
from evalreport.tasks.multilabel.rows import label_runs, label_sample, once_per_run, with_labels_only

label_counts = once_per_run(lambda run: LabelCounts(label_sample(run.sample), run.values))

COUNTS = Family("predictions", label_counts)
RANKS = Family("scores", lambda run: LabelAreas(label_runs(run)))
ROW_MEANS = Family("predictions", means_of)

NO_LABELS = "no row has a label"
ALL_OR_NONE = "each label is on every row or on none"


@once_per_run
def wrong_labels(run: Run) -> Array:
    return np.asarray((label_sample(run.sample).by_label != run.values).sum(axis=0, dtype=np.int16))


def _false_labels(run: Run) -> Array:
    return np.asarray((label_sample(run.sample).by_label < run.values).sum(axis=0, dtype=np.int16))


def _is_exact(run: Run) -> Array:
    return np.asarray(wrong_labels(run) == 0)


def _wrong_share(run: Run) -> Array:
    return np.asarray(wrong_labels(run) / run.sample.class_count)


def _labelled_rows(run: Run) -> float:
    return run.sample.support_of(np.logical_or.reduce(label_sample(run.sample).by_label))


def _rows_with_predictions(run: Run) -> float:
    return run.sample.support_of(np.logical_or.reduce(run.values))


def _weighted(of_label: Callable[[Totals], Array]) -> Callable[[Counts], Array]:
    return lambda c: c.total(lambda each: of_label(each) * each.actual) / c.total(lambda each: each.actual)


def _micro(divisor: Callable[[Totals], Array]) -> Callable[[Counts], Array]:
    return lambda c: c.total(lambda each: each.hits) / c.total(divisor)


def _of_labels(key: str, title: str, meaning: str, family: Family[Any], formula: Any, **rest: Any) -> AnyMetric:
    return Metric(key, title, meaning, family, formula, **{"undefined": NO_LABELS, "support": _labelled_rows, **rest})


def _macro_average(*declared: Any, **rest: Any) -> AnyMetric:
    metric = _of_labels(*declared, smallest_part=smallest_class, **rest)

    def lead_by_common_labels(run: Run, lead: float) -> float:
        """A label of one or two rows makes the variance huge, so this test counts every rare label as 0."""
        support = run.sample.class_support
        common = np.flatnonzero(support >= ROUGH_BELOW)
        share = len(common) / np.count_nonzero(support)
        if share in (0, 1):
            return 1.0
        whole, part = estimate(metric, run, None), estimate(metric, with_labels_only(run, common), 0.95)
        if whole.value is None or part.value is None or part.influence is None:
            return 1.0
        sure_lead, spread = share * part.value - (whole.value - lead), part.influence.spread()
        error = share * math.sqrt(spread.variance)
        return 1.0 if sure_lead <= 0 else t_p_value(sure_lead / error, spread.freedom) if error else 0.0

    return replace(metric, chance=lead_by_common_labels)


def _macro_of_counts(key: str, title: str, meaning: str, of_label: Callable[[Totals], Array]) -> AnyMetric:
    """As with classes, over the labels that the truth holds. Any other has no hits, and so adds nothing."""

    def average(c: Counts) -> Array:
        return c.total(of_label) / c.total(lambda each: each.present)

    return _macro_average(key, title, meaning, COUNTS, average, main=True, interval=LabelAverage(of_label=of_label))


# fmt: off
METRICS: tuple[AnyMetric, ...] = (
    _macro_of_counts("f1_macro", "Macro F1", "Each label's F1, averaged with equal say for every label.",
                     lambda each: each.f1),
    _of_labels("f1_micro", "Micro F1", "F1 from the counts of all labels together.",
               COUNTS, _micro(lambda each: (each.actual + each.predicted) / 2), main=True,
               undefined="no label is true or predicted"),
    _macro_of_counts("precision_macro", "Macro precision",
                     "Each label's precision, averaged; one never predicted counts as 0.",
                     lambda each: each.precision),
    _macro_of_counts("recall_macro", "Macro recall", "Each label's recall, averaged with equal say for every label.",
                     lambda each: each.recall),
    Metric("exact_match", "Exact match", "The share of rows whose labels are all right. Also called subset accuracy.",
           ROW_MEANS, lambda mean: mean(_is_exact), main=True, support=all_rows),
    Metric("hamming_loss", "Hamming loss", "The share of all pairs of a row and a label that are decided wrong.",
           ROW_MEANS, lambda mean: mean(_wrong_share), direction="lower", support=all_rows),
    Metric("false_labels", "False labels per row", "How many labels a row gets on average that it should not.",
           ROW_MEANS, lambda mean: mean(_false_labels), direction="lower", bounds=FROM_ZERO, support=all_rows,
           interval=HeavyTailed()),
    _of_labels("precision_micro", "Micro precision", "Of all the predicted labels, the share that are true.",
               COUNTS, _micro(lambda each: each.predicted),
               undefined="no label is predicted", support=_rows_with_predictions),
    _of_labels("recall_micro", "Micro recall", "Of all the true labels, the share that are found.",
               COUNTS, _micro(lambda each: each.actual)),
    _of_labels("f1_weighted", "Weighted F1", "Each label's F1, averaged by how many rows have it.",
               COUNTS, _weighted(lambda each: each.f1), interval=BiasCorrected()),
    _of_labels("precision_weighted", "Weighted precision", "Each label's precision, averaged by how many rows have it.",
               COUNTS, _weighted(lambda each: each.precision), interval=BiasCorrected()),
    _of_labels("recall_weighted", "Weighted recall", "Each label's recall, averaged by size. It equals micro recall.",
               COUNTS, _weighted(lambda each: each.recall)),
    _macro_average("average_precision_macro", "Macro average precision",
                   "Each label's average precision, averaged with equal say.",
                   RANKS, lambda average: average("average_precision", "macro"), interval=OptimisticAverage()),
    _macro_average("roc_auc_macro", "Macro ROC AUC", "Each label's ROC AUC, averaged with equal say.",
                   RANKS, lambda average: average("roc_auc", "macro"), undefined=ALL_OR_NONE, interval=DeLong()),
    _of_labels("roc_auc_weighted", "Weighted ROC AUC", "Each label's ROC AUC, averaged by how many rows have it.",
               RANKS, lambda average: average("roc_auc", "weighted"), undefined=ALL_OR_NONE, interval=DeLong()),
)
# fmt: on
