"""Scores, reduced by one sort to levels. Every ranking metric, curve and threshold reads these."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from evalreport.common.arrays import Array, code_type, sorted_with_order
from evalreport.common.lazy import lazy
from evalreport.common.parallel import CORES, parallel_map, threads_for
from evalreport.stats.counts import are_light
from evalreport.stats.jackknife import Kinds, Summary
from evalreport.stats.rows import Sample

Area = Literal["roc_auc", "average_precision"]
Areas = Callable[[Area], Array]
Averages = Callable[[Area, Literal["macro", "weighted"]], Array]

_DWARFS, _SERIES_TERMS = 100, 5  # the series then stops within 100⁻⁵ of its sum
_SLIVER = 0.001  # of a mean weight: little beside even the top level, yet far above rounding


@dataclass(frozen=True, eq=False)
class Steps:
    """The weight of the positives and negatives on each level, from the highest score down."""

    positives: Array
    negatives: Array

    @lazy
    def tp(self) -> Array:
        return np.cumsum(self.positives)

    @lazy
    def fp(self) -> Array:
        return np.cumsum(self.negatives)

    @lazy
    def precision(self) -> Array:
        return np.asarray(self.tp / (self.tp + self.fp))

    @lazy
    def negatives_below(self) -> Array:
        """As a share, ties counting half."""
        return np.asarray(1 - (self.fp - self.negatives / 2) / self.fp[-1])

    @lazy
    def areas(self) -> dict[Area, Array]:
        return {
            "roc_auc": (self.positives * self.negatives_below).sum() / self.positives.sum(),
            "average_precision": (self.positives * self.precision).sum() / self.positives.sum(),
        }

    def widest_gap(self) -> Array:
        return np.asarray(np.abs(self.tp / self.tp[-1] - self.fp / self.fp[-1]).max())


class Levels(Summary[Areas]):
    """Each score that a positive has is a level, and so is each run of negatives between two of them.

    No ranking metric can tell the negatives of such a run apart, so rare positives make few levels.
    """

    def __init__(self, sample: Sample, scores: Array) -> None:
        self.sample = sample
        positives = np.flatnonzero(sample.truth == 1)
        ordered, order = sorted_with_order(scores)
        marks = np.sort(scores[positives])
        is_edge = np.zeros(len(scores) + 1, bool)
        is_edge[[0, -1]] = True
        is_edge[np.searchsorted(ordered, marks, "left")] = True
        is_edge[np.searchsorted(ordered, marks, "right")] = True
        edges = np.flatnonzero(is_edge)
        self.lowest, self.highest = ordered[edges[:-1]][::-1], ordered[edges[1:] - 1][::-1]
        del ordered
        count, sizes = len(edges) - 1, np.diff(edges)
        self.rows = sizes[::-1]

        # A row's kind is its level, plus the number of levels if it is positive.
        kind = np.empty(len(scores), code_type(2 * count))
        kind[order] = np.repeat(np.arange(count, dtype=kind.dtype)[::-1], sizes)
        self.order = order.astype(code_type(len(order)))  # the rows, from the lowest score up
        del order
        positive_rows = np.bincount(kind[positives], minlength=count)
        kind[positives] += count
        self.level_kinds = Kinds(np.concatenate([self.rows - positive_rows, positive_rows]), kind)
        weight = self.level_kinds.sizes.astype(float) if sample.weights is None else sample.tally(kind, 2 * count)
        self.steps = Steps(positives=weight[count:], negatives=weight[:count])

    def whole(self) -> Areas:
        return self.steps.areas.__getitem__

    def kinds(self) -> Kinds | None:
        return self.level_kinds if self.sample.weights is None else None

    def with_misses(self, shares: Array) -> Areas:
        return lambda area: self.steps.areas[area] * (1 - shares)

    def left_out(self) -> Iterator[Areas]:
        yield self.area_left_out

    def area_left_out(self, area: Area) -> Array:
        without = partial(self.area_without, area)
        if self.sample.weights is None:
            return np.concatenate([without(False, slice(None), 1.0), without(True, slice(None), 1.0)])
        if are_light(self.sample.weights, np.array([self.steps.tp[-1], self.steps.fp[-1]])):
            whole, sliver = self.steps.areas[area], _SLIVER * self.sample.weight / len(self.sample)
            of_kinds = np.concatenate([without(False, slice(None), sliver), without(True, slice(None), sliver)])
            values = ((of_kinds - whole) / sliver).take(self.level_kinds.of_row)
            values *= self.sample.weights
            return np.asarray(np.add(values, whole, out=values))
        values = np.empty(len(self.sample))
        for positive in (False, True):
            rows = np.flatnonzero(self.sample.truth == positive)
            level = self.level_kinds.of_row[rows] - positive * len(self.rows)
            values[rows] = without(positive, level, self.sample.weights[rows])
        return values

    def area_without(self, area: Area, positive: bool, level: Array | slice, weight: Array | float) -> Array:
        """Without a row of that weight on each of these levels in turn."""
        without = self._auc_without if area == "roc_auc" else self._average_precision_without
        return without(positive, level, weight)

    def _auc_without(self, positive: bool, level: Array | slice, weight: Array | float) -> Array:
        steps, auc = self.steps, self.steps.areas["roc_auc"]
        if positive:
            outranks, total = steps.negatives_below, steps.tp[-1]
        else:
            outranks, total = (steps.tp - steps.positives / 2) / steps.tp[-1], steps.fp[-1]
        return np.asarray(auc + (auc - outranks[level]) * (weight / (total - weight)))

    def _average_precision_without(self, positive: bool, level: Array | slice, weight: Array | float) -> Array:
        """A row's absence moves the precision on its own level and on every lower one."""
        steps = self.steps
        flagged = steps.tp + steps.fp
        shift = -steps.fp / flagged if positive else steps.precision
        if isinstance(level, slice):
            lower = _sums_from(_over(steps.positives * shift, flagged - weight))[1:]
        else:
            lower = _sums_below(steps.positives * shift, flagged, level, np.asarray(weight))
        removed = weight * positive
        own = (steps.positives[level] - removed) * _over(shift[level], flagged[level] - weight)
        change = weight * (lower + own) - removed * steps.precision[level]
        return np.asarray((steps.areas["average_precision"] * steps.tp[-1] + change) / (steps.tp[-1] - removed))


