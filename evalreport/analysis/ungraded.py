"""Rows that a grader failed on are left out, but nothing may pass or ship because they are."""

from msgspec.structs import replace

from evalreport.common.direction import merit
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import Comparison, Value, find


def with_ungraded_against(name: str, key: str, results: Measurements, is_high_worse: bool) -> Measurements | None:
    """The results as they would be if each missing grade of this run were the worst, and the reference's the best.

    None for a metric that is no mean of grades, since nothing limits what those rows would do to it.
    """
    run = results.run(name)
    assert run.ungraded
    if key not in run.ungraded.means:
        return None
    share, worst = run.ungraded.share, run.ungraded.means[key][is_high_worse]

    def mixed(seen: float | None, unseen: float) -> float | None:
        return None if seen is None else (1 - share) * seen + share * unseen

    value = run.metrics[key]
    value = Value(mixed(value.value, worst), mixed(value.low, worst), mixed(value.high, worst), value.reason)

    def compared(each: Comparison) -> Comparison:
        if (each.run, each.metric) != (name, key) or each.least_gain is None:
            return each
        gain = _least_gain(run, results.run(results.reference), key, results)
        least_gain = mixed(each.least_gain, gain) or 0.0
        verdict = "inconclusive" if each.verdict == "better" and least_gain <= 0 else each.verdict
        return replace(
            each, verdict=verdict, least_gain=least_gain, least_gain_guarded=mixed(each.least_gain_guarded, gain)
        )

    worsened = replace(run, metrics=run.metrics | {key: value}, has_fine_output=False)
    runs = [worsened if each is run else each for each in results.runs]
    return replace(results, runs=runs, comparisons=list(map(compared, results.comparisons)))


def _least_gain(run: RunResult, reference: RunResult, key: str, results: Measurements) -> float:
    """On the rows that were left out."""
    assert run.ungraded and reference.ungraded
    direction = results.definitions[key].direction
    mine, theirs = ([merit(end, direction) for end in each.means[key]] for each in (run.ungraded, reference.ungraded))
    return min(mine) - max(theirs)


def lead_rests_on_ungraded(name: str, results: Measurements) -> bool:
    """Whether a run is better than the reference only as long as the rows without a grade stay out."""
    key = results.primary_metric

    def is_better(by: Measurements | None) -> bool:
        comparison = find(by.comparisons, name, key) if by else None
        return comparison is not None and comparison.verdict == "better"

    if not results.run(name).ungraded or not is_better(results):
        return False
    return not is_better(with_ungraded_against(name, key, results, results.definitions[key].direction == "lower"))
