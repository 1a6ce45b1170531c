"""Values with their intervals, and comparisons of them."""

from typing import Literal

import msgspec

from evalreport.common.direction import Direction

Verdict = Literal["better", "worse", "inconclusive", "untested", "not_comparable"]
Count = int | float  # a sum of weights, where rows have them


class Record(msgspec.Struct, frozen=True):
    pass


class Value(Record, frozen=True):
    """`reason` says why the value, or else its interval, is null. A `rough` interval rests on fewer than 25 rows."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    rough: bool = False


Metrics = dict[str, Value]


class Definition(Record, frozen=True):
    """A metric. `shown` is false where no run has what it needs, or it only repeats another.
    `needs_positive` says that it depends on which class is positive; `is_descriptive`, that no way is better."""

    title: str
    meaning: str
    direction: Direction
    unitless: bool
    is_bounded: bool
    needs_threshold: bool
    main: bool
    shown: bool
    needs_positive: bool = False
    is_descriptive: bool = False


class Comparison(Record, frozen=True):
    """`difference` is run minus reference. `p_value` is adjusted by Holm's method; the interval is not.

    `least_gain` is the lower confidence bound of the gain, on the scale where more is better. `least_gain_guarded` also
    allows for cases too rare to show in these rows; non-inferiority rules use it.
    """

    run: str
    reference: str
    metric: str
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    verdict: Verdict
    least_gain: float | None = None
    least_gain_guarded: float | None = None


class Part(Record, frozen=True):
    """A class, slice or fold. `weak` maps each metric on which a slice falls behind to the run's overall value.
    `impossible` lists metrics that rules ask for and that not even a perfect model would have there."""

    rows: int
    metrics: Metrics
    comparisons: list[Comparison] = []
    weak: dict[str, float] = {}
    impossible: list[str] = []
    positives: int | None = None


class Spread(Record, frozen=True):
    """Over the folds in which the metric is defined."""

    mean: float
    deviation: float | None


def find(comparisons: list[Comparison], run: str, metric: str) -> Comparison | None:
    return next((each for each in comparisons if each.run == run and each.metric == metric), None)
