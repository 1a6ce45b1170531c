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
