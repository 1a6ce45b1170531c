"""One model's predictions on one sample, reduced once to what the metrics read."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.bins import Bins
from evalreport.stats.counts import NO_ANSWER, ConfusionCells
from evalreport.stats.ranking import Levels, OneAgainstRest
from evalreport.stats.rows import Prediction, Sample

Need = Literal["predictions", "scores", "probabilities", "confidence"]

LACKING: dict[Need, str] = {
    "predictions": "there are no predicted labels",
    "scores": "there are no scores",
    "probabilities": "there are no probabilities",
    "confidence": "there is no confidence in the predicted class",
}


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

    @lazy
    def class_rankings(self) -> OneAgainstRest:
        return OneAgainstRest(self.sample, self.scores)

    @lazy
    def bins(self) -> Bins:
        """Of the positive class's score; with more classes, of the confidence in the predicted one."""
        if self.prediction.confidence is not None:
            return Bins(self.sample, self.prediction.confidence, self.values == self.sample.truth)
        if self.prediction.is_probability:
            return Bins(self.sample, self.scores, self.sample.truth)
        return Bins(self.sample, self.scores, self.sample.truth, float(self.scores.min()), float(self.scores.max()))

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
