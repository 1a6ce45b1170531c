"""One model's predictions on one sample, reduced once to what the metrics read.

Rows that do not fit in memory give a run with the same summaries and methods, but no arrays. So arrays such as `scores`
and `sample.truth` are read only inside a function that is handed to a method here, and which may see just one batch.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.bins import Bins
from evalreport.stats.counts import NO_ANSWER, ConfusionCells
from evalreport.stats.jackknife import Summary
from evalreport.stats.means import Loss, Mean, Means
from evalreport.stats.quantiles import Quantiles
from evalreport.stats.ranking import Levels, OneAgainstRest, against_rest
from evalreport.stats.rows import Prediction, Sample, rows_by_class

Need = Literal["predictions", "scores", "probabilities", "confidence"]
Names = TypeVar("Names")

LACKING: dict[Need, str] = {
    "predictions": "there are no predicted labels",
    "scores": "there are no scores",
    "probabilities": "there are no probabilities",
    "confidence": "there is no confidence in the predicted class",
}

FOLDS = 5  # of cross-fitting: each threshold is chosen on four fifths of the rows, which is nearly all


def truth_of(run: "Run") -> Array:
    return run.sample.truth


@dataclass(frozen=True, eq=False)
class Run:
    sample: Sample
    prediction: Prediction

    def has(self, need: Need) -> bool:
        return {
            "predictions": self.prediction.values is not None,
            "scores": self.prediction.scores is not None,
            "probabilities": self.prediction.is_probability,
            "confidence": self.prediction.confidence is not None,
        }[need]

    def on(self, sample: Sample, rows: Array) -> Self:
        """This run on some of its rows, whose sample the caller shares between runs."""
        return replace(self, sample=sample, prediction=self.prediction.take(rows))

    def predicting(self, predict: Callable[["Run"], Prediction]) -> "Run":
        """Another run on the same rows, such as a baseline or this one at another threshold."""
        return replace(self, prediction=predict(self))

    def where(self, is_chosen: Callable[["Run"], Array]) -> "Run":
        """This run on some of its rows, which no other run shares."""
        rows = np.flatnonzero(is_chosen(self))
        return self.on(self.sample.take(rows), rows)

    def excerpt(self, pick: Callable[["Run"], Array], names: Names) -> tuple["Run", Names]:
        """Rows that may be read outright, and their names. Among them `pick` finds the same rows as among all."""
        return self, names

    def excerpt_beside(
        self, other: "Run", pick: Callable[["Run", "Run"], Array], names: Sequence[Names]
    ) -> list[tuple["Run", Names]]:
        """The same rows of both runs, with each one's names. Nothing if they are never read side by side."""
        return list(zip((self, other), names, strict=True))

    def against_rest(self, label: int) -> "Run":
        """Its labels, as an answer to whether each row is of that class."""
        flagged = Prediction((self.answers == label).view(np.int8))
        return replace(self, sample=against_rest(self.sample, label), prediction=flagged)

    def each_against_rest(self) -> Iterator["Run"]:
        """For each class's precision, recall and F1. Of many classes, each run holds only the rows that are of its
        class or were predicted to be: no other row moves those, and so together they cost about one pass."""
        sample, answers, size = self.sample, self.answers, self.sample.class_count
        if size == 2:  # the positive class's intervals are then the very ones in the scorecard
            yield from (self.against_rest(0), self)
            return
        members = rows_by_class(sample.truth, np.arange(len(sample)), size)
        strangers = rows_by_class(answers, np.flatnonzero(answers != sample.truth), size)
        labelled = Run(sample, Prediction(answers))
        for label, parts in enumerate(zip(members, strangers, strict=True)):
            rows = np.concatenate(parts) if any(map(len, parts)) else np.zeros(1, int)  # any row shows that it has none
            yield labelled.on(sample.take(rows), rows).against_rest(label)

    def total(self, of_rows: Callable[["Run"], Array], combine: np.ufunc = np.add) -> Array:
        """A few numbers about all the rows, where `combine` makes those of two batches into those of both."""
        return of_rows(self)

    def total_beside(self, other: "Run", of_rows: Callable[["Run", "Run"], Array]) -> Array | None:
        """Sums over the rows of two comparable runs. None if they are never read side by side."""
        return of_rows(self, other)

    def extremes(self, values: Loss) -> tuple[float, float]:
        def ends(rows: Run) -> Array:
            found = values(rows)
            return np.array([-float(found.min()), found.max()])

        minus_lowest, highest = self.total(ends, np.maximum).tolist()
        return -minus_lowest, highest

    def predicts_like(self, other: "Run") -> bool:
        return self.prediction.equals(other.prediction)

    @property
    def sampled(self) -> "Run":
        """Rows that may be read outright: all of them, or a large random sample."""
        return self

    def means(self) -> Summary[Mean]:
        return Means(self)

    def quantiles(self, values: Loss) -> Quantiles:
        return Quantiles(self.sample, values(self))

    def centred(self, values: Loss) -> Array:
        """Near their mean, so that their variance loses no digits; exactly zero for a constant."""
        return self.sample.centred_truth if values is truth_of else self.sample.centred(values(self))

    def support_of_label(self, label: int) -> float:
        """The number of equal, independent rows that those predicted as this class are worth."""
        return self.sample.support_of(self.answers == label)

    def support_of_bins(self, start: int, end: int) -> float:
        return self.sample.support_of(self.bins.holds(start, end))

    @property
    def values(self) -> Array:
        assert self.prediction.values is not None
        return self.prediction.values

    @property
    def scores(self) -> Array:
        assert self.prediction.scores is not None
        return self.prediction.scores

    @lazy
    def confusion(self) -> ConfusionCells:
        return ConfusionCells(self.sample, self.answers)

    @lazy
    def answers(self) -> Array:
        """The predicted labels, with `NO_ANSWER` where the model abstained. Compare these with the truth."""
        abstained = self.prediction.abstained
        return self.values if abstained is None else np.where(abstained, np.int8(NO_ANSWER), self.values)

    @lazy
    def threshold_levels(self) -> Levels:
        return Levels(self.sample, self.scores)

    @lazy
    def ranking_levels(self) -> Levels:
        ranked_by = self.prediction.ranked_by
        return self.threshold_levels if ranked_by is None else Levels(self.sample, ranked_by)

    def level_totals(self, amount: Loss | None = None, by_fold: bool = False) -> Array:
        """The rows' weight, times an amount if there is one: by fold if asked, then by class and threshold level."""
        shape, cells = (2, len(self.threshold_levels.rows)), self.threshold_levels.level_kinds.of_row
        if by_fold:
            cells = self.folds * np.intp(math.prod(shape)) + cells
        amounts = self.sample.weights if amount is None else self.sample.weighted(amount(self))
        totals = np.bincount(cells, amounts, math.prod(shape) * (FOLDS if by_fold else 1)).astype(float, copy=False)
        return totals.reshape(-1, *shape) if by_fold else totals.reshape(shape)

    @lazy
    def folds(self) -> Array:
        """Seeded, and dealt by score, so that the file's order matters only among ties that differ in weight or group.

        Positives are spread evenly, and a group stays together.
        """
        groups, random = self.sample.groups, np.random.default_rng(0)
        if groups is None:
            order, truth = self.threshold_levels.order, self.sample.truth
        else:
            order, truth = np.argsort(np.bincount(groups, self.scores)), np.bincount(groups, self.sample.truth)
        is_positive = truth.take(order) > 0
        positives, dealt = np.count_nonzero(is_positive), np.empty(len(order), np.int8)
        dealt[is_positive] = random.permutation(positives) % FOLDS
        dealt[~is_positive] = random.integers(FOLDS, size=len(order) - positives, dtype=np.int8)
        folds = np.empty_like(dealt)
        folds[order] = dealt
        return folds if groups is None else folds[groups]

    @lazy
    def class_rankings(self) -> OneAgainstRest:
        return OneAgainstRest(self.sample, self.scores)

    @lazy
    def bins(self) -> Bins:
        return self.bins_between(*self.binned_range)

    @property
    def binned_range(self) -> tuple[float, float]:
        is_probability = self.has("confidence") or self.has("probabilities")
        return (0.0, 1.0) if is_probability else (float(self.scores.min()), float(self.scores.max()))

    def bins_between(self, low: float, high: float) -> Bins:
        """Of the positive class's score; with more classes, of the confidence in the predicted one."""
        if self.prediction.confidence is not None:
            return Bins(self.sample, self.prediction.confidence, self.values == self.sample.truth, low, high)
        return Bins(self.sample, self.scores, self.sample.truth, low, high)

    @lazy
    def errors(self) -> Array:
        return np.asarray(self.values - self.sample.truth)

    @lazy
    def score_of_truth(self) -> Array:
        return self.scores[self.sample.truth, np.arange(len(self.sample))]

    @lazy
    def place_of_truth(self) -> Array:
        """How many classes rank above the true one. Of tied classes the later wins, as in scikit-learn."""
        place = np.zeros(len(self.sample), np.int16)
        for label, scores in enumerate(self.scores):
            place += (scores > self.score_of_truth) | ((scores == self.score_of_truth) & (self.sample.truth < label))
        return place
