"""Rows that would pass for one more class or case, and are neither."""

from collections.abc import Collection

import numpy as np

from evalreport.schema.values import TargetValues
from evalreport.sources.delimited import totals_row


def refuse_word_among_numbers(truth: TargetValues, predicted: TargetValues | None, scored: Collection[str]) -> None:
    """A word is a class if both sides have it, or it has a score. Beside two true classes it is an abstention."""
    sides = [(truth, predicted.counts if predicted else {})]
    if predicted and len(truth.counts) > 2:
        sides.append((predicted, truth.counts))
    for values, of_other_side in sides:
        rows, in_words = sum(values.counts.values()), sum(values.counts[word] for word in values.words)
        strays = [word for word in values.words if word not in scored and word not in of_other_side]
        if strays and rows - in_words > max(rows / 2, 1):
            raise values.column.refuse(
                values.first_row_of(strays[0]),
                "is a word among numbers. Fix or remove the row; if it is a class, add --task multiclass",
            )


def refuse_totals_row(truth: TargetValues, predicted: TargetValues | None) -> None:
    if truth.column.cells.origin.is_text and all(map(_ends_in_total, filter(None, (truth, predicted)))):
        raise totals_row(truth.column.place(len(truth.numbers) - 1), "its values are the sums of those above")


def _ends_in_total(values: TargetValues) -> bool:
    if values.words or (values.keys is not None and 1 not in values.counts.values()):
        return False
    above, last = values.numbers[:-1], values.numbers[-1]
    return bool(len(above) > 3 and np.isclose(above.sum(), last, 1e-4) and abs(last) > np.abs(above).max())
