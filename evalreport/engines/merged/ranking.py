"""Ranking metrics from counts on a grid of scores, with a bound on what the grid can hide."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.engines.merged.grid import Grid
from evalreport.engines.merged.questions import Question
from evalreport.engines.merged.rows import BUCKETS, Rows
from evalreport.engines.merged.sample import ABSENT
from evalreport.engines.merged.summaries import OfBuckets
from evalreport.engines.merged.sums import Sums
from evalreport.stats.means import Loss
from evalreport.stats.ranking import Area, Areas, Averages, Levels, OneAgainstRest, Steps
from evalreport.stats.run import FOLDS, Run

if TYPE_CHECKING:
    from evalreport.engines.merged.run import MergedRun

TOLERANCE = 1e-5  # a fiftieth of the last digit that a report prints
LEVELS = 2**18  # of a run's grid, if memory allows; well placed, they keep the bound under the tolerance


@dataclass(frozen=True)
class Ranked:
    """Which scores rank which class against the rest."""

    by: Literal["scores", "ranked_by", "class_scores"]
    label: int = 1

    def scores(self, run: Run) -> Array:
        return np.asarray(run.scores[self.label] if self.by == "class_scores" else getattr(run.prediction, self.by))

    def is_positive(self, run: Run) -> Array:
        return np.asarray(run.sample.truth == self.label)


@dataclass(frozen=True, eq=False)
class GridSteps(Steps):
    """On a level that holds several scores, the order of the rows is unknown. They are taken to be evenly mixed."""

    is_mixed: Array
    row_weight: Array  # of a typical positive on each level

    @lazy
    def areas(self) -> dict[Area, Array]:
        return Steps(self.positives, self.negatives).areas | {
            "average_precision": (self.positives * self._typical_precision()).sum() / self.positives.sum()
        }

    def _typical_precision(self) -> Array:
        """Half of a level's other rows come after a positive on it."""
        tp = self.tp - self.is_mixed * (self.positives - self.row_weight) / 2
        return np.asarray(tp / (tp + self.fp - self.is_mixed * self.negatives / 2))

    def bound(self) -> float:
        """How far any order within the levels could move ROC AUC, average precision or KS."""
        if not self.tp[-1] or not self.fp[-1]:
            return 0.0
        at = np.flatnonzero(self.is_mixed & (self.positives > 0))
        tp, fp, positives, negatives = self.tp[at], self.fp[at], self.positives[at], self.negatives[at]
        tp_before, fp_before, typical = tp - positives, fp - negatives, self._typical_precision()[at]
        roc_auc = (positives * negatives).sum() / (2 * self.tp[-1] * self.fp[-1])
        reach = np.maximum(tp / (tp + fp_before) - typical, typical - _over(tp_before, tp_before + fp))
        average_precision = (positives * reach).sum() / self.tp[-1]
        gaps = np.maximum(tp / self.tp[-1] - fp_before / self.fp[-1], fp / self.fp[-1] - tp_before / self.tp[-1])
        return float(max(roc_auc, average_precision, gaps.max(initial=0) - self.widest_gap()))


def _over(part: Array, whole: Array) -> Array:
    """With no false alarm so far, precision is 1."""
    return np.asarray(np.divide(part, whole, out=np.ones(len(part)), where=whole > 0))


