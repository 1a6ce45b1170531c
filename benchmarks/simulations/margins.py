"""Non-inferiority rules, such as `f1>=reference-0.01`: how often they pass a true loss, and an equal model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from benchmarks.simulations.power import errors, labels, scores
from benchmarks.simulations.scoring import Pair, compared, percents, rates


def rare_class_lost(rows, lost):
    def draw(random):
        truth = random.choice(3, rows, p=[0.9, 0.09, 0.01])
        old = np.where(random.random(rows) < np.array([0.97, 0.85, 0.8])[truth], truth, truth == 0)
        new = np.where((truth == 2) & (random.random(rows) < lost), 0, old)
        return Pair(truth, old, np.where((truth == 0) & (random.random(rows) < 0.002), old == 0, new))

    return draw


def blind_spot(positives, share):
    def draw(random):
        truth = (np.arange(21 * positives) < positives) * 1
        old = 3 * truth + random.normal(size=len(truth))
        is_missed = (truth == 1) & (random.random(len(truth)) < share)
        return Pair(truth, old, np.where(is_missed, -10, old + random.normal(0, 0.02, len(truth))))

    return draw


def rows_spoilt(rows, share):
    """The new model is the old one, which is always right, but wrong on that share of the rows."""

    def draw(random):
        truth = np.arange(rows) % 2
        return Pair(truth, truth, truth ^ (random.random(rows) < share))

    return draw


def large_errors(rows, share, size):
    def draw(random):
        truth, old, new = errors(rows, 1)(random, False)
        return Pair(truth, old, np.where(random.random(rows) < share, truth + size, new))

    return draw


def equal(draw):
    return lambda random: draw(random, False)


def worse(draw):
    return lambda random: draw(random, True)


class Row(NamedTuple):
    title: str
    task: str
    key: str
    margin: float
    draw: Callable


# fmt: off
LOSSES = [
    Row("Loss 0.05, in a class of 1% of 500 rows", "multiclass", "f1_macro", 0.01, rare_class_lost(500, 0.25)),
    Row("Loss 0.05, in a class of 1% of 2,000 rows", "multiclass", "f1_macro", 0.045, rare_class_lost(2000, 0.25)),
    Row("5% of 30 positives ranked last", "binary", "average_precision", 0.01, blind_spot(30, 0.05)),
    Row("5% of 100 positives ranked last", "binary", "average_precision", 0.04, blind_spot(100, 0.05)),
    Row("2% of 100 positives ranked last", "binary", "roc_auc", 0.019, blind_spot(100, 0.02)),
    Row("ROC AUC 0.85 falls to 0.83, 100 positives", "binary", "roc_auc", 0.02, worse(scores(100, 0.85, 0.83, 0.9))),
    Row("1% of 300 rows turn wrong", "binary", "accuracy", 0.01, rows_spoilt(300, 0.01)),
    Row("1% of 1,000 rows turn wrong", "binary", "accuracy", 0.01, rows_spoilt(1000, 0.01)),
    Row("RMSE 1 rises to 1.1, 200 rows", "regression", "rmse", 0.1, worse(errors(200, 1.1))),
    Row("RMSE 1 rises to 1.11 by 1% of 200 rows", "regression", "rmse", 0.1, large_errors(200, 0.01, 5)),
]
EQUALS = [
    Row("Equal, 1,000 positives", "binary", "roc_auc", 0.01, equal(scores(1000, 0.85, 0.85, 0.9))),
    Row("Equal, 1,000 positives", "binary", "average_precision", 0.025, equal(scores(1000, 0.85, 0.85, 0.9))),
    Row("Equal, 1,000 positives", "binary", "f1", 0.03, equal(labels(1000, 0.9, 0.9, 10, 1.6))),
    Row("Equal, 20,000 rows", "multiclass", "f1_macro", 0.015, rare_class_lost(20_000, 0)),
    Row("Equal, 2,000 rows", "regression", "rmse", 0.04, equal(errors(2000, 1))),
]
# fmt: on


def measured(row, trials):
    """How often the plain bound passes, and how often the guarded one that the rules use."""

    def trial(random):
        found = compared(row.task, row.key, row.draw(random))
        return [bound is not None and bound >= -row.margin for bound in (found.least_gain, found.least_gain_guarded)]

    return rates(trial, trials)


def table(trials):
    yield "Setting", "Metric", "Margin", "The plain interval passes, %", "The rule passes, %"
    for row in (*LOSSES, *EQUALS):
        yield row.title, f"`{row.key}`", row.margin, *percents(measured(row, trials))
