"""A multiclass run's matrix, classes, curves, calibration and worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.stats.run import Run
from evalreport.tasks.classification.calibration import calibration_of
from evalreport.tasks.classification.classes import rows_by_class, with_classes
from evalreport.tasks.classification.curves import precision_recall
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, worst_rows
from evalreport.tasks.task import Context

CLASS_CURVES = 12
EXAMPLES = 2  # of each class's mistakes
EXAMPLES_UP_TO = 10_000  # classes times runs; past that only the leaders and the reference have any


def with_details(result: RunResult, context: Context, names: list[str]) -> RunResult:
    run, reference, level = context.run, context.reference, context.scorer.level
    steps, truth = run.class_rankings.steps if run.has("scores") else {}, run.sample.truth
    is_foremost = reference is None or any(run is leader for leader in context.leaders)
    has_examples = is_foremost or context.run_count * len(names) <= EXAMPLES_UP_TO
    return replace(
        with_classes(result, run, names, level, with_areas=True, run_count=context.run_count),
        mistakes=_mistakes(context.row_names, run, names),
        examples=_examples(context.row_names, run, names) if has_examples else {},
        changes=reference and changes(run.answers != truth, reference.answers != truth),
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
    rows = worst_rows(np.flatnonzero(run.answers != run.sample.truth), confidence, SHOWN)
    return as_mistakes(row_names, run, rows, lambda label: names[int(label)], confidence)


def _examples(row_names: RowNames, run: Run, names: list[str]) -> dict[str, list[Mistake]]:
    truth, confidence = run.sample.truth, run.prediction.confidence
    missed = rows_by_class(truth, np.flatnonzero(run.answers != truth), len(names))
    worst = {
        name: worst_rows(rows, confidence, EXAMPLES) for name, rows in zip(names, missed, strict=True) if len(rows)
    }
    return {
        name: as_mistakes(row_names, run, rows, lambda label: names[int(label)], confidence)
        for name, rows in worst.items()
    }
