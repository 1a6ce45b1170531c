"""Scoring arrays as a report does, without the time that reading and describing them takes."""

from typing import NamedTuple

import numpy as np

from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.binary import metrics as binary
from evalreport.tasks.multiclass import metrics as multiclass
from evalreport.tasks.regression import metrics as regression

SEED = 2027
SCORERS = {
    task: Scorer({metric.key: metric for metric in declared.METRICS}, 0.95)
    for task, declared in {"binary": binary, "multiclass": multiclass, "regression": regression}.items()
}


class Pair(NamedTuple):
    """A test set, and what two models said about it."""

    truth: np.ndarray
    old: np.ndarray
    new: np.ndarray


def estimate(task, key, sample, *seeds):
    """Each seed is an array of what the metric reads: scores, labels or measurements."""
    scorer = SCORERS[task]
    reads_scores = scorer.metrics[key].family.needs != "predictions"
    predictions = [Prediction(scores=each, is_probability=True) if reads_scores else Prediction(each) for each in seeds]
    return scorer.estimate(key, [Run(sample, prediction) for prediction in predictions])


def comparison(task, key, new, old):
    scorer = SCORERS[task]
    return scorer.judge(key, [scorer.test(key, ("new", new), ("old", old))])[0]


def sample_of(task, truth, *predicted, **more):
    classes = int(np.max([truth, *predicted])) + 1 if task == "multiclass" else {"binary": 2, "regression": 0}[task]
    return Sample(truth, classes, **more)


def compared(task, key, pair):
    sample = sample_of(task, *pair)
    return comparison(task, key, estimate(task, key, sample, pair.new), estimate(task, key, sample, pair.old))


def is_decided(found):
    return found.verdict in ("better", "worse")


def rates(trial, trials):
    """The mean of each thing that a trial returns, over seeded trials. NaN is left out."""
    random = np.random.default_rng(SEED)
    with np.errstate(all="ignore"):
        return np.nanmean(np.array([trial(random) for _ in range(trials)], float), axis=0)


def percents(shares):
    return [f"{100 * share:.1f}" for share in shares]
