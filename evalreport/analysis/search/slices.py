"""Where the leader and the candidate are weak, and where the candidate is worse than the reference."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.analysis.measure import Measured
from evalreport.analysis.parts import is_weak
from evalreport.analysis.search.conditions import Conditions, conditions_of
from evalreport.analysis.search.proposals import Proposal, propose
from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.common.parallel import parallel_map
from evalreport.experiment.experiment import Cohort, Experiment, Model
from evalreport.results.decisions import FoundSlice
from evalreport.stats.jackknife import Influence
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.task import Task

MOST_SLICES = 5
PROPOSED = 8  # for each search, since some will not be confirmed
SEARCHED_ROWS = 100_000  # more would find only slices too small to matter, and every pair of columns reads them all
FALSE_ALARMS = 0.05


def found_slices(
    experiment: Experiment, measured: Measured, challenger: str | None, scorer: Scorer
) -> list[FoundSlice]:
    """Those that cost most come first: by their rows, times how much worse they do."""
    results, models = measured.results, {model.name: model for model in experiment.test_sets[0].models}
    reference = models[results.reference]
    if not reference.cohort.searchable or reference.cohort.sample.units < 2:
        return []
    search = _Search(experiment.task, reference.cohort, measured, scorer)
    subjects = [models[name] for name in dict.fromkeys([challenger, results.leader.name]) if name in results.ranking]
    searches = [(model, None) for model in subjects] + [
        (model, reference) for model in subjects[:1] if model is not reference
    ]
    proposals = [
        (model, against, proposal)
        for model, against in searches
        for proposal in propose(search.columns, search.losses(model, against), PROPOSED)
    ]
    if not proposals:
        return []
    strict = replace(scorer, level=1 - FALSE_ALARMS / len(proposals) / len(experiment.task.watched()))
    confirmed = [found for each in proposals for found in search.confirmed(*each, strict)]
    confirmed.sort(key=lambda each: -each.rows * abs(each.value - (each.reference_value or each.overall)))
    weak, worse = ([each for each in confirmed if bool(each.against) == is_against] for is_against in (False, True))
    return [*_one_for_each_place(weak)[:MOST_SLICES], *worse[:MOST_SLICES]]


def _one_for_each_place(found: Sequence[FoundSlice]) -> list[FoundSlice]:
    first = {frozenset(each.where.items()): each for each in reversed(found)}
    return [each for each in found if first[frozenset(each.where.items())] is each]


@dataclass(frozen=True)
class _Search:
    task: Task
    cohort: Cohort
    measured: Measured
    scorer: Scorer

    @lazy
    def is_searched(self) -> Array:
        """A seeded half of the rows, or fewer. A group stays together, or it would confirm itself."""
        sample = self.cohort.sample
        share = min(0.5, SEARCHED_ROWS / len(sample))
        of_unit = np.random.default_rng(0).permutation(sample.units) < max(share * sample.units, 1)
        return of_unit if sample.groups is None else of_unit[sample.groups]

    @lazy
    def columns(self) -> list[Conditions]:
        searched = np.flatnonzero(self.is_searched)
        return parallel_map(lambda each: conditions_of(*each, searched), self.cohort.searchable.items())

    def _on(self, model: Model, mask: Array, sample: Sample | None = None) -> list[Run]:
        rows = np.flatnonzero(mask)
        sample = sample or self.cohort.sample.take(rows)
        return [run.on(sample, rows) for run in model.runs.values()]

    def _metric(self, model: Model, against: Model | None) -> str:
        keys = [self.task.steady_metric(next(iter(each.runs.values()))) for each in (model, against or model)]
        return keys[0] if (against or model).has(self.scorer.metrics[keys[0]].family.needs) else keys[1]

    def losses(self, model: Model, against: Model | None) -> Array:
        """How much each searched row harms the metric, beyond an average row or beyond the other model's lead."""
        key = self._metric(model, against)
        metric, sign = self.scorer.metrics[key], -1 if self.scorer.metrics[key].direction == "higher" else 1
        sample = replace(self.cohort.sample, groups=None).take(np.flatnonzero(self.is_searched))
        estimates = [
            self.scorer.estimate(key, self._on(each, self.is_searched, sample)) for each in (model, against) if each
        ]
        effects = [Influence.mean([each.influence]).effects for each in estimates if each.influence]
        if len(effects) < len(estimates):
            return np.zeros(len(sample))
        if against is None:
            return sign * effects[0]
        mine, theirs = (metric.merit(each.value or 0.0) for each in estimates)
        lead = max(mine - theirs, 0) * sample.weighted(np.ones(len(sample))) / sample.weight
        return np.asarray(sign * (effects[0] - effects[1]) - lead)

    def confirmed(
        self, model: Model, against: Model | None, proposal: Proposal, strict: Scorer
    ) -> Iterator[FoundSlice]:
        """Tested on the rows that the search did not use, and reported on all of its rows."""
        inside = proposal.all_rows()
        if not (unseen := inside & ~self.is_searched).any():
            return
        overall, seeds = self.measured.estimates[model.name], self._on(model, unseen)
        if against is None:
            keys = [key for key in self.task.watched() if is_weak(strict, key, seeds, overall[key].value)]
        else:
            key = self._metric(model, against)
            keys = [key] if self._is_worse(key, model, against, seeds, unseen, strict) else []
        for key in keys[:1]:
            found = self.scorer.estimate(key, self._on(model, inside))
            theirs = (
                self.scorer.estimate(key, self._on(against, inside), with_interval=False).value if against else None
            )
            low, high = found.interval or (None, None)
            yield FoundSlice(
                model.name, proposal.where(), int(inside.sum()), key, found.value or 0.0, overall[key].value or 0.0,
                low, high, against.name if against else None, theirs,
            )  # fmt: skip

    def _is_worse(
        self, key: str, model: Model, against: Model, seeds: list[Run], unseen: Array, strict: Scorer
    ) -> bool:
        """And by more than it is on all rows."""
        theirs = strict.estimate(key, self._on(against, unseen, seeds[0].sample))
        test = strict.test(key, (against.name, theirs), (model.name, strict.estimate(key, seeds)))
        merits = [
            self.scorer.metrics[key].merit(self.measured.estimates[each.name][key].value or 0.0)
            for each in (against, model)
        ]
        return (test.difference.least_gain or 0.0) > max(merits[0] - merits[1], 0)
