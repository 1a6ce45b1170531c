"""What must hold for every declared metric. A new one joins these tests through its entry in the oracle."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalreport
from tests import oracle
from tests.helpers import binary, metrics_of, multiclass, regression, results, values

TASKS = ("binary", "multiclass", "regression")


@st.composite
def tables(draw, task):
    """Small, with ties, and often with a class missing from the truth or the predictions."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, levels = draw(st.integers(2, 40)), draw(st.sampled_from([2, 7, 1000]))
    if task == "regression":
        offset = draw(st.sampled_from([0, 10_000]))
        truth, predicted = offset + random.integers(draw(st.sampled_from([1, levels])), size=(2, rows)) / 4
        table = pd.DataFrame({"y_true": truth, "y_pred": predicted + random.integers(3, size=rows)})
    elif task == "binary":
        truth, predicted = random.random((2, rows)) < [[draw(st.sampled_from([0, 0.2, 0.5, 1]))] for _ in "ab"]
        table = evalreport.predictions(truth * 1, predicted * 1, random.integers(levels + 1, size=rows) / levels)
    else:
        classes = draw(st.sampled_from([3, 7]))
        truth, predicted = random.integers(draw(st.sampled_from([1, 2, classes])), size=(2, rows))
        odds = random.integers(1, levels + 1, size=(rows, classes))
        table = evalreport.predictions(truth, predicted, odds / odds.sum(axis=1, keepdims=True))
    return table.assign(weight=random.integers(1, 4, rows) if draw(st.booleans()) else random.lognormal(size=rows))


def ours(task, table):
    return values(table, weight="weight" if "weight" in table else None, **oracle.options_for(task))


def same(found):
    return {key: None if value is None else pytest.approx(value, rel=1e-9, abs=1e-9) for key, value in found.items()}


@pytest.mark.parametrize("task", TASKS)
@given(data=st.data(), is_weighted=st.booleans())
def test_values_equal_scikit_learn(task, data, is_weighted):
    table = data.draw(tables(task))
    table = table if is_weighted else table.drop(columns="weight")
    assert ours(task, table) == same(oracle.of_table(task, table))


@pytest.mark.parametrize("task", TASKS)
@given(data=st.data())
def test_row_order_changes_no_value(task, data):
    table = data.draw(tables(task))
    assert ours(task, table.sample(frac=1, random_state=0)) == same(ours(task, table))


@pytest.mark.parametrize("task", TASKS)
@given(data=st.data())
def test_a_weight_counts_like_repeated_rows(task, data):
    table = data.draw(tables(task))
    table["weight"] = table["weight"].round().clip(1)
    assert ours(task, table) == same(ours(task, table.loc[table.index.repeat(table["weight"])].drop(columns="weight")))


@pytest.mark.parametrize("task", TASKS)
@given(data=st.data(), is_weighted=st.booleans())
def test_a_value_lies_in_its_interval_and_that_in_range(task, data, is_weighted):
    table = data.draw(tables(task))
    report = results(table, table.assign(y_pred=table["y_true"]), task=task, weight="weight" if is_weighted else None)
    for run in report.runs:
        for key, metric in metrics_of(task).items():
            each = run.metrics[key]
            assert (each.reason is None) == (each.low is not None), key
            if each.low is not None:
                assert metric.bounds[0] <= each.low <= each.value <= each.high <= metric.bounds[1], key
    for each in report.comparisons:
        assert each.low is None or (each.low <= each.difference <= each.high and 0 <= each.p_value <= 1)


def test_renaming_labels_changes_no_value():
    table, names = multiclass(), {0: "zebra", 1: "cat", 2: "Ant", 3: "猫"}
    renamed = table.rename(columns={f"proba_{label}": f"proba_{name}" for label, name in names.items()})
    renamed = renamed.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names))
    assert values(renamed) == same({key: each for key, each in values(table).items() if key != "kappa_quadratic"})

    table, names = binary(), {0: "well", 1: "ill"}
    assert values(table.assign(y_true=table["y_true"].map(names), y_pred=table["y_pred"].map(names))) == values(table)


@pytest.mark.parametrize(("task", "make"), [("binary", binary), ("multiclass", multiclass), ("regression", regression)])
def test_rows_past_one_chunk_and_on_threads(task, make):
    runs = {"a": make(60_000), "b": make(60_000, model=1)}
    report = results(runs, **oracle.options_for(task))
    assert {key: each.value for key, each in report.runs[1].metrics.items()} == same(oracle.of_table(task, runs["b"]))


def test_an_undefined_value_says_why():
    metrics = results({"y_true": [1, 0, 0], "y_pred": [0, 0, 0]}).runs[0].metrics
    assert (metrics["precision"].value, metrics["precision"].reason) == (None, "no row is predicted positive")
    assert (metrics["roc_auc"].value, metrics["roc_auc"].reason) == (None, "there are no scores")
    assert values({"y_true": [0, 5.5, 10.5], "y_pred": [1.5, 5.5, 10.5]})["mape"] is None


def test_measurements_far_from_zero_lose_no_digits():
    table = {"y_true": 1e8 + np.array([0.5, 1.5, 2.5]), "y_pred": 1e8 + np.array([1, 1, 2.5])}
    assert values(table)["r2"] == pytest.approx(0.75, abs=1e-12)
