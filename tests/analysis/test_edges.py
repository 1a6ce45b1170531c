"""The gate and the decision at their boundaries, on comparisons that are written out by hand."""

import numpy as np
import pytest
from msgspec.structs import replace

from evalreport.analysis.decision import decide, is_a_tie, rows_needed
from evalreport.analysis.gate import outcome
from evalreport.analysis.rules import Rule
from evalreport.results.report import Finding
from evalreport.results.values import Comparison, Part, Value
from tests.helpers import binary, from_cells, refusal, regression, results

BINARY = results({"old": binary(1000), "new": binary(1000, model=1)}, metric="f1")
REGRESSION = results({"old": regression(noise=200), "new": regression(noise=200, model=1)}, metric="mae")


def compared(low, high, verdict="inconclusive", p_value=0.3, guard=0.01, metric="f1", run="new", reference="old"):
    return Comparison(run, reference, metric, (low + high) / 2, low, high, p_value, verdict, low, low - guard)


def report(*comparisons, base=BINARY, **fields):
    return replace(base, comparisons=list(comparisons), **fields)


BETTER, OPEN = compared(0.125, 0.375, "better", 0.001), compared(-0.125, 0.25, guard=0.125)
TOO_FEW = "It is not shown to be worse, but the rows are too few to show"


@pytest.mark.parametrize(
    ("rule", "comparison", "passed", "says"),
    [
        (">reference", BETTER, True, "lies in +0.125 to +0.375 (p 0.001). It is better. The"),
        (">reference", compared(0, 0.2, "better"), True, "It is better."),
        (">reference", compared(-0.001, 0.2, "better"), True, "It is better."),
        (">reference+0.125", BETTER, True, "It is better by at least 0.125."),
        (">reference+0.126", BETTER, False, f"{TOO_FEW} a gain of 0.126. They support 'f1>=reference+0.12'"),
        (">reference+0.375", BETTER, False, TOO_FEW),
        (">reference+0.376", BETTER, False, "That rules out a gain of 0.376."),
        (">=reference-0.25", OPEN, True, "That rules out a loss above 0.25."),
        (">=reference-0.2", OPEN, False, f"{TOO_FEW} that any loss is below 0.2. They support 'f1>=reference-0.25'"),
        (">reference", OPEN, False, f"{TOO_FEW} a gain. They support 'f1>=reference-0.25'"),
        (">reference", compared(0.05, 0.3), False, "They support 'f1>=reference+0'"),
        (">reference", compared(-0.1234, 0.3, guard=0), False, "They support 'f1>=reference-0.13'"),
        (">reference+0.01", compared(-0.2, 0), False, "That rules out a gain of 0.01."),
    ],
)
def test_a_rule_at_its_edge(rule, comparison, passed, says):
    found = outcome(Rule.parse(f"f1{rule}"), {"": report(comparison)})
    assert (found.passed, says in found.message) == (passed, True), found.message


def test_a_message_says_why_a_rule_could_not_be_judged():
    tables = {"old": regression(), "new": regression(model=1)}
    assert "untested (no interval: it is not smooth)" in results(tables, require="max_error>reference").rules[0].message
    assert "max_error.high is undefined" in results(tables, require="max_error.high<9").rules[0].message
    tuned = results({"old": binary(), "new": binary()}, threshold={"new": 0.3}, require="f1>reference")
    assert tuned.rules[0].message.startswith("For new, f1 is ")


@pytest.mark.parametrize(("shops", "is_cut"), [(5, False), (6, True)])
def test_only_the_first_failing_slices_are_told(shops, is_cut):
    table = from_cells(0, 30, 0, 30).assign(shop=lambda rows: rows.index % shops)
    message = results(table, require="recall>=0.5 per shop").rules[0].message
    assert (message.count("against a limit"), "and so on" in message, "Not judged" in message) == (5, is_cut, False)


@pytest.mark.parametrize(
    ("rule", "is_refused"),
    [
        ("mcc>=reference-2", False),
        ("mcc>=reference-2.1", True),
        ("recall<=1", False),
        ("recall<=1.1", True),
        ("recall>=0", False),
        ("recall>=-0.1", True),
        ("recall.ratio>=0 per shop", False),
        ("recall.ratio>=-0.1 per shop", True),
        ("mcc.gap<=2 per shop", False),
        ("mcc.gap<=2.1 per shop", True),
    ],
)
def test_only_a_limit_past_the_range_is_refused(rule, is_refused):
    runs = [binary(100).assign(shop=["a", "b"] * 50)] * 2
    assert "can never fail" in refusal(runs, require=rule) if is_refused else results(runs, require=rule).rules


def decided(*comparisons, rules=()):
    test_sets = {f"set{place}": report(each) for place, each in enumerate(comparisons)}
    gate = {rule: outcome(rule, test_sets) for rule in map(Rule.parse, rules)}
    return " ".join(decide("new", test_sets, gate, [])[:2])


