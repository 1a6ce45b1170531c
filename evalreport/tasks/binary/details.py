"""A two-class run's matrix, curves, thresholds, calibration and worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.results.details import Curve, Mistake
from evalreport.results.report import RunResult
from evalreport.stats.run import Run
from evalreport.tasks.binary.thresholds import Goal, own_threshold, thresholds_of
from evalreport.tasks.classification.calibration import calibration_of
from evalreport.tasks.classification.classes import with_classes
from evalreport.tasks.classification.curves import candidate_levels, precision_recall
from evalreport.tasks.curves import HISTOGRAM_BINS, POINTS, as_curve, histogram, thinned
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, worst_rows
from evalreport.tasks.task import Context


def with_details(result: RunResult, context: Context, names: list[str], goals: list[Goal]) -> RunResult:
    run, reference, scorer = context.run, context.reference, context.scorer
    result = with_classes(result, run, names, scorer.level, with_areas=False)
    result = replace(result, mistakes=_mistakes(context.row_names, run, names))
    if reference and reference.has("predictions") and run.has("predictions"):
        truth = run.sample.truth
        result = replace(result, changes=changes(run.values != truth, reference.values != truth, truth == 1))
    if not run.has("scores"):
        return result
    return replace(
        result,
        threshold=own_threshold(run),
        curves=_curves(run),
        thresholds=thresholds_of(result.name, run, context.estimates, goals, scorer),
        calibration=calibration_of(run, scorer.level),
    )


def _mistakes(row_names: RowNames, run: Run, names: list[str]) -> list[Mistake]:
    """Both kinds, since the commoner would crowd the other out."""
    truth, scores = run.sample.truth, run.prediction.scores
    wrong = np.flatnonzero(run.values != truth) if run.has("predictions") else np.arange(len(truth))
    missed, alarms = wrong[truth[wrong] == 1], wrong[truth[wrong] == 0]
    missed = missed[worst_rows(np.arange(len(missed)), None if scores is None else -scores[missed], SHOWN // 2)]
    rows = np.concatenate([missed, worst_rows(alarms, scores, SHOWN // 2)])
    return as_mistakes(row_names, run, rows, lambda label: names[int(label)], scores)


def _curves(run: Run) -> dict[str, Curve]:
    steps, thresholds = run.threshold_levels.steps, run.threshold_levels.lowest
    if not steps.tp[-1] or not steps.fp[-1]:
        return {}
    levels = candidate_levels(steps)
    tp, fp = steps.tp[levels], steps.fp[levels]

    def from_origin(x: Array) -> Curve:
        kept = thinned(x, tp / tp[-1], POINTS)
        at = thresholds[levels[kept]]
        return as_curve(np.append(0, x[kept]), np.append(0, tp[kept] / tp[-1]), np.append(at[0], at))

    def distribution(weights: Array) -> Curve:
        count = HISTOGRAM_BINS if run.sample.class_rows.min() >= 1000 else 10  # more bins would show only noise
        return histogram(run.bins.low, run.bins.high, weights.reshape(count, -1).sum(axis=1) / weights.sum())

    return {
        "precision_recall": precision_recall(steps, thresholds),
        "roc": from_origin(fp / fp[-1]),
        "gain": from_origin((tp + fp) / (tp[-1] + fp[-1])),
        "positive_scores": distribution(run.bins.successes),
        "negative_scores": distribution(run.bins.failures),
    }
