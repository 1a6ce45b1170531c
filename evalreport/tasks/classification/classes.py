"""The confusion matrix, and each class against the rest."""

import numpy as np
from msgspec import structs

from evalreport.results.details import Confusion, Mixup
from evalreport.results.report import RunResult
from evalreport.results.values import Count, Part
from evalreport.stats.counts import NO_ANSWER
from evalreport.stats.estimate import Estimate, of_counts, point
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics
from evalreport.tasks.classification.metrics import PER_CLASS

FULL_MATRIX_UP_TO = 2_000  # classes
DENSE_CELLS = 24_000_000  # in all the matrices of a report: six of the largest, or about 50 MB of JSON
MIXUPS = 10
CLASS_METRICS = ("precision", "recall", "f1")


def with_classes(
    result: RunResult, run: Run, names: list[str], level: float, with_areas: bool, run_count: int = 1
) -> RunResult:
    """With all that the run's predicted labels give, if it has any."""
    if not run.has("predictions"):
        return result
    each = run.confusion.counts.classes
    return structs.replace(
        result,
        confusion=_matrix(run, names, run_count),
        classes=_per_class(run, names, level, with_areas),
        mixups=_mixups(run, names),
        never_predicted=[names[label] for label in np.flatnonzero(each.present & (each.predicted == 0))],
        unknown_labels=[names[label] for label in np.flatnonzero(~each.present & (each.predicted > 0))],
    )


def _matrix(run: Run, names: list[str], run_count: int) -> Confusion:
    cells = run.confusion
    if len(names) <= FULL_MATRIX_UP_TO and run_count * len(names) ** 2 <= DENSE_CELLS:
        return Confusion(names, run.sample.as_counts(cells.matrix()))
    rows: list[list[list[Count]]] = [[] for _ in names]
    occupied = zip(cells.truth.tolist(), cells.predicted.tolist(), run.sample.as_counts(cells.weight), strict=True)
    for truth, predicted, count in occupied:
        if predicted != NO_ANSWER:
            rows[truth].append([predicted, count])
    return Confusion(names, [], rows)


def _mixups(run: Run, names: list[str]) -> list[Mixup]:
    cells = run.confusion
    wrong = np.flatnonzero((cells.truth != cells.predicted) & (cells.predicted != NO_ANSWER) & (cells.weight > 0))
    worst = wrong[np.argsort(-cells.weight[wrong], kind="stable")[:MIXUPS]]
    truths, weights = cells.truth[worst], cells.weight[worst]
    shares = (weights / cells.counts.classes.actual[truths]).tolist()
    rows = zip(truths, cells.predicted[worst], run.sample.as_counts(weights), shares, strict=True)
    return [Mixup(names[truth], names[predicted], count, share) for truth, predicted, count, share in rows]


def _per_class(run: Run, names: list[str], level: float, with_areas: bool) -> dict[str, Part]:
    scorer = Scorer({metric.key: metric for metric in PER_CLASS}, level)
    estimates: list[dict[str, Estimate]]
    if run.sample.is_plain:
        batch = run.confusion.counts.each_against_rest()
        columns = [of_counts(scorer.metrics[key], batch, level) for key in CLASS_METRICS]
        estimates = [dict(zip(CLASS_METRICS, row, strict=True)) for row in zip(*columns, strict=True)]
    else:
        estimates = [dict(scorer.estimates(each, CLASS_METRICS)) for each in run.each_against_rest()]
    if with_areas and run.has("scores"):
        for area, areas in run.class_rankings.areas.items():
            for label, value in zip(run.class_rankings.present, areas, strict=True):
                estimates[label][area] = point(scorer.metrics[area], value)
    rows = run.sample.class_rows.tolist()
    return {name: Part(rows[label], as_metrics(estimates[label])) for label, name in enumerate(names)}
