import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalreport
from tests.helpers import binary, from_cells, refusal, regression, write

OLD, NEW = from_cells(60, 40, 20, 880), from_cells(80, 20, 20, 880)


def outcome(rule, *tables, **options):
    report = evalreport.evaluate(dict(zip(("old", "new"), tables, strict=False)), require=rule, **options)
    assert report.passed == report.results.rules[0].passed
    return report.passed, report.results.rules[0].message


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("recall>=0.8", True),
        ("recall>0.8", False),
        ("recall.low>=0.7", True),
        ("recall.low >= 0.75", False),
        ("fpr.high<0.04", True),
        ("f1>reference", True),
        ("f1>reference+0.1", False),
        ("fpr>reference", False),
        ("fpr>=reference-0.01", True),
        ("fpr<=reference+0.01", True),
        ("fpr>=reference-0.0001", False),
        ("error_rate>reference", True),
        ("error_rate<reference", True),
        ("f1>baseline", True),
        ("recall>baseline", False),
        ("roc_auc>=0.5", False),
        ("roc_auc>reference", False),
    ],
)
def test_each_form(rule, passed):
    assert outcome(rule, OLD, NEW)[0] == passed


def test_the_message_has_both_values():
    assert outcome("recall>=0.9", NEW)[1].endswith("0.800, against a limit of 0.9. The positive class is 1.")
    assert outcome("accuracy>=0.9", NEW)[1] == "For old, accuracy is 0.960, against a limit of 0.9."
    assert "f1 is 0.667 against 0.800 for old" in outcome("f1>reference", NEW, OLD)[1]
    assert "0.66667, against a limit of 0.6667" in outcome("f1>=0.6667", OLD)[1]


def test_untested_and_not_comparable_fail():
    assert not outcome("max_error>reference", regression(noise=5), regression(noise=0.1))[0]
    for rule in ("f1>reference", "recall>=0.5"):
        passed, message = outcome(rule, OLD, from_cells(50, 0, 0, 50))
        assert not passed
        assert "other rows than the reference (100 rows, and old on 1,000)" in message


def test_a_slice_without_positives_is_listed_but_a_silent_one_fails():
    table = pd.concat([NEW.assign(region="north"), from_cells(0, 0, 0, 50).assign(region="south")])
    assert outcome("f1>=0.5 per region", table) == (
        True,
        "For old, it holds in 1 of 1 slice. Not judged, since f1 cannot exist there: south. The positive class is 1.",
    )
    table = pd.concat([table, from_cells(0, 9, 0, 50).assign(region="west")])
    passed, message = outcome("precision>=0.5 per region", table)
    assert not passed
    assert "in west, precision is undefined" in message


def test_a_rule_judges_even_the_slices_that_would_be_pooled():
    table = pd.concat([from_cells(2, 0, 0, 2).assign(shop=f"shop {each}") for each in range(120)])
    assert not outcome("recall>=0.9 per shop", pd.concat([table, from_cells(0, 1, 0, 0).assign(shop="tiny")]))[0]


def test_the_candidate():
    runs = {"a": OLD, "b": NEW, "c": OLD}
    assert "--candidate" in refusal(runs, require="recall>=0.8")
    assert evalreport.evaluate(runs, require="recall>=0.8", candidate="b").passed
    assert evalreport.evaluate({"a": NEW, "b": OLD}, reference="b", require="f1>reference").passed
    assert "needs two runs" in refusal(NEW, require="f1>reference")


@pytest.mark.parametrize(
    ("rule", "says"),
    [("f1>referense", "Did you mean 'reference'?"), ("f1", "redirection")],
)
def test_a_mistyped_rule_fails_before_anything_is_read(rule, says):
    assert says in refusal("no such file.csv", require=rule)


def test_a_mistyped_metric_is_refused():
    assert "Did you mean 'recall'?" in refusal(binary(), require="recal>=0.8")


def test_a_metric_of_another_task_is_refused():
    assert "binary data has no metric 'f1_macro'" in refusal(binary(), require="f1_macro>0.5")


def test_a_slice_with_a_value_is_judged_even_without_positives():
    table = pd.concat([NEW.assign(shop="a"), from_cells(0, 0, 3, 50).assign(shop="b")])
    assert not outcome("precision>=0.5 per shop", table)[0]


def test_a_rule_judges_each_of_many_whole_number_codes():
    table = pd.concat([from_cells(9 * (store > 0), 1, 0, 9).assign(store=store) for store in range(60)])
    assert "59 of 60 slices" in outcome("recall>=0.5 per store", table)[1]


@pytest.mark.parametrize("rule", ["fpr<5", "error_rate<=1.5", "recall>=reference-5"])
def test_a_percentage_that_could_never_fail_is_refused(rule):
    assert "can never fail" in refusal(OLD, NEW, require=rule)


def test_the_message_says_when_thresholds_differ():
    message = outcome("f1>reference", binary(), binary(), threshold={"new": 0.3})[1]
    assert "different thresholds, 0.3 and 0.5" in message


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("f1>=reference-0.001", True),
        ("roc_auc>=reference", True),
        ("f1>reference", False),
        ("f1>=reference+0.1", False),
    ],
)
def test_an_unchanged_model_is_no_loss_and_no_gain(rule, passed):
    assert outcome(rule, binary(), binary())[0] == passed


