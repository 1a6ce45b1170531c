"""Where to cut the scores, and what to expect of that cut on new rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer, as_metrics
from evalreport.tasks.binary.costs import Costs
from evalreport.tasks.binary.cutting import cut_at, own_threshold, thresholds_flagging
from evalreport.tasks.binary.goals import Goal
from evalreport.tasks.binary.sweep import Sweep

FOLDS = 5
CUT_METRICS = ("precision", "recall", "f1", "fpr", "accuracy", "fbeta", "cost")
EXPECTED = ("precision", "recall", "f1", "fbeta", "cost", "mcc")


def can_be_tuned(run: Run) -> bool:
    return run.has("scores") and bool(run.sample.class_rows.all())


def cross_fitting_folds(run: Run) -> Array:
    """Seeded, and dealt out by score, so that the file's order matters only among ties that differ in weight or group.

    Positives are spread evenly, and a group stays together.
    """
    sample, random = run.sample, np.random.default_rng(0)
    if sample.groups is None:
        order, truth = run.threshold_levels.order, sample.truth
    else:
        order, truth = np.argsort(np.bincount(sample.groups, run.scores)), np.bincount(sample.groups, sample.truth)
    is_positive = truth.take(order) > 0
    positives, dealt = np.count_nonzero(is_positive), np.empty(len(order), np.int8)
    dealt[is_positive] = random.permutation(positives) % FOLDS
    dealt[~is_positive] = random.integers(FOLDS, size=len(order) - positives, dtype=np.int8)
    folds = np.empty_like(dealt)
    folds[order] = dealt
    return folds if sample.groups is None else folds[sample.groups]


@dataclass(frozen=True, eq=False)
class Tuner:
    """Chooses thresholds on the rows of one run."""

    run: Run
    costs: Costs
    scorer: Scorer

    @lazy
    def sweep(self) -> Sweep:
        levels = self.run.threshold_levels
        flagged_levels = np.append(0, np.flatnonzero(levels.steps.positives) + 1)
        weights = np.stack([levels.steps.negatives, levels.steps.positives])
        costs = self._cost_sums(levels.level_kinds.of_row, weights.shape)
        return Sweep(self.scorer.metrics, flagged_levels, weights, costs)

    def _cost_sums(self, cell_of_row: Array, shape: tuple[int, ...]) -> Array | None:
        if not self.costs.columns:
            return None
        sample = self.run.sample
        return np.bincount(cell_of_row, sample.weighted(self.costs.if_wrong(sample)), math.prod(shape)).reshape(shape)

    def cuts(self, indices: Array) -> list[Cut]:
        counts = self.sweep.counts_at(indices)
        thresholds = thresholds_flagging(self.run.threshold_levels, self.sweep.flagged_levels[indices])
        cells = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=-1).reshape(-1, 2, 2)
        values = np.stack([self.sweep.values(key, indices) for key in CUT_METRICS], axis=-1)
        defined = np.where(np.isnan(values), np.array(None), values).tolist()
        return [
            Cut(threshold, matrix, dict(zip(CUT_METRICS, row, strict=True)))
            for threshold, matrix, row in zip(
                thresholds.tolist(), self.run.sample.as_counts(cells), defined, strict=True
            )
        ]

    def best_cut(self, goal: Goal) -> Cut | None:
        best = self.sweep.best(goal)
        return None if best is None else self.cuts(np.array([best]))[0]

    def cross_fitted(self, goal: Goal) -> Run | None:
        """Each fold labelled by the cut that is best on the other folds. None if a class has too few rows for that."""
        if self.run.sample.class_support.min() < FOLDS:
            return None
        cell_of_row, weights, costs = self._folds
        flagged = np.zeros(weights.shape, np.int8)
        for fold in range(FOLDS):
            sweep = self.sweep.without(weights[fold], None if costs is None else costs[fold])
            flagged[fold, :, : sweep.flagged_levels[sweep.nearest(goal)]] = 1
        return replace(self.run, prediction=Prediction(flagged.ravel().take(cell_of_row)))

    @lazy
    def _folds(self) -> tuple[Array, Array, Array | None]:
        """Each row's cell of fold, class and level; and the weight and the costs in each cell."""
        shape = (FOLDS, *self.sweep.weights.shape)
        cell_of_row = cross_fitting_folds(self.run) * np.intp(self.sweep.weights.size)
        cell_of_row += self.run.threshold_levels.level_kinds.of_row
        weights = self.run.sample.tally(cell_of_row, math.prod(shape)).reshape(shape)
        return cell_of_row, weights, self._cost_sums(cell_of_row, shape)


def as_cut(labelled: Run, threshold: float, scorer: Scorer) -> Cut:
    """What a run's labels give."""
    counts, estimates = labelled.confusion.counts, scorer.estimates(labelled, CUT_METRICS, with_interval=())
    cells = labelled.sample.as_counts(np.array([[counts.tn, counts.fp], [counts.fn, counts.tp]]))
    return Cut(threshold, cells, {key: each.value for key, each in estimates.items()})


def thresholds_of(
    name: str, current: Estimates, test: Tuner, validation: Tuner | None, goals: Sequence[Goal]
) -> Thresholds:
    """Where there are validation rows, no threshold is chosen on the test rows."""
    run, scorer = test.run, test.scorer

    def operating_point(goal: Goal) -> OperatingPoint:
        tuned, target = (validation or test).best_cut(goal), goal.floor[1] if goal.floor else None
        unseen = None  # the run, labelled by thresholds that were not chosen on the rows that they label
        if tuned and validation:
            unseen = cut_at(run, tuned.threshold)
            tuned = as_cut(unseen, tuned.threshold, scorer)
        elif tuned:
            unseen = test.cross_fitted(goal)
        expected = scorer.estimates(unseen, EXPECTED) if unseen else {}
        comparisons = [
            scorer.judge(key, [scorer.test(key, ("cross-fitted", expected[key]), (name, current[key]))])[0]
            for key in goal.compared
            if expected
        ]
        return OperatingPoint(goal.name, target, tuned, as_metrics(expected), comparisons)

    points = [operating_point(goal) for goal in goals]
    cuts = [*test.cuts(test.sweep.stops()), *(point.tuned for point in points if point.tuned)]
    if (own := own_threshold(run)) is not None:
        cuts.append(as_cut(run, own, scorer))
    ordered = sorted({cut.threshold: cut for cut in cuts}.items())
    position = next((index for index, (threshold, _) in enumerate(ordered) if threshold == own), None)
    return Thresholds([cut for _, cut in ordered], position, points, "validation" if validation else "test")
