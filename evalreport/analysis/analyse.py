"""Measure, then judge."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from evalreport.analysis.conclusion import conclusion_of
from evalreport.analysis.findings import CHECKS, findings_of
from evalreport.analysis.measure import measure
from evalreport.analysis.rules import Rule, outcome
from evalreport.errors import unknown
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.catalog import CATALOG
from evalreport.options import Options
from evalreport.results import Results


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
        results = measure(dataset, rules, options)
    results = replace(results, rules=[outcome(rule, results) for rule in rules])
    return replace(results, conclusion=conclusion_of(results), findings=findings_of(results, options.ignore))
