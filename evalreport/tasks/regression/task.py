"""The regression task."""

from collections.abc import Sequence

from msgspec.structs import replace

from evalreport.common.formatting import number, percent
from evalreport.results.report import Measurements, RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.regression.bands import bands_of
from evalreport.tasks.regression.baselines import regression_dummies
from evalreport.tasks.regression.details import with_details
from evalreport.tasks.regression.findings import CHECKS
from evalreport.tasks.regression.metrics import METRICS
from evalreport.tasks.task import Context, Task


class Regression(Task):
    name = "regression"
    adds_up = True
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        return METRICS

    def primary(self, sample: Sample) -> Sequence[str]:
        return "r2", "mae"

    def watched(self) -> Sequence[str]:
        return ["mae"]

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        return regression_dummies(runs[0], training or runs[0].sample, scorer, self.options.constant)

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        return replace(with_details(result, context), bands=bands_of(context.run, context.scorer))

    def has_fine_output(self, run: Run) -> bool:
        return True

    def in_plain_counts(self, run: RunResult, results: Measurements) -> str:
        error, theirs = (each.metrics["mae"].value for each in (run, results.run(results.reference)))
        typical = f"On average it is off by {number(error, unitless=False)}"
        if run.changes is None or run.seeds:
            return f"{typical}."
        nearer = percent(run.changes.mended / run.rows)
        return (
            f"{typical}, and the reference by {number(theirs, unitless=False)}; it is nearer on {nearer} of the rows."
        )
