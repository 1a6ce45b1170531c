"""Measure, then judge."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict

from evalreport import tasks
from evalreport.analysis.conclusion import conclusion_of
from evalreport.analysis.findings import CHECKS, findings_of
from evalreport.analysis.measure import measure
from evalreport.analysis.rules import Rule, outcome
from evalreport.common.redaction import safe_to_send
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.experiment.experiment import Experiment
from evalreport.options import DELIVERY, Options, flag_of
from evalreport.results.report import SCHEMA_VERSION, Results
from evalreport.tasks.checks import Checks
from evalreport.version import VERSION


def all_checks() -> Checks:
    return Checks(
        CHECKS | {code: check for name in tasks.NAMES for code, check in tasks.task_named(name).checks.items()}
    )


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
        measured = measure(experiment, rules, options)
    outcomes = [outcome(rule, measured) for rule in rules]
    return Results(
        **asdict(measured),
        conclusion=conclusion_of(measured, passed=all(each.passed for each in outcomes)),
        rules=outcomes,
        findings=findings_of(measured, experiment.task.checks, options.ignore),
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
