"""Our verdicts beside the standard test's, on the same data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from benchmarks.simulations import standard
from benchmarks.simulations.scoring import Pair, compared, is_decided, percents, rates


def related(random, rows, correlation):
    first, second = random.normal(size=(2, rows))
    return first, correlation * first + (1 - correlation**2) ** 0.5 * second


def scores(positives, old_auc, new_auc, correlation, negatives_each=10):
    def draw(random, is_better):
        truth = (np.arange((1 + negatives_each) * positives) < positives) * 1
        gaps = 2**0.5 * ndtri([old_auc, new_auc if is_better else old_auc])
        noises = related(random, len(truth), correlation)
        return Pair(truth, *(noise + gap * truth for noise, gap in zip(noises, gaps, strict=True)))

    return draw


def labels(positives, old_auc, new_auc, negatives_each, cut):
    def draw(random, is_better):
        truth, old, new = scores(positives, old_auc, new_auc, 0.8, negatives_each)(random, is_better)
        return Pair(truth, (old > cut) * 1, (new > cut) * 1)

    return draw


def errors(rows, smaller):
    def draw(random, is_better):
        truth, (old, new) = random.normal(0, 2, rows), related(random, rows, 0.8)
        return Pair(truth, truth + old, truth + new * (smaller if is_better else 1))

    return draw


class Row(NamedTuple):
    title: str
    task: str
    key: str
    draw: Callable
    test_name: str
    test: Callable


def auc_row(positives, old, new, correlation):
    title = f"ROC AUC {old} and {new}, {positives} positives, scores correlated {correlation}"
    return Row(title, "binary", "roc_auc", scores(positives, old, new, correlation), "DeLong", standard.delong)


ROWS = [
    auc_row(25, 0.85, 0.9, 0.9),
    auc_row(50, 0.9, 0.92, 0.95),
    auc_row(50, 0.85, 0.86, 0.99),
    auc_row(60, 0.98, 0.995, 0.7),
    Row(
        "Average precision, 25 positives",
        "binary",
        "average_precision",
        scores(25, 0.85, 0.9, 0.9),
        "Bootstrap",
        standard.bootstrap_average_precision,
    ),
    Row("F1, 30 positives", "binary", "f1", labels(30, 0.9, 0.945, 10, 1.6), "Bootstrap", standard.bootstrap_f1),
    Row("Accuracy, 200 rows", "binary", "accuracy", labels(100, 0.85, 0.9, 1, 0.8), "Exact McNemar", standard.mcnemar),
    Row("R², 30 rows", "regression", "r2", errors(30, 0.8), "Paired t", standard.paired_t(2)),
    Row("RMSE, 30 rows", "regression", "rmse", errors(30, 0.8), "Paired t", standard.paired_t(2)),
    Row("MAE, 30 rows", "regression", "mae", errors(30, 0.8), "Paired t", standard.paired_t(1)),
]


def measured(row, trials):
    """The standard test's power and ours, then its false verdicts and ours."""

    def trial(random):
        better, equal = row.draw(random, True), row.draw(random, False)
        return (
            row.test(*better) < 0.05,
            compared(row.task, row.key, better).verdict == "better",
            row.test(*equal) < 0.05,
            is_decided(compared(row.task, row.key, equal)),
        )

    return rates(trial, trials)


def table(trials):
    yield "Setting", "Standard test", "Its power, %", "Ours, %", "Its false verdicts, %", "Ours, %"
    for row in ROWS:
        yield row.title, row.test_name, *percents(measured(row, trials))
