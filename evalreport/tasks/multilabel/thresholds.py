"""A threshold for each label: the one with its best F1."""

from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import point
from evalreport.stats.run import Run
from evalreport.tasks.classification.metrics import COUNTS, PER_CLASS, f_beta
from evalreport.tasks.classification.thresholds import thresholds_flagging
from evalreport.tasks.multilabel.rows import label_runs

_ROUNDING = 1e-12


def reach(scores: Array, threshold: float) -> Array:
    """In the scores' own precision, as in the model's code: there a score of 0.7 reaches a threshold of 0.7."""
    return np.asarray(scores >= scores.dtype.type(threshold))


def best_thresholds(run: Run) -> dict[int, float]:
    """For each label that some rows have and others lack. Of equally good thresholds, the highest."""
    if not run.has("scores"):
        return {}
    return {label: _best(each) for label, each in enumerate(label_runs(run)) if each.sample.class_rows.all()}


def _best(label: Run) -> float:
    steps = label.threshold_levels.steps
    f1 = f_beta(Counts.of_cells(steps.tp, steps.fp, steps.tp[-1] - steps.tp, steps.fp[-1] - steps.fp), 1)
    flagged = (f1 >= f1.max() - _ROUNDING).argmax() + 1
    return float(thresholds_flagging(label.threshold_levels, np.array([flagged]))[0])


def cut_at(thresholds: dict[int, float], run: Run) -> Run:
    """A label without a threshold stays as it was."""
    values = run.values.copy() if run.has("predictions") else np.zeros(run.scores.shape, bool)
    for label, threshold in thresholds.items():
        values[label] = reach(run.scores[label], threshold)
    return Run(run.sample, replace(run.prediction, values=values, threshold=None))


def recommended(run: Run, validation: Run | None) -> dict[int, Thresholds]:
    """With what each gives on the test rows. Where there are validation rows, none is chosen on the test rows."""

    def described(label: Run, threshold: float) -> Thresholds:
        sample, flagged = label.sample, reach(label.scores, threshold)
        cells = sample.tally(2 * sample.truth + flagged, 4).reshape(2, 2)
        (tn, fp), (fn, tp) = cells
        counts = Counts.of_cells(tp, fp, fn, tn)
        values = {each.key: point(each, each.formula(counts)).value for each in PER_CLASS if each.family is COUNTS}
        best = OperatingPoint("f1", None, Cut(threshold, sample.as_counts(cells), values), {}, [])
        return Thresholds([], None, [best], "validation" if validation else "test")

    thresholds = best_thresholds(validation or run) if run.has("scores") else {}
    return {label: described(label_runs(run)[label], threshold) for label, threshold in thresholds.items()}
