"""The regression task."""

from collections.abc import Sequence

from evalreport.results.report import RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.regression.baselines import regression_dummies
from evalreport.tasks.regression.details import with_details
from evalreport.tasks.regression.findings import CHECKS
from evalreport.tasks.regression.metrics import METRICS
from evalreport.tasks.task import Context, Task


class Regression(Task):
    name = "regression"
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        return METRICS

    def primary(self, sample: Sample) -> Sequence[str]:
        return "r2", "mae"

    def watched(self) -> Sequence[str]:
        return ["mae"]

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        sample = runs[0].sample
        return regression_dummies(sample, training or sample, scorer, self.options.constant)

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        return with_details(result, context)
