"""Whether the candidate meets each rule, on every test set."""

import math
from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import NamedTuple

from evalreport.analysis.rules import Rule
from evalreport.analysis.ungraded import with_ungraded_against
from evalreport.common.direction import merit
from evalreport.common.formatting import apart, counted, number, p_value, percent, series, span
from evalreport.errors import EvalReportError, quoted
from evalreport.results.report import Measurements, RuleOutcome, RunResult
from evalreport.results.values import Comparison, Definition, Metrics, Value, find

_FAILURES_SHOWN = 5  # slices; more would bury the first


class Status(IntEnum):
    """Of several, the greatest stands for them all."""

    HOLDS = 0
    TOO_FEW_ROWS = 1
    FAILS = 2


class Check(NamedTuple):
    status: Status
    seen: str


def outcome(rule: Rule, test_sets: Mapping[str, Measurements]) -> RuleOutcome:
    checks = {name: _on_test_set(rule, results) for name, results in test_sets.items()}
    first, status = next(iter(test_sets.values())), _worst(checks.values())
    clauses = [f"on {name}, {check.seen}" if len(checks) > 1 else check.seen for name, check in checks.items()]
    message = f"For {first.candidate}, {'. And '.join(clauses)}."
    if first.definitions[rule.metric].needs_positive:
        message += f" The positive class is {first.positive_label}."
    if left_out := max(run.rows_without_prediction for run in first.runs):
        message += f" This leaves out {counted(left_out, 'row')} that not every run predicts."
    return RuleOutcome(rule.text, status is Status.HOLDS, message, status is Status.TOO_FEW_ROWS)


def _worst(checks: Iterable[Check]) -> Status:
    """With nothing checked, nothing is shown to hold."""
    return max((check.status for check in checks), default=Status.FAILS)


def _on_test_set(rule: Rule, results: Measurements) -> Check:
    """A rule must hold whatever grades the rows without one would have got."""
    check, run = _on_scored_rows(rule, results), _candidate(rule, results)
    if check.status is not Status.HOLDS or not run.ungraded:
        return check
    is_high_worse = results.definitions[rule.metric].direction == "lower" if rule.against else "<" in rule.sign
    at_worst = None if rule.per else with_ungraded_against(run.name, rule.metric, results, is_high_worse)
    if at_worst and _on_scored_rows(rule, at_worst).status is Status.HOLDS:
        return Check(Status.HOLDS, f"{check.seen}. It holds whatever the ungraded rows would have got")
    why = f"That leaves out the {percent(run.ungraded.share)} of rows that lack a grade, and they could break the rule"
    return Check(Status.TOO_FEW_ROWS, f"{check.seen}. {why}. Grade them again")


def _on_scored_rows(rule: Rule, results: Measurements) -> Check:
    run, reference = _candidate(rule, results), results.run(results.reference)
    if not run.comparable:  # even a plain limit: it may have been tested on the easy part
        rows = f"{counted(run.rows, 'row')}, and {reference.name} on {reference.rows:,}"
        return Check(Status.FAILS, f"nothing is judged: it was tested on other rows than the reference ({rows})")
    is_defined = run.metrics[rule.metric].value is not None
    if rule.against == "reference" and is_defined and rule.allows_a_tie and _is_same_model(run, reference):
        return Check(Status.HOLDS, f"its predictions equal those of {reference.name} on every row")
    if rule.per:
        return _between_slices(rule, run, results) if rule.between else _in_each_slice(rule, run, results)

    definition = results.definitions[rule.metric]
    if not rule.against:
        return _against_limit(rule, run.metrics[rule.metric], definition.unitless)
    if rule.against == "baseline":
        comparison = find(results.baseline_comparisons, run.name, rule.metric)
        theirs = results.baseline(comparison.reference).metrics if comparison else {}
        return _against_other(rule, definition, run.metrics, theirs, comparison)
    comparison = find(results.comparisons, run.name, rule.metric)
    status, seen = _against_other(rule, definition, run.metrics, reference.metrics, comparison)
    if definition.needs_threshold and None not in (cuts := (run.threshold, reference.threshold)) and cuts[0] != cuts[1]:
        seen += f". They are cut at different thresholds, {cuts[0]} and {cuts[1]}"
    return Check(status, seen)


def _candidate(rule: Rule, results: Measurements) -> RunResult:
    if results.candidate is None:
        raise EvalReportError("--require judges one run. With more than two, name it with --candidate.")
    if rule.against == "reference" and results.candidate == results.reference:
        if results.history and len(results.runs) > 1:
            raise EvalReportError(
                f"--require {quoted(rule.text)} compares row by row, but each run of this history has its own rows. "
                f"Use a plain limit, such as '{rule.metric}>=0.8', or score the last two runs on the same rows."
            )
        raise EvalReportError(
            f"--require {quoted(rule.text)} needs two runs on the same rows, but {quoted(results.candidate)} is both "
            "the candidate and the reference. Add a run on its rows, try --common-rows, or choose with --reference."
        )
    return results.run(results.candidate)


def _is_same_model(run: RunResult, other: RunResult) -> bool:
    """Two models may agree on every label by chance, but not on every score or measurement."""
    return run.has_fine_output and (run.identical_to or run.name) == (other.identical_to or other.name)


