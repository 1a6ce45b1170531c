"""The multiclass task."""

from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.report import RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.classification.baselines import class_dummies
from evalreport.tasks.classification.findings import CHECKS
from evalreport.tasks.classification.task import Classification
from evalreport.tasks.multiclass.details import with_details
from evalreport.tasks.multiclass.metrics import METRICS, quadratic_kappa
from evalreport.tasks.task import Context

PRIOR_SCORES_UP_TO = 100  # classes; more would be costly, and are made only if a run has scores to compare


class Multiclass(Classification):
    name = "multiclass"
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        try:
            numbers = [float(label) for label in self.classes.labels]
        except ValueError:  # words have no order
            return METRICS
        return [*METRICS, quadratic_kappa(numbers)]

    def primary(self, sample: Sample) -> Sequence[str]:
        return ["f1_macro"]

    def watched(self) -> Sequence[str]:
        return ["accuracy"]

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        def prior(labels: Array, shares: Array) -> Prediction:
            scores = np.broadcast_to(shares[:, None], (len(shares), len(labels)))
            return Prediction(labels, scores, is_probability=True, confidence=scores[labels[0]])

        sample, names = runs[0].sample, self.classes.names
        needs_scores = len(names) <= PRIOR_SCORES_UP_TO or any(run.has("scores") for run in runs)
        constants = {"constant": self.constant_class()} if self.options.constant else {}
        return class_dummies(sample, training or sample, names, scorer, prior if needs_scores else None, constants)

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        return with_details(result, context, self.classes.names)

    def perfect_run(self, sample: Sample) -> Run:
        return Run(sample, Prediction(sample.truth))
