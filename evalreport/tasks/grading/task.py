"""A task whose metrics are the means of its rows' grades."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.options import OwnMetric
from evalreport.results.details import Changes
from evalreport.results.grades import Grades
from evalreport.results.report import Measurements, RunResult
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.tasks.grading.details import changed_rows, lowest_rows, outcomes_of, spread_of
from evalreport.tasks.grading.metrics import grade_at
from evalreport.tasks.task import Context, Task

# Two models may well earn the same passes or stars on every row, but not the same scores if there are this many.
FINE_GRAINED = 20


class Grading(Task):
    """Its metrics come in the order of a run's grades."""

    @property
    def keys(self) -> list[str]:
        return [metric.key for metric in self.metrics()]

    @property
    def leading(self) -> int:
        """The place of the grade by which single rows are better or worse."""
        return self.keys.index(self.options.metric) if self.options.metric in self.keys else 0

    def primary(self, sample: Sample) -> Sequence[str]:
        return self.keys[:1]

    def watched(self) -> Sequence[str]:
        return [self.keys[self.leading]]

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        run, reference, metrics = context.run, context.reference, self.metrics()
        leading, grade = metrics[self.leading], grade_at(self.leading)
        spreads = {each.key: spread_of(grade_at(at), run, context.leaders) for at, each in enumerate(metrics)}
        grades, changes = Grades(self.unit, self.units, leading.key, spreads), None
        if reference and (outcomes := outcomes_of(metrics, run, reference)):
            falls, rises = changed_rows(leading, grade, context)
            grades = replace(grades, outcomes=outcomes, falls=falls, rises=rises)
            changes = Changes(outcomes[leading.key].wins, outcomes[leading.key].losses)
        return replace(result, grades=grades, changes=changes, mistakes=lowest_rows(leading, grade, context))

    def is_constant(self, run: Run) -> bool:
        """Equal grades on every row say nothing of the answers that earned them."""
        return False

    def has_fine_output(self, run: Run) -> bool:
        return any(len(np.unique(grades[:10_000])) > FINE_GRAINED for grades in run.sampled.values)

    def in_plain_counts(self, run: RunResult, results: Measurements) -> str:
        found = run.grades.outcomes.get(results.primary_metric) if run.grades else None
        if found is None or run.seeds:
            return ""
        wins = f"{found.wins:,} {self.unit if found.wins == 1 else self.units}"
        return f"Against the reference it wins on {wins}, ties on {found.ties:,} and loses on {found.losses:,}."

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        return run.sample.truth, run.values[0]
