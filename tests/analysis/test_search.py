"""--slice auto"""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tests.helpers import results

ROWS = 12_000


def features(seed):
    random = np.random.default_rng(seed)
    words = {f"c{place}": random.choice(list("abcd"), ROWS) for place in range(5)}
    return pd.DataFrame(words | {"age": random.uniform(18, 90, ROWS), "y_true": random.random(ROWS) < 0.3})


def guessed(table, accuracy, seed=1):
    return table.assign(y_pred=table["y_true"] == (np.random.default_rng([seed, 7]).random(ROWS) < accuracy))


def found(*tables, **options):
    return results(*tables, slice="auto", **options).found_slices


def test_a_weak_pair_is_found_once_with_its_true_values():
    table = features(0).assign(copy=lambda table: table["c1"])
    is_weak = (table["c1"] == "a") & (table["c3"] == "d")
    table = guessed(table, np.where(is_weak, 0.5, 0.9))
    (weak,) = found(table)
    assert (weak.where, weak.rows, weak.metric) == ({"c1": "a", "c3": "d"}, is_weak.sum(), "recall")
    assert (weak.value, weak.overall) == pytest.approx(
        [metrics.recall_score(rows["y_true"], rows["y_pred"]) for rows in (table[is_weak], table)]
    )


def test_numbers_are_searched_by_range_and_the_costliest_comes_first():
    table = features(1)
    errors = np.random.default_rng(0).normal(size=ROWS) * np.where(table["age"] > 75.6, 4, 1 + (table["c0"] == "b"))
    first, second = found(table.assign(y_true=np.arange(ROWS) / 7, y_pred=np.arange(ROWS) / 7 + errors))[:2]
    (edge,) = (float(text.removesuffix(" or more")) for text in first.where.values())
    assert (edge, first.rows) == (pytest.approx(75.6, abs=1), (table["age"] >= edge).sum())
    assert first.metric == "mae"
    assert second.where == {"c0": "b"}


def test_a_slice_with_more_positives_is_not_weak():
    table = features(2)
    table["y_true"] = np.random.default_rng(0).random(ROWS) < np.where(table["c0"] == "a", 0.6, 0.1)
    assert found(guessed(table, np.where(table["y_true"], 0.6, 0.98))) == []


def test_where_the_candidate_is_worse_than_the_reference():
    table = features(3)
    is_broken = table["c2"] == "c"
    old, new = guessed(table, np.where(is_broken, 0.98, 0.75)), guessed(table, 0.9, seed=2)
    report = results({"old": old, "new": new}, slice="auto")
    (worse,) = report.found_slices
    assert (worse.run, worse.against, worse.where) == ("new", "old", {"c2": "c"})
    assert worse.reference_value == pytest.approx(
        metrics.balanced_accuracy_score(old["y_true"][is_broken], old["y_pred"][is_broken])
    )
    assert "worse_in_slice" in {each.code for each in report.findings}


def test_nothing_is_found_where_there_is_nothing():
    assert sum(bool(found(guessed(features(seed), 0.85, seed))) for seed in range(15)) <= 1


def test_a_group_does_not_confirm_itself():
    table = features(4).assign(
        patient=np.arange(ROWS) // 200, ward=lambda table: "w" + (table["patient"] % 30).astype(str)
    )
    accuracy = np.random.default_rng(0).choice([0.5, 0.95], 60, p=[0.15, 0.85])[table["patient"]]
    assert found(guessed(table, accuracy), group="none")
    assert found(guessed(table, accuracy), group="patient") == []
