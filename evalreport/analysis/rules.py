"""The gate: `--require` rules, and whether the candidate meets them."""

import operator
import re
from dataclasses import dataclass
from typing import Self

from evalreport.common.direction import Direction, merit
from evalreport.common.formatting import apart, counted, number, p_value, series, span
from evalreport.errors import EvalReportError, nearest, quoted
from evalreport.results.report import Measurements, RuleOutcome, RunResult
from evalreport.results.values import Comparison, Definition, Metrics, find

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_RULE = re.compile(
    rf"\s*(?P<metric>\w+)(?:\.(?P<end>\w+))?\s*(?P<sign>[<>]=?)\s*"
    rf"(?:(?P<bound>[+-]?{_NUMBER})|(?P<against>[a-zA-Z]+)\s*(?P<margin>[+-]\s*{_NUMBER})?)(?:\s+per\s+(?P<per>.+?))?\s*"
)
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_FORMS = (
    "Rules look like 'recall>=0.8', 'recall.low>=0.7', 'f1>reference', 'f1>=reference-0.01', 'f1>baseline' or "
    "'recall>=0.5 per region'."
)


@dataclass(frozen=True)
class Rule:
    text: str
    metric: str
    end: str  # "value", "low" or "high"
    sign: str
    against: str | None  # "reference" or "baseline"
    bound: float  # or, against another, the margin
    per: str | None

    @classmethod
    def parse(cls, text: str) -> Self:
        def refuse(problem: str) -> EvalReportError:
            return EvalReportError(f"--require {quoted(text)}: {problem}")

        match = _RULE.fullmatch(text)
        if not match:
            raise refuse(f"this is not a rule. {_FORMS} Unquoted, a shell takes > for a redirection.")
        for word, choices in ((match["end"], ("low", "high")), (match["against"], ("reference", "baseline"))):
            if word not in (None, *choices):
                raise refuse(f"{quoted(word)} is neither {' nor '.join(choices)}.{nearest(word, choices)}")
        if match["against"] and match["end"]:
            raise refuse(f"a comparison already uses the interval of the difference. Leave out .{match['end']}.")
        if match["against"] == "baseline" and match["per"]:
            raise refuse("baselines are not sliced. Compare each slice with a number or with the reference.")
        bound = float(match["bound"] or re.sub(r"\s", "", match["margin"] or "0"))
        return cls(
            text.strip(), match["metric"], match["end"] or "value", match["sign"], match["against"], bound, match["per"]
        )

    def refuse_slips(self, direction: Direction, bounds: tuple[float, float]) -> None:
        if self.against and self.sign.startswith("<") and direction == "higher":
            raise EvalReportError(f"--require {quoted(self.text)} asks for a worse model. Use > for 'better than'.")
        lowest, highest = bounds
        if self.against:
            never_fails = self.needed_gain < lowest - highest
        else:
            never_fails = self.bound > highest if self.sign.startswith("<") else self.bound < lowest
        if never_fails:
            raise EvalReportError(
                f"--require {quoted(self.text)} can never fail: {self.metric} runs from {lowest:g} to {highest:g}. "
                "Write 5% as 0.05."
            )

    @property
    def needed_gain(self) -> float:
        """Against another; below zero, a loss that is allowed."""
        return self.bound if self.sign.startswith(">") else -self.bound


def outcome(rule: Rule, results: Measurements) -> RuleOutcome:
    if results.candidate is None:
        raise EvalReportError("--require judges one run. With more than two, name it with --candidate.")
    if rule.against == "reference" and results.candidate == results.reference:
        raise EvalReportError(
            f"--require {quoted(rule.text)} needs two runs, but {quoted(results.candidate)} is both the candidate and "
            "the reference. Add a run on the same rows, try --common-rows, or choose with --reference."
        )
    run, definition = results.run(results.candidate), results.definitions[rule.metric]
    if rule.against and not run.comparable:
        return RuleOutcome(rule.text, False, f"{run.name} is on other rows than {results.reference}: not comparable.")
    is_defined = run.metrics[rule.metric].value is not None
    if (
        rule.against == "reference"
        and is_defined
        and _allows_a_tie(rule)
        and _is_same_model(run, results.run(results.reference))
    ):
        return RuleOutcome(rule.text, True, f"{run.name} gives the same output as {results.reference} on every row.")
    if rule.per:
        return _per_slice(rule, run, results)
    comparisons = results.baseline_comparisons if rule.against == "baseline" else results.comparisons
    comparison = find(comparisons, run.name, rule.metric)
    other = results.run(results.reference).metrics
    if rule.against == "baseline" and comparison:
        other = results.baseline(comparison.reference).metrics
    passed, seen = _check(rule, definition, run.metrics, comparison, other)
    cuts = run.threshold, results.run(results.reference).threshold
    if rule.against == "reference" and None not in cuts and cuts[0] != cuts[1] and definition.needs_threshold:
        seen += f". They are cut at different thresholds, {cuts[0]} and {cuts[1]}"
    return RuleOutcome(rule.text, passed, f"For {run.name}, {seen}.")


