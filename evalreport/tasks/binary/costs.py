"""What mistakes cost: the same on every row, or as a column says."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.options import Options
from evalreport.stats.intervals import HeavyTailed
from evalreport.stats.means import means_of
from evalreport.stats.metric import FROM_ZERO, AnyMetric, Family, Metric
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import COUNTS

_MEANING = "The mean cost of false alarms and misses (--cost-fp, --cost-fn, by default 1)."


@dataclass(frozen=True)
class Costs:
    """Each is a number, or the name of a column."""

    false_alarm: float | str
    miss: float | str

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(*(1.0 if cost is None else cost for cost in (options.cost_fp, options.cost_fn)))

    @property
    def columns(self) -> list[str]:
        return [cost for cost in (self.false_alarm, self.miss) if isinstance(cost, str)]

    def if_wrong(self, run: Run) -> Array:
        """What a mistake would cost on each row."""
        false_alarm, miss = (
            run.sample.amounts[cost] if isinstance(cost, str) else cost for cost in (self.false_alarm, self.miss)
        )
        return np.where(run.sample.truth, miss, false_alarm)

    def incurred(self, run: Run) -> Array:
        return np.asarray(self.if_wrong(run) * (run.values != run.sample.truth))

    def metric(self) -> AnyMetric:
        declare = partial(
            Metric, "cost", "Cost per row", _MEANING, direction="lower", bounds=FROM_ZERO,
            shown_with=("cost_fp", "cost_fn"),
        )  # fmt: skip
        if self.columns:
            family = Family("predictions", means_of, tells_rows_apart=True)
            return declare(family, lambda mean: mean(self.incurred), interval=HeavyTailed())
        return declare(COUNTS, lambda c: (c.fp * self.false_alarm + c.fn * self.miss) / c.rows)
