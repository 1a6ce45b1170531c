"""What differs between the tasks, in one place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalreport.analysis import curves, mistakes
from evalreport.analysis.baselines import Dummy, class_dummies, regression_dummies
from evalreport.analysis.calibration import calibration_of
from evalreport.analysis.classes import class_details
from evalreport.analysis.scorecard import Scored
from evalreport.analysis.scorer import Scorer
from evalreport.analysis.thresholds import goals_of, own_threshold, thresholds_of
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.counts import Stakes
from evalreport.options import Options, Task
from evalreport.work import lazy

CLASS_CURVES = 8


@dataclass(frozen=True)
class Context:
    """What the details of one run may depend on."""

    dataset: Dataset
    scorer: Scorer
    options: Options
    ranked: Sequence[Scored]

    @property
    def class_names(self) -> list[str]:
        return self.dataset.classes.names if self.dataset.classes else []

    @lazy
    def error_range(self) -> float:
        return curves.error_range([scored.run for scored in self.ranked[:6]])

    @lazy
    def hardest_classes(self) -> list[int]:
        each = self.ranked[0].run.confusion.counts.classes
        hardest_first = np.lexsort([-each.actual, each.f1])
        return [label for label in hardest_first.tolist() if each.present[label]][:CLASS_CURVES]


@dataclass(frozen=True)
class Plan:
    primary: Callable[[Dataset], Sequence[str]]  # in order of preference
    # A slice is weak by these. They do not depend on its share of positives, or on how much its truth varies.
    watched: Sequence[str]
    dummies: Callable[[Dataset, Scorer, Stakes, str | None], list[Dummy]]
    details: Callable[[Scored, Context], dict[str, Any]]  # fields of the run's result


def _binary_primary(dataset: Dataset) -> Sequence[str]:
    negatives, positives = dataset.reference.cohort.sample.class_weights
    if not negatives or not positives:
        return "accuracy", "average_precision"
    # F1 and average precision saturate where positives are the majority.
    return ("roc_auc", "mcc", "balanced_accuracy") if positives > negatives else ("average_precision", "f1")


def _binary_details(scored: Scored, context: Context) -> dict[str, Any]:
    run, names, scorer = scored.run, context.class_names, context.scorer
    details = class_details(run, names, scorer.level, with_areas=False)
    details["mistakes"] = mistakes.binary_mistakes(scored.source, run, names)
    if run.has("scores"):
        details |= {
            "threshold": own_threshold(run),
            "curves": curves.ranking_curves(run),
            "thresholds": thresholds_of(scored.name, run, scored.estimates, goals_of(context.options), scorer),
            "calibration": calibration_of(run, scorer.level),
        }
    return details


def _multiclass_details(scored: Scored, context: Context) -> dict[str, Any]:
    run, names, level = scored.run, context.class_names, context.scorer.level
    details = class_details(run, names, level, with_areas=True)
    steps = run.class_rankings.steps if run.has("scores") else {}
    return details | {
        "mistakes": mistakes.multiclass_mistakes(scored.source, run, names),
        "calibration": calibration_of(run, level),
        "class_curves": {
            names[label]: {"precision_recall": curves.precision_recall(steps[label], points=40)}
            for label in context.hardest_classes
            if label in steps
        },
    }


def _regression_details(scored: Scored, context: Context) -> dict[str, Any]:
    return {
        "curves": curves.regression_curves(scored.run, context.error_range),
        "mistakes": mistakes.largest_errors(scored.source, scored.run),
        "tail_share": mistakes.tail_share(scored.run),
    }


PLANS: Mapping[Task, Plan] = {
    "binary": Plan(_binary_primary, ("recall", "specificity", "roc_auc"), class_dummies, _binary_details),
    "multiclass": Plan(lambda _: ["f1_macro"], ["accuracy"], class_dummies, _multiclass_details),
    "regression": Plan(lambda _: ["r2", "mae"], ["mae"], regression_dummies, _regression_details),
}
