"""The details that feed the class table and the regression panels."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from evalreport.tasks.classification import classes
from tests.helpers import multiclass, regression, results


def labels(rows, class_count, model=0):
    truth, random = np.arange(rows) % class_count, np.random.default_rng(model)
    guess = np.where(random.random(rows) < 0.7, truth, random.integers(class_count, size=rows))
    return pd.DataFrame({"y_true": truth, "y_pred": guess}).map("c{:03}".format)


@pytest.mark.parametrize("weighted", [False, True])
def test_every_one_of_many_classes_has_its_values_and_intervals(weighted):
    table = labels(4000, 40).assign(w=np.random.default_rng(1).uniform(0.5, 2, 4000) if weighted else 1)
    found = results(table, weight="w" if weighted else None).leader.classes
    wanted = precision_recall_fscore_support(table["y_true"], table["y_pred"], sample_weight=table["w"])
    for key, values in zip(("precision", "recall", "f1"), wanted, strict=False):
        assert [part.metrics[key].value for part in found.values()] == pytest.approx(values)
    for part in found.values():
        recall = part.metrics["recall"]
        normal_width = 2 * 1.96 * (recall.value * (1 - recall.value) / 100) ** 0.5
        assert recall.high - recall.low == pytest.approx(normal_width, rel=0.25)


def test_matrices_that_would_outweigh_the_report_list_their_cells(monkeypatch):
    tables = {name: labels(500, 10, model) for model, name in enumerate("abc")}
    monkeypatch.setattr(classes, "DENSE_CELLS", 300)
    dense = results(tables).run("b").confusion
    monkeypatch.setattr(classes, "DENSE_CELLS", 299)
    sparse = results(tables).run("b").confusion
    assert dense.counts == confusion_matrix(tables["b"]["y_true"], tables["b"]["y_pred"]).tolist()
    assert (sparse.counts, dense.cells) == ([], [])
    assert [sparse.row(truth) for truth in range(10)] == [dense.row(truth) for truth in range(10)]


def test_a_class_s_examples_are_its_most_confident_mistakes():
    table = multiclass()
    wrong = table.assign(confidence=table.filter(like="proba").max(axis=1)).query("y_true != y_pred")
    wanted = {
        str(label): [f"row {row + 1}" for row in rows.nlargest(2, "confidence").index]
        for label, rows in wrong.groupby("y_true")
    }
    assert {label: [each.row for each in found] for label, found in results(table).leader.examples.items()} == wanted


@pytest.mark.parametrize("is_skewed", [False, True])
def test_a_density_keeps_the_rows_mean_and_a_lone_row_s_place(is_skewed):
    table = regression(5000)
    table = np.exp(table / 3) if is_skewed else table
    table.loc[0] = 20.0, 1e6
    density = results(table).leader.curves["predicted_actual"]
    assert density.is_log == is_skewed
    assert 200 < len(density.x) < 1000
    means = [np.dot(density.shares, values) for values in (density.x, density.y)]
    assert means == pytest.approx(table.mean().tolist())
    assert (20.0, 1e6) in zip(density.x, density.y, strict=True)
