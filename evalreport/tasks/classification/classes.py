"""The confusion matrix, and each class against the rest."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from evalreport.results.details import Confusion, Mixup
from evalreport.results.report import RunResult
from evalreport.results.values import Part
from evalreport.stats.estimate import Estimate, point
from evalreport.stats.ranking import against_rest
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics
from evalreport.tasks.classification.metrics import PER_CLASS

FULL_MATRIX_UP_TO = 2_000
INTERVALS_UP_TO = 30  # classes; each costs a pass over the rows
MIXUPS = 10
CLASS_METRICS = ("precision", "recall", "f1")


def with_classes(result: RunResult, run: Run, names: list[str], level: float, with_areas: bool) -> RunResult:
    """With all that the run's predicted labels give, if it has any."""
    if not run.has("predictions"):
        return result
    each = run.confusion.counts.classes
    return structs.replace(
        result,
        confusion=_matrix(run, names),
        classes=_per_class(run, names, level, with_areas),
        mixups=_mixups(run, names),
        never_predicted=[names[label] for label in np.flatnonzero(each.present & (each.predicted == 0))],
        unknown_labels=[names[label] for label in np.flatnonzero(~each.present & (each.predicted > 0))],
    )


def _matrix(run: Run, names: list[str]) -> Confusion:
    if len(names) > FULL_MATRIX_UP_TO:
        return Confusion(names, [])
    cells, matrix = run.confusion, np.zeros((len(names), len(names)))
    matrix[cells.truth, cells.predicted] = cells.weight
    return Confusion(names, run.sample.as_counts(matrix))


def _mixups(run: Run, names: list[str]) -> list[Mixup]:
    cells = run.confusion
    wrong = np.flatnonzero((cells.truth != cells.predicted) & (cells.weight > 0))
    worst = wrong[np.argsort(-cells.weight[wrong], kind="stable")[:MIXUPS]]
    truths, weights = cells.truth[worst], cells.weight[worst]
    shares = (weights / cells.counts.classes.actual[truths]).tolist()
    rows = zip(truths, cells.predicted[worst], run.sample.as_counts(weights), shares, strict=True)
    return [Mixup(names[truth], names[predicted], count, share) for truth, predicted, count, share in rows]


def _per_class(run: Run, names: list[str], level: float, with_areas: bool) -> dict[str, Part]:
    scorer = Scorer({metric.key: metric for metric in PER_CLASS}, level)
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
