"""Whether performance falls with time: over the periods of a date slice, or in the newest run of a history."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from evalreport.analysis.measure import Measured
from evalreport.common.direction import merit
from evalreport.experiment.experiment import Split
from evalreport.results.experiments import Fall, History
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import Definition, Part
from evalreport.stats.scorer import Scorer
from evalreport.stats.student import normal_quantile, t_p_value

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
    if not _is_material(fall, results.definitions[key]):
        return None
    return t_p_value(slope / slope_error, math.inf), Fall(key, float(value[0]), float(value[-1]))


def _standard_error(low: np.ndarray, high: np.ndarray, level: float) -> np.ndarray:
    return np.asarray((high - low) / (2 * normal_quantile(level)))


def _is_material(fall: Fall, definition: Definition) -> bool:
    is_share = definition.is_bounded and definition.direction == "higher"
    error = 1 - fall.before if is_share else fall.before
    lost = merit(fall.before, definition.direction) - merit(fall.after, definition.direction)
    return bool(lost > LEAST_FALL * abs(error))


def history_of(test_set: Split, measured: Measured, scorer: Scorer) -> History:
    """The newest run falls if it lies outside what the earlier ones predict, by their noise or their own scatter."""
    names, key = [model.name for model in test_set.models], measured.results.primary_metric
    *earlier, newest = test_set.models
    latest = newest.name, measured.estimates[newest.name][key]
    differences = [
        (scorer.test if model.cohort is newest.cohort else scorer.test_unpaired)(
            key, latest, (model.name, measured.estimates[model.name][key])
        ).difference
        for model in earlier
    ]
    tested = np.array([(each.value, each.low, each.high) for each in differences if each.low is not None], float)
    if not len(tested) or latest[1].value is None:
        return History(names, None)
    gaps, low, high = tested.T
    noise = float(np.mean(_standard_error(low, high, scorer.level) ** 2)) / 2  # of one run; a difference has two
    scatter = statistics.variance(gaps.tolist()) if len(gaps) > 1 else 0.0
    freedom = max(len(gaps) - 1, 2) * max(scatter / (scatter - noise), 1) ** 2 if scatter > noise else math.inf
    error = math.sqrt(max(noise, scatter) * (1 + 1 / len(gaps)))

    fall = Fall(key, latest[1].value - float(gaps.mean()), latest[1].value)
    is_sure = t_p_value(float(gaps.mean()) / error, freedom) < FALSE_ALARMS
    return History(names, fall if is_sure and _is_material(fall, measured.results.definitions[key]) else None)
