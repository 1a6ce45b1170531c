"""A user's function as a metric. We cannot see into it, so it is called again without each block of rows."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.options import OwnMetric
from evalreport.stats.jackknife import Influence, Summary
from evalreport.stats.metric import AnyMetric, Family, Metric
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run

BLOCKS = 20


def declare(own: OwnMetric, arguments: Callable[[Run], tuple[Array, Array]]) -> AnyMetric:
    """`arguments` gives a run's truth and prediction in the form that the function knows."""
    meaning = (own.function.__doc__ or "").strip().partition("\n")[0] or "An own metric."
    family = Family(
        own.uses, lambda run: Blocks(own, run.sample, *arguments(run)), tells_rows_apart=True, calls_user_code=True
    )
    return Metric(own.name, own.name, meaning, family, lambda values: values, direction=own.direction,
                  bounds=(-math.inf, math.inf), undefined="the function gave no number", main=True)  # fmt: skip


class Blocks(Summary[Array]):
    def __init__(self, own: OwnMetric, sample: Sample, truth: Array, predicted: Array) -> None:
        self.own, self.sample, self.truth, self.predicted = own, sample, truth, predicted

    def whole(self) -> Array:
        return np.asarray(self._call(np.arange(len(self.sample))))

    def left_out(self) -> Iterator[Array]:
        # Shuffled, since files are often sorted; seeded, so that every run on these rows gets the same blocks.
        count = min(BLOCKS, self.sample.units)
        block = np.random.default_rng(0).permutation(self.sample.units) % count
        of_row = block if self.sample.groups is None else block[self.sample.groups]
        yield np.array([self._call(of_row != left_out) for left_out in range(count)])

    def influence(self, effects: Array, sample: Sample, by_class: bool = False) -> Influence:
        return Influence(effects - effects.mean(), support=math.inf if sample.groups is None else sample.support)

    def _call(self, rows: Array) -> float:
        """The function gets copies, so it cannot change the rows for others."""
        weights = {} if self.sample.weights is None else {"sample_weight": self.sample.weights[rows]}
        try:
            return float(self.own.function(self.truth[rows], self.predicted[rows], **weights))
        except (ZeroDivisionError, FloatingPointError):
            return math.nan
        except Exception as error:
            raise EvalReportError(
                f"Own metric {self.own.name} failed with {error!r}. It is called as function(truth, prediction"
                f"{', sample_weight=weights' if weights else ''}), also on slices; return NaN where it is undefined."
            ) from error