class MergedLevels(OfBuckets[Areas], Levels):
    """One pass counts the rows on each level. That gives each kind of row its effect, which the next sums by bucket."""

    steps: GridSteps

    def __init__(self, run: "MergedRun", ranked: Ranked) -> None:
        self.run, self.sample, self.ranked = run, run.sample, ranked
        self._count_on(run.score_grid(ranked))
        has_room = run.address.part is None and 2 * run.setting.levels >= LEVELS
        if has_room and not self._counted.is_guess and self.steps.bound() > TOLERANCE:
            self._count_on(run.grid((ranked, "refined"), lambda _: self._refined()))

    def _refined(self) -> Grid:
        """The sample placed the levels badly, as it does if it holds few positives. The counts do better."""
        rising = (each[::-1] for each in (self.lowest, self.highest, self.steps.positives, self.steps.negatives))
        lows, highs, positives, negatives = rising
        return Grid(lows[:0]).refined(lows, highs, positives, negatives, self.run.setting.levels)

    def _count_on(self, grid: Grid) -> None:
        run, self.grid = self.run, grid
        self._counted = totals = run.ask(("levels", grid), lambda: partial(_count_levels, grid, self.ranked))
        rows = totals["rows"].reshape(2, -1)
        self._used = np.flatnonzero(rows.any(axis=0))[::-1]
        self._kind_rows = rows[:, self._used]
        self.lowest, self.highest = totals["lowest"][self._used], totals["highest"][self._used]
        negatives, positives = self._kind_rows if run.sample.weights is None else self._on_used(totals["weights"])
        row_weight = positives / np.maximum(self._kind_rows[1], 1)
        self.steps = GridSteps(positives, negatives, self.lowest < self.highest, row_weight)

    @property
    def rows(self) -> Array:  # type: ignore[override]
        return np.asarray(self._kind_rows.sum(axis=0), np.int64)

    def _on_used(self, totals: Array) -> Array:
        return totals.reshape(-1, len(self.grid))[:, self._used]

    def tally(self, amount: Loss | None, by_fold: bool) -> Array:
        """Always gathered by fold, since whoever wants one of the two soon wants the other."""
        totals = self.run.ask(
            ("by fold", self.grid, amount), lambda: partial(_add_by_fold, self.grid, self.ranked, amount)
        )
        folded = self._on_used(totals["amounts"]).reshape(FOLDS, 2, -1)
        return folded if by_fold else np.asarray(folded.sum(axis=0))

    def left_out(self) -> Iterator[Areas]:
        yield lambda area: self.steps.areas[area] - self.bucket_effects(area)

    def bucket_effects(self, area: Area) -> Array:
        sample = self.run.sample
        by_class = self._effects_by_bucket[area].reshape(BUCKETS, 2)[sample.buckets]
        return np.asarray((by_class * sample.leverage_of(self.ranked.label)).sum(axis=1))

    @lazy
    def _effects_by_bucket(self) -> Sums:
        def question() -> Question:
            return partial(_add_effects, self.grid, self.ranked, self._effects())

        return self.run.ask(("effects", self.grid), question, after=self._counted)

    def _effects(self) -> dict[Area, Array]:
        """For each kind of row on the grid, and each unit of its weight."""
        effects = {area: np.zeros((2, len(self.grid)), np.float32) for area in self.steps.areas}
        for is_positive, weights in enumerate((self.steps.negatives, self.steps.positives)):
            levels = np.flatnonzero(weights)
            weight = weights[levels] / self._kind_rows[is_positive, levels]
            for area, value in self.steps.areas.items():
                if self.sample.weights is None:
                    without = self.area_without(area, bool(is_positive), slice(None), 1.0)[levels]
                else:
                    without = self.area_without(area, bool(is_positive), levels, weight)
                effects[area][is_positive, self._used[levels]] = (value - without) / weight
        return effects


def _kinds(grid: Grid, ranked: Ranked, rows: Rows) -> Array:
    return np.asarray(rows.levels_on(grid, ranked.scores) + ranked.is_positive(rows) * len(grid))


def _count_levels(grid: Grid, ranked: Ranked, rows: Rows, sums: Sums) -> None:
    kinds = _kinds(grid, ranked, rows)
    sums.tally("rows", kinds, 2 * len(grid))
    if rows.sample.weights is not None:
        sums.tally("weights", kinds, 2 * len(grid), rows.sample.weights)
    sums.extremes(rows.levels_on(grid, ranked.scores), len(grid), ranked.scores(rows))


def _add_by_fold(grid: Grid, ranked: Ranked, amount: Loss | None, rows: Rows, sums: Sums) -> None:
    amounts = rows.sample.weights if amount is None else rows.sample.weighted(amount(rows))
    sums.tally("amounts", rows.folds * (2 * len(grid)) + _kinds(grid, ranked, rows), FOLDS * 2 * len(grid), amounts)


def _add_effects(grid: Grid, ranked: Ranked, effects: dict[Area, Array], rows: Rows, sums: Sums) -> None:
    kinds, cells = _kinds(grid, ranked, rows), rows.buckets * 2 + ranked.is_positive(rows)
    for area, by_kind in effects.items():
        sums.tally(area, cells, BUCKETS * 2, rows.sample.weighted(by_kind.take(kinds)))


class MergedOneAgainstRest(OfBuckets[Averages], OneAgainstRest):
    def __init__(self, run: "MergedRun") -> None:
        # Of every class, since the sample that guesses the first answers may lack some.
        self._levels = [run.levels(Ranked("class_scores", label)) for label in range(run.sample.class_count)]
        super().__init__(run.sample, ABSENT)
        self.run = run

    def levels(self, label: int) -> MergedLevels:
        return self._levels[label]

    def left_out(self) -> Iterator[Averages]:
        def without_each_bucket(area: Area, average: str) -> Array:
            sample, effects = self.run.sample, [self._levels[label].bucket_effects(area) for label in self.present]
            # Without its only row a class leaves the average, which that row then does not move.
            left = self.areas[area] - np.nan_to_num(np.column_stack(effects), posinf=0, neginf=0)
            if average == "macro":
                return np.asarray(left.mean(axis=1))
            weights = (sample.class_weights - sample.bucket_class_weights)[:, self.present]
            return np.asarray((left * weights).sum(axis=1) / weights.sum(axis=1))

        yield without_each_bucket
