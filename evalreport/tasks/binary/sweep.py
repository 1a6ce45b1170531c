"""What every threshold would give, from one pass down the scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.counts import Counts
from evalreport.stats.metric import AnyMetric
from evalreport.tasks.binary.goals import Goal

MOST_STOPS = 200  # of the slider, before they are thinned; about one for each pixel or two of its track
_EVEN_STOPS = 40
_TARGETS = np.arange(1, 101) / 100
_ROUNDING = 1e-12


@dataclass(frozen=True, eq=False)
class Sweep:
    """The cuts worth trying: above every score, and at each score that a positive has. No other can be better."""

    metrics: Mapping[str, AnyMetric]
    flagged_levels: Array  # by each cut
    weights: Array  # of the negatives and of the positives on each level, from the highest score down
    costs: Array | None = None  # likewise, what mistakes on them would cost, if that differs by row

    def without(self, weights: Array, costs: Array | None) -> Self:
        """The same cuts on fewer rows."""
        left = None if self.costs is None or costs is None else (self.costs - costs).clip(0)
        return type(self)(self.metrics, self.flagged_levels, (self.weights - weights).clip(0), left)

    def _at_each_cut(self, by_level: Array) -> Counts:
        fp, tp = (np.append(0, np.cumsum(each)) for each in by_level)
        flagged = self.flagged_levels
        return Counts.of_cells(tp[flagged], fp[flagged], tp[-1] - tp[flagged], fp[-1] - fp[flagged])

    @lazy
    def counts(self) -> Counts:
        return self._at_each_cut(self.weights)

    def values(self, key: str, cuts: Array | None = None) -> Array:
        """A metric at each cut, or at some."""
        chosen = slice(None) if cuts is None else cuts
        if key == "cost" and self.costs is not None:
            priced = self._at_each_cut(self.costs)
            return np.asarray((priced.fp + priced.fn)[chosen] / self.weights.sum())
        return self.metrics[key].formula(self.counts if cuts is None else self.counts_at(cuts))

    def counts_at(self, cuts: Array) -> Counts:
        counts = self.counts
        return Counts.of_cells(counts.tp[cuts], counts.fp[cuts], counts.fn[cuts], counts.tn[cuts])

    def best(self, goal: Goal) -> int | None:
        """Of equally good cuts, the highest. None if no cut meets the goal."""
        merit = self.metrics[goal.metric].merit(self.values(goal.metric))
        allowed = ~np.isnan(merit)
        if goal.floor:
            allowed &= self.values(goal.floor[0]) >= goal.floor[1] - _ROUNDING
        if not allowed.any():
            return None
        top = merit[allowed].max()
        return int((allowed & (merit >= top - _ROUNDING * abs(top))).argmax())

    def nearest(self, goal: Goal) -> int:
        """The best cut or, if the goal is out of reach, the most precise one."""
        best = self.best(goal)
        return best if best is not None else self.best(Goal(goal.name, "precision")) or 0

    def stops(self) -> Array:
        """Every cut; or, of too many, the best for each whole percent of precision or recall, and some between."""
        if len(self.flagged_levels) <= MOST_STOPS + 1:
            return np.arange(1, len(self.flagged_levels))
        recall, precision = self.values("recall")[1:], self.values("precision")[1:]
        best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
        frontier = np.flatnonzero(precision >= best_from_here)  # no other cut has more of both
        for_recall = frontier[np.searchsorted(recall[frontier], _TARGETS - _ROUNDING)]
        for_precision = frontier[(np.searchsorted(-precision[frontier], _ROUNDING - _TARGETS) - 1).clip(0)]
        even = np.searchsorted(recall, np.linspace(0, 1 - _ROUNDING, _EVEN_STOPS))
        return np.asarray(np.unique(np.concatenate([for_recall, for_precision, even])) + 1)
