"""Where to cut the scores, and what to expect of that cut on new rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalreport.common.arrays import Array
from evalreport.options import Options
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds
from evalreport.stats.counts import Counts
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer, as_metrics

FOLDS = 5
SLIDER_STOPS = 50
CUT_METRICS = ("precision", "recall", "f1", "fpr", "accuracy", "fbeta", "cost")
CROSS_FITTED = ("precision", "recall", "f1", "fbeta", "cost", "mcc")
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Goal:
    name: Literal["f1", "fbeta", "cost", "min_precision", "min_recall"]
    metric: str
    floor: tuple[str, float] | None = None  # another metric, and the least that it must reach

    @property
    def compared(self) -> tuple[str, ...]:
        """F1 ignores true negatives, so even a sound model gains on it by flagging more. On MCC it does not."""
        return ("f1", "mcc") if self.name == "f1" else (self.metric,)


def goals_of(options: Options) -> list[Goal]:
    """Those that the user asked for come first."""
    goals = []
    if options.cost_fp is not None or options.cost_fn is not None:
        goals.append(Goal("cost", "cost"))
    if options.min_precision is not None:
        goals.append(Goal("min_precision", "recall", ("precision", options.min_precision)))
    if options.min_recall is not None:
        goals.append(Goal("min_recall", "precision", ("recall", options.min_recall)))
    return [*goals, Goal("f1", "f1") if options.beta is None else Goal("fbeta", "fbeta")]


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


def shortest_between(below: float, at: float) -> float:
    """The number with the fewest digits that is above `below` and at most `at`.

    Many models compute in single precision, where 0.7 is 0.69999999; it must not flag that score by accident.
    """
    middle = below / 2 + at / 2
    floor = np.float32(below) if np.float32(below) < np.float32(at) else np.float64(below)
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((number for number in (0.5, 0.0, *rounded) if floor < number and below < number <= at), at)


class Sweep:
    """The cuts worth trying: above every score, and at each score that a positive has. No other can be better."""

    def __init__(self, run: Run, scorer: Scorer) -> None:
        self.run, self.scorer, self.levels = run, scorer, run.threshold_levels
        self.ends = np.append(0, np.flatnonzero(self.levels.steps.positives) + 1)  # how many levels each cut flags
        self.counts = self._counts(self.levels.steps.positives, self.levels.steps.negatives)

    def _counts(self, positives: Array, negatives: Array) -> Counts:
        tp, fp = (np.append(0, np.cumsum(weights)) for weights in (positives, negatives))
        return Counts.of_cells(tp[self.ends], fp[self.ends], tp[-1] - tp[self.ends], fp[-1] - fp[self.ends])

    def best(self, goal: Goal, counts: Counts) -> int | None:
        """Of equally good cuts, the highest."""
        metric = self.scorer.metrics[goal.metric]
        merit = metric.merit(metric.formula(counts))
        allowed = ~np.isnan(merit)
        if goal.floor:
            allowed &= self.scorer.metrics[goal.floor[0]].formula(counts) >= goal.floor[1] - _ROUNDING
        if not allowed.any():
            return None
        top = merit[allowed].max()
        return int((allowed & (merit >= top - _ROUNDING * abs(top))).argmax())

    def threshold(self, cut: int) -> float:
        end, levels = self.ends[cut], self.levels
        lowest, highest = float(levels.lowest[-1]), float(levels.highest[0])
        below = float(levels.highest[end]) if end < len(levels.rows) else lowest - (abs(lowest) or 1) / 100
        return shortest_between(below, float(levels.lowest[end - 1]) if end else highest + (abs(highest) or 1) / 100)

    def cuts(self, indices: list[int]) -> list[Cut]:
        c = self.counts
        chosen = Counts.of_cells(c.tp[indices], c.fp[indices], c.fn[indices], c.tn[indices])
        return _as_cuts([self.threshold(index) for index in indices], chosen, self.run.sample, self.scorer)

    def held_out_labels(self, folds: Array) -> Callable[[Goal], Array]:
        """Labels for each fold from the cut that is best on the other folds."""
        size, kind = len(self.levels.rows), self.levels.level_kinds.of_row
        cell = folds * np.intp(2 * size)
        cell += kind
        weights = self.run.sample.tally(cell, FOLDS * 2 * size).reshape(FOLDS, 2, size)

        def labels(goal: Goal) -> Array:
            flagged = np.zeros((FOLDS, 2, size), np.int8)
            for fold in range(FOLDS):
                negatives, positives = (weights.sum(axis=0) - weights[fold]).clip(0)
                counts = self._counts(positives, negatives)
                cut = self.best(goal, counts)
                if cut is None:  # out of reach without this fold: come as near as possible
                    cut = self.best(Goal(goal.name, "precision"), counts) or 0
                flagged[fold, :, : self.ends[cut]] = 1
            return np.asarray(flagged.ravel().take(cell))

        return labels


def _as_cuts(thresholds: list[float], counts: Counts, sample: Sample, scorer: Scorer) -> list[Cut]:
    cells = np.stack([counts.tn, counts.fp, counts.fn, counts.tp], axis=-1).reshape(-1, 2, 2)
    values = np.stack([scorer.metrics[key].formula(counts) for key in CUT_METRICS], axis=-1).reshape(len(cells), -1)
    return [
        Cut(
            threshold,
            matrix,
            {key: None if value != value else value for key, value in zip(CUT_METRICS, row, strict=True)},
        )
        for threshold, matrix, row in zip(thresholds, sample.as_counts(cells), values.tolist(), strict=True)
    ]


def own_threshold(run: Run) -> float | None:
    """The cut that gives the run's labels, if there is one."""
    if run.prediction.threshold is not None or not run.has("predictions"):
        return run.prediction.threshold
    flagged = run.values == 1
    at, below = run.scores.min(where=flagged, initial=np.inf), run.scores.max(where=~flagged, initial=-np.inf)
    return shortest_between(float(below), float(at)) if below < at and np.isfinite([below, at]).all() else None


