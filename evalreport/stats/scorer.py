"""Scoring and comparing, the same way for a run, a baseline, a class, a slice and a fold."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evalreport.common.parallel import threads_for
from evalreport.results.values import Comparison, Metrics, Value
from evalreport.stats.estimate import Estimate, estimate
from evalreport.stats.metric import AnyMetric
from evalreport.stats.paired import Difference, difference, holm, unpaired_difference, verdict
from evalreport.stats.run import Run
from evalreport.stats.seeds import mean_over_seeds
from evalreport.stats.student import normal_level, normal_quantile

Estimates = Mapping[str, Estimate]


class Test(NamedTuple):
    """A difference before it is adjusted for the others."""

    run: str
    other: str
    values: tuple[float | None, float | None]
    difference: Difference


@dataclass(frozen=True)
class Scorer:
    metrics: Mapping[str, AnyMetric]
    level: float

    def threads_for(self, rows: int) -> int:
        """How many threads may score at once. A user's function is called only from the user's own thread."""
        return 1 if any(metric.family.calls_user_code for metric in self.metrics.values()) else threads_for(rows)

    def for_a_floor(self) -> "Scorer":
        """For precision and recall, when a threshold was tuned to hold one of them at a floor.

        The threshold's luck moves their true values as much as the rows' luck moves the estimates: twice the variance.
        """
        return replace(self, level=normal_level(math.sqrt(2) * normal_quantile(self.level)))

    def estimate(self, key: str, seeds: Sequence[Run], with_interval: bool = True) -> Estimate:
        """Of a model, from its run under each seed."""
        metric, level = self.metrics[key], self.level if with_interval else None
        return mean_over_seeds(metric, [estimate(metric, run, level) for run in seeds], self.level)

    def estimates(self, run: Run, keys: Iterable[str] = (), with_interval: Collection[str] | None = None) -> Estimates:
        """By default every metric, each with its interval."""
        return {
            key: estimate(self.metrics[key], run, self.level if with_interval is None or key in with_interval else None)
            for key in keys or self.metrics
        }

    def test(self, key: str, run: tuple[str, Estimate], other: tuple[str, Estimate]) -> Test:
        found = difference(self.metrics[key], run[1], other[1], self.level)
        return Test(run[0], other[0], (run[1].value, other[1].value), found)

    def test_unpaired(self, key: str, run: tuple[str, Estimate], other: tuple[str, Estimate]) -> Test:
        """Of estimates on different, independent rows."""
        found = unpaired_difference(self.metrics[key], run[1], other[1], self.level)
        return Test(run[0], other[0], (run[1].value, other[1].value), found)

    def judge(self, key: str, tests: Sequence[Test]) -> list[Comparison]:
        """Verdicts on tests that were made together."""
        adjusted = holm([test.difference.p_value for test in tests])
        return [self.comparison(key, test, p_value) for test, p_value in zip(tests, adjusted, strict=True)]

    def comparison(self, key: str, test: Test, p_value: float | None) -> Comparison:
        gap, low, high, _, least_gain, guarded = test.difference
        decided = verdict(self.metrics[key], *test.values, p_value, self.level)
        return Comparison(test.run, test.other, key, gap, low, high, p_value, decided, least_gain, guarded)


def _as_value(each: Estimate) -> Value:
    low, high = each.interval or (None, None)
    return Value(each.value, low, high, each.reason, each.is_rough)


def as_metrics(estimates: Estimates) -> Metrics:
    return {key: _as_value(each) for key, each in estimates.items()}