def _allows_a_tie(rule: Rule) -> bool:
    return rule.needed_gain < 0 or (rule.needed_gain == 0 and "=" in rule.sign)


def _is_same_model(run: RunResult, other: RunResult) -> bool:
    """Two models may agree on every label by chance, but not on every score or measurement."""
    has_numbers = run.score_kind is not None or run.confusion is None
    return has_numbers and (run.identical_to or run.name) == (other.identical_to or other.name)


def _per_slice(rule: Rule, run: RunResult, results: Measurements) -> RuleOutcome:
    assert rule.per
    failures, skipped, slices = [], [], run.slices[rule.per]
    for name, part in slices.items():
        if rule.metric in part.impossible:
            skipped.append(name)
            continue
        other = results.run(results.reference).slices[rule.per][name].metrics if rule.against else {}
        comparison = find(part.comparisons, run.name, rule.metric)
        passed, seen = _check(rule, results.definitions[rule.metric], part.metrics, comparison, other)
        if not passed:
            failures.append(f"in {name}, {seen}")
    judged = len(slices) - len(skipped)
    message = f"For {run.name}, it holds in {judged - len(failures)} of {counted(judged, 'slice')}"
    message = "; ".join([message, *failures[:5]]) + ("; and so on." if len(failures) > 5 else ".")
    if skipped:
        message += f" Not judged, since {rule.metric} cannot exist there: {series(skipped, 10)}."
    return RuleOutcome(rule.text, judged > 0 and not failures, message)


def _check(
    rule: Rule, definition: Definition, metrics: Metrics, comparison: Comparison | None, other: Metrics
) -> tuple[bool, str]:
    """Whether the rule holds, and what was seen."""
    measured, unitless = metrics[rule.metric], definition.unitless
    value = getattr(measured, rule.end)
    name = rule.metric if rule.end == "value" else f"{rule.metric}.{rule.end}"
    if value is None:
        return False, f"{name} is undefined ({measured.reason})"
    if not rule.against:
        # 4 of 5 is 0.8, though the arithmetic may land one bit beside it.
        value = rule.bound if abs(value - rule.bound) <= 1e-14 * abs(rule.bound) else value
        shown = apart(value, rule.bound, unitless)[0]
        return _SIGNS[rule.sign](value, rule.bound), f"{name} is {shown}, against a limit of {rule.bound:g}"
    if comparison is None:
        return False, f"{name} is {number(value, unitless)}, and no baseline has a value to compare it with"
    theirs = other[rule.metric]
    passed, difference = _check_difference(rule, definition, comparison, measured.reason or theirs.reason)
    both = f"{number(value, unitless)} against {number(theirs.value, unitless)} for {comparison.reference}"
    return passed, f"{name} is {both}; {difference}"


def _check_difference(
    rule: Rule, definition: Definition, comparison: Comparison, why_untested: str | None
) -> tuple[bool, str]:
    if comparison.low is None or comparison.high is None:
        return False, f"the difference is untested ({why_untested})"
    seen = f"the difference lies in {span(comparison.low, comparison.high, definition.unitless, signed=True)}"
    if rule.sign in ("<", ">") and not rule.bound:
        return comparison.verdict == "better", f"{seen} ({comparison.verdict}, p {p_value(comparison.p_value)})"
    least_gain = min(merit(end, definition.direction) for end in (comparison.low, comparison.high))
    needed = rule.needed_gain
    passed = least_gain >= needed or (needed <= 0 and comparison.verdict == "better")
    risk = f"a gain below {needed:g}" if needed > 0 else f"a loss above {abs(needed):g}"
    return passed, f"{seen}, which {'rules out' if passed else 'allows'} {risk}"
