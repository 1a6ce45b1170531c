import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import classification_report, confusion_matrix

from tests import oracle
from tests.helpers import binary, codes, from_cells, multiclass, regression, results

MAKERS = {"binary": binary, "multiclass": multiclass, "regression": regression}


@pytest.mark.parametrize("task", MAKERS)
def test_slices_and_folds_equal_scikit_learn_on_the_subset(task):
    table = MAKERS[task](300).assign(shop=list("abc") * 100, fold=[1, 2] * 150, weight=np.linspace(1, 2, 300))
    run = results(table, slice="shop", fold="fold", weight="weight", **oracle.options_for(task)).runs[0]
    for column, parts in (("shop", run.slices["shop"]), ("fold", run.folds)):
        for name, rows in table.groupby(column):
            assert parts[str(name)].rows == len(rows)
            found = {key: each.value for key, each in parts[str(name)].metrics.items()}
            assert found == pytest.approx(oracle.of_table(task, rows))
    key = next(iter(run.metrics))
    folds = [part.metrics[key].value for part in run.folds.values()]
    assert (run.fold_spread[key].mean, run.fold_spread[key].deviation) == pytest.approx(
        (np.mean(folds), np.std(folds, ddof=1))
    )


@pytest.mark.parametrize("task", MAKERS)
def test_twenty_equal_slices_seldom_give_a_weak_one(task):
    shops = [f"shop {row % 20}" for row in range(1600)]
    trials = [
        results(MAKERS[task](1600, seed=seed).iloc[:, : 3 if task == "binary" else 2].assign(shop=shops), slice="shop")
        for seed in range(40)
    ]
    assert sum(any(each.code == "weak_slice" for each in trial.findings) for trial in trials) <= 2


def test_a_planted_weak_slice_is_found_among_twenty():
    table = binary(6000, gap=2.5).assign(shop=[f"shop {row % 20}" for row in range(6000)])
    is_weak = table["shop"] == "shop 7"
    table.loc[is_weak, ["y_pred", "y_score"]] = binary(6000, gap=0.7).loc[is_weak, ["y_pred", "y_score"]]
    assert [name for name, part in results(table, slice="shop").runs[0].slices["shop"].items() if part.weak] == [
        "shop 7"
    ]


def test_fewer_positives_do_not_make_a_slice_weak():
    table = pd.concat([from_cells(160, 40, 80, 720).assign(shop="a"), from_cells(16, 4, 98, 882).assign(shop="b")])
    assert "weak_slice" not in codes(table, slice="shop")


def test_a_better_run_that_got_worse_somewhere_is_named():
    old = pd.concat([from_cells(200, 300, 0, 900).assign(shop="a"), from_cells(58, 2, 0, 100).assign(shop="b")])
    new = pd.concat([from_cells(480, 20, 0, 900).assign(shop="a"), from_cells(20, 40, 0, 100).assign(shop="b")])
    finding = next(
        each for each in results({"old": old, "new": new}, slice="shop").findings if each.code == "worse_in_slice"
    )
    assert finding.message == "new has a worse F1 than old in shop b (−0.483)."


def test_numbers_are_cut_and_missing_values_are_a_slice():
    slices = results(binary(110).assign(age=[*range(1, 101), *[None] * 10]), slice="age").runs[0].slices["age"]
    assert {name: part.rows for name, part in slices.items()} == {
        **dict.fromkeys(["1 to 20", "21 to 40", "41 to 60", "61 to 80", "81 to 100"], 20),
        "(missing)": 10,
    }


def test_the_smallest_of_very_many_slices_are_pooled():
    table = binary(600).assign(user=["big"] * 100 + [f"user {row}" for row in range(500)])
    slices = results(table, slice="user").runs[0].slices["user"]
    assert (len(slices), slices["big"].rows, slices["(402 smaller ones)"].rows) == (100, 100, 402)


def test_an_id_that_repeats_over_folds_is_one_group():
    once = regression(100).assign(id=range(100))
    thrice = pd.concat([once.assign(fold=fold) for fold in range(3)])
    single, repeated = (each.runs[0].metrics["mae"] for each in (results(once), results(thrice, fold="fold")))
    assert (repeated.low, repeated.high) == pytest.approx((single.low, single.high), rel=1e-2)


@pytest.mark.parametrize("classes", [4, 40])
def test_the_per_class_table_equals_scikit_learn(classes):
    table = multiclass(1000, classes)
    run = results(table).runs[0]
    wanted = classification_report(table["y_true"], table["y_pred"], output_dict=True)
    matrix = confusion_matrix(table["y_true"], table["y_pred"])
    assert run.confusion.counts == matrix.tolist()
    for label, part in run.classes.items():
        found = [*(part.metrics[key].value for key in ("precision", "recall", "f1")), part.rows]
        assert found == pytest.approx(list(wanted[label].values()))
    assert run.mixups[0].count == (matrix - np.diag(np.diag(matrix))).max()


def test_worst_errors_and_changes():
    old = {"id": list("abcde"), "y_true": [1, 1, 0, 0, 0], "y_score": [0.4, 0.1, 0.9, 0.6, 0.2], "city": list("VWXYZ")}
    old |= {"secret": list("KLMNO")}
    report = results({"old": old, "new": old | {"y_score": [0.8, 0.1, 0.3, 0.6, 0.7]}}, show="city")
    assert [(each.row, each.shown) for each in report.runs[0].mistakes] == [
        (row, {"city": city}) for row, city in zip("bacd", "WVXY", strict=True)
    ]
    assert (report.runs[1].changes.mended, report.runs[1].changes.broken) == (2, 1)
    errors = results({"y_true": [1.5, None, 2.5, 3.5], "y_pred": [2, 0, 0.5, 3.5]}).runs[0].mistakes
    assert [(each.row, each.score) for each in errors] == [("row 3", -2), ("row 1", 0.5)]
