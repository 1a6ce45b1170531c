"""The tests that a statistician would use. Each gives a two-sided p-value."""

import numpy as np
from scipy import stats


def delong(truth, old, new):
    positive = truth == 1
    wins = [np.sign(scores[positive, None] - scores[~positive]) / 2 for scores in (old, new)]
    gains = wins[1] - wins[0]
    variance = sum(gains.mean(axis).var(ddof=1) / gains.shape[1 - axis] for axis in (0, 1))
    return 2 * stats.norm.sf(abs(gains.mean()) / np.sqrt(variance))


def mann_whitney(truth, scores):
    return stats.mannwhitneyu(scores[truth == 1], scores[truth == 0]).pvalue


def mcnemar(truth, old, new):
    gained, lost = np.sum((new == truth) & (old != truth)), np.sum((new != truth) & (old == truth))
    return min(2 * stats.binom.cdf(min(gained, lost), gained + lost, 0.5), 1)


def paired_t(power):
    return lambda truth, old, new: stats.ttest_rel(abs(new - truth) ** power, abs(old - truth) ** power).pvalue


def bootstrap_average_precision(truth, old, new, draws=400):
    """The percentile bootstrap, within each class."""
    random, drawn = np.random.default_rng(0), np.zeros((draws, len(truth)))
    for rows in (np.flatnonzero(truth == label) for label in (0, 1)):
        drawn[:, rows] = random.multinomial(len(rows), np.full(len(rows), 1 / len(rows)), draws)

    def area(scores):
        order = np.argsort(-scores)
        weights = drawn[:, order]
        positives = weights * truth[order]
        return (positives * positives.cumsum(axis=1) / weights.cumsum(axis=1).clip(1)).sum(axis=1)

    gains = area(new) - area(old)
    return 2 * min(np.mean(gains <= 0), np.mean(gains >= 0))


def bootstrap_f1(truth, old, new, draws=2000):
    """The percentile bootstrap. Drawing rows is drawing from the eight kinds of row."""
    kinds = np.bincount(4 * truth + 2 * old + new, minlength=8)
    drawn = np.random.default_rng(0).multinomial(len(truth), kinds / len(truth), draws).reshape(draws, 2, 2, 2)

    def f1(cells):
        return 2 * cells[:, 1, 1] / (2 * cells[:, 1, 1] + cells[:, 0, 1] + cells[:, 1, 0])

    gains = f1(drawn.sum(axis=2)) - f1(drawn.sum(axis=3))
    return 2 * min(np.mean(gains <= 0), np.mean(gains >= 0))
