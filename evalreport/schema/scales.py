"""Whether scores are probabilities, percentages, logits or none of these. Their range tells, never their merit."""

from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.schema.conventions import name_key
from evalreport.schema.schema import Scale
from evalreport.sources.column import Column

ROUNDING = 1e-6  # single precision can put a probability just outside 0 to 1


def outside_unit(scores: Array) -> Array:
    return (scores < -ROUNDING) | (scores > 1 + ROUNDING)


def slack_of_sum(classes: int) -> float:
    """How far from 1 the sum of probabilities may be, if each was rounded to two places."""
    return min(0.005 * classes + 0.001, 0.1)


def off_total(per_class: Sequence[Array] | Array, total: float = 1) -> Array:
    """The rows whose scores are no shares of the total. A row with a gap is not among them."""
    sums = np.zeros(len(per_class[0]))
    lowest = np.zeros(len(sums), per_class[0].dtype)
    for scores in per_class:
        sums += scores
        np.minimum(lowest, scores, out=lowest)
    return np.isfinite(sums) & ((np.abs(sums - total) > total * slack_of_sum(len(per_class))) | (lowest < -ROUNDING))


def sum_to(total: float, per_class: Sequence[Array] | Array) -> bool:
    if off_total([scores[:100] for scores in per_class], total).any():  # the same answer, sooner
        return False
    return not off_total(per_class, total).any() and all(np.isfinite(scores).any() for scores in per_class)


def scale_of(columns: Sequence[Column], per_class: Sequence[Array]) -> Scale:
    if "logit" in name_key(columns[0].name):
        return "logit"
    if len(per_class) == 1:
        return "raw" if outside_unit(per_class[0]).any() else "probability"
    if sum_to(1, per_class):
        return "probability"
    return "percent" if sum_to(100, per_class) else "raw"


def scale_of_confidence(column: Column, classes: int) -> Scale:
    """In percent, most values reach the share of one class among equals. A rating from 1 to 10 does not."""
    numbers = column.numbers()
    is_percent = numbers.max() > 10 and np.median(numbers) >= 100 / classes
    return "percent" if is_percent else "probability"


def probabilities_in(column: Column, scale: Scale) -> Array:
    numbers = column.numbers().astype(float, copy=False)
    if scale == "percent":
        numbers = numbers / 100
    if numbers.min(initial=0) >= 0 and numbers.max(initial=1) <= 1:
        return numbers
    if (outside := outside_unit(numbers)).any():
        span = "a percentage from 0 to 100" if scale == "percent" else "a probability from 0 to 1"
        raise column.refuse(outside.argmax(), f"is not {span}. Mend it; or, if it is a class's score, use --score")
    return numbers.clip(0, 1)
