"""A multiclass run's matrix, classes, curves, calibration and worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.stats.run import Run
from evalreport.tasks.classification.calibration import calibration_of
from evalreport.tasks.classification.classes import with_classes
from evalreport.tasks.classification.curves import precision_recall
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, worst_rows
from evalreport.tasks.task import Context

CLASS_CURVES = 12


def with_details(result: RunResult, context: Context, names: list[str]) -> RunResult:
    run, reference, level = context.run, context.reference, context.scorer.level
    steps, truth = run.class_rankings.steps if run.has("scores") else {}, run.sample.truth
    return replace(
        with_classes(result, run, names, level, with_areas=True),
        mistakes=_mistakes(context.row_names, run, names),
        changes=reference and changes(run.values != truth, reference.values != truth),
        calibration=calibration_of(run, level),
        class_curves={
            names[label]: {"precision_recall": precision_recall(steps[label], points=40)}
            for label in _hardest_classes(context.leaders[0])
            if label in steps
        },
    )


def _hardest_classes(run: Run) -> list[int]:
    each = run.confusion.counts.classes
    hardest_first = np.lexsort([-each.actual, each.f1])
    return [label for label in hardest_first.tolist() if each.present[label]][:CLASS_CURVES]


def _mistakes(row_names: RowNames, run: Run, names: list[str]) -> list[Mistake]:
    confidence = run.prediction.confidence
    rows = worst_rows(np.flatnonzero(run.values != run.sample.truth), confidence, SHOWN)
    return as_mistakes(row_names, run, rows, lambda label: names[int(label)], confidence)
