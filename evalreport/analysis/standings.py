"""Which metric ranks the runs, their order by it, and the tests of the leader and against the best baseline."""

import math
from collections.abc import Sequence

from evalreport.analysis.baselines import Dummy, best_dummy
from evalreport.analysis.scorecard import Scored
from evalreport.analysis.scorer import Scorer
from evalreport.errors import EvalReportError, quoted
from evalreport.metrics.paired import holm
from evalreport.results import Comparison


def primary_metric(preferred: Sequence[str], is_chosen: bool, runs: list[Scored], scorer: Scorer) -> str:
    """The first that every run has the columns for, and that these rows define."""

    def lacking(key: str) -> list[Scored]:
        return [scored for scored in runs if not scored.run.has(scorer.metrics[key].family.needs)]

    usable = [key for key in preferred if not lacking(key)]
    if not usable:
        key = preferred[-1]
        remedy = "Choose another metric" if is_chosen else "Give that run a --threshold, or the others their scores"
        raise EvalReportError(
            f"The primary metric must be one that every run has, but for {quoted(lacking(key)[0].name)} {key} is "
            f"undefined: {lacking(key)[0].estimates[key].reason}. {remedy}."
        )
    return next((key for key in usable if any(scored.estimates[key].value is not None for scored in runs)), usable[0])


def best_first(runs: list[Scored], reference: Scored, scorer: Scorer, key: str) -> list[Scored]:
    """In a tie the reference keeps its place."""

    def standing(scored: Scored) -> tuple[float, bool]:
        value = scored.estimates[key].value
        return math.inf if value is None else -scorer.metrics[key].merit(value), scored is not reference

    return sorted(runs, key=standing)


def leader_against_rest(ranked: list[Scored], made: list[Comparison], scorer: Scorer, key: str) -> list[Comparison]:
    """The leader was picked after looking, so every pair counts. Its test against the reference was planned."""
    leader, *rest = ((scored.name, scored.estimates[key]) for scored in ranked)
    tests = [scorer.test(key, leader, other) for other in rest]
    planned = {frozenset((each.run, each.reference)): each.p_value for each in made if each.metric == key}
    adjusted = holm([test.difference.p_value for test in tests], len(ranked) * len(rest) // 2)
    return [
        scorer.comparison(key, test, planned.get(frozenset((test.run, test.other)), p_value))
        for test, p_value in zip(tests, adjusted, strict=True)
    ]


def against_best_baseline(runs: list[Scored], dummies: list[Dummy], scorer: Scorer, key: str) -> list[Comparison]:
    best = best_dummy(dummies, scorer, key)
    if best is None:
        return []
    base = best.name, best.paired(scorer, key)
    return scorer.judge(key, [scorer.test(key, (scored.name, scored.estimates[key]), base) for scored in runs])
