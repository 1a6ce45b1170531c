import threading

import numpy as np
import pytest
from sklearn.metrics import mean_absolute_error, roc_auc_score

from evalreport import EvalReportError, OwnMetric
from tests.helpers import binary, from_cells, refusal, regression, results


def profit(truth, predicted):
    """Mean gain per payment."""
    return np.mean((predicted == "fraud") * np.where(truth == "fraud", 10, -1))


def test_it_joins_scorecard_slices_baselines_and_rules():
    runs = {
        name: from_cells(tp, 60 - tp, 20, 520, "fraud", "legit").assign(shop=["a", "b"] * 300)
        for name, tp in (("old", 20), ("new", 50))
    }
    own = [OwnMetric("profit", profit)]
    report = results(runs, own_metrics=own, metric="profit", slice="shop", require="profit>reference")
    assert report.ranking == ["new", "old"]
    assert report.run("new").metrics["profit"].value == pytest.approx(0.8)
    assert report.run("new").slices["shop"]["a"].metrics["profit"].value == pytest.approx(0.8)
    assert report.baseline("constant").metrics["profit"].value == pytest.approx(0.1)
    assert report.baseline("uniform").metrics["profit"].value is None
    assert report.definitions["profit"].meaning == "Mean gain per payment."
    assert report.passed


def test_its_interval_is_near_that_of_the_same_metric_built_in():
    table = regression(2000).assign(weight=np.linspace(1, 3, 2000))
    own = OwnMetric("mine", mean_absolute_error, "lower")
    metrics = results(table, own_metrics=own, weight="weight").runs[0].metrics
    assert metrics["mine"].value == pytest.approx(metrics["mae"].value)
    assert metrics["mine"].high - metrics["mine"].low == pytest.approx(
        metrics["mae"].high - metrics["mae"].low, rel=0.35
    )


def test_unequal_groups_widen_its_interval_as_they_do_a_built_in_one():
    table = regression(1000).assign(site=np.repeat(np.arange(10), [500, 300, *[25] * 8]))
    own = OwnMetric("mine", lambda truth, predicted: np.mean(predicted - truth), "zero")
    metrics = results(table, own_metrics=own, group="site").runs[0].metrics
    assert metrics["mine"].high - metrics["mine"].low == pytest.approx(
        metrics["bias"].high - metrics["bias"].low, rel=0.05
    )


def test_it_can_use_scores():
    metrics = results(binary(), positive=0, own_metrics=OwnMetric("auc", roc_auc_score, uses="scores")).runs[0].metrics
    assert metrics["auc"].value == pytest.approx(metrics["roc_auc"].value)


def test_mistakes_are_named():
    assert "Own metric broken failed with KeyError" in refusal(
        binary(), own_metrics=OwnMetric("broken", lambda *_: {}[0])
    )
    assert "'f1' already" in refusal(binary(), own_metrics=OwnMetric("f1", profit))
    with pytest.raises(EvalReportError, match="direction"):
        OwnMetric("profit", profit, "up")


def test_it_is_shown_though_another_task_has_a_metric_of_its_name():
    definition = results(regression(), own_metrics=[OwnMetric("cost", mean_absolute_error)]).definitions["cost"]
    assert (definition.main, definition.shown) == (True, True)


def test_it_is_called_only_from_the_caller_s_thread(monkeypatch):
    monkeypatch.setattr("evalreport.common.parallel.CORES", 2)
    threads = set()

    def noting(truth, predicted):
        threads.add(threading.get_ident())
        return np.mean(np.abs(predicted - truth))

    runs = [regression(60_000, model=model).assign(shop=np.arange(60_000) % 2) for model in range(3)]
    results(*runs, own_metrics=OwnMetric("noting", noting, "lower"), slice="shop")
    assert threads == {threading.get_ident()}
