"""Whether performance falls with time: over the periods of a date slice, or in the newest run of a history."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from evalreport.analysis.measure import Measured
from evalreport.common.arrays import Array
from evalreport.common.direction import merit
from evalreport.experiment.experiment import Model, Split
from evalreport.results.experiments import Fall, History
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import Definition, Part
from evalreport.stats.paired import Difference
from evalreport.stats.scorer import Scorer
from evalreport.stats.student import normal_quantile, t_p_value
from evalreport.tasks.task import Task

FALSE_ALARMS = 0.05  # two-sided, though only falls are reported: the newest period gets a second look
FEWEST_PERIODS = 3  # a line fits two exactly
LEAST_FALL = 0.05  # as a share of the error that is left, so that a million rows do not report a hair


def falls_over_time(run: RunResult, results: Measurements, keys: Sequence[str]) -> dict[str, Fall]:
    """By date column, of the metric that falls most surely."""
    falls = {}
    looks = len(results.dated) * len(keys) * len(results.runs)
    for column in results.dated:
        periods = [part for name, part in run.slices.get(column, {}).items() if name[0].isdigit()]
        trends = [trend for key in keys if (trend := _falling_trend(periods, key, results))]
        if trends and (surest := min(trends, key=lambda trend: trend[0]))[0] < FALSE_ALARMS / looks:
            falls[column] = surest[1]
        elif len(periods) > 1 and periods[-1].weak:
            key, overall = next(iter(periods[-1].weak.items()))
            falls[column] = Fall(key, overall, periods[-1].metrics[key].value or 0.0)
    return falls


def _falling_trend(periods: Sequence[Part], key: str, results: Measurements) -> tuple[float, Fall] | None:
    """The p-value and the ends of a line through the periods, if it falls.

    Periods count by their rows. Weighted by their own intervals, those with lucky values would count for more.
    """
    known = [(at, part.rows, each) for at, part in enumerate(periods) if (each := part.metrics[key]).low is not None]
    if len(known) < FEWEST_PERIODS:
        return None
    table = np.array([(at, rows, each.value, each.low, each.high) for at, rows, each in known], float)
    time, rows, value, low, high = table.T
    time -= np.average(time, weights=rows)
    pull = rows * time / np.sum(rows * time**2)  # of each period on the slope
    slope, mean = float(np.sum(pull * value)), float(np.average(value, weights=rows))
    slope_error = math.sqrt(np.sum((pull * _standard_error(low, high, results.level)) ** 2))

    fall = Fall(key, mean + slope * time[0], mean + slope * time[-1])
    if not slope_error or not _is_material(fall, results.definitions[key]):
        return None
    return t_p_value(slope / slope_error, math.inf), Fall(key, float(value[0]), float(value[-1]))


def _standard_error(low: Array, high: Array, level: float) -> Array:
    return np.asarray((high - low) / (2 * normal_quantile(level)))


def _is_material(fall: Fall, definition: Definition) -> bool:
    is_share = definition.is_bounded and definition.direction == "higher"
    error = 1 - fall.before if is_share else fall.before
    lost = merit(fall.before, definition.direction) - merit(fall.after, definition.direction)
    return bool(lost > LEAST_FALL * abs(error))


def history_of(test_set: Split, measured: Measured, task: Task, scorer: Scorer) -> History:
    """On rolling windows the share of positives moves too, and could hide a fall or fake one in the primary metric."""
    primary, keys = measured.results.primary_metric, [measured.results.primary_metric]
    if not all(run.comparable for run in measured.results.runs):
        keys = list(dict.fromkeys([*([] if task.needs_positive(primary) else keys), *task.watched()]))
    tests = [found for key in keys if (found := _newest_against_earlier(test_set, measured, key, scorer))]
    p_value, fall = min(tests, key=lambda each: each[0], default=(1.0, None))
    return History([model.name for model in test_set.models], fall if p_value < FALSE_ALARMS / len(keys) else None)


def _newest_against_earlier(test_set: Split, measured: Measured, key: str, scorer: Scorer) -> tuple[float, Fall] | None:
    """If it fell: how surely it lies outside what the earlier runs predict, by their noise or their own scatter."""
    *earlier, newest = test_set.models
    latest = newest.name, measured.estimates[newest.name][key]

    def difference_from(model: Model) -> Difference:
        other = model.name, measured.estimates[model.name][key]
        is_paired = model.cohort is newest.cohort and latest[1].influence is not None
        return (scorer.test if is_paired else scorer.test_unpaired)(key, latest, other).difference

    tested = [(each.value, each.low, each.high) for each in map(difference_from, earlier) if each.low is not None]
    if not tested or latest[1].value is None:
        return None
    gaps, low, high = np.array(tested, float).T
    of_difference = float(np.mean(_standard_error(low, high, scorer.level) ** 2))
    alone = np.array([measured.estimates[model.name][key].interval or (0, 0) for model in earlier])
    # Of one earlier run. It is half of a difference's, or less if the newest has fewer rows.
    noise = min(of_difference / 2, float(np.mean(_standard_error(alone[:, 0], alone[:, 1], scorer.level) ** 2)))
    scatter = statistics.variance(gaps.tolist()) if len(gaps) > 1 else 0.0
    # Satterthwaite's, as only the scatter beyond the noise is estimated from so few runs.
    freedom = max(len(gaps) - 1, 2) * (scatter / (scatter - noise)) ** 2 if scatter > noise else math.inf
    of_newest = of_difference - noise + max(scatter - noise, 0)
    error = math.sqrt(of_newest + max(noise, scatter) / len(gaps))

    fall = Fall(key, latest[1].value - float(gaps.mean()), latest[1].value)
    if not error or not _is_material(fall, measured.results.definitions[key]):
        return None
    return t_p_value(float(gaps.mean()) / error, freedom), fall
