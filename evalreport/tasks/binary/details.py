"""A two-class run's matrix, curves, thresholds, calibration and worst rows."""

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.options import Options
from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.results.thresholds import Thresholds
from evalreport.stats.run import Run
from evalreport.tasks.binary.costs import Costs
from evalreport.tasks.binary.curves import curves_of
from evalreport.tasks.binary.cutting import own_threshold
from evalreport.tasks.binary.goals import goals_of
from evalreport.tasks.binary.thresholds import Tuner, can_be_tuned, thresholds_of
from evalreport.tasks.binary.top import capacity_of
from evalreport.tasks.classification.calibration import calibration_of
from evalreport.tasks.classification.classes import with_classes
from evalreport.tasks.mistakes import SHOWN, RowNames, as_mistakes, changes, is_wrong, worst_rows
from evalreport.tasks.task import Context


def with_details(result: RunResult, context: Context, names: list[str], options: Options) -> RunResult:
    run, reference, scorer = context.run, context.reference, context.scorer
    result = with_classes(result, run, names, scorer.level, with_areas=False)
    result = replace(result, mistakes=_mistakes(context.row_names, run, names))
    if reference and reference.has("predictions") and run.has("predictions"):
        result = replace(result, changes=changes(run, reference, is_wrong, lambda rows: rows.sample.truth == 1))
    if not run.has("scores"):
        return result
    return replace(
        result,
        threshold=own_threshold(run),
        curves=curves_of(run),
        thresholds=_thresholds(result.name, context, options),
        capacity=capacity_of(options.top, run) if options.top else None,
        calibration=calibration_of(run, scorer.level),
    )


def _thresholds(name: str, context: Context, options: Options) -> Thresholds | None:
    test, validation = (
        Tuner(run, Costs.of(options), context.scorer) if run and can_be_tuned(run) else None
        for run in (context.run, context.validation)
    )
    return thresholds_of(name, context.estimates, test, validation, goals_of(options)) if test else None


def _mistakes(row_names: RowNames, run: Run, names: list[str]) -> list[Mistake]:
    run, row_names = run.excerpt(_worst_rows, row_names)
    return as_mistakes(row_names, run, _worst_rows(run), lambda label: names[int(label)], run.prediction.scores)


def _worst_rows(run: Run) -> Array:
    """Both kinds, since the commoner would crowd the other out."""
    truth, scores = run.sample.truth, run.prediction.scores
    wrong = np.flatnonzero(is_wrong(run)) if run.has("predictions") else np.arange(len(truth))
    missed, alarms = wrong[truth[wrong] == 1], wrong[truth[wrong] == 0]
    missed = missed[worst_rows(np.arange(len(missed)), None if scores is None else -scores[missed], SHOWN // 2)]
    return np.concatenate([missed, worst_rows(alarms, scores, SHOWN // 2)])