def test_labels_that_merely_agree_do_not_rule_out_a_loss():
    assert not outcome("f1>=reference-0.01", from_cells(3, 0, 0, 3), from_cells(3, 0, 0, 3))[0]


def test_a_folder_s_last_file_is_not_skipped_for_an_older_one():
    write("y_true,y_pred / 1,1 / 0,0", "runs/1_old.csv")
    write("y_true,out / 1,0 / 0,1", "runs/2_new.csv")
    assert "2_new.csv: cannot tell which column" in refusal("runs", require="recall>=0.7")
    assert evalreport.evaluate("runs", require="recall>=0.7", candidate="1_old").passed


def test_a_team_s_rules_hold_beside_those_of_the_call():
    report = evalreport.evaluate(NEW, config=write('require = ["recall>=0.9"]', "team.toml"), require="f1>=0.1")
    assert [(each.rule, each.passed) for each in report.results.rules] == [("recall>=0.9", False), ("f1>=0.1", True)]


def test_every_rule_must_hold(command):
    NEW.to_csv("new.csv")
    assert not evalreport.evaluate(NEW, require=["recall>=0.5", "recall>=0.9"]).passed
    assert command("new.csv", "--require", "recall>=0.5", "--require", "recall>=0.9", "--print", "none")[0] == 3


@given(seed=st.integers(0, 10**6), key=st.sampled_from(["f1", "roc_auc", "log_loss"]), rivals=st.integers(0, 3))
def test_a_stricter_rule_never_passes_where_a_looser_one_fails(seed, key, rivals):
    gap = np.random.default_rng(seed).uniform(1.3, 2.2)
    runs = {f"m{model}": binary(400, seed=seed, model=model) for model in range(rivals + 1)}
    runs["new"] = binary(400, gap=gap, seed=seed, model=9)
    margins = [">=reference-0.1", ">reference-0.01", ">=reference", ">reference", ">=reference+1e-3", ">reference+0.05"]
    rules = evalreport.evaluate(runs, candidate="new", require=[key + each for each in margins]).results.rules
    assert [each.passed for each in rules] == sorted((each.passed for each in rules), reverse=True)


@pytest.mark.parametrize(("old", "new", "passed"), [(5, 0, True), (-5, 0, True), (0, 5, False), (5, -5, False)])
def test_a_gain_in_bias_is_towards_zero(old, new, passed):
    tables = (regression(1000).assign(y_pred=lambda table, by=by: table["y_pred"] + by) for by in (old, new))
    assert outcome("bias>reference+0.1", *tables)[0] == passed


def test_a_failed_rule_tells_a_worse_run_from_too_few_rows():
    assert "It is worse, by more than noise" in outcome("f1>=reference-0.01", NEW, OLD)[1]
    assert "That rules out a gain of 0.3" in outcome("f1>reference+0.3", OLD, NEW)[1]
    assert "the rows are too few to be sure" in outcome("recall.low>=0.78", NEW)[1]
    assert "too few" not in outcome("recall.low>=0.85", NEW)[1]


@pytest.mark.parametrize(("margin", "gap"), [("-0.01", 1.5), ("+0", 1.5), ("+0.2", 2.3)])
def test_the_margin_that_a_failed_rule_offers_holds_and_is_tight(margin, gap):
    tables = binary(), binary(gap=gap, model=1)
    passed, message = outcome(f"f1>reference{margin}", *tables)
    offered = float(re.search(r"too few.*They support 'f1>=reference(.*?)'", message)[1])
    assert not passed
    assert outcome(f"f1>=reference{offered:+}", *tables)[0]
    assert not outcome(f"f1>=reference{offered + 0.011:+}", *tables)[0]


def test_a_rule_per_slice_compares_within_each_slice():
    old = pd.concat([OLD.assign(shop="big")] * 4 + [NEW.assign(shop="small")])
    new = pd.concat([NEW.assign(shop="big")] * 4 + [OLD.assign(shop="small")])
    assert outcome("f1>reference", old, new)[0]
    passed, message = outcome("f1>reference per shop", old, new)
    assert not passed
    assert "1 of 2 slices; in small, f1 is 0.667 against 0.800 for old" in message


def test_a_rule_that_judges_nothing_fails():
    assert not outcome("recall>=0.5 per shop", from_cells(0, 0, 5, 50).assign(shop="a"))[0]
    no_baseline_has_it = evalreport.OwnMetric("spread", lambda _, predicted: predicted.std() or np.nan)
    passed, message = outcome("spread>baseline", NEW, own_metrics=no_baseline_has_it)
    assert (passed, "no baseline has a value" in message) == (False, True)


@pytest.mark.parametrize("ill", [410, 700])
def test_a_rule_asks_which_class_is_meant_unless_one_is_rare(ill):
    table = from_cells(ill // 2, ill // 2, 0, 1000 - ill, "cancer", "healthy")
    assert "--positive cancer" in refusal(table, require="recall>=0.9")
    assert "--positive cancer" in refusal(table, cost_fn=10)
    assert evalreport.evaluate(table, require="accuracy>=0.5").results.primary_metric == "mcc"
    passed, message = outcome("recall>=0.9", table, positive="cancer")
    assert (passed, message.endswith("The positive class is cancer.")) == (False, True)


def test_the_message_counts_rows_that_were_left_out():
    old = binary().assign(id=range(600))
    assert (
        "This leaves out 500 rows that not every run predicts."
        in outcome("f1>=0.1", old, old[:100], common_rows=True)[1]
    )