def _in_each_slice(rule: Rule, run: RunResult, results: Measurements) -> Check:
    assert rule.per
    definition, checks = results.definitions[rule.metric], {}
    for name, part in run.slices[rule.per].items():
        if rule.metric in part.impossible:
            continue
        if rule.against:
            theirs = results.run(results.reference).slices[rule.per][name].metrics
            comparison = find(part.comparisons, run.name, rule.metric)
            checks[name] = _against_other(rule, definition, part.metrics, theirs, comparison)
        else:
            checks[name] = _against_limit(rule, part.metrics[rule.metric], definition.unitless)
    failures = [f"in {name}, {check.seen}" for name, check in checks.items() if check.status is not Status.HOLDS]
    clauses = [
        f"it holds in {len(checks) - len(failures)} of {counted(len(checks), 'slice')}",
        *failures[:_FAILURES_SHOWN],
    ]
    more = "; and so on" if len(failures) > _FAILURES_SHOWN else ""
    return Check(_worst(checks.values()), "; ".join(clauses) + more + _not_judged(rule, run))


def _between_slices(rule: Rule, run: RunResult, results: Measurements) -> Check:
    assert rule.per
    slices, unitless = run.slices[rule.per], results.definitions[rule.metric].unitless
    for name, part in slices.items():
        if (each := part.metrics[rule.metric]).value is None and rule.metric not in part.impossible:
            return Check(Status.FAILS, f"{rule.metric} is undefined in {name} ({each.reason})")
    if (gap := run.gaps.get(rule.per, {}).get(rule.metric)) is None:
        return Check(Status.FAILS, f"fewer than two slices of {rule.per} have a {rule.metric} to compare")
    is_ratio = rule.between == "ratio"
    status, seen = _against_limit(rule, gap.ratio if is_ratio else gap.gap, unitless or is_ratio)
    ends = (
        f"{number(slices[name].metrics[rule.metric].value, unitless)} in {name}" for name in (gap.lowest, gap.highest)
    )
    return Check(status, f"{seen}: {rule.metric} runs from {' to '.join(ends)}{_not_judged(rule, run)}")


def _not_judged(rule: Rule, run: RunResult) -> str:
    skipped = [name for name, part in run.slices[rule.per or ""].items() if rule.metric in part.impossible]
    return f". Not judged, since {rule.metric} cannot exist there: {series(skipped, 10)}" if skipped else ""


def _against_limit(rule: Rule, measured: Value, unitless: bool) -> Check:
    value = getattr(measured, rule.end)
    if value is None or measured.value is None:
        return Check(Status.FAILS, f"{rule.subject} is undefined ({measured.reason})")
    shown = apart(rule.rounded(value), rule.bound, unitless)[0]
    seen = f"{rule.subject} is {shown}, against a limit of {rule.bound:g}"
    if rule.is_met_by(value):
        return Check(Status.HOLDS, seen)
    if rule.is_met_by(measured.value):
        return Check(Status.TOO_FEW_ROWS, f"{seen}. The value itself meets it, but the rows are too few to be sure")
    return Check(Status.FAILS, seen)


def _against_other(
    rule: Rule, definition: Definition, mine: Metrics, theirs: Metrics, comparison: Comparison | None
) -> Check:
    measured, unitless = mine[rule.metric], definition.unitless
    if measured.value is None:
        return Check(Status.FAILS, f"{rule.metric} is undefined ({measured.reason})")
    seen = f"{rule.metric} is {number(measured.value, unitless)}"
    if comparison is None:
        return Check(Status.FAILS, f"{seen}, and no baseline has a value to compare it with")
    seen += f" against {number(theirs[rule.metric].value, unitless)} for {comparison.reference}"
    if comparison.low is None:
        why = measured.reason or theirs[rule.metric].reason
        return Check(Status.FAILS, f"{seen}; the difference is untested ({why})")
    status, meaning = _judge_difference(rule, definition, comparison)
    ends = span(comparison.low, comparison.high, unitless, signed=True)
    return Check(status, f"{seen}; the difference lies in {ends} (p {p_value(comparison.p_value)}). {meaning}")


def _judge_difference(rule: Rule, definition: Definition, comparison: Comparison) -> Check:
    """A gain must be `better` and a tie may be, so a stricter rule never passes where a looser one fails."""
    least_gain, guarded_gain = comparison.least_gain, comparison.least_gain_guarded
    assert least_gain is not None and guarded_gain is not None
    needed, is_better = rule.needed_gain, comparison.verdict == "better"
    if is_better and (needed <= 0 or least_gain >= needed):
        return Check(Status.HOLDS, f"It is better by at least {needed:g}" if needed > 0 else "It is better")
    if rule.allows_a_tie and guarded_gain >= needed:
        return Check(Status.HOLDS, f"That rules out a loss above {abs(needed):g}")

    margin = least_gain if is_better else min(guarded_gain, 0.0)
    supported = f"They support '{rule.metric}>={rule.against}{_rounded_down(margin):+g}'"
    if comparison.verdict == "worse":
        return Check(Status.FAILS, "It is worse, by more than noise")
    if definition.direction != "zero":
        most_gain = max(merit(end or 0.0, definition.direction) for end in (comparison.low, comparison.high))
        if most_gain < needed:
            return Check(Status.FAILS, f"That rules out a gain of {needed:g}")
    wanted = f"a gain of {needed:g}" if needed > 0 else f"that any loss is below {-needed:g}" if needed else "a gain"
    return Check(
        Status.TOO_FEW_ROWS, f"It is not shown to be worse, but the rows are too few to show {wanted}. {supported}"
    )


def _rounded_down(margin: float) -> float:
    """To two digits, and so that a rule with this margin holds."""
    unit = 10.0 ** (math.floor(math.log10(abs(margin))) - 1) if margin else 1.0
    return math.floor(margin / unit) * unit
