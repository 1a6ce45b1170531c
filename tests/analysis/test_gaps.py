"""Gaps and ratios between slices, and rules on them."""

import pandas as pd
import pytest

from tests.helpers import binary, from_cells, refusal, results

SLICES = {"a": from_cells(90, 10, 10, 190), "b": from_cells(60, 40, 15, 185), "c": from_cells(70, 30, 10, 190)}
TABLE = pd.concat(table.assign(sex=name) for name, table in SLICES.items())


def test_the_widest_gap_and_the_smallest_ratio():
    gaps = results(TABLE, slice="sex").runs[0].gaps["sex"]
    recall, selected = gaps["recall"], gaps["selection_rate"]
    assert (recall.lowest, recall.highest) == ("b", "a")
    assert (recall.gap.value, recall.ratio.value, selected.ratio.value) == pytest.approx((0.3, 2 / 3, 0.75))
    assert 0.14 < recall.gap.low < 0.19 < 0.39 < recall.gap.high < 0.43
    assert 0.5 < recall.ratio.low < 0.57 < 0.78 < recall.ratio.high < 0.84


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("recall.gap<=0.3", True),
        ("recall.gap<0.3", False),
        ("recall.gap.high<=0.35", False),
        ("recall.gap.high<=0.45", True),
        ("selection_rate.ratio>=0.8", False),
        ("selection_rate.ratio>=0.75", True),
        ("accuracy.ratio.low>=0.8", True),
    ],
)
def test_rules_on_gaps(rule, passed):
    assert results(TABLE, require=f"{rule} per sex").passed == passed


def test_the_message_names_both_slices():
    (rule,) = results(TABLE, require="recall.gap<=0.1 per sex").rules
    assert "recall.gap is 0.300, against a limit of 0.1: recall runs from 0.600 in b to 0.900 in a" in rule.message


def test_a_gap_does_not_pass_by_leaving_a_slice_out():
    silent = pd.concat([TABLE, from_cells(0, 20, 0, 20).assign(sex="d")])
    assert not results(silent, require="precision.gap<=0.5 per sex").passed
    assert not results(TABLE.assign(sex="a"), require="recall.gap<=0.5 per sex").passed
    no_positives = pd.concat([TABLE, from_cells(0, 0, 0, 20).assign(sex="d")])
    assert results(no_positives, require="recall.gap<=0.5 per sex").passed


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        ("recall.gap<=0.1", "needs a limit and a column"),
        ("recall.gap<=reference per sex", "needs a limit and a column"),
        ("recall.gap>=0.1 per sex", "asks for unequal slices"),
        ("recall.ratio<=0.8 per sex", "asks for unequal slices"),
        ("recall.gap<=10 per sex", "can never fail"),
    ],
)
def test_slips_are_refused(rule, says):
    assert says in refusal(TABLE, require=rule)


def test_equal_slices_seldom_show_a_gap():
    trials = (results(binary(1200, seed=seed).assign(shop=list("abcdef") * 200), slice="shop") for seed in range(50))
    assert sum(trial.runs[0].gaps["shop"]["recall"].gap.low > 0 for trial in trials) <= 4
