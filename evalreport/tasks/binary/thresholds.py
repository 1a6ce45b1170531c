"""Where to cut the scores, and what to expect of that cut on new rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds
from evalreport.stats.rows import Prediction
from evalreport.stats.run import FOLDS, Run
from evalreport.stats.scorer import Estimates, Scorer, as_metrics
from evalreport.tasks.binary.costs import Costs
from evalreport.tasks.binary.cutting import cut_at, own_threshold
from evalreport.tasks.binary.goals import Goal
from evalreport.tasks.binary.sweep import Sweep
from evalreport.tasks.classification.thresholds import thresholds_flagging

CUT_METRICS = ("precision", "recall", "f1", "fpr", "accuracy", "fbeta", "cost")
EXPECTED = ("precision", "recall", "f1", "fbeta", "cost", "mcc")


def can_be_tuned(run: Run) -> bool:
    return run.has("scores") and bool(run.sample.class_rows.all())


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
        costs = self.run.level_totals(self.costs.if_wrong) if self.costs.columns else None
        return Sweep(self.scorer.metrics, flagged_levels, weights, costs)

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
        weights, costs = self._by_fold
        sweeps = (self.sweep.without(weights[fold], None if costs is None else costs[fold]) for fold in range(FOLDS))
        flagged_levels = [sweep.flagged_levels[sweep.nearest(goal)] for sweep in sweeps]
        lowest_flagged = np.append(np.inf, self.run.threshold_levels.lowest)[flagged_levels]
        return self.run.predicting(lambda rows: Prediction((rows.scores >= lowest_flagged[rows.folds]).view(np.int8)))

    @lazy
    def _by_fold(self) -> tuple[Array, Array | None]:
        """The weight and the costs of each fold, class and level."""
        costs = self.run.level_totals(self.costs.if_wrong, by_fold=True) if self.costs.columns else None
        return self.run.level_totals(by_fold=True), costs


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
        expected = dict(scorer.estimates(unseen, EXPECTED)) if unseen else {}
        if unseen and goal.floor and not validation:
            expected |= scorer.for_a_floor().estimates(unseen, [goal.floor[0], goal.metric])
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
