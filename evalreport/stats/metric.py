"""What declaring a metric takes."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic

from evalreport.common.arrays import Array
from evalreport.common.direction import Direction, Numbers, merit
from evalreport.stats.intervals import Jackknife
from evalreport.stats.jackknife import Summary, View
from evalreport.stats.run import Need, Run


@dataclass(frozen=True)
class Family(Generic[View]):
    """Metrics that read the same summary of a run."""

    needs: Need
    summarise: Callable[[Run], Summary[View]]
    tells_rows_apart: bool = False  # it may treat two rows of one truth and prediction differently
    calls_user_code: bool = False


class Unsmooth(Summary[Run]):
    """For metrics that jump when one row goes, and so get no interval."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def whole(self) -> Run:
        return self.run


def all_rows(run: Run) -> float:
    return run.sample.support


def deciding_rows(run: Run) -> float:
    """Where rows have classes, those outside the largest one decide how much is known."""
    if not run.sample.class_count:
        return run.sample.support
    support = run.sample.class_support
    return min(float(support.sum() - support.max()), run.sample.support)


def smallest_class(run: Run) -> float:
    support = run.sample.class_support
    return float(support[support > 0].min())


Chance = Callable[[Run, float], float]  # from a run and its lead over the best dummy, a p-value

JACKKNIFE = Jackknife()


@dataclass(frozen=True, eq=False)
class Metric(Generic[View]):
    key: str
    title: str
    meaning: str
    family: Family[View]
    formula: Callable[[View], Array]
    _: KW_ONLY
    direction: Direction = "higher"
    bounds: tuple[float, float] = (0.0, 1.0)
    undefined: str = "its values overflow"  # why the formula can give no number
    main: bool = False  # shown before the others
    shown_with: tuple[str, ...] = ()  # options without which it only repeats another metric
    support: Callable[[Run], float] = deciding_rows  # how many independent rows the value rests on
    # For an average over classes or labels: the support of the smallest. If that is small, the interval is rough.
    smallest_part: Callable[[Run], float] | None = None
    chance: Chance | None = None  # a sharper test against doing nothing, from chance.py
    interval: Jackknife = JACKKNIFE  # one of the methods in intervals.py
    is_descriptive: bool = False  # neither way is better, so a difference gets no verdict

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.bounds[1] - self.bounds[0])

    def merit(self, value: Numbers) -> Numbers:
        return merit(value, self.direction)


AnyMetric = Metric[Any]

FROM_ZERO, UP_TO_ONE, SIGNED, ANY = (0.0, math.inf), (-math.inf, 1.0), (-1.0, 1.0), (-math.inf, math.inf)
