"""Where to cut a score, and what each cut gives."""

from typing import Literal

from evalreport.results.values import Comparison, Count, Metrics, Record


class Cut(Record, frozen=True):
    """What calling every score from `threshold` up positive gives."""

    threshold: float
    counts: list[list[Count]]
    metrics: dict[str, float | None]


class OperatingPoint(Record, frozen=True):
    """`tuned` is null where no threshold meets the goal. `cross_fitted` is what to expect on new rows."""

    goal: Literal["f1", "fbeta", "cost", "min_precision", "min_recall"]
    target: float | None
    tuned: Cut | None
    cross_fitted: Metrics
    against_current: list[Comparison]


class Thresholds(Record, frozen=True):
    """All counts are of the test rows, wherever the thresholds were chosen.
    `current` is the index in `cuts` of the run's own labels, if a threshold gives them."""

    cuts: list[Cut]
    current: int | None
    points: list[OperatingPoint]
    chosen_on: Literal["test", "validation"] = "test"

    @property
    def recommended(self) -> OperatingPoint:
        return self.points[0]
