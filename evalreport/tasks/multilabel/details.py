"""A multilabel run's labels one by one, and its worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.common.formatting import series
from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.results.values import Part
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, of_counts
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics
from evalreport.tasks.classification.curves import precision_recall
from evalreport.tasks.classification.metrics import PER_CLASS
from evalreport.tasks.mistakes import SHOWN, RowNames, changes, worst_rows
from evalreport.tasks.multilabel.metrics import label_counts, wrong_labels
from evalreport.tasks.multilabel.rows import label_runs, label_sample
from evalreport.tasks.multilabel.thresholds import recommended
from evalreport.tasks.task import Context

LABEL_CURVES = 12  # as many as there are for classes
SHOWN_LABELS = 12  # of one row; more would not fit a cell of a table
OF_LABELS, OF_SCORES = ("precision", "recall", "f1"), ("roc_auc", "average_precision")


def with_details(result: RunResult, context: Context, names: list[str]) -> RunResult:
    run, reference = context.run, context.reference
    result = replace(
        result,
        threshold=run.prediction.threshold,
        classes=dict(zip(names, _each_label(run, context.scorer.level), strict=True)),
        class_thresholds={names[label]: each for label, each in recommended(run, context.validation).items()},
        class_curves={
            names[label]: {"precision_recall": precision_recall(label_runs(run)[label].ranking_levels.steps, points=40)}
            for label in _hardest(context.leaders[0])
            if run.has("scores") and run.sample.class_rows[label]
        },
    )
    if not run.has("predictions"):
        return result
    each, is_compared = label_counts(run).totals, reference and reference.has("predictions")
    return replace(
        result,
        never_predicted=[names[label] for label in np.flatnonzero(each.present & (each.predicted == 0))],
        unknown_labels=[names[label] for label in np.flatnonzero(~each.present & (each.predicted > 0))],
        mistakes=_mistakes(context.row_names, run, names),
        changes=changes(run, reference, wrong_labels) if is_compared else None,
    )


def _each_label(run: Run, level: float) -> list[Part]:
    """As with classes, the areas have no intervals."""
    scorer, labels = Scorer({metric.key: metric for metric in PER_CLASS}, level), label_runs(run)
    estimates: list[dict[str, Estimate]]
    if not run.has("predictions"):
        estimates = [dict(scorer.estimates(label, OF_LABELS)) for label in labels]
    elif run.sample.is_plain:
        each = label_counts(run).totals
        true_negatives = len(run.sample) - each.actual - each.false_alarms
        batch = Counts.of_cells(each.hits, each.false_alarms, each.misses, true_negatives)
        columns = [of_counts(scorer.metrics[key], batch, level) for key in OF_LABELS]
        estimates = [dict(zip(OF_LABELS, row, strict=True)) for row in zip(*columns, strict=True)]
    else:
        estimates = [dict(scorer.estimates(label.where(_is_true_or_predicted), OF_LABELS)) for label in labels]
    if run.has("scores"):
        for found, label in zip(estimates, labels, strict=True):
            found |= scorer.estimates(label, OF_SCORES, with_interval=())
    return [Part(rows, as_metrics(each)) for rows, each in zip(run.sample.class_rows.tolist(), estimates, strict=True)]


def _is_true_or_predicted(label: Run) -> Array:
    """No other row moves its precision, recall or F1. If there is no such row, all rows show that."""
    involved = (label.sample.truth | label.values).view(bool)
    return involved if involved.any() else ~involved


def _hardest(run: Run) -> list[int]:
    if run.has("predictions"):
        strength = label_counts(run).totals.f1
    else:
        strength = np.array([label.ranking_levels.steps.areas["average_precision"] for label in label_runs(run)])
    rows = run.sample.class_rows
    return [label for label in np.lexsort([-rows, strength]).tolist() if rows[label]][:LABEL_CURVES]


def _mistakes(row_names: RowNames, run: Run, names: list[str]) -> list[Mistake]:
    """The rows with most wrong labels; of those, the ones whose probabilities are surest of a wrong one."""
    truth, wrong = label_sample(run.sample).by_label, wrong_labels(run)
    rows = worst_rows(np.flatnonzero(wrong), wrong, SHOWN)
    confidence = None
    if len(rows) and run.has("probabilities"):
        rows = np.flatnonzero(wrong >= wrong[rows[-1]])
        is_wrong = truth[:, rows] != run.values[:, rows]
        confidence = np.zeros(len(wrong))
        confidence[rows] = (np.abs(run.scores[:, rows] - truth[:, rows]) * is_wrong).max(axis=0)
        rows = worst_rows(rows, 2 * wrong + confidence, SHOWN)

    def listed(labels: Array) -> str:
        return series([names[label] for label in np.flatnonzero(labels)], SHOWN_LABELS) or "no label"

    return [
        Mistake(
            row_names.name(row),
            listed(truth[:, row]),
            listed(run.values[:, row]),
            None if confidence is None else float(confidence[row]),
            row_names.cells(row),
        )
        for row in rows.tolist()
    ]
