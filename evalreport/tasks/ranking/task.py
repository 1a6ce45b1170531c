"""The ranking task."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.results.grades import Retrieval
from evalreport.results.report import RunResult
from evalreport.stats.estimate import Estimate
from evalreport.stats.metric import AnyMetric, Metric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.curves import as_curve
from evalreport.tasks.grading.metrics import GRADE_MEANS, MeanOf
from evalreport.tasks.grading.task import Grading
from evalreport.tasks.ranking.findings import CHECKS
from evalreport.tasks.ranking.hits import Lists
from evalreport.tasks.ranking.metrics import FORMULAS, Measure
from evalreport.tasks.task import Context

DEPTHS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 200, 500, 1000)  # about evenly spaced on a logarithmic axis


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedQueries(Prediction):
    lists: Lists
    queries: Array  # each row's place in the lists

    def equals(self, other: Prediction) -> bool:
        return Prediction(self.values).equals(Prediction(other.values))


def _ranked(run: Run) -> RankedQueries:
    assert isinstance(run.prediction, RankedQueries)
    return run.prediction


def _mean(run: Run, of_queries: Array) -> float:
    return run.sample.mean(of_queries[_ranked(run).queries])


@dataclass(frozen=True)
class Ranking(Grading):
    measures: Sequence[Measure] = ()
    is_joined: bool = False

    name = "ranking"
    unit, units = "query", "queries"
    own_options = frozenset({"query", "score"})
    checks = CHECKS

    @lazy
    def _metrics(self) -> list[AnyMetric]:
        return [
            Metric(each.key, each.title, each.meaning, GRADE_MEANS, MeanOf(place), main=True)
            for place, each in enumerate(self.measures)
        ]

    def metrics(self) -> Sequence[AnyMetric]:
        return self._metrics

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        """Of the run with the poorest documents. Shuffling a good retriever's list is not doing nothing."""
        leading = self.measures[self.leading]
        poorest = min(runs, key=lambda run: _mean(run, leading.formula.by_chance(_ranked(run).lists, leading.depth)))
        lists, queries = _ranked(poorest).lists, _ranked(poorest).queries
        expected = np.stack([each.formula.by_chance(lists, each.depth)[queries] for each in self.measures])
        shuffled = Run(poorest.sample, Prediction(expected))
        no_value = Estimate(None, "the top K holds the whole list, so its order makes no difference")
        blind = {each.key for each in self.measures if each.formula.is_of_set and each.depth >= lists.lengths.max()}
        estimates = {**scorer.estimates(shuffled, with_interval=()), **dict.fromkeys(blind, no_value)}
        return [Dummy("random", "puts each query's documents in a random order", estimates, shuffled)]

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        run, leading = context.run, self.measures[self.leading]
        lists, queries = _ranked(run).lists, _ranked(run).queries
        longest = int(max(_ranked(each).lists.lengths.max() for each in (run, *context.leaders)))
        depths = np.array([*(depth for depth in DEPTHS if depth < longest), longest])
        retrieval = Retrieval(
            by_depth={
                formula.title: as_curve(depths, np.array([_mean(run, Measure(name, at).of(lists)) for at in depths]))
                for name, formula in FORMULAS.items()
            },
            tie_range=[_mean(run, leading.of(lists, lists.with_ties(order))) for order in ("worst", "best")],
            missing_queries=int(np.count_nonzero(lists.lengths[queries] == 0)),
            queries_without_relevant=int(np.count_nonzero(lists.relevant[queries] == 0)),
            is_joined=self.is_joined,
        )
        return replace(super().with_details(result, context), retrieval=retrieval)

    def is_constant(self, run: Run) -> bool:
        return bool(_ranked(run).lists.is_all_tied)
