"""The mean of a score that each row has. A run's values are shaped (grades, rows)."""

from functools import partial

from evalreport.common.arrays import Array
from evalreport.stats.intervals import Ends, IntervalInput, Jackknife, Proportion, agresti_coull
from evalreport.stats.means import Loss, Mean, means_of
from evalreport.stats.metric import Family
from evalreport.stats.run import Run

GRADE_MEANS = Family("predictions", means_of, tells_rows_apart=True)


def _grade(place: int, run: Run) -> Array:
    return run.values[place, :]


def grade_at(place: int) -> Loss:
    return partial(_grade, place)


class MeanOf:
    """A metric's formula."""

    def __init__(self, place: int) -> None:
        self.grade = grade_at(place)

    def __call__(self, mean: Mean) -> Array:
        return mean(self.grade)


class PassRate(Jackknife):
    """For a mean of zeros and ones. Weights and groups leave it to the jackknife."""

    source = Proportion.source

    def ends(self, evidence: IntervalInput, level: float) -> Ends | None:
        if not evidence.is_plain:
            return super().ends(evidence, level)
        return agresti_coull(round(evidence.value * evidence.support), evidence.support, level)
