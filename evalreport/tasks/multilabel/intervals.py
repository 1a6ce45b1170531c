"""The intervals of averages over labels, some of which may be too rare to show their own noise."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.stats.counts import Totals
from evalreport.stats.estimate import unseen_share
from evalreport.stats.intervals import BiasCorrected, Ends, IntervalInput, Optimistic
from evalreport.tasks.multilabel.counts import LabelCounts


@dataclass(frozen=True, kw_only=True)
class LabelAverage(BiasCorrected):
    """A label without a hit scores 0 whichever row is left out, and one without a false alarm keeps a precision of 1.

    The jackknife sees no noise in either, so each end also allows for the few such cases that the rows may have missed.
    """

    of_label: Callable[[Totals], Array]
    by_class: bool = True

    def ends(self, evidence: IntervalInput, level: float) -> Ends | None:
        counts, ends = evidence.summary, super().ends(evidence, level)
        assert isinstance(counts, LabelCounts) and ends
        each, value = counts.totals, evidence.value
        unseen = each.actual * unseen_share(counts.sample.class_support, level)
        found, flagged = unseen * (each.hits == 0), unseen * (each.false_alarms == 0)

        def change(to: Totals) -> float:
            return math.sqrt(np.square(self.of_label(to) - self.of_label(each)).sum()) / np.count_nonzero(each.present)

        gain = change(Totals(each.hits + found, each.misses - found, each.false_alarms))
        loss = change(Totals(each.hits, each.misses, each.false_alarms + flagged))
        return value - math.hypot(max(value - ends[0], 0), loss), value + math.hypot(max(ends[1] - value, 0), gain)


class OptimisticAverage(Optimistic):
    """The jackknife measures a bias that falls like 1/n. On a handful of positives it falls more slowly, and of one
    that falls like 1/√n the jackknife sees half. The labels' biases add up, while their noise averages out."""

    def _from_spread(self, evidence: IntervalInput, level: float) -> Ends:
        return super()._from_spread(replace(evidence, bias=2 * evidence.bias), level)
