"""Which metric ranks the models, their order by it, and the tests of the leader and against the best baseline."""

import math
from collections.abc import Collection, Mapping, Sequence

from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.experiment import Model
from evalreport.results.values import Comparison
from evalreport.stats.estimate import Estimate
from evalreport.stats.paired import holm
from evalreport.stats.run import LACKING
from evalreport.stats.scorer import Estimates, Scorer
from evalreport.tasks.baselines import Dummy, best_dummy


def usable_metrics(
    preferred: Sequence[str], models: Sequence[Model], essential: Collection[str], scorer: Scorer, remedy: str
) -> list[str]:
    """Those that can rank two models or more, the `essential` ones among them.

    So one more run without scores does not change the metric, and with it the winner, of the others.
    """

    def lacking(key: str) -> list[str]:
        return [model.name for model in models if not model.has(scorer.metrics[key].family.needs)]

    def is_usable(key: str) -> bool:
        without = lacking(key)
        return not without or (len(models) - len(without) >= 2 and not set(without) & set(essential))

    if usable := list(filter(is_usable, preferred)):
        return usable
    key = preferred[-1]
    raise EvalReportError(
        f"The runs cannot be ranked by {key}, since for {quoted(lacking(key)[0])} it is undefined: "
        f"{LACKING[scorer.metrics[key].family.needs]}. {remedy}."
    )


def first_defined(keys: Sequence[str], estimates: Collection[Estimates]) -> str:
    return next((key for key in keys if any(each[key].value is not None for each in estimates)), keys[0])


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


def unranked_against_leader(
    unranked: Sequence[str], leader: str, keys: Sequence[str], estimates: Mapping[str, Estimates], scorer: Scorer
) -> list[Comparison]:
    """On the first of these metrics that they share with it."""
    for key in keys if unranked else ():
        if all(estimates[name][key].value is not None for name in (leader, *unranked)):
            best = leader, estimates[leader][key]
            return scorer.judge(key, [scorer.test(key, (name, estimates[name][key]), best) for name in unranked])
    return []


def against_best_baseline(
    estimates: Mapping[str, Estimate], dummies: list[Dummy], scorer: Scorer, key: str
) -> list[Comparison]:
    best = best_dummy(dummies, scorer, key)
    if best is None:
        return []
    base = best.name, best.paired(scorer, key)
    return scorer.judge(key, [scorer.test(key, each, base) for each in estimates.items()])
