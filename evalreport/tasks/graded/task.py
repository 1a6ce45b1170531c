"""The graded task."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.common.formatting import counted, percent
from evalreport.common.lazy import lazy
from evalreport.results.grades import Ungraded
from evalreport.results.report import Measurements
from evalreport.stats.intervals import HeavyTailed, Jackknife
from evalreport.stats.metric import AnyMetric, Metric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.checks import Checks, Seen
from evalreport.tasks.graded.grades import Grade
from evalreport.tasks.grading.metrics import GRADE_MEANS, MeanOf, PassRate
from evalreport.tasks.grading.task import Grading

MAIN_GRADES = 6  # as many as the scorecard has room for

CHECKS = Checks()


@CHECKS.finding(
    "warning", "Grade those rows again. A grader often fails on the worst answers, which flatters the rest."
)
def ungraded_rows(results: Measurements) -> Seen:
    for run in results.runs:
        if run.ungraded and run.ungraded.rows:
            rows, share = counted(run.ungraded.rows, "row"), percent(run.ungraded.share)
            yield run, f"{run.name} has no grade on {rows}. In all, {share} of the rows are left out of every run."


@dataclass(frozen=True, eq=False)
class GradedRows(Prediction):
    ungraded: Ungraded | None = None


@dataclass(frozen=True)
class Graded(Grading):
    grades: Sequence[Grade] = ()

    name = "graded"
    own_options = frozenset({"grade"})
    adds_up = True
    checks = CHECKS

    @lazy
    def _metrics(self) -> list[AnyMetric]:
        return [_metric(place, grade) for place, grade in enumerate(self.grades)]

    def metrics(self) -> Sequence[AnyMetric]:
        return self._metrics

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        """Nobody graded the answers of doing nothing."""
        return []

    def ungraded(self, seeds: Collection[Run]) -> Ungraded | None:
        """All seeds lose the same rows, and a model's grade is their mean."""
        found = [rows.ungraded for run in seeds if isinstance(rows := run.prediction, GradedRows) and rows.ungraded]
        if not found:
            return None
        means = {key: np.mean([each.means[key] for each in found], axis=0).tolist() for key in found[0].means}
        return Ungraded(sum(each.rows for each in found), found[0].share, means)


def _metric(place: int, grade: Grade) -> AnyMetric:
    subject = grade.meaning or grade.column
    meaning = f"The share of rows on which {subject} is 1." if grade.is_pass_fail else f"The mean of {subject}."
    interval = PassRate() if grade.is_pass_fail else HeavyTailed() if math.isinf(grade.bounds[1]) else Jackknife()
    title = f"{grade.column} rate" if grade.is_pass_fail else f"Mean {grade.column}"
    return Metric(
        grade.column, title, meaning, GRADE_MEANS, MeanOf(place),
        direction=grade.direction, bounds=grade.bounds, main=place < MAIN_GRADES, interval=interval,
    )  # fmt: skip
