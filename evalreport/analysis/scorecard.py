"""Every metric of every model, and each one's difference from the reference."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.common.parallel import parallel_map
from evalreport.experiment.experiment import Model
from evalreport.results.values import Comparison
from evalreport.stats.estimate import Estimate
from evalreport.stats.scorer import Estimates, Scorer


class Scorecard(NamedTuple):
    estimates: Mapping[str, Estimates]  # by model
    comparisons: list[Comparison]


def scorecard_of(models: Sequence[Model], reference: Model, scorer: Scorer, paired_later: Collection[str]) -> Scorecard:
    """A metric at a time, since each row's effect on it takes memory. Only for `paired_later` are the effects kept."""
    threads = scorer.threads_for(len(reference.cohort.sample))
    paired = [model.name for model in models if model is not reference and model.cohort is reference.cohort]
    apart = [model.name for model in models if model.cohort is not reference.cohort]

    def score(key: str) -> tuple[dict[str, Estimate], list[Comparison]]:
        estimates = parallel_map(lambda model: scorer.estimate(key, list(model.runs.values())), models, threads)
        found = {model.name: each for model, each in zip(models, estimates, strict=True)}
        base = reference.name, found[reference.name]
        tests = parallel_map(lambda name: scorer.test(key, (name, found[name]), base), paired, threads)
        unpaired = [Comparison(name, reference.name, key, None, None, None, None, "not_comparable") for name in apart]
        if key not in paired_later:
            found = {name: replace(each, influence=None) for name, each in found.items()}
        return found, scorer.judge(key, tests) + unpaired

    scored = dict(zip(scorer.metrics, parallel_map(score, scorer.metrics, threads=1, stage="Scoring"), strict=True))
    order = {model.name: position for position, model in enumerate(models)}
    return Scorecard(
        {name: {key: found[name] for key, (found, _) in scored.items()} for name in order},
        sorted((each for _, made in scored.values() for each in made), key=lambda each: order[each.run]),
    )
