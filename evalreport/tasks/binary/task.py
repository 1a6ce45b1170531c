"""The binary task."""

from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.options import OwnMetric
from evalreport.results.report import RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.binary.costs import cost_metric
from evalreport.tasks.binary.details import with_details
from evalreport.tasks.binary.findings import CHECKS
from evalreport.tasks.binary.metrics import METRICS, f_beta_metric
from evalreport.tasks.binary.thresholds import goals_of
from evalreport.tasks.classification.baselines import class_dummies
from evalreport.tasks.classification.task import Classification
from evalreport.tasks.task import Context, Makeup


class Binary(Classification):
    name = "binary"
    own_options = Classification.own_options | {
        "positive", "score_of", "threshold", "beta", "cost_fp", "cost_fn", "min_precision", "min_recall", "top",
    }  # fmt: skip
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        options = self.options
        costs = (1.0 if cost is None else float(cost) for cost in (options.cost_fp, options.cost_fn))
        return [*METRICS, f_beta_metric(options.beta or 1.0), cost_metric(*costs)]

    def primary(self, sample: Sample) -> Sequence[str]:
        negatives, positives = sample.class_weights
        if not negatives or not positives:
            return "accuracy", "average_precision"
        # F1 and average precision saturate where positives are the majority.
        return ("roc_auc", "mcc", "balanced_accuracy") if positives > negatives else ("average_precision", "f1")

    def watched(self) -> Sequence[str]:
        return "recall", "specificity", "roc_auc"

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        def prior(labels: Array, shares: Array) -> Prediction:
            return Prediction(labels, np.broadcast_to(shares[1], len(labels)), is_probability=True)

        sample = runs[0].sample
        return class_dummies(sample, training or sample, self.classes.names, scorer, prior, self.constant_class(1))

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        return with_details(result, context, self.classes.names, goals_of(self.options))

    def compared_in_details(self) -> Sequence[str]:
        return [key for goal in goals_of(self.options) for key in goal.compared]

    def makeup(self, sample: Sample) -> Makeup:
        return super().makeup(sample)._replace(positive_label=self.classes.names[1])

    def perfect_run(self, sample: Sample) -> Run:
        return Run(sample, Prediction(sample.truth, sample.truth.astype(float), is_probability=True))

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        if own.uses == "scores":  # they are the positive class's, so the truth must say which class that is
            return run.sample.truth.astype(int), run.scores
        return super().own_metric_arguments(own, run)
