"""Which metric ranks the models, their order by it, and the tests of the leader and against the best baseline."""

import math
from collections.abc import Mapping, Sequence

from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.experiment import Model
from evalreport.results.values import Comparison
from evalreport.stats.estimate import Estimate
from evalreport.stats.paired import holm
from evalreport.stats.run import LACKING
from evalreport.stats.scorer import Estimates, Scorer
from evalreport.tasks.baselines import Dummy, best_dummy


def usable_metrics(preferred: Sequence[str], is_chosen: bool, models: Sequence[Model], scorer: Scorer) -> list[str]:
    """Those that every model has the columns for."""

    def lacking(key: str) -> list[Model]:
        return [model for model in models if not model.has(scorer.metrics[key].family.needs)]

    if usable := [key for key in preferred if not lacking(key)]:
        return usable
    key = preferred[-1]
    remedy = "Choose another metric" if is_chosen else "Give that run a --threshold, or the others their scores"
    raise EvalReportError(
        f"The primary metric must be one that every run has, but for {quoted(lacking(key)[0].name)} {key} is "
        f"undefined: {LACKING[scorer.metrics[key].family.needs]}. {remedy}."
    )


def primary_metric(usable: Sequence[str], estimates: Mapping[str, Estimates]) -> str:
    """The first that these rows define."""
    return next((key for key in usable if any(each[key].value is not None for each in estimates.values())), usable[0])


def best_first(estimates: Mapping[str, Estimate], reference: str, scorer: Scorer, key: str) -> dict[str, Estimate]:
    """In a tie the reference keeps its place."""

    def standing(name: str) -> tuple[float, bool]:
        value = estimates[name].value
        return math.inf if value is None else -scorer.metrics[key].merit(value), name != reference

    return {name: estimates[name] for name in sorted(estimates, key=standing)}


def leader_against_rest(
    ranked: Mapping[str, Estimate], made: list[Comparison], scorer: Scorer, key: str
) -> list[Comparison]:
    """The leader was picked after looking, so every pair counts. Its test against the reference was planned."""
    leader, *rest = ranked.items()
    tests = [scorer.test(key, leader, other) for other in rest]
    planned = {frozenset((each.run, each.reference)): each.p_value for each in made if each.metric == key}
    adjusted = holm([test.difference.p_value for test in tests], len(ranked) * len(rest) // 2)
    return [
        scorer.comparison(key, test, planned.get(frozenset((test.run, test.other)), p_value))
        for test, p_value in zip(tests, adjusted, strict=True)
    ]


def against_best_baseline(
    estimates: Mapping[str, Estimate], dummies: list[Dummy], scorer: Scorer, key: str
) -> list[Comparison]:
    best = best_dummy(dummies, scorer, key)
    if best is None:
        return []
    base = best.name, best.paired(scorer, key)
    return scorer.judge(key, [scorer.test(key, each, base) for each in estimates.items()])
