"""Findings about two classes and their threshold."""

from evalreport.common.formatting import counted, number, percent
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import Comparison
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


@CHECKS.finding("warning", "Consider that threshold. To score the run at it, give it as --threshold NAME=X.")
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
    least = 0.03 if results.definitions[gain.metric].unitless else 0.1 * (value_of(run, gain.metric) or 0)
    # Of a rare class, finding more is a real gain. Labels that are all alike have no MCC to test against.
    is_rare = is_skewed(results) and results.class_shares[results.positive_label or ""] < 0.5
    is_borne_out = is_rare or all(each.verdict in ("better", "untested") for each in checks)
    return gain.verdict == "better" and abs(gain.difference or 0) >= least and is_borne_out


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
