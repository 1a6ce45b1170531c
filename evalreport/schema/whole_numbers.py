"""Whole numbers, which may be the codes of classes or amounts."""

from collections.abc import Mapping

import numpy as np

from evalreport.common.arrays import Array

# Up to this many different values make a confusion matrix that can be read, whatever they stand for.
FEW_VALUES = 20
# Neighbouring amounts are about as frequent as each other. With 21 unrelated classes, chance passes this 1 time in 100.
_SMOOTH = 0.5
# Of `_reach`. Ratings with noise of one step give about 0.3, and classes with no order 0.9 or more.
_NEAR = 0.6
# Even among classes that are listed by kinship, too many misses land far away to come below this.
_TIGHT = 0.2
# By Zipf's law the commonest class has 3 times the rows of the third, and among 20 classes 10 times the median's.
_STEEP, _LONG = 1.5, 10


def look_like_codes(counts: Mapping[str, int]) -> bool:
    """Judged by the truth alone, so that every model on it is read alike."""
    if len(counts) <= FEW_VALUES or any(label.startswith("0") and label != "0" for label in counts):
        return True
    values, rows = np.array(sorted((float(label), count) for label, count in counts.items())).T
    heights = np.sqrt(rows) - np.sqrt(rows).mean()  # by chance alone, the root of any count has a variance of 1/4
    if heights.var() > 1 / 4 and heights[1:] @ heights[:-1] > _SMOOTH * (heights @ heights):
        return False
    steps = np.diff(values)
    fills_its_range = 2 * len(values) * steps.min() > values[-1] - values[0]
    if fills_its_range:
        return values[0] in (0, 1) and steps.min() == 1
    if np.median(rows) >= 5:  # amounts that recur so often would leave no gaps
        return True
    # Too few rows to show each of many classes: they spread evenly from 0, by Kolmogorov and Smirnov's test at 1%.
    unevenness = np.abs(np.cumsum(rows) / rows.sum() - values / max(values[-1], 1)).max()
    return bool(values[0] >= 0 and steps.min() == 1 and unevenness < 1.63 / np.sqrt(rows.sum()))


def have_long_tail(counts: Mapping[str, int]) -> bool:
    """As classes numbered by their frequency have, and tokens; but so have counts that are mostly 0."""
    rows = sorted(counts.values(), reverse=True)
    if len(rows) <= FEW_VALUES or any(label.startswith("-") for label in counts):
        return False
    return rows[0] >= _STEEP * rows[2] and rows[0] >= _LONG * rows[len(rows) // 2]


def outnumber(predicted: Mapping[str, int], true: Mapping[str, int]) -> bool:
    """Whether most predictions are values that the truth lacks, and too varied to be other names of its classes."""
    known = set(map(float, true))
    strange = sum(count for label, count in predicted.items() if float(label) not in known)
    truth_hardly_recurs = 2 * len(true) > sum(true.values())
    return 2 * strange > sum(predicted.values()) and (len(predicted) > len(true) or truth_hardly_recurs)


def misses_show_order(truth: Array, predicted: Array) -> bool:
    """Whether wrong predictions land nearer to the truth than blind ones, beyond noise, however few they are."""
    reach, is_beyond_noise = _reach(truth, predicted)
    return is_beyond_noise and reach < _NEAR


def miss_like_amounts(truth: Array, predicted: Array) -> bool:
    """Whether misses land very near; or near, and an exact hit is about as likely as a miss by one on either side."""
    reach, is_beyond_noise = _reach(truth, predicted)
    errors = np.abs(truth - predicted)
    hits_by_luck = np.count_nonzero(errors == 0) < np.count_nonzero(errors == 1)
    return is_beyond_noise and reach < (_NEAR if hits_by_luck else _TIGHT)


def are_blind(truth: Array, predicted: Array) -> bool:
    """Whether varied predictions miss as a classifier does, with no regard to distance."""
    return len(np.unique(predicted)) > FEW_VALUES and not _reach(truth, predicted)[1]


def hit_like_classes(truth: Array, predicted: Array) -> bool:
    """Whether predictions are exact far more often than by chance, and yet miss by any distance."""
    exact = (truth == predicted).mean()
    if not 0.1 <= exact < 1:
        return False
    shares = np.unique(truth, return_counts=True)[1] / len(truth)
    return bool(exact > 3 * (shares @ shares)) and _reach(truth, predicted)[0] >= _NEAR


def _reach(truth: Array, predicted: Array) -> tuple[float, bool]:
    """From 0, if every miss lands on the next true value, to 1 for blind misses; and whether it is clearly below 1."""
    levels, rows = np.unique(truth, return_counts=True)
    actual, said = (np.searchsorted(levels, side[truth != predicted]) for side in (truth, predicted))
    if not len(actual) or len(levels) < 3:
        return 1.0, False
    # From each level, the mean number of steps to the truth of a row at another level.
    below = np.cumsum(rows) - rows
    above = rows.sum() - below - rows
    blind = ((np.cumsum(below) + np.cumsum(above[::-1])[::-1]) / (below + above))[actual]
    steps = np.maximum(np.abs(actual - said), 1)
    gain = blind - steps
    is_beyond_noise = len(gain) >= 10 and gain.mean() > 3 * gain.std() / np.sqrt(len(gain))
    return (float((steps.mean() - 1) / (blind.mean() - 1)), bool(is_beyond_noise)) if blind.mean() > 1 else (1.0, False)
