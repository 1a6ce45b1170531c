"""What differs between the tasks, in one place."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import curves, mistakes
from evalreport.analysis.baselines import Dummy, class_dummies, regression_dummies
from evalreport.analysis.calibration import calibration_of
from evalreport.analysis.classes import with_classes
from evalreport.analysis.scorecard import Scored
from evalreport.analysis.scorer import Scorer
from evalreport.analysis.thresholds import goals_of, own_threshold, thresholds_of
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.counts import Stakes
from evalreport.options import Options
from evalreport.results import RunResult
from evalreport.vocabulary import FEATURED_RUNS, Task
from evalreport.work import lazy

CLASS_CURVES = 12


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
        return curves.error_range([scored.run for scored in self.ranked[:FEATURED_RUNS]])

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
    with_details: Callable[[RunResult, Scored, Context], RunResult]


def _binary_primary(dataset: Dataset) -> Sequence[str]:
    negatives, positives = dataset.reference.cohort.sample.class_weights
    if not negatives or not positives:
        return "accuracy", "average_precision"
    # F1 and average precision saturate where positives are the majority.
    return ("roc_auc", "mcc", "balanced_accuracy") if positives > negatives else ("average_precision", "f1")


def _binary_details(result: RunResult, scored: Scored, context: Context) -> RunResult:
    run, names, scorer = scored.run, context.class_names, context.scorer
    result = with_classes(result, run, names, scorer.level, with_areas=False)
    result = replace(result, mistakes=mistakes.binary_mistakes(scored.source, run, names))
    if not run.has("scores"):
        return result
    return replace(
        result,
        threshold=own_threshold(run),
        curves=curves.ranking_curves(run),
        thresholds=thresholds_of(scored.name, run, scored.estimates, goals_of(context.options), scorer),
        calibration=calibration_of(run, scorer.level),
    )


def _multiclass_details(result: RunResult, scored: Scored, context: Context) -> RunResult:
    run, names, level = scored.run, context.class_names, context.scorer.level
    result = with_classes(result, run, names, level, with_areas=True)
    steps = run.class_rankings.steps if run.has("scores") else {}
    return replace(
        result,
        mistakes=mistakes.multiclass_mistakes(scored.source, run, names),
        calibration=calibration_of(run, level),
        class_curves={
            names[label]: {"precision_recall": curves.precision_recall(steps[label], points=40)}
            for label in context.hardest_classes
            if label in steps
        },
    )


def _regression_details(result: RunResult, scored: Scored, context: Context) -> RunResult:
    return replace(
        result,
        curves=curves.regression_curves(scored.run, context.error_range),
        mistakes=mistakes.largest_errors(scored.source, scored.run),
        tail_share=mistakes.tail_share(scored.run),
    )


PLANS: Mapping[Task, Plan] = {
    "binary": Plan(_binary_primary, ("recall", "specificity", "roc_auc"), class_dummies, _binary_details),
    "multiclass": Plan(lambda _: ["f1_macro"], ["accuracy"], class_dummies, _multiclass_details),
    "regression": Plan(lambda _: ["r2", "mae"], ["mae"], regression_dummies, _regression_details),
}
