"""Measure, then judge."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import asdict

from evalreport.analysis.conclusion import conclusion_of
from evalreport.analysis.findings import CHECKS, findings_of
from evalreport.analysis.measure import measure
from evalreport.analysis.rules import Rule, outcome
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.catalog import CATALOG
from evalreport.options import DELIVERY, Options, flag_of
from evalreport.redaction import safe_to_send
from evalreport.results import SCHEMA_VERSION, Results
from evalreport.version import VERSION


def checked_rules(options: Options) -> list[Rule]:
    """Refuses mistyped rules, metrics and finding codes before any data is read."""
    keys = dict.fromkeys([*(metric.key for metric in CATALOG), *(own.name for own in options.own_metrics)])
    if options.metric is not None and options.metric not in keys:
        raise unknown("--metric: there is no metric", options.metric, keys)
    for code in options.ignore:
        if code not in CHECKS:
            raise unknown("--ignore: there is no finding", code, CHECKS)
    return [Rule.parse(text, keys) for text in options.require]


def analyse(dataset: Dataset, rules: Sequence[Rule], options: Options) -> Results:
    # A formula that divides by zero gives NaN, which is how it says that it is undefined.
    with np.errstate(all="ignore"):
        measured = measure(dataset, rules, options)
    outcomes = [outcome(rule, measured) for rule in rules]
    return Results(
        **asdict(measured),
        conclusion=conclusion_of(measured, passed=all(each.passed for each in outcomes)),
        rules=outcomes,
        findings=findings_of(measured, options.ignore),
        title=options.title,
        note=options.note,
        inferred=dataset.notes,
        skipped=dataset.skipped,
        options=_shown(options),
        created=_now(),
        version=VERSION,
        schema_version=SCHEMA_VERSION,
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
        if name in ("labels", "train"):
            return Path(value).name if isinstance(value, str | os.PathLike) else "in memory"
        if name == "threshold":
            value = [f"{run}={cut}" if run else cut for run, cut in value]
        elif isinstance(value, Mapping):
            value = [f"{label}={shown}" for label, shown in value.items()]
        if isinstance(value, list | tuple):
            return ", ".join(safe_to_send(str(getattr(each, "name", each))) for each in value)
        return "" if value is True else safe_to_send(str(value))

    return {flag_of(name): text(name, value) for name, value in options.given().items() if name not in DELIVERY}
