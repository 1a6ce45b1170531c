"""Slices and folds: the same metrics on some of the rows."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.experiment.experiment import Model
from evalreport.results.values import Part, Spread
from evalreport.schema.categories import Categories
from evalreport.stats.estimate import estimate
from evalreport.stats.metric import AnyMetric
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer, Test, as_metrics
from evalreport.tasks.task import Task

# A slice is weak only if it makes this much more error than the run as a whole.
MORE_ERROR, LEAST_GAP = 0.2, 0.02
# A thread takes a whole slice, with every run and metric, so threads pay on this many times fewer rows.
THREADS_PAY_SOONER = 5


@dataclass
class Breakdown:
    """One run's slices, by column and value, and its folds."""

    slices: dict[str, dict[str, Part]] = field(default_factory=dict)
    folds: dict[str, Part] = field(default_factory=dict)


def breakdowns(
    runs: Sequence[Model],
    overall: Mapping[str, Estimates],
    reference: str,
    scorer: Scorer,
    compared: Sequence[str],
    task: Task,
) -> dict[str, Breakdown]:
    watched = task.watched()
    found = {model.name: Breakdown() for model in runs}
    for cohort in dict.fromkeys(model.cohort for model in runs):
        members = [model for model in runs if model.cohort is cohort]
        looks = sum(len(slices.names) for slices in cohort.slices.values()) * len(watched) * len(runs)
        for column, categories in cohort.slices.items():
            slicer = Slicer(scorer, task, overall, members, reference, compared, watched, 1 - 0.05 / looks)
            for name, parts in slicer.parts(categories).items():
                found[name].slices[column] = parts
        if cohort.folds:
            for name, parts in (
                Slicer(scorer, task, overall, members, reference, compared[:1]).parts(cohort.folds).items()
            ):
                found[name].folds = parts
    return found


class _Measured(NamedTuple):
    parts: dict[str, Part]  # by run
    tests: dict[str, list[Test]]  # by metric


@dataclass(frozen=True)
class Slicer:
    scorer: Scorer
    task: Task
    overall: Mapping[str, Estimates]
    runs: Sequence[Model]  # all on the same rows
    reference: str
    compared: Sequence[str]  # the primary metric, and those that rules judge by slice
    watched: Collection[str] = ()
    strict_level: float = 0.0  # of the interval that must exclude the overall value, given how many are looked at

    def parts(self, categories: Categories) -> dict[str, dict[str, Part]]:
        """By run, then by category."""
        rows = categories.rows()
        threads = threads_for(THREADS_PAY_SOONER * len(categories.codes) // len(rows))
        measured = dict(zip(rows, parallel_map(self._measure, rows.values(), threads, "Slicing"), strict=True))
        parts = {model.name: {name: each.parts[model.name] for name, each in measured.items()} for model in self.runs}
        for key in self.compared:
            tests = [(name, test) for name, each in measured.items() for test in each.tests[key]]
            for (name, test), judged in zip(tests, self.scorer.judge(key, [test for _, test in tests]), strict=True):
                part = parts[test.run][name]
                parts[test.run][name] = replace(part, comparisons=[*part.comparisons, judged])
        return parts

    def _measure(self, rows: Array) -> _Measured:
        sample = self.runs[0].cohort.sample.take(rows)
        with_interval = {*self.compared, *self.watched, *(key for key, m in self.scorer.metrics.items() if m.main)}
        impossible = [
            key for key in self.compared if _is_impossible(self.scorer.metrics[key], self.task.perfect_run(sample))
        ]
        parts, estimates = {}, {}
        for model in self.runs:
            run = model.runs[""].on(sample, rows)
            found = estimates[model.name] = self.scorer.estimates(run, with_interval=with_interval)
            overall = {key: value for key in self.watched if (value := self.overall[model.name][key].value) is not None}
            parts[model.name] = Part(
                len(rows),
                as_metrics(found),
                weak={key: value for key, value in overall.items() if self._is_weak(key, run, found[key].value, value)},
                impossible=[key for key in impossible if found[key].value is None],
                positives=int(sample.class_rows[1]) if sample.class_count == 2 else None,
            )
        reference = estimates.pop(self.reference, None)
        tests = {
            key: [
                self.scorer.test(key, (name, found[key]), (self.reference, reference[key]))
                for name, found in estimates.items()
                if reference
            ]
            for key in self.compared
        }
        return _Measured(parts, tests)

    def _is_weak(self, key: str, run: Run, value: float | None, overall: float) -> bool:
        metric = self.scorer.metrics[key]
        matters = max(MORE_ERROR * (1 - overall), LEAST_GAP) if metric.is_bounded else MORE_ERROR * overall
        if value is None or metric.merit(overall) - metric.merit(value) <= matters:
            return False
        interval = estimate(metric, run, self.strict_level).interval
        return interval is not None and max(map(metric.merit, interval)) < metric.merit(overall)


def _is_impossible(metric: AnyMetric, perfect: Run | None) -> bool:
    return bool(perfect and perfect.has(metric.family.needs) and estimate(metric, perfect, None).value is None)


def fold_spread(folds: Collection[Part]) -> dict[str, Spread]:
    values: dict[str, list[float]] = {}
    for fold in folds:
        for key, each in fold.metrics.items():
            if each.value is not None:
                values.setdefault(key, []).append(each.value)
    return {
        key: Spread(statistics.fmean(found), statistics.stdev(found) if len(found) > 1 else None)
        for key, found in values.items()
    }
