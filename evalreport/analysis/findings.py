"""What a reader should know whatever the task, judged from the measurements alone."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import get_args

from evalreport.common.direction import merit
from evalreport.common.formatting import count, counted, number, series
from evalreport.common.words import is_seed_name
from evalreport.experiment.parts import grouped
from evalreport.experiment.seeds import settings_beside_seed
from evalreport.results.decisions import FoundSlice
from evalreport.results.report import Finding, Measurements, RunResult, Severity
from evalreport.results.values import find
from evalreport.results.wording import in_sentence, with_interval
from evalreport.tasks.checks import Checks, Seen, stated, value_of

CHECKS = Checks()


def findings_of(test_sets: Mapping[str, Measurements], of_task: Checks, ignored: Collection[str]) -> list[Finding]:
    """Worst first. Of the test sets after the first, only what is critical."""
    first = next(iter(test_sets.values()))
    found = [
        Finding(
            code,
            check.severity,
            run.name if run else None,
            message if results is first else f"On {name}: {message}",
            check.advice,
        )
        for code, check in (CHECKS | of_task).items()
        for name, results in test_sets.items()
        if code not in ignored and (results is first or check.severity == "critical")
        for run, message in check.look(results)
    ]
    return sorted(found, key=lambda each: get_args(Severity).index(each.severity))


@CHECKS.finding("critical", "Do not ship it on this evidence: improve the model, or test it on more rows.")
def no_better_than_baseline(results: Measurements) -> Seen:
    key = results.primary_metric
    definition = results.definitions[key]
    for run in results.runs:
        comparison = find(results.baseline_comparisons, run.name, key)
        if comparison and comparison.verdict != "better" and comparison.difference is not None:
            baseline = results.baseline(comparison.reference)
            mine, guessed = (merit(each.metrics[key].value or 0.0, definition.direction) for each in (run, baseline))
            if comparison.verdict == "untested" and mine > guessed:
                continue
            relation = "is worse than" if comparison.verdict == "worse" else "is not shown to beat"
            yield run, (
                f"{run.name} {relation} a baseline that {baseline.description}: {in_sentence(definition)} "
                f"{with_interval(run.metrics[key], definition.unitless)} against "
                f"{number(baseline.metrics[key].value, definition.unitless)}."
            )  # fmt: skip


@CHECKS.finding("critical", "Check the threshold and the training; as it is, the model decides nothing.")
def constant_prediction(results: Measurements) -> Seen:
    for run in results.runs:
        if run.is_constant and run.rows > 1 and len(results.class_shares) != 1:
            yield run, f"{run.name} predicts the same for all {count(run.rows)} {results.units}."


@CHECKS.finding("critical", "Score all runs on one test set, or keep the ids they share with --common-rows.")
def different_rows(results: Measurements) -> Seen:
    reference = results.run(results.reference)
    for run in results.runs:
        if not run.comparable and not results.history:
            yield run, (
                f"{run.name} was tested on other {results.units} ({count(run.rows)}) than {reference.name} "
                f"({count(reference.rows)}), so it is neither compared nor ranked."
            )  # fmt: skip


@CHECKS.finding(
    "warning", "Check that the truth did not leak into the features, and that these rows were not trained on."
)
def too_good(results: Measurements) -> Seen:
    for run in results.runs:
        for key in ("roc_auc", "mcc", "r2"):
            value = value_of(run, key) or 0.0
            if value >= 0.999 and run.rows >= 50 and not run.metrics[key].rough:
                yield run, f"{run.name} is almost perfect: its {stated(results, key, value)}."
                break


@CHECKS.finding("warning", "Look at those rows, and consider more training data or features for them.")
def weak_slice(results: Measurements) -> Seen:
    for run in results.runs:
        weak = [
            f"{column} {name} ({stated(results, key, part.metrics[key].value, overall)} overall)"
            for column, parts in run.slices.items()
            for name, part in parts.items()
            for key, overall in list(part.weak.items())[:1]
        ]
        weak += [
            f"{_where(each)} ({stated(results, each.metric, each.value, each.overall)} overall)"
            for each in results.found_slices
            if each.run == run.name and not each.against
        ]
        if weak:
            yield run, f"{run.name} is weak in {series(weak)}."


@CHECKS.finding("warning", "Decide whether the overall result is worth the loss there.")
def worse_in_slice(results: Measurements) -> Seen:
    key = results.primary_metric
    definition = results.definitions[key]
    for run in results.runs:
        overall = find(results.comparisons, run.name, key)
        worse = [
            f"{column} {name} ({number(each.difference, definition.unitless, signed=True)})"
            for column, parts in run.slices.items()
            for name, part in parts.items()
            if (each := find(part.comparisons, run.name, key)) and each.verdict == "worse"
        ]
        if worse and overall and overall.verdict != "worse":
            yield run, f"{run.name} has a worse {in_sentence(definition)} than {results.reference} in {series(worse)}."
        elif found := [each for each in results.found_slices if each.run == run.name and each.against]:
            places = [
                f"{_where(each)} ({stated(results, each.metric, each.value, each.reference_value)})" for each in found
            ]
            yield run, f"{run.name} is worse than {results.reference} in {series(places)}."


def _where(found: FoundSlice) -> str:
    return " with ".join(f"{column} {value}" for column, value in found.where.items())


@CHECKS.finding("warning", "Regularise it or train it on more rows, and never quote its training score.")
def overfit(results: Measurements) -> Seen:
    for run in results.runs:
        if fall := run.overfit:
            on_test = stated(results, fall.metric, fall.after, fall.before)
            yield run, f"{run.name} does much worse on new rows: its {on_test} on its training rows."


@CHECKS.finding("warning", "Check what changed in the data or the pipeline then, and consider training again.")
def drift(results: Measurements) -> Seen:
    for run in results.runs:
        for column, fall in run.falls.items():
            at_the_end = stated(results, fall.metric, fall.after, fall.before)
            yield run, f"{run.name} gets worse over {column}: by the end, {at_the_end} before."
    if results.history and (latest := results.history.fall):
        newest, now = results.run(results.history.runs[-1]), stated(results, latest.metric, latest.after, latest.before)
        yield newest, f"For {newest.name}, {now} for the earlier runs."


@CHECKS.finding("warning", "The best seed is only the luckiest. Make repeats one model with --seed.")
def seeds_compared(results: Measurements) -> Seen:
    runs = [run for run in results.runs if not run.seeds and not results.history]
    for seed, names in [*_repeats_by_parameter(runs), *_repeats_by_name(runs)]:
        yield None, f"{series(names)} differ only in their seed; try --seed {seed}."


def _repeats_by_parameter(runs: Sequence[RunResult]) -> Iterator[tuple[str, list[str]]]:
    keys = dict.fromkeys(key for run in runs for key in run.source.parameters if is_seed_name(key))
    seen: list[list[str]] = []
    for key in keys:
        seeds = {run.name: run.source.parameters[key] for run in runs if key in run.source.parameters}
        logged = [run.source.parameters for run in runs if run.name in seeds]
        settings = dict(zip(seeds, settings_beside_seed(logged, list(seeds.values()), key), strict=True))
        for repeats in grouped(settings.items(), lambda each: frozenset(each[1].items())).values():
            alike = [name for name, _ in repeats]
            if len({seeds[name] for name in alike}) > 1 and alike not in seen:
                seen.append(alike)
                yield key, alike


def _repeats_by_name(runs: Sequence[RunResult]) -> Iterator[tuple[str, list[str]]]:
    pattern = re.compile(r"(?i)seed[\W_]?\d+")
    names = [run.name for run in runs if pattern.search(run.name) and not any(map(is_seed_name, run.source.parameters))]
    yield from (("seed", alike) for alike in grouped(names, lambda name: pattern.sub("", name)).values() if alike[1:])


@CHECKS.finding("warning", "Check the join or export that made the table, and remove the copies.")
def duplicate_rows(results: Measurements) -> Seen:
    for run in results.runs:
        if run.duplicate_rows:
            yield run, f"{run.name} holds {counted(run.duplicate_rows, 'row')} wholly identical to another, id and all."


@CHECKS.finding("warning", "Check why. If those rows are not like the rest, the scores are too high or too low.")
def rows_dropped(results: Measurements) -> Seen:
    for run in results.runs:
        causes = {"without a truth": run.rows_without_truth, "that not every run predicts": run.rows_without_prediction}
        if dropped := [f"{counted(rows, 'row')} {cause}" for cause, rows in causes.items() if rows]:
            yield run, f"{run.name} is scored on {counted(run.rows, 'row')}, leaving out {series(dropped)}."


@CHECKS.finding("warning", "Check that the same predictions were not given twice.")
def identical_runs(results: Measurements) -> Seen:
    for run in results.runs:
        if run.identical_to is not None:
            yield run, f"{run.name} and {run.identical_to} have the same predictions on every row."
