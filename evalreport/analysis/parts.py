"""Slices and folds: the same metrics on some of the rows."""

import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from evalreport.analysis.scorecard import Scored
from evalreport.analysis.scorer import Scorer, Test, as_metrics
from evalreport.interpret.categories import Categories
from evalreport.metrics.estimate import estimate
from evalreport.metrics.metric import AnyMetric
from evalreport.metrics.run import Run
from evalreport.results import Part, Spread
from evalreport.rows import Array, Prediction, Sample
from evalreport.work import side_by_side, threads_for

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
    runs: Sequence[Scored], reference: str, scorer: Scorer, compared: Sequence[str], watched: Collection[str]
) -> dict[str, Breakdown]:
    found = {scored.name: Breakdown() for scored in runs}
    for cohort in dict.fromkeys(scored.source.cohort for scored in runs):
        members = [scored for scored in runs if scored.source.cohort is cohort]
        looks = sum(len(slices.names) for slices in cohort.slices.values()) * len(watched) * len(runs)
        for column, categories in cohort.slices.items():
            slicer = Slicer(scorer, members, reference, compared, watched, 1 - 0.05 / looks)
            for name, parts in slicer.parts(categories).items():
                found[name].slices[column] = parts
        if cohort.folds:
            for name, parts in Slicer(scorer, members, reference, compared[:1]).parts(cohort.folds).items():
                found[name].folds = parts
    return found


class _Measured(NamedTuple):
    parts: dict[str, Part]  # by run
    tests: dict[str, list[Test]]  # by metric


@dataclass(frozen=True)
class Slicer:
    scorer: Scorer
    runs: Sequence[Scored]  # all on the same rows
    reference: str
    compared: Sequence[str]  # the primary metric, and those that rules judge by slice
    watched: Collection[str] = ()
    strict_level: float = 0.0  # of the interval that must exclude the overall value, given how many are looked at

    def parts(self, categories: Categories) -> dict[str, dict[str, Part]]:
        """By run, then by category."""
        rows = categories.rows()
        threads = threads_for(THREADS_PAY_SOONER * len(categories.codes) // len(rows))
        measured = dict(zip(rows, side_by_side(self._measure, rows.values(), threads, "Slicing"), strict=True))
        parts = {
            scored.name: {name: each.parts[scored.name] for name, each in measured.items()} for scored in self.runs
        }
        for key in self.compared:
            tests = [(name, test) for name, each in measured.items() for test in each.tests[key]]
            for (name, test), judged in zip(tests, self.scorer.judge(key, [test for _, test in tests]), strict=True):
                part = parts[test.run][name]
                parts[test.run][name] = replace(part, comparisons=[*part.comparisons, judged])
        return parts

    def _measure(self, rows: Array) -> _Measured:
        sample = self.runs[0].run.sample.take(rows)
        with_interval = {*self.compared, *self.watched, *(key for key, m in self.scorer.metrics.items() if m.main)}
        impossible = [key for key in self.compared if _is_impossible(self.scorer.metrics[key], sample)]
        parts, estimates = {}, {}
        for scored in self.runs:
            run = scored.run.on(sample, rows)
            found = estimates[scored.name] = self.scorer.estimates(run, with_interval=with_interval)
            overall = {key: value for key in self.watched if (value := scored.estimates[key].value) is not None}
            parts[scored.name] = Part(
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


def _is_impossible(metric: AnyMetric, sample: Sample) -> bool:
    if not sample.class_count:
        return False
    scores = sample.truth.astype(float) if sample.class_count == 2 else None
    perfect = Run(sample, Prediction(sample.truth, scores, is_probability=scores is not None))
    return perfect.has(metric.family.needs) and estimate(metric, perfect, None).value is None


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
