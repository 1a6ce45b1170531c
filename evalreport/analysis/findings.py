"""What a reader should know whatever the task, judged from the measurements alone."""

from collections.abc import Collection
from typing import get_args

from evalreport.common.direction import merit
from evalreport.common.formatting import count, counted, number, series
from evalreport.results.report import Finding, Measurements, Severity
from evalreport.results.values import find
from evalreport.results.wording import in_sentence, with_interval
from evalreport.tasks.checks import Checks, Seen, stated, value_of

CHECKS = Checks()


def findings_of(results: Measurements, of_task: Checks, ignored: Collection[str]) -> list[Finding]:
    found = [
        Finding(code, check.severity, run.name if run else None, message, check.advice)
        for code, check in (CHECKS | of_task).items()
        if code not in ignored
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
            yield run, f"{run.name} predicts the same for all {count(run.rows)} rows."


@CHECKS.finding("critical", "Score all runs on one test set, or keep the ids they share with --common-rows.")
def different_rows(results: Measurements) -> Seen:
    reference = results.run(results.reference)
    for run in results.runs:
        if not run.comparable:
            yield run, (
                f"{run.name} was tested on other rows ({count(run.rows)}) than {reference.name} "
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
                yield run, f"{run.name} is all but perfect: its {stated(results, key, value)}."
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


@CHECKS.finding("warning", "Check why. If those rows are not like the rest, the scores are too kind or too harsh.")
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
