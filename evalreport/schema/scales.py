"""Whether scores are probabilities, percentages, logits or none of these. Their range tells, never their merit."""

from collections.abc import Sequence

import numpy as np

from evalreport.common.arrays import Array
from evalreport.schema.conventions import name_key
from evalreport.schema.schema import Scale
from evalreport.sources.column import Column

ROUNDING = 1e-6  # single precision can put a probability just outside 0 to 1
_TOP_RATING = 10


def outside_unit(scores: Array) -> Array:
    return (scores < -ROUNDING) | (scores > 1 + ROUNDING)


def slack_of_sum(classes: int) -> float:
    """How far from 1 the sum of probabilities may be, if each was rounded to two places."""
    return min(0.005 * classes + 0.001, 0.1)


def off_total(per_class: Sequence[Array] | Array, total: float = 1) -> Array:
    """The rows whose scores are no shares of the total. A row with a gap is not among them."""
    sums = np.zeros(len(per_class[0]))
    is_negative = np.zeros(len(sums), bool)
    for scores in per_class:
        sums += scores
        is_negative |= scores < -ROUNDING
    return np.isfinite(sums) & (is_negative | (np.abs(sums - total) > total * slack_of_sum(len(per_class))))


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


def is_rating(confidence: Column) -> bool:
    """Whether it mostly lies between 1 and 10, like a rating, and so is no probability in any unit."""
    numbers = confidence.numbers()
    return bool((numbers > 1 + ROUNDING).mean() > 0.5 and not (numbers > _TOP_RATING).any())


def scale_of_confidence(confidence: Column) -> Scale:
    numbers = confidence.numbers()
    return "percent" if numbers.max() > _TOP_RATING and (numbers > 1).mean() > 0.5 else "probability"


def probabilities_in(column: Column, scale: Scale) -> Array:
    numbers = column.numbers().astype(float, copy=False)
    if scale == "percent":
        numbers = numbers / 100
    if numbers.min(initial=0) >= 0 and numbers.max(initial=1) <= 1:
        return numbers
    if (outside := outside_unit(numbers)).any():
        span = "a percentage from 0 to 100" if scale == "percent" else "a probability from 0 to 1"
        raise column.refuse(outside.argmax(), f"is not {span}. Fix it; or, if it is a class's score, use --score")
    return numbers.clip(0, 1)
