"""Measure, then judge."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from evalreport import tasks
from evalreport.analysis.conclusion import Writer
from evalreport.analysis.decision import as_decision, challenger_of, decide
from evalreport.analysis.definitions import scorer_for
from evalreport.analysis.details import detailed_runs
from evalreport.analysis.findings import CHECKS, findings_of
from evalreport.analysis.gate import outcome
from evalreport.analysis.measure import measure
from evalreport.analysis.rules import Rule
from evalreport.analysis.search.slices import found_slices
from evalreport.analysis.splits import with_tuned_thresholds
from evalreport.analysis.sweeps import sweep_of
from evalreport.analysis.trends import history_of
from evalreport.common.redaction import safe_to_send
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.experiment.experiment import Experiment
from evalreport.options import DELIVERY, Options, flag_of
from evalreport.results.experiments import TestSet
from evalreport.results.report import SCHEMA_VERSION, Measurements, Results
from evalreport.tasks.checks import Checks
from evalreport.tasks.task import Task
from evalreport.version import VERSION


def all_checks() -> Checks:
    of_tasks = (tasks.task_named(name).checks for name in tasks.NAMES)
    return Checks(CHECKS | {code: check for checks in of_tasks for code, check in checks.items()})


def checked_rules(options: Options) -> list[Rule]:
    """Refuses mistyped rules, tasks and finding codes before any data is read."""
    if options.task is not None:
        tasks.task_named(options.task)
    for code in options.ignore:
        if code not in all_checks():
            raise unknown("--ignore: there is no finding", code, all_checks())
    return [Rule.parse(text) for text in options.require]


def analyse(experiment: Experiment, rules: Sequence[Rule], options: Options) -> Results:
    # A formula that divides by zero gives NaN, which is how it says that it is undefined.
    with np.errstate(all="ignore"):
        test_sets = _measure_each_test_set(_judging_the_newest(experiment) if options.history else experiment, rules)
    task, first = experiment.task, next(iter(test_sets.values()))
    outcomes = [outcome(rule, test_sets) for rule in rules]
    findings = findings_of(test_sets, task.checks, options.ignore)

    challenger = challenger_of(first) if experiment.has_incumbent else None
    reasoned = decide(challenger, test_sets, dict(zip(rules, outcomes, strict=True)), findings) if challenger else None
    decision, writer = as_decision(reasoned, challenger, experiment.reference, first), Writer(task, first, test_sets)
    if challenger and reasoned:
        conclusion = writer.of_decision(challenger, experiment.reference, reasoned, decision)
    else:
        conclusion = writer.of_standings(all(each.passed for each in outcomes), decision)
    return Results(
        **structs.asdict(first),
        conclusion=conclusion,
        decision=decision,
        rules=outcomes,
        findings=findings,
        test_sets=[_summary(name, each, task) for name, each in test_sets.items() if len(test_sets) > 1],
        title=options.title,
        note=options.note,
        inferred=experiment.notes,
        skipped=experiment.skipped,
        options=_shown(options),
        created=_now(),
        version=VERSION,
        schema_version=SCHEMA_VERSION,
        read_as=experiment.read_as,
    )


def _judging_the_newest(experiment: Experiment) -> Experiment:
    """On rolling test windows the newest run has no reference on its rows, and stands alone."""
    test_set = experiment.test_sets[0]
    newest, reference = test_set.model(experiment.candidate or ""), test_set.model(experiment.reference)
    is_alone = newest and reference and newest.cohort is not reference.cohort
    return replace(experiment, reference=newest.name) if newest and is_alone else experiment


def _measure_each_test_set(experiment: Experiment, rules: Sequence[Rule]) -> dict[str, Measurements]:
    """All are ranked by one metric. Only the first gets curves and the other details."""
    options, scorer = experiment.task.options, scorer_for(experiment.task, rules)
    experiment = with_tuned_thresholds(experiment, scorer)
    first_set, *other_sets = experiment.test_sets
    first = measure(experiment, first_set, scorer, rules, options.metric)
    primary = first.results.primary_metric
    measured = {
        first_set.name: first,
        **{each.name: measure(experiment, each, scorer, rules, primary) for each in other_sets},
    }
    whole = structs.replace(
        first.results,
        runs=detailed_runs(experiment, measured, scorer),
        sweep=sweep_of(first, scorer),
        history=history_of(first_set, first, experiment.task, scorer) if options.history else None,
        found_slices=found_slices(experiment, first, challenger_of(first.results), scorer),
    )
    return {name: each.results for name, each in measured.items()} | {first_set.name: whole}


def _summary(name: str, results: Measurements, task: Task) -> TestSet:
    comparisons = [each for each in results.comparisons if each.metric == results.primary_metric]
    headline = Writer(task, results, {}).headline()
    return TestSet(name, results.ranking, results.leader.rows, headline, comparisons, results.leader_comparisons)


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    try:
        moment = datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise EvalReportError(f"SOURCE_DATE_EPOCH must be seconds since 1970, not {quoted(epoch)}.") from None
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _shown(options: Options) -> dict[str, str]:
    """The options that shaped the numbers, without anything private."""

    def text(name: str, value: Any) -> str:
        if name in ("labels", "train", "data"):
            return Path(value).name if isinstance(value, str | os.PathLike) else "in memory"
        if name == "threshold":
            value = [f"{run}={cut}" if run else cut for run, cut in value]
        elif isinstance(value, Mapping):
            value = [f"{label}={shown}" for label, shown in value.items()]
        if isinstance(value, list | tuple):
            return ", ".join(safe_to_send(str(getattr(each, "name", each))) for each in value)
        return "" if value is True else safe_to_send(str(value))

    return {flag_of(name): text(name, value) for name, value in options.given().items() if name not in DELIVERY}
