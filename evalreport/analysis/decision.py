"""Ship, keep, or wait for more rows. The decision follows the gate and the critical findings."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evalreport.analysis.rules import Rule
from evalreport.analysis.ungraded import lead_rests_on_ungraded
from evalreport.common.direction import merit
from evalreport.results.decisions import Decision
from evalreport.results.report import Finding, Measurements, RuleOutcome
from evalreport.results.values import Comparison, Definition, find
from evalreport.results.wording import in_sentence
from evalreport.stats.paired import HALF_LAST_DECIMAL, HALF_LAST_DIGIT
from evalreport.stats.student import normal_quantile

POWER = 0.8  # the custom in planning a study


class Reasoned(NamedTuple):
    action: Literal["ship", "keep", "undecided"]
    predicate: str  # of the challenger, as in "fails the gate"
    names_reference: bool = False  # the reference's name follows

    def reason(self, challenger: str, reference: str) -> str:
        return (
            f"{'it' if self.action == 'ship' else challenger} {self.predicate}{f' {reference}' * self.names_reference}"
        )


def challenger_of(results: Measurements) -> str | None:
    """The candidate, or else the best run that is not the reference. In a history it may be its own reference."""
    if results.candidate is None:
        return next((name for name in results.ranking if name != results.reference), None)
    has_rival = results.candidate != results.reference or (results.history and len(results.runs) > 1)
    return results.candidate if has_rival else None


def decide(
    challenger: str,
    test_sets: Mapping[str, Measurements],
    gate: Mapping[Rule, RuleOutcome],
    findings: Sequence[Finding],
) -> Reasoned:
    case = _Case(challenger, test_sets, gate, {each.code: each for each in findings if each.run == challenger})
    return case.objection() or case.reason_to_ship() or case.reason_not_to()


@dataclass(frozen=True)
class _Case:
    """In each method, the first reason that applies decides."""

    challenger: str
    test_sets: Mapping[str, Measurements]
    gate: Mapping[Rule, RuleOutcome]
    findings: Mapping[str, Finding]  # the challenger's, by code

    @property
    def first(self) -> Measurements:
        return next(iter(self.test_sets.values()))

    @property
    def primary(self) -> Definition:
        return self.first.definitions[self.first.primary_metric]

    @property
    def comparisons(self) -> dict[str, Comparison | None]:
        """With the reference, by test set."""
        return {name: open_comparison(each, self.challenger) for name, each in self.test_sets.items()}

    @property
    def passes_gate(self) -> bool:
        return bool(self.gate) and all(outcome.passed for outcome in self.gate.values())

    @property
    def rests_on_ungraded(self) -> bool:
        return any(lead_rests_on_ungraded(self.challenger, each) for each in self.test_sets.values())

    def has_a(self, is_better: bool) -> str:
        """As in "has a lower MAE"."""
        worse, better = ("higher", "lower") if self.primary.direction == "lower" else ("worse", "better")
        return f"has a {better if is_better else worse} {in_sentence(self.primary)}"

    def objection(self) -> Reasoned | None:
        """A gate that passes is overruled only by what its rules did not look at."""
        first, failed = self.first, [outcome for outcome in self.gate.values() if not outcome.passed]
        despite_gate = ", though it passes the gate" if self.passes_gate else ""
        accepted_losses = {rule.metric for rule in self.gate if self.passes_gate and rule.against == "reference"}
        worse_on = [name for name, each in self.comparisons.items() if each and each.verdict == "worse"]
        critical = [code for code, finding in self.findings.items() if finding.severity == "critical"]

        if not first.run(self.challenger).comparable:
            return Reasoned("undecided", "was tested on other rows than", names_reference=True)
        if any(not outcome.needs_more_rows for outcome in failed):
            return Reasoned("keep", "fails the gate")
        if worse_on and first.primary_metric not in accepted_losses:
            where = f" on {worse_on[0]}" if len(self.test_sets) > 1 else ""
            return Reasoned("keep", self.has_a(is_better=False) + where + despite_gate)
        if critical:
            against_baseline = find(first.baseline_comparisons, self.challenger, first.primary_metric)
            return _stopped_by(critical[0], against_baseline, despite_gate)
        labels_were_judged = any(first.definitions[key].needs_threshold for key in accepted_losses)
        if "worse_at_threshold" in self.findings and not labels_were_judged:
            return Reasoned("keep", f"has worse labels at its threshold{despite_gate}")
        return Reasoned("undecided", "fails the gate, but is not shown to be worse") if failed else None

    def reason_to_ship(self) -> Reasoned | None:
        if not self.rests_on_ungraded and _is_better_everywhere(list(self.comparisons.values()), self.first):
            everywhere = " on every test set" if len(self.test_sets) > 1 else ""
            return Reasoned("ship", f"{self.has_a(is_better=True)}{everywhere}, by more than noise")
        return Reasoned("ship", "passes the gate") if self.passes_gate else None

    def reason_not_to(self) -> Reasoned:
        first = self.first
        if first.history and first.history.fall:
            return Reasoned("keep", "has fallen below the earlier runs")
        if self.challenger == first.reference:
            return Reasoned("undecided", "was tested on other rows than the earlier runs")
        if self.rests_on_ungraded:
            return Reasoned("undecided", "leads, but the rows without a grade could undo that")
        if len({first.run(name).identical_to or name for name in (self.challenger, first.reference)}) == 1:
            return Reasoned("keep", "gives the same predictions")
        if all(each and is_a_tie(each, first) for each in self.comparisons.values()):
            return Reasoned("keep", f"has the same {in_sentence(self.primary)}, in practice")
        return Reasoned("undecided", "cannot be told from", names_reference=True)


def _stopped_by(code: str, against_baseline: Comparison | None, despite_gate: str) -> Reasoned:
    if code == "no_better_than_baseline" and against_baseline and against_baseline.verdict == "inconclusive":
        return Reasoned("undecided", f"is not shown to beat doing nothing{despite_gate}")
    predicates = {
        "no_better_than_baseline": "does not beat doing nothing",
        "constant_prediction": "predicts the same for every row",
        "inverted_scores": "ranks backwards",
    }
    return Reasoned("keep", predicates.get(code, f"has the critical finding {code}") + despite_gate)


def _is_better_everywhere(comparisons: Sequence[Comparison | None], results: Measurements) -> bool:
    """Ahead on every test set, and on some by more than the noise of that many looks."""
    direction = results.definitions[results.primary_metric].direction

    def is_ahead(each: Comparison | None) -> bool:
        return each is not None and (each.verdict == "better" or merit(each.difference or 0.0, direction) > 0)

    clear = [each.p_value or 0.0 for each in comparisons if each and each.verdict == "better"]
    return all(map(is_ahead, comparisons)) and min(clear, default=1.0) * len(comparisons) < 1 - results.level


def is_a_tie(comparison: Comparison, results: Measurements) -> bool:
    """The difference is known to be too small to print: it has no verdict though its p is small, or its interval is."""
    if comparison.verdict != "inconclusive" or comparison.p_value is None:
        return False
    widest = max(abs(comparison.low or 0.0), abs(comparison.high or 0.0))
    return comparison.p_value < 1 - results.level or widest < _least_printed(comparison, results) / 10


def _least_printed(comparison: Comparison, results: Measurements) -> float:
    value = results.run(comparison.run).metrics[comparison.metric].value or 0.0
    return HALF_LAST_DECIMAL if results.definitions[comparison.metric].unitless else HALF_LAST_DIGIT * abs(value)


def rows_needed(comparison: Comparison, results: Measurements) -> int | None:
    """None if no number of rows would settle it: the gap is nil, or lies within the luck of training."""
    if comparison.verdict != "inconclusive" or comparison.low is None or comparison.high is None:
        return None
    if comparison.difference is None or abs(comparison.difference) <= _least_printed(comparison, results) / 10:
        return None
    runs = [results.run(name) for name in (comparison.run, comparison.reference)]
    of_seeds = sum(
        _variance_of_mean([seed.metrics[comparison.metric].value for seed in run.seeds.values()]) for run in runs
    )
    variance = ((comparison.high - comparison.low) / (2 * normal_quantile(results.level))) ** 2
    rivals = len(results.ranking) - 1
    tests = rivals if results.reference in (comparison.run, comparison.reference) else rivals * (rivals + 1) // 2
    needed_errors = normal_quantile(1 - (1 - results.level) / max(tests, 1)) + normal_quantile(2 * POWER - 1)
    allowed = (comparison.difference / needed_errors) ** 2 - of_seeds
    if allowed <= 0 or variance - of_seeds <= allowed:
        return None
    return _rounded_up(runs[0].rows * (variance - of_seeds) / allowed)


def _variance_of_mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return statistics.variance(known) / len(known) if len(known) > 1 else 0.0


def _rounded_up(rows: float) -> int:
    """To two digits, since the gap that it rests on is itself a rough one."""
    unit = 10 ** max(math.floor(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / unit) * unit)


def open_comparison(results: Measurements, challenger: str | None) -> Comparison | None:
    """What more rows would have to settle: the challenger against the reference, or the leader against the next."""
    if challenger is not None:
        return find(results.comparisons, challenger, results.primary_metric)
    return next((each for each in results.leader_comparisons if each.verdict == "inconclusive"), None)


def as_decision(reasoned: Reasoned | None, challenger: str | None, incumbent: str, results: Measurements) -> Decision:
    comparison = open_comparison(results, challenger)
    is_open = comparison is not None and (reasoned is None or reasoned.action == "undecided")
    needed = rows_needed(comparison, results) if comparison and is_open else None
    if reasoned is None:
        return Decision(rows_needed=needed)
    return Decision(reasoned.action, incumbent if reasoned.action == "keep" else challenger, needed)
