"""A user's function as a metric. We cannot see into it, so it is called again without each block of rows."""

import math
from collections.abc import Iterator

import numpy as np

from evalreport.errors import EvalReportError
from evalreport.metrics.jackknife import Influence, Summary
from evalreport.metrics.metric import AnyMetric, Family, Metric
from evalreport.metrics.run import Run
from evalreport.options import OwnMetric
from evalreport.rows import Array, Sample
from evalreport.vocabulary import Task

BLOCKS = 20


def declare(own: OwnMetric, task: Task, labels: Array | None) -> AnyMetric:
    """`labels` turns class codes back into the labels that the function knows."""
    meaning = (own.function.__doc__ or "").strip().partition("\n")[0] or "An own metric."
    family = Family(own.uses, lambda run: Blocks(own, run, labels))
    return Metric(own.name, own.name, meaning, (task,), family, lambda values: values, direction=own.direction,
                  bounds=(-math.inf, math.inf), undefined="the function gave no number", main=True)  # fmt: skip


class Blocks(Summary[Array]):
    def __init__(self, own: OwnMetric, run: Run, labels: Array | None) -> None:
        self.own, self.sample = own, run.sample
        is_of_positive = own.uses == "scores" and run.scores.ndim == 1  # so the truth must say which class that is
        self.truth = (
            run.sample.truth if labels is None else (np.arange(2) if is_of_positive else labels)[run.sample.truth]
        )
        if own.uses == "scores":
            self.predicted = run.scores.T
        else:
            self.predicted = run.values if labels is None else labels[run.values]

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
