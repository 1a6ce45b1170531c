"""What declaring a metric takes."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic

from evalreport.common.arrays import Array
from evalreport.common.direction import Direction, Numbers, merit
from evalreport.stats.jackknife import Summary, View
from evalreport.stats.run import Need, Run


@dataclass(frozen=True)
class Family(Generic[View]):
    """Metrics that read the same summary of a run."""

    needs: Need
    summarise: Callable[[Run], Summary[View]]
    tells_rows_apart: bool = False  # it may treat two rows of one truth and prediction differently


class Unsmooth(Summary[Run]):
    """For metrics that jump when one row goes, and so get no interval."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def whole(self) -> Run:
        return self.run


def deciding_rows(run: Run) -> float:
    """Of two classes the rarer one decides how much is known; otherwise all rows do."""
    return float(run.sample.class_support.min()) if run.sample.class_count == 2 else run.sample.support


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
    # It weighs each row within its class. A small class often holds no hard case; the low end allows for that.
    by_class: bool = False
    # An average over many small classes is biased; the interval is centred on the corrected value.
    biased: bool = False
    # For weak models and few positives it reads too high; the low end is that of the corrected value.
    optimistic: bool = False
    # Large errors dominate this mean, and a sample usually holds too few of them.
    heavy_tailed: bool = False
    # One model may rank a few positives last, and a small sample shows none of them; differences allow for that.
    hides_blind_spots: bool = False
    # If the metric is a function of a share of rows: that share's successes and trials, and the function.
    share: Callable[[View], tuple[Array, Array]] | None = None
    from_share: Callable[[float], float] = float

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.bounds[1] - self.bounds[0])

    def merit(self, value: Numbers) -> Numbers:
        return merit(value, self.direction)


AnyMetric = Metric[Any]

FROM_ZERO, UP_TO_ONE, SIGNED, ANY = (0.0, math.inf), (-math.inf, 1.0), (-1.0, 1.0), (-math.inf, math.inf)
