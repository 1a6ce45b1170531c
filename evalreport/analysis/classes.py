"""The confusion matrix, and each class against the rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.analysis.scorer import Scorer, as_metrics
from evalreport.analysis.thresholds import as_counts
from evalreport.metrics.catalog import metrics_of
from evalreport.metrics.estimate import Estimate, point
from evalreport.metrics.ranking import against_rest
from evalreport.metrics.run import Run
from evalreport.results import Confusion, Mixup, Part
from evalreport.rows import Prediction

FULL_MATRIX_UP_TO = 2_000
INTERVALS_UP_TO = 30  # classes; each costs a pass over the rows
MIXUPS = 10
CLASS_METRICS = ("precision", "recall", "f1")


def class_details(run: Run, names: list[str], level: float, with_areas: bool) -> dict[str, Any]:
    """The fields of a run's result that its predicted labels give."""
    if not run.has("predictions"):
        return {}
    cells, each = run.confusion, run.confusion.counts.classes
    matrix = np.zeros((len(names),) * 2 if len(names) <= FULL_MATRIX_UP_TO else (0, 0))
    if matrix.size:
        matrix[cells.truth, cells.predicted] = cells.weight
    wrong = np.flatnonzero((cells.truth != cells.predicted) & (cells.weight > 0))
    worst = wrong[np.argsort(-cells.weight[wrong], kind="stable")[:MIXUPS]]
    counts = cells.weight if run.sample.weights is not None else cells.cells.sizes
    return {
        "confusion": Confusion(names, as_counts(matrix[None], run.sample)[0]),
        "classes": _per_class(run, names, level, with_areas),
        "mixups": [
            Mixup(
                names[truth],
                names[cells.predicted[at]],
                counts[at].item(),
                float(cells.weight[at] / each.actual[truth]),
            )
            for at, truth in zip(worst, cells.truth[worst], strict=True)
        ],
        "never_predicted": [names[label] for label in np.flatnonzero(each.present & (each.predicted == 0))],
        "unknown_labels": [names[label] for label in np.flatnonzero(~each.present & (each.predicted > 0))],
    }


def _per_class(run: Run, names: list[str], level: float, with_areas: bool) -> dict[str, Part]:
    scorer = Scorer(metrics_of("binary"), level)
    estimates: list[dict[str, Estimate]]
    if len(names) <= INTERVALS_UP_TO:
        estimates = [dict(scorer.estimates(_against_rest(run, label), CLASS_METRICS)) for label in range(len(names))]
    else:
        batch = run.confusion.counts.each_against_rest()
        values = {key: scorer.metrics[key].formula(batch) for key in CLASS_METRICS}
        estimates = [
            {key: point(scorer.metrics[key], values[key][label]) for key in values} for label in range(len(names))
        ]
    if with_areas and run.has("scores"):
        for area, areas in run.class_rankings.areas.items():
            for label, value in zip(run.class_rankings.present, areas, strict=True):
                estimates[label][area] = point(scorer.metrics[area], value)
    rows = run.sample.class_rows.tolist()
    return {name: Part(rows[label], as_metrics(estimates[label])) for label, name in enumerate(names)}


def _against_rest(run: Run, label: int) -> Run:
    if run.sample.class_count == 2 and label == 1:
        return run
    return replace(
        run, sample=against_rest(run.sample, label), prediction=Prediction((run.values == label).view(np.int8))
    )