def thresholds_of(name: str, run: Run, current: Estimates, goals: list[Goal], scorer: Scorer) -> Thresholds | None:
    if not run.has("scores") or not run.sample.class_rows.all():
        return None
    sweep = Sweep(run, scorer)
    can_cross_fit = run.sample.class_support.min() >= FOLDS
    held_out = sweep.held_out_labels(cross_fitting_folds(run)) if can_cross_fit else None

    def operating_point(goal: Goal) -> OperatingPoint:
        best, target = sweep.best(goal, sweep.counts), goal.floor[1] if goal.floor else None
        tuned = None if best is None else sweep.cuts([best])[0]
        if tuned is None or held_out is None:
            return OperatingPoint(goal.name, target, tuned, {}, [])
        estimates = scorer.estimates(replace(run, prediction=Prediction(held_out(goal))), CROSS_FITTED)
        comparisons = [
            scorer.judge(key, [scorer.test(key, ("cross-fitted", estimates[key]), (name, current[key]))])[0]
            for key in goal.compared
        ]
        return OperatingPoint(goal.name, target, tuned, as_metrics(estimates), comparisons)

    points = [operating_point(goal) for goal in goals]
    tp = sweep.counts.tp
    stops = np.searchsorted(tp, np.linspace(0, tp[-1], SLIDER_STOPS + 1)[1:] * (1 - _ROUNDING))
    cuts = [*sweep.cuts(sorted(set(stops.tolist()))), *(point.tuned for point in points if point.tuned)]
    if (own := own_threshold(run)) is not None:
        cuts += _as_cuts([own], run.confusion.counts, run.sample, scorer)
    ordered = sorted({cut.threshold: cut for cut in cuts}.items())
    position = next((index for index, (threshold, _) in enumerate(ordered) if threshold == own), None)
    return Thresholds([cut for _, cut in ordered], position, points)
