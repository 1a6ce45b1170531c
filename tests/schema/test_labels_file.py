import pandas as pd
import pytest

from tests.helpers import binary, refusal, regression, values, write


@pytest.mark.parametrize("names", [("y_true", "y_pred"), ("price", "price"), (None, None)])
@pytest.mark.parametrize("make", [binary, regression])
def test_a_series_saved_with_its_index_keeps_every_row(make, names):
    table = make(40)[["y_true", "y_pred"]]
    for column, name in zip(table, names, strict=True):
        table[column].rename(name).to_csv(f"{column}.csv")
    assert values("y_pred.csv", labels="y_true.csv", train="y_true.csv") == pytest.approx(values(table))


def test_pandas_header_does_not_become_a_class():
    truth, predicted = [1, 2, 3, 3, 2, 1], [1, 3, 3, 2, 2, 1]
    pd.Series(truth).to_csv("y_true.csv", index=False)
    pd.Series(predicted).to_csv("y_pred.csv", index=False)
    clean = values({"y_true": truth, "y_pred": predicted}, task="multiclass")
    assert "'0' could be a header or a label" in refusal("y_pred.csv", labels="y_true.csv")
    assert values("y_pred.csv", labels="y_true.csv", truth="0", task="multiclass") == clean
    assert values("y_pred.csv", labels={"y_true": truth}, task="multiclass") == clean


def test_the_other_list_tells_a_first_zero_from_a_header():
    assert values(write("0 / 1.5 / 2.5"), labels=write("0 / 1 / 3", "labels.csv"), task="regression")["mae"] == 0.5
    assert values(write("0 / 1 / 1 / 1"), labels=write("0 / 0 / 1 / 1", "labels.csv"))["accuracy"] == 0.75


def test_tables_without_a_header_do_not_lose_their_first_row():
    rows = "a.jpg,cat / b.jpg,dog / c.jpg,cat"
    assert "seems to have no header" in refusal(write(rows), labels=write(rows, "labels.csv"))


def test_ids_under_two_names_are_joined():
    table = binary(50).assign(image=[f"{row}.jpg" for row in range(50)])
    predictions = table[["image", "y_score"]].rename(columns={"image": "filename"})[::-1]
    assert values(predictions, labels=table[["image", "y_true"]]) == pytest.approx(values(table))


def test_row_order_is_not_trusted_against_a_shared_column():
    table = pd.concat(
        [regression(12), pd.DataFrame({"store": list("abc") * 4, "day": sorted([1, 2, 3, 4] * 3)})], axis=1
    )
    predictions, labels = table.drop(columns="y_true"), table.drop(columns="y_pred")
    assert values(predictions, labels=labels) == values(table)
    assert "cannot be joined by row order" in refusal(predictions.sort_values("store"), labels=labels)


def test_a_nameless_index_joins_unless_it_may_have_been_made_afresh():
    table = binary(50).set_axis(range(100, 150))
    shuffled = table.sample(frac=1, random_state=0)
    table[["y_score"]].to_csv("a.csv")
    shuffled[["y_true"]].to_csv("labels.csv")
    assert values("a.csv", labels="labels.csv") == pytest.approx(values(table))
    shuffled[["y_score"]].reset_index(drop=True).to_csv("a.csv")
    assert values("a.csv", labels="labels.csv") == pytest.approx(values(table))
    table[["y_score"]].reset_index(drop=True).to_csv("a.csv")
    shuffled[["y_true"]].rename(lambda row: row - 100).to_csv("labels.csv")
    assert "--id" in refusal("a.csv", labels="labels.csv")
    assert values("a.csv", labels="labels.csv", id="Unnamed: 0") == pytest.approx(values(table))
    shuffled[["y_score"]].reset_index(drop=True).to_csv("a.csv")
    assert values("a.csv", labels="labels.csv", id="none") == pytest.approx(values(table))
