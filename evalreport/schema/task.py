"""Whether the truth holds classes or measurements."""

from dataclasses import replace
from typing import Literal

import numpy as np

from evalreport.errors import EvalReportError, quoted
from evalreport.schema.classes import usual_pair
from evalreport.schema.entries import Entry
from evalreport.schema.values import Values
from evalreport.sources.delimited import totals_row

Meaning = Literal["classes", "measurements", "unclear"]
FEW_LABELS, MANY_LABELS = 6, 20
ENOUGH_ROWS = 20_000


def refuse_stray_rows(entry: Entry, task: str | None) -> None:
    """A word among numbers, or a line of totals, would otherwise pass for one more class or row."""
    sides = [values for values in (entry.truth, entry.predicted) if values]
    for values, other in zip(sides, sides[::-1], strict=True):
        numeric_rows = sum(values.counts.values()) - sum(values.counts[word] for word in values.words)
        if task == "multiclass" or numeric_rows <= max(len(entry) / 2, 1):
            continue
        for word in values.words:
            is_class = word in entry.class_scores or (other is not values and word in other.counts)
            if values.has_fractions or not is_class:
                raise values.column.refuse(
                    values.first_row_of(word),
                    "is a word among numbers. Mend or remove the row; if it is a class, add --task multiclass",
                )
    column = entry.truth.column
    if (
        column.cells.origin.is_text
        and _ends_in_total(entry.truth)
        and (entry.predicted is None or _ends_in_total(entry.predicted))
    ):
        raise totals_row(column.place(len(entry) - 1), "its values are the sums of those above")


def _ends_in_total(values: Values) -> bool:
    if values.words or (values.keys is not None and 1 not in values.counts.values()):
        return False
    above, last = values.numbers[:-1], values.numbers[-1]
    return bool(len(above) > 3 and np.isclose(above.sum(), last, 1e-4) and abs(last) > np.abs(above).max())


def with_scores_found(entry: Entry, task: str | None) -> Entry:
    """Beside a truth of two classes, a prediction that holds fractions is a score."""
    truth, predicted = entry.truth, entry.predicted
    if task == "regression" or not predicted or truth.keys is None or truth.has_fractions or len(truth.counts) > 2:
        return entry
    if not predicted.has_fractions or predicted.words:
        return entry
    could_be_measurements = not truth.words and not usual_pair(truth.counts) and task is None
    if could_be_measurements and not 0 <= predicted.numbers.min() <= predicted.numbers.max() <= 1:
        if len(truth.counts) == 1:
            return entry
        raise predicted.column.refuse(
            0, "could be a score for two classes, or a measurement. Say which with --task binary or --task regression"
        )
    if entry.score_columns:
        raise predicted.column.refuse(
            0, f"is a score, but so is {quoted(entry.score_columns[0].name)}. Choose one with --score"
        )
    return replace(entry, predicted=None, score=predicted.column)


def holds_classes(entries: list[Entry], task: str | None) -> bool:
    if task is not None:
        return task != "regression"
    meanings = {_meaning(entry) for entry in entries} - {"unclear"}
    if len(meanings) == 1:
        return meanings == {"classes"}
    entry = entries[-1]
    raise EvalReportError(
        f"{entry.table.origin.name}: the whole numbers in {quoted(entry.truth.column.name)} could be classes or "
        "measurements. Say which with --task multiclass or --task regression."
    )


def _meaning(entry: Entry) -> Meaning:
    truth, predicted = entry.truth, entry.predicted
    if truth.words or entry.class_scores or entry.vector or predicted is None or predicted.words:
        return "classes"
    has_fractions = truth.has_fractions or predicted.has_fractions
    if truth.keys is None or predicted.keys is None:  # too many values to be classes, but they may be ids
        is_mostly_exact = not has_fractions and (truth.numbers == predicted.numbers).mean() > 0.5
        return "unclear" if is_mostly_exact else "measurements"
    if len(truth.counts) <= 2 and (predicted.counts.keys() <= truth.counts.keys() or not has_fractions):
        return "classes"
    return "measurements" if has_fractions else _meaning_of_whole_numbers(truth, predicted)


def _meaning_of_whole_numbers(truth: Values, predicted: Values) -> Meaning:
    """Classes are often hit, and their misses land anywhere. Measurements are seldom hit, and missed narrowly."""
    exact, by_chance, reach = _hits_and_reach(truth, predicted)
    labels = len(truth.counts.keys() | predicted.counts.keys())
    if exact >= 0.5:
        return "unclear" if labels > MANY_LABELS and reach < 0.15 else "classes"
    if (reach < 0.6 and exact < 0.25 and labels > FEW_LABELS) or (
        reach < 0.85 and exact < 0.05 and labels > MANY_LABELS
    ):
        return "measurements"
    is_closed_set = labels <= MANY_LABELS and predicted.counts.keys() <= truth.counts.keys()
    beats_chance = exact > max(3 * by_chance, 0.05)
    return "classes" if reach > 0.75 and (is_closed_set or beats_chance) else "unclear"


def _hits_and_reach(truth: Values, predicted: Values) -> tuple[float, float, float]:
    """The share of exact hits, that of a blind guess, and how far a miss lands beside a blind one."""
    size = sum(truth.counts.values())
    rows = np.arange(0, size, size // ENOUGH_ROWS + 1)  # evenly, since the file may be sorted
    actual, guessed = (_numbers_at(values, rows) for values in (truth, predicted))
    errors = np.abs(actual - guessed)
    blind = np.abs(np.random.default_rng(0).choice(actual, ENOUGH_ROWS) - np.resize(guessed, ENOUGH_ROWS))
    reach = errors[errors > 0].mean() / blind[blind > 0].mean() if errors.any() and blind.any() else 1.0
    return (errors == 0).mean(), (blind == 0).mean(), reach


def _numbers_at(values: Values, rows: np.ndarray) -> np.ndarray:
    labels = list(values.counts)
    return np.asarray(np.array(labels, float)[values.take(rows).codes({label: at for at, label in enumerate(labels)})])
