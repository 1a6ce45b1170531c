"""Findings about two classes and their threshold."""

from evalreport.common.formatting import counted, number, percent
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import Comparison, find
from evalreport.results.wording import with_interval
from evalreport.stats.estimate import ROUGH_BELOW
from evalreport.tasks.checks import Checks, Seen, stated, value_of
from evalreport.tasks.classification import findings
from evalreport.tasks.classification.findings import is_skewed

CHECKS = Checks(findings.CHECKS)


@CHECKS.finding("critical", "If the score belongs to the other class, say so with --score-of. It was not flipped.")
def inverted_scores(results: Measurements) -> Seen:
    for run in results.runs:
        auc = run.metrics.get("roc_auc")
        if auc and auc.high is not None and auc.high < 0.5:
            yield run, f"{run.name} ranks backwards: its ROC AUC is {with_interval(auc)}, and guessing gets 0.5."


@CHECKS.finding(
    "warning", "Choose its threshold anew on validation rows, as --threshold tuned does, and compare again."
)
def worse_at_threshold(results: Measurements) -> Seen:
    reference = results.run(results.reference)
    for run in results.runs:
        ranking = find(results.comparisons, run.name, "average_precision" if is_skewed(results) else "roc_auc")
        if (
            results.candidate not in (None, run.name)
            or not ranking
            or ranking.verdict not in ("better", "inconclusive")
        ):
            continue
        keys = ("cost",) if results.definitions["cost"].shown else ("f1", "mcc")
        tests = [test for key in keys if (test := find(results.comparisons, run.name, key))]
        losses = [test for test in tests if test.verdict == "worse" and _is_large(results, reference, test)]
        if losses and all(test.verdict != "better" for test in tests):
            values = (
                stated(results, key, value_of(run, key), value_of(reference, key))
                for key in (losses[0].metric, "recall")
            )
            yield run, f"{run.name} ranks no worse than {reference.name}, but at its threshold {', and '.join(values)}."


def _is_large(results: Measurements, run: RunResult, change: Comparison) -> bool:
    """Three points of a share, or a tenth of the run's cost. Less is not worth moving a threshold for."""
    least = 0.03 if results.definitions[change.metric].unitless else 0.1 * (value_of(run, change.metric) or 0)
    return abs(change.difference or 0) >= least


@CHECKS.finding(
    "warning", "Consider that threshold. To score the run at it, add --threshold RUN=X, or --threshold tuned."
)
def poor_threshold(results: Measurements) -> Seen:
    for run in results.runs:
        point = run.thresholds.recommended if run.thresholds else None
        if point and point.tuned and point.target is None and _is_worth_moving(results, run, point.against_current):
            key = point.against_current[0].metric
            expected = number(point.cross_fitted[key].value, results.definitions[key].unitless)
            now = stated(results, key, value_of(run, key))
            yield run, f"For {run.name}, {now} as it stands, but about {expected} at threshold {point.tuned.threshold}."


def _is_worth_moving(results: Measurements, run: RunResult, against_current: list[Comparison]) -> bool:
    if not against_current:
        return False
    gain, *checks = against_current
    # Of a rare class, finding more is a real gain. Labels that are all alike have no MCC to test against.
    is_rare = is_skewed(results) and results.class_shares[results.positive_label or ""] < 0.5
    is_borne_out = is_rare or all(each.verdict in ("better", "untested") for each in checks)
    return gain.verdict == "better" and _is_large(results, run, gain) and is_borne_out


@CHECKS.finding("warning", "Collect more such rows. Until then intervals are rough, and real differences go unnoticed.")
def few_positives(results: Measurements) -> Seen:
    if results.positive_label is not None:
        (negative,) = {*results.class_rows} - {results.positive_label} or {"negative"}
        label = min((results.positive_label, negative), key=lambda label: results.class_rows.get(label, 0))
        if (rows := results.class_rows.get(label, 0)) < ROUGH_BELOW:
            yield None, f"The test set holds {'only ' if rows else ''}{counted(rows, 'row')} of class {label}."


@CHECKS.finding("note", "If the rarer class is the one to find, name it with --positive.")
def positive_is_majority(results: Measurements) -> Seen:
    if results.positive_label is not None and (share := results.class_shares.get(results.positive_label, 0)) > 0.6:
        majority = f"{percent(share)} of the rows are {results.positive_label}, the positive class"
        yield None, f"{majority}, so even a baseline gets a high F1 and average precision."