def _sums_from(terms: Array) -> Array:
    """From each position to the end, and last from beyond it."""
    return np.append(np.cumsum(terms[::-1])[::-1], 0)


def _sums_below(parts: Array, totals: Array, level: Array, weight: Array) -> Array:
    """For each row, the sum of `parts / (totals - weight)` over the levels below its own, in linear time.

    Where a total dwarfs the row's weight, that is a short geometric series whose terms all rows share. The totals
    grow, so few pairs of a row and a level are left to sum outright.
    """
    parts, totals, weight = parts / totals[-1], totals / totals[-1], weight / totals[-1]  # so that no power overflows
    start = level + np.intp(1)
    heavy = np.flatnonzero(weight * _DWARFS > totals[level])
    near = np.maximum(np.searchsorted(totals, weight[heavy] * _DWARFS) - start[heavy], 0)
    pair_row = np.repeat(heavy, near)
    pair_level = start[pair_row] + np.arange(len(pair_row)) - np.repeat(np.cumsum(near) - near, near)
    start[heavy] += near

    sums = np.zeros(len(weight))
    for power in range(_SERIES_TERMS, 0, -1):
        sums *= weight
        sums += _sums_from(parts / totals**power).take(start)
    np.add.at(sums, pair_row, _over(parts[pair_level], totals[pair_level] - weight[pair_row]))
    return sums


def _over(part: Array, whole: Array) -> Array:
    return np.asarray(part / np.where(whole > 0, whole, np.inf))


def against_rest(sample: Sample, label: int) -> Sample:
    return replace(sample, truth=(sample.truth == label).view(np.int8), class_count=2)


class _ClassPart(NamedTuple):
    steps: Steps
    left_out: dict[Area, Array]


class OneAgainstRest(Summary[Averages]):
    """Ranks each class that occurs against the others. Rows' effects are summed as it goes, never kept per class."""

    def __init__(self, sample: Sample, scores: Array) -> None:
        self.sample, self.scores = sample, scores
        self.present: list[int] = np.flatnonzero(sample.class_rows).tolist()
        self._known_steps: dict[int, Steps] = {}  # saves a second sort of the classes that the jackknife has ranked

    def whole(self) -> Averages:
        return lambda area, average: np.asarray(np.average(self.areas[area], weights=self._shares(average)))

    def with_misses(self, shares: Array) -> Averages:
        def losing(area: Area, average: Literal["macro", "weighted"]) -> Array:
            return np.asarray(
                self.whole()(area, average) - self.areas[area] * shares[self.present] * self._shares(average)
            )

        return losing

    def left_out(self) -> Iterator[Averages]:
        yield lambda area, average: self._left_out[area, average]

    @lazy
    def steps(self) -> dict[int, Steps]:
        """For each class that occurs."""
        return {label: self._known_steps.get(label) or self.levels(label).steps for label in self.present}

    @lazy
    def areas(self) -> dict[Area, Array]:
        each = [steps.areas for steps in self.steps.values()]
        return {area: np.array([areas[area] for areas in each]) for area in each[0]}

    def levels(self, label: int) -> Levels:
        return Levels(against_rest(self.sample, label), self.scores[label])

    def _shares(self, average: str) -> Array:
        weights = self.sample.class_weights[self.present] if average == "weighted" else np.ones(len(self.present))
        return np.asarray(weights / weights.sum())

    def _part(self, label: int) -> _ClassPart:
        levels = self.levels(label)
        kinds, left_out = levels.kinds(), {}
        for area in levels.steps.areas:
            values = levels.area_left_out(area)
            left_out[area] = values.take(kinds.of_row) if kinds else values
        return _ClassPart(levels.steps, left_out)

    @lazy
    def _left_out(self) -> dict[tuple[Area, str], Array]:
        sample = self.sample
        auc, precision, weighted_auc = np.zeros((3, len(sample)))
        row_weights = sample.weighted(np.ones(len(sample)))
        for start in range(0, len(self.present), CORES):
            labels = self.present[start : start + CORES]
            for label, part in zip(labels, parallel_map(self._part, labels, threads_for(len(sample))), strict=True):
                self._known_steps[label] = part.steps
                own = np.flatnonzero(sample.truth == label)
                if len(own) == 1:  # without its only row, a class leaves the average
                    for values in part.left_out.values():
                        values[own] = 0
                auc += part.left_out["roc_auc"]
                precision += part.left_out["average_precision"]
                weighted_auc += part.left_out["roc_auc"] * sample.class_weights[label]
                weighted_auc[own] -= part.left_out["roc_auc"][own] * row_weights[own]
        classes_left = len(self.present) - (sample.class_rows == 1)[sample.truth]
        return {
            ("roc_auc", "macro"): auc / classes_left,
            ("average_precision", "macro"): precision / classes_left,
            ("roc_auc", "weighted"): weighted_auc / (sample.weight - row_weights),
        }
