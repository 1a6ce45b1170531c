import numpy as np
import pandas as pd
import pytest

from evalreport.analysis.findings import CHECKS
from evalreport.tasks.binary.task import Binary
from evalreport.tasks.regression.task import Regression
from tests.helpers import binary, codes, from_cells, multiclass, refusal, regression, results


def with_outliers(table):
    return table.assign(y_pred=table["y_pred"] + 30 * (table.index < 2))


TRIGGERS = {
    "no_better_than_baseline": lambda: [binary(gap=0.01)],
    "constant_prediction": lambda: [from_cells(0, 5, 0, 95)],
    "inverted_scores": lambda: [binary().assign(y_score=lambda table: 1 - table["y_score"])],
    "different_rows": lambda: [binary(), binary(500)],
    "too_good": lambda: [regression(noise=0.01)],
    "accuracy_misleading": lambda: [from_cells(10, 90, 0, 9900), from_cells(90, 10, 85, 9815)],
    "poor_threshold": lambda: [binary(2000).assign(y_pred=lambda table: table["y_score"] > 0.9)],
    "worse_at_threshold": lambda: [binary(2000), binary(2000).assign(y_pred=lambda table: table["y_score"] > 0.9)],
    "duplicate_rows": lambda: [binary(100).assign(patient_id=range(100)).iloc[[*range(100), 3, 4]]],
    "miscalibrated": lambda: [binary(2000).assign(y_score=lambda table: table["y_score"] ** 0.4)],
    "class_never_predicted": lambda: [{"y_true": list("abcabc"), "y_pred": list("abbabb")}],
    "unknown_label": lambda: [{"y_true": list("abcb"), "y_pred": list("abcx")}],
    "rows_dropped": lambda: [{"y_true": [1, 0, None], "y_pred": [1, 0, 1]}],
    "identical_runs": lambda: [binary(), binary()],
    "few_positives": lambda: [from_cells(10, 5, 5, 20)],
    "biased_errors": lambda: [regression().assign(y_pred=lambda table: table["y_pred"] + 0.5)],
    "heavy_tails": lambda: [with_outliers(regression())],
    "positive_is_majority": lambda: [binary(share=0.9)],
    "skewed_classes": lambda: [binary(share=0.03)],
}


def test_every_finding_is_tested():
    tested_elsewhere = {"weak_slice", "worse_in_slice", "overfit", "drift", "seeds_compared"}
    assert set(CHECKS | Binary.checks | Regression.checks) - tested_elsewhere == set(TRIGGERS)


@pytest.mark.parametrize("code", TRIGGERS)
def test_a_finding_appears_unless_ignored(code):
    assert code in codes(*TRIGGERS[code]())
    assert code not in codes(*TRIGGERS[code](), ignore=code)


@pytest.mark.parametrize("make", [lambda **how: binary(share=0.5, **how), multiclass, regression])
def test_healthy_runs_on_balanced_data_seldom_get_any(make):
    trials = [codes(make(seed=seed), make(seed=seed, model=1)) for seed in range(40)]
    assert sum(map(bool, trials)) <= 2, trials


def test_the_worst_come_first():
    severities = [each.severity for each in results(from_cells(0, 5, 0, 995)).findings]
    assert severities == sorted(severities, key=["critical", "warning", "note"].index)
    assert len(set(severities)) == 3


def test_a_mistyped_code_gets_the_nearest():
    assert "Did you mean 'too_good'?" in refusal(binary(), ignore="toogood")


@pytest.mark.parametrize(
    ("gaps", "headline"),
    [
        ([2], "a beats doing nothing"),
        ([0.01], "a is not shown to beat doing nothing"),
        ([1, 3], "b is best, by more than noise"),
        ([3, 1, 1], "a is best, by more than noise"),
        ([0.5, 2, 2.1], "c leads, but cannot be told from b"),
        ([0.01, 0.02], "No run is shown to beat doing nothing"),
    ],
)
def test_the_headline(gaps, headline):
    runs = {"abc"[model]: binary(gap=gap, model=model) for model, gap in enumerate(gaps)}
    assert results(runs).conclusion.headline == headline


@pytest.mark.parametrize(
    ("tables", "primary"),
    [
        ([binary()], "average_precision"),
        ([binary(), binary().drop(columns="y_score")], "f1"),
        ([binary(share=0.8)], "roc_auc"),
        ([binary(share=0.8).drop(columns="y_score")], "mcc"),
        ([multiclass()], "f1_macro"),
        ([regression()], "r2"),
        ([{"y_true": np.full(5, 2.5), "y_pred": np.arange(5) / 2}], "mae"),
    ],
)
def test_the_primary_metric(tables, primary):
    assert results(*tables).primary_metric == primary


def test_the_primary_metric_is_one_that_every_run_has():
    assert "'b' it is undefined" in refusal({"a": binary(), "b": binary().drop(columns="y_score")}, metric="roc_auc")


def test_one_more_run_without_scores_changes_no_winner():
    scored = {"weak": binary(3000, gap=1.5), "strong": binary(3000, gap=2.5, model=1).assign(y_pred=1)}
    report = results(scored | {"rules": binary(3000, gap=4, model=2).drop(columns="y_score")})
    assert (report.primary_metric, report.ranking) == ("average_precision", results(scored).ranking)
    (unranked,) = report.unranked_comparisons
    assert (unranked.run, unranked.metric, unranked.verdict) == ("rules", "f1", "better")
    assert report.conclusion.headline == "strong is best of the runs with scores"
    assert "There is no average precision for rules; by F1, it is better than strong." in report.conclusion.sentences


def test_a_decision_uses_a_metric_that_both_sides_have():
    runs = {"rules": binary().drop(columns="y_score"), "a": binary(model=1), "b": binary(model=2)}
    assert results(runs, reference="rules").primary_metric == "f1"


def test_our_default_threshold_does_not_make_a_model_constant():
    timid = binary().assign(y_score=lambda table: 0.4 * table["y_score"]).drop(columns="y_pred")
    assert "constant_prediction" not in codes(timid)
    assert "constant_prediction" in codes(timid, threshold=0.5) & codes(timid.assign(y_pred=0))


def test_a_lead_too_small_to_print_is_a_tie():
    old = regression(5000)
    new = old.assign(y_pred=old["y_pred"] + 1e-5 * (old["y_true"] - old["y_pred"]))
    assert results({"old": old, "new": new}).conclusion.headline == "new and old are level"
    assert results({"old": old, "new": new}, reference="old").decision.action == "keep"


def test_errors_by_the_size_of_the_prediction():
    table = regression(1000)
    table["y_pred"] = 0.6 * table["y_true"] + 0.4 * table["y_true"].mean()
    report, errors, band = results(table), table["y_pred"] - table["y_true"], pd.qcut(table["y_pred"], 5, labels=False)
    for key, losses in (("bias", errors), ("mae", errors.abs())):
        assert [each.metrics[key].value for each in report.runs[0].bands] == pytest.approx(losses.groupby(band).mean())
    (message,) = (each.message for each in report.findings if each.code == "biased_errors")
    assert message.index("too high") < message.index("too low")


def test_a_calibrated_model_is_not_called_biased_by_size():
    table = regression(5000, noise=3)
    assert "biased_errors" not in codes(table.rename(columns={"y_true": "y_pred", "y_pred": "y_true"}))
