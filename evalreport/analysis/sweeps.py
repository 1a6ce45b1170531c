"""Which parameters mattered, among runs that differ in them.

A parameter must explain the runs' scores beyond what the others do, which allows for the luck of training. And its
best and worst runs must differ beyond the luck of the test rows, which all runs share.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from evalreport.analysis.measure import Measured
from evalreport.common.arrays import Array
from evalreport.common.words import is_seed_name
from evalreport.results.experiments import Parameter, Sweep
from evalreport.results.report import RunResult
from evalreport.stats.scorer import Scorer

FEWEST_RUNS = 3  # two runs are a comparison
FEWEST_SPARE_RUNS = 3  # beyond those that fitting the parameters uses up, to measure the noise
CURVED_FROM = 3  # values; with that many, the best may lie in the middle


def differing_parameters(runs: Sequence[RunResult]) -> dict[str, list[str | None]]:
    names = sorted({name for run in runs for name in run.source.parameters})
    values = {name: [run.source.parameters.get(name) for run in runs] for name in names}
    return {name: each for name, each in values.items() if len(set(each)) > 1}


def sweep_of(measured: Measured, scorer: Scorer) -> Sweep | None:
    results, key = measured.results, measured.results.primary_metric
    runs = [run for run in map(results.run, results.ranking) if run.source.parameters]
    runs = [run for run in runs if run.metrics[key].value is not None]
    values = {name: each for name, each in differing_parameters(runs).items() if not is_seed_name(name)}
    if len(runs) < FEWEST_RUNS or not values:
        return None

    # By rank, so that one failed trial does not decide everything.
    merits = np.array([scorer.metrics[key].merit(run.metrics[key].value or 0.0) for run in runs])
    scores = special.ndtri(_ranks(merits))
    terms = {name: found for name, each in values.items() if (found := _terms(each)) is not None}
    p_values = _p_values(scores, terms)

    def shows_on_the_rows(name: str) -> bool:
        fitted = _fitted(scores, [terms[name]])
        best, worst = (
            runs[int(at)].name for at in (np.argmax(fitted + 1e-6 * scores), np.argmin(fitted + 1e-6 * scores))
        )
        test = scorer.test(key, (best, measured.estimates[best][key]), (worst, measured.estimates[worst][key]))
        return scorer.judge(key, [test])[0].verdict == "better"

    parameters = [
        Parameter(
            name,
            is_numeric=not np.isnan(_numbers(each)).all(),
            p_value=p_values.get(name),
            mattered=p_values.get(name, 1.0) < 1 - results.level and shows_on_the_rows(name),
        )
        for name, each in values.items()
    ]
    close = [each.reference for each in results.leader_comparisons if each.verdict != "better"]
    surest_first = sorted(parameters, key=lambda each: (not each.mattered, each.p_value is None, each.p_value))
    return Sweep(surest_first, [results.leader.name, *close])


def _numbers(values: Sequence[str | None]) -> Array:
    """NaN for a word, such as `None` among depths."""

    def number(value: str | None) -> float:
        try:
            return float(value or "")
        except ValueError:
            return math.nan

    numbers = np.array(list(map(number, values)))
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _ranks(values: Array) -> Array:
    """From 0 to 1, with ties in the middle of their places."""
    ordered = np.sort(values)
    return np.asarray(
        (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / (2 * len(values))
    )


def _terms(values: Sequence[str | None]) -> Array | None:
    """Shaped (runs, terms): a bend through the numbers, and a level for each word. None for a name, such as a path."""
    numbers = _numbers(values)
    is_number = ~np.isnan(numbers)
    words = [value for value, number in zip(values, is_number, strict=True) if not number]
    if len(set(words)) > len(values) / 2 and len(set(words)) > 2:
        return None
    terms = [np.array([value == word for value in values], float) for word in dict.fromkeys(words)]
    if is_number.any():
        place = np.zeros(len(values))
        place[is_number] = _ranks(numbers[is_number])
        terms += [place, place**2] if len(set(place[is_number])) >= CURVED_FROM else [place]
    return np.column_stack(terms)


def _design(rows: int, terms: Sequence[Array]) -> Array:
    return np.column_stack([np.ones(rows), *terms])


def _fitted(scores: Array, terms: Sequence[Array]) -> Array:
    design = _design(len(scores), terms)
    return np.asarray(design @ np.linalg.lstsq(design, scores)[0])


def _p_values(scores: Array, terms: Mapping[str, Array]) -> dict[str, float]:
    """The F test of leaving each parameter out, adjusted for their number. One that moves with others has none."""

    def misfit_and_rank(kept: Sequence[Array]) -> tuple[float, int]:
        misfit = float(np.sum((scores - _fitted(scores, kept)) ** 2))
        return misfit, int(np.linalg.matrix_rank(_design(len(scores), kept)))

    misfit, rank = misfit_and_rank(list(terms.values()))
    spare, found = len(scores) - rank, {}
    for name in terms if spare >= FEWEST_SPARE_RUNS else ():
        without, lower_rank = misfit_and_rank([each for other, each in terms.items() if other != name])
        if own_terms := rank - lower_rank:
            ratio = max(without - misfit, 0) / own_terms / max(misfit / spare, 1e-12)
            found[name] = min(float(special.fdtrc(own_terms, spare, ratio)) * len(terms), 1.0)
    return found
