"""Slices and folds: the same metrics on some of the rows."""

import statistics
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map
from evalreport.experiment.experiment import Cohort, Model
from evalreport.results.values import Part, Spread
from evalreport.schema.categories import Categories
from evalreport.stats.metric import AnyMetric
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer, Test, as_metrics
from evalreport.tasks.task import Task

# A gap matters if it is a fifth more error, and for a share two points: less would not change what anyone does.
MORE_ERROR, LEAST_GAP = 0.2, 0.02
FALSE_ALARMS = 0.05  # the chance that any slice of a report is called weak by luck
# A thread takes a whole slice, with every run and metric, so threads pay on this many times fewer rows.
THREADS_PAY_SOONER = 5

Parts = dict[str, Part]  # by category


def is_much_worse(metric: AnyMetric, value: float | None, than: float | None) -> bool:
    if value is None or than is None:
        return False
    best = metric.bounds[1] if metric.direction == "higher" else metric.bounds[0]
    matters = max(MORE_ERROR * abs(best - than), LEAST_GAP) if metric.is_bounded else MORE_ERROR * abs(than)
    return metric.merit(than) - metric.merit(value) > matters


def is_weak(scorer: Scorer, key: str, seeds: Sequence[Run], overall: float | None) -> bool:
    """Whether some rows do much worse than all rows, and their interval at the scorer's level says so too."""
    metric = scorer.metrics[key]
    if overall is None or not is_much_worse(metric, scorer.estimate(key, seeds, with_interval=False).value, overall):
        return False
    interval = scorer.estimate(key, seeds).interval
    return interval is not None and max(map(metric.merit, interval)) < metric.merit(overall)


class _Measured(NamedTuple):
    parts: dict[str, Part]  # by model
    tests: dict[str, list[Test]]  # by metric


@dataclass(frozen=True)
class Slicer:
    task: Task
    scorer: Scorer
    overall: Mapping[str, Estimates]  # by model
    reference: str
    compared: Sequence[str]  # with the reference: the primary metric, and those that rules judge by slice
    with_gaps: Sequence[str]

    def slices(self, models: Sequence[Model]) -> dict[str, dict[str, Parts]]:
        """By model, then by column."""
        found: dict[str, dict[str, Parts]] = {model.name: {} for model in models}
        for cohort, members in _by_cohort(models).items():
            looks = sum(len(each.names) for each in cohort.slices.values()) * len(self.task.watched()) * len(models)
            for column, categories in cohort.slices.items():
                strict = replace(self.scorer, level=1 - FALSE_ALARMS / looks)
                for name, parts in self._parts(members, categories, strict).items():
                    found[name][column] = parts
        return found

    def folds(self, models: Sequence[Model]) -> dict[str, Parts]:
        found: dict[str, Parts] = {model.name: {} for model in models}
        for cohort, members in _by_cohort(models).items():
            if cohort.folds:
                found |= replace(self, compared=self.compared[:1], with_gaps=())._parts(members, cohort.folds, None)
        return found

    def _parts(self, models: Sequence[Model], categories: Categories, strict: Scorer | None) -> dict[str, Parts]:
        """By model. The `strict` scorer, if there is one, decides which parts are weak."""
        rows = categories.rows()
        threads = self.scorer.threads_for(THREADS_PAY_SOONER * len(models[0].cohort.sample) // len(rows))
        each_part = parallel_map(lambda some: self._measure(models, some, strict), rows.values(), threads, "Slicing")
        measured = dict(zip(rows, each_part, strict=True))
        parts = {model.name: {name: each.parts[model.name] for name, each in measured.items()} for model in models}
        for key in self.compared:
            tests = [(name, test) for name, each in measured.items() for test in each.tests[key]]
            for (name, test), judged in zip(tests, self.scorer.judge(key, [test for _, test in tests]), strict=True):
                part = parts[test.run][name]
                parts[test.run][name] = structs.replace(part, comparisons=[*part.comparisons, judged])
        return parts

    def _measure(self, models: Sequence[Model], rows: Array, strict: Scorer | None) -> _Measured:
        scorer, sample = self.scorer, models[0].cohort.sample.take(rows)
        main = (key for key, metric in scorer.metrics.items() if metric.main)
        with_interval = {*self.compared, *self.with_gaps, *self.task.watched(), *main}
        impossible = self._impossible(self.task.perfect_run(sample.by_class))
        makeup, parts, estimates = self.task.makeup(sample), {}, {}
        for model in models:
            seeds, overall = [run.on(sample, rows) for run in model.runs.values()], self.overall[model.name]
            found = {key: scorer.estimate(key, seeds, key in with_interval) for key in scorer.metrics}
            weak = [key for key in self.task.watched() if strict and is_weak(strict, key, seeds, overall[key].value)]
            estimates[model.name] = found
            parts[model.name] = Part(
                len(sample),
                as_metrics(found),
                weak={key: overall[key].value or 0.0 for key in weak},
                impossible=[key for key in impossible if found[key].value is None],
                positives=makeup.class_rows.get(makeup.positive_label, 0) if makeup.positive_label else None,
            )
        reference = estimates.pop(self.reference, None)
        tests = {
            key: [
                scorer.test(key, (name, found[key]), (self.reference, reference[key]))
                for name, found in estimates.items()
                if reference
            ]
            for key in self.compared
        }
        return _Measured(parts, tests)

    def _impossible(self, perfect: Run | None) -> list[str]:
        """The compared metrics that not even a perfect model has on its rows."""
        return [
            key
            for key in self.compared
            if perfect
            and perfect.has(self.scorer.metrics[key].family.needs)
            and self.scorer.estimate(key, [perfect], with_interval=False).value is None
        ]


def _by_cohort(models: Sequence[Model]) -> dict[Cohort, list[Model]]:
    cohorts = dict.fromkeys(model.cohort for model in models)
    return {cohort: [model for model in models if model.cohort is cohort] for cohort in cohorts}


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
