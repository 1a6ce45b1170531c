"""A multiclass run's matrix, classes, curves, calibration and worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.stats.rows import rows_by_class
from evalreport.stats.run import Run
from evalreport.tasks.classification.calibration import calibration_of
from evalreport.tasks.classification.classes import with_classes
from evalreport.tasks.classification.curves import precision_recall
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, is_wrong, worst_rows
from evalreport.tasks.task import Context

CLASS_CURVES = 12
EXAMPLES = 2  # of each class's mistakes
EXAMPLES_UP_TO = 10_000  # classes times runs; past that only the leaders and the reference have any


def with_details(result: RunResult, context: Context, names: list[str]) -> RunResult:
    run, reference, level = context.run, context.reference, context.scorer.level
    steps = run.class_rankings.steps if run.has("scores") else {}
    is_foremost = reference is None or any(run is leader for leader in context.leaders)
    has_examples = is_foremost or context.run_count * len(names) <= EXAMPLES_UP_TO
    return replace(
        with_classes(result, run, names, level, with_areas=True, run_count=context.run_count),
        mistakes=_mistakes(context.row_names, run, names),
        examples=_examples(context.row_names, run, names) if has_examples else {},
        changes=changes(run, reference, is_wrong),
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
    run, row_names = run.excerpt(_worst_rows, row_names)
    return as_mistakes(row_names, run, _worst_rows(run), lambda label: names[int(label)], run.prediction.confidence)


def _worst_rows(run: Run) -> Array:
    return worst_rows(np.flatnonzero(is_wrong(run)), run.prediction.confidence, SHOWN)


def _examples(row_names: RowNames, run: Run, names: list[str]) -> dict[str, list[Mistake]]:
    run, row_names = run.excerpt(lambda rows: np.concatenate(_worst_of_each_class(rows)), row_names)
    return {
        name: as_mistakes(row_names, run, rows, lambda label: names[int(label)], run.prediction.confidence)
        for name, rows in zip(names, _worst_of_each_class(run), strict=True)
        if len(rows)
    }


def _worst_of_each_class(run: Run) -> list[Array]:
    missed = rows_by_class(run.sample.truth, np.flatnonzero(is_wrong(run)), run.sample.class_count)
    return [worst_rows(rows, run.prediction.confidence, EXAMPLES) for rows in missed]
