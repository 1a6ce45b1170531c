"""The areas under each label's curves, and their averages."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.stats.jackknife import Summary
from evalreport.stats.ranking import Area, Averages, Levels, Steps
from evalreport.stats.run import Run

Average = Literal["macro", "weighted"]


def _terms(steps: Sequence[Steps], area: Area, average: Average) -> tuple[Array, Array]:
    """Each label's area, and its say in the average. A label whose area is undefined has none."""
    areas = np.array([each.areas[area] for each in steps])
    says = np.array([each.tp[-1] if average == "weighted" else 1.0 for each in steps])
    return np.nan_to_num(areas), says * np.isfinite(areas)


def averages_of(steps: Sequence[Steps]) -> Averages:
    def averaged(area: Area, average: Average) -> Array:
        areas, says = _terms(steps, area, average)
        return np.asarray((areas * says).sum() / says.sum())

    return averaged


class LabelAreas(Summary[Averages]):
    def __init__(self, labels: Sequence[Run]) -> None:
        self.sample = labels[0].sample  # for the rows' weights
        self.levels = parallel_map(lambda run: run.ranking_levels, labels, threads_for(len(self.sample)))

    @lazy
    def steps(self) -> list[Steps]:
        return [levels.steps for levels in self.levels]

    def whole(self) -> Averages:
        return averages_of(self.steps)

    def with_misses(self, shares: Array) -> Averages:
        def losing(area: Area, average: Average) -> Array:
            areas, says = _terms(self.steps, area, average)
            return np.asarray(self.whole()(area, average) - areas * shares * says / says.sum())

        return losing

    def left_out(self) -> Iterator[Averages]:
        yield self._left_out

    def _left_out(self, area: Area, average: Average) -> Array:
        """Rows' effects are summed label by label, and never kept for each."""
        sums, says = np.zeros((2, len(self.sample)))
        for levels, say in zip(self.levels, _terms(self.steps, area, average)[1], strict=True):
            if say:
                areas = _without_each_row(levels, area)
                own_say = say - levels.sample.weighted(levels.sample.truth) if average == "weighted" else say
                if levels.sample.class_rows.min() == 1:  # without that row, the label may leave the average
                    own_say, areas = own_say * np.isfinite(areas), np.where(np.isfinite(areas), areas, 0)
                sums += areas * own_say
                says += own_say
        return np.asarray(sums / says)


def _without_each_row(levels: Levels, area: Area) -> Array:
    areas, kinds = levels.area_left_out(area), levels.kinds()
    return areas.take(kinds.of_row) if kinds else areas
