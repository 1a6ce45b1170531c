"""Whole numbers, which may be the codes of classes or amounts."""

from collections.abc import Mapping

import numpy as np

from evalreport.common.arrays import Array

# Up to this many different values make a confusion matrix that can be read, whatever they stand for.
FEW_VALUES = 20
# Neighbouring amounts are about as frequent as each other. With 21 unrelated classes, chance passes this 1 time in 100.
_SMOOTH = 0.5
# Between 0, for misses that all land on a neighbour, and 1, for blind ones. Noisy ratings give 0.3, and CIFAR-10 0.9.
_NEAR = 0.6


def look_like_codes(counts: Mapping[str, int]) -> bool:
    """Judged by the truth alone, so that every model on it is read alike."""
    if len(counts) <= FEW_VALUES or any(label.startswith("0") and label != "0" for label in counts):
        return True
    values, rows = np.array(sorted((float(label), count) for label, count in counts.items())).T
    heights = np.sqrt(rows) - np.sqrt(rows).mean()  # the root evens out the noise of counts
    if heights[1:] @ heights[:-1] > _SMOOTH * (heights @ heights):
        return False
    steps = np.diff(values)
    fills_its_range = 2 * len(values) * steps.min() > values[-1] - values[0]
    if fills_its_range:
        return values[0] in (0, 1) and steps.min() == 1
    return bool(np.median(rows) >= 5)  # amounts that recur so often would leave no gaps


def outnumber(predicted: Mapping[str, int], true: Mapping[str, int]) -> bool:
    """Whether most predictions are values that the truth lacks, and too varied to be other names of its classes."""
    known = set(map(float, true))
    strange = sum(count for label, count in predicted.items() if float(label) not in known)
    truth_hardly_recurs = 2 * len(true) > sum(true.values())
    return 2 * strange > sum(predicted.values()) and (len(predicted) > len(true) or truth_hardly_recurs)


def misses_show_order(truth: Array, predicted: Array) -> bool:
    """Whether wrong predictions land nearer to the truth than blind ones, beyond noise, however few they are."""
    levels, rows = np.unique(truth, return_counts=True)
    actual, said = (np.searchsorted(levels, side[truth != predicted]) for side in (truth, predicted))
    if len(actual) < 2 or len(levels) < 3:
        return False
    # From each level, the mean number of steps to the truth of a row at another level.
    below = np.cumsum(rows) - rows
    above = rows.sum() - below - rows
    blind = ((np.cumsum(below) + np.cumsum(above[::-1])[::-1]) / (below + above))[actual]
    steps = np.maximum(np.abs(actual - said), 1)
    gain = blind - steps
    is_beyond_noise = gain.mean() > 3 * gain.std() / np.sqrt(len(gain))
    return bool(is_beyond_noise and steps.mean() - 1 < _NEAR * (blind.mean() - 1))


def hit_like_classes(truth: Array, predicted: Array) -> bool:
    """Whether predictions are exact far more often than by chance, and yet miss by any distance."""
    is_exact = truth == predicted
    if is_exact.mean() < 0.25 or np.count_nonzero(~is_exact) < FEW_VALUES:
        return False
    shares = np.unique(truth, return_counts=True)[1] / len(truth)
    return bool(is_exact.mean() > 3 * (shares @ shares)) and not misses_show_order(truth, predicted)