WORSE, BARELY = compared(-0.3, -0.1, "worse", 0.001), compared(0.01, 0.2, "better", 0.03)


@pytest.mark.parametrize(
    ("comparisons", "decision"),
    [
        ([BARELY], "ship has a better F1, by more than noise"),
        ([BETTER, OPEN], "ship has a better F1 on every test set, by more than noise"),
        ([compared(0.1, 0.2, "better", 0.0), OPEN], "ship has a better F1 on every test set, by more than noise"),
        ([BARELY, OPEN], "undecided cannot be told from"),
        ([BETTER, compared(-0.2, 0.1)], "undecided cannot be told from"),
        ([BETTER, compared(-0.1, 0.1)], "undecided cannot be told from"),
        ([BETTER, WORSE], "keep has a worse F1 on set1"),
    ],
)
def test_a_decision_over_test_sets(comparisons, decision):
    assert decided(*comparisons) == decision


def test_a_rule_on_a_limit_accepts_no_loss():
    assert decided(WORSE, rules=["f1>=0.1"]) == "keep has a worse F1, though it passes the gate"


@pytest.mark.parametrize(
    ("comparison", "base", "is_tie"),
    [
        (compared(0.0001, 0.0003, p_value=0.001), BINARY, True),
        (compared(-0.00004, 0.00004), BINARY, True),
        (compared(0, 0), BINARY, True),
        (compared(-0.0004, 0.00001), BINARY, False),
        (compared(-0.00001, 0.0004), BINARY, False),
        (compared(-0.001, 0.001, metric="mae"), REGRESSION, True),
        (compared(-0.003, 0.003, metric="mae"), REGRESSION, False),
    ],
)
def test_a_tie(comparison, base, is_tie):
    assert is_a_tie(comparison, base) == is_tie


# A gap of 0.01 on 1,000 rows, with a standard error of 0.02: 1,000 × (2 × (z + 0.84))² rows.
UNSETTLED = compared(0.01 - 0.0392, 0.01 + 0.0392)


@pytest.mark.parametrize(
    ("runs", "against", "rows"), [(2, "old", 32_000), (5, "old", 45_000), (5, "other", 54_000), (3, "other", 42_000)]
)
def test_the_rows_needed_allow_for_the_number_of_tests(runs, against, rows):
    many = report(ranking=["new"] * runs, runs=[*BINARY.runs, replace(BINARY.runs[0], name="other")])
    assert rows_needed(replace(UNSETTLED, reference=against), many) == rows


def test_only_the_noise_of_rows_shrinks_with_more_rows():
    def with_seeds(*values):
        seeds = {str(seed): Part(1000, {"f1": Value(value)}) for seed, value in enumerate(values)}
        return report(runs=[BINARY.runs[0], replace(BINARY.runs[1], seeds=seeds)])

    # The mean of two seeds 0.006 apart has a variance of 9e-6, of the 12.7e-6 that the gap allows.
    assert rows_needed(UNSETTLED, with_seeds(0.7, 0.706)) == 110_000
    assert rows_needed(UNSETTLED, with_seeds(0.7, 0.708)) is None


@pytest.mark.parametrize(
    "comparison", [replace(UNSETTLED, verdict="better"), replace(UNSETTLED, difference=0.00004), compared(0.09, 0.11)]
)
def test_some_comparisons_need_no_more_rows(comparison):
    assert rows_needed(comparison, BINARY) is None
    assert rows_needed(replace(UNSETTLED, difference=0.0004), BINARY) == 20_000_000


@pytest.mark.parametrize(
    ("code", "verdict", "decision"),
    [
        ("no_better_than_baseline", "inconclusive", "undecided"),
        ("no_better_than_baseline", "worse", "keep"),
        ("constant_prediction", "inconclusive", "keep"),
    ],
)
def test_a_critical_finding_stops_a_better_run(code, verdict, decision):
    found = report(BETTER, baseline_comparisons=[compared(-0.2, 0.1, verdict, reference="prior")])
    assert decide("new", {"": found}, {}, [Finding(code, "critical", "new", "", "")]).action == decision


@pytest.mark.parametrize(("grade", "sign"), [("grade", 1), ("grade:lower", -1)])
@pytest.mark.parametrize("rule", ["grade>reference", "grade<reference"])
def test_ungraded_rows_count_against_the_candidate_whichever_way_is_better(grade, sign, rule):
    old = np.random.default_rng(0).random(200)
    new = np.where(np.arange(200) < 40, np.nan, (old + sign * 0.05).clip(0, 1))
    runs = {name: {"id": range(200), "grade": grades} for name, grades in (("old", old), ("new", new))}
    if sign < 0 or ">" in rule:
        (found,) = results(runs, grade=grade, drop_missing=True, require=rule).rules
        assert (found.passed, "could break the rule" in found.message) == (False, True)
    else:
        assert "asks for a worse model" in refusal(runs, grade=grade, drop_missing=True, require=rule)
