from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from evalreport import EvalReportError
from evalreport.sources.files import FileReader
from evalreport.sources.memory import read_memory
from tests.helpers import values, write


def column_of(cells):
    return read_memory("table", {"x": cells})["x"]


@pytest.mark.parametrize(
    "form",
    [
        "tensor({})",
        "tensor({}, device='cuda:0', grad_fn=<SelectBackward0>)",
        "tensor([{}])",
        "tensor([[{}]], dtype=torch.float64)",
        "np.float64({})",
        "array([{}], dtype=float32)",
        "tf.Tensor({}, shape=(), dtype=float32)",
        "[np.float32({})]",
        "[{}]",
    ],
)
def test_a_printed_number_is_that_number(form):
    column = column_of([form.format(number) for number in ("1.5", "-2.", "1e-03")] + ["", "4"])
    assert column.cells.is_numeric and not column.cells.is_vector
    np.testing.assert_array_equal(column.numbers(), [1.5, -2, 0.001, np.nan, 4])


@pytest.mark.parametrize(
    "form",
    [
        "tensor([{}, {}], device='cuda:0')",
        "tensor([[{}, {}]])",
        "array([{},\n   {}])",
        "[np.float64({}), np.float64({})]",
        "[{} {}]",
    ],
)
def test_a_printed_vector_is_that_vector(form):
    column = column_of([form.format(0.1, 0.9), form.format(0.75, 0.25)])
    assert column.cells.is_vector
    assert column.vectors().T.tolist() == [[0.1, 0.9], [0.75, 0.25]]


@pytest.mark.parametrize(
    ("truth", "predicted"),
    [
        ([0, 1, 2, 2], ["tensor(0)", "tensor(1)", "tensor(2)", "tensor(0)"]),
        ([0, 1, 2, 2], ["[0]", "[1]", "[2]", "[0]"]),
        ([0, 1, 1, 1], [[0], [1], [1], [0]]),
        ([0, 1, 1, 1], ["np.False_", "np.True_", "np.True_", "np.False_"]),
        (list("abcc"), [f"np.str_('{label}')" for label in "abca"]),
        (list("abcc"), [f"['{label}']" for label in "abca"]),
    ],
)
def test_a_printed_label_is_that_label(truth, predicted):
    assert values({"y_true": truth * 5, "y_pred": predicted * 5})["accuracy"] == 0.75


def test_text_that_only_resembles_a_printed_value_stays():
    cells = ["[CLS]", "use tensor(1) here", "array(of things)", "f(2)"]
    assert column_of(cells).cells.data.to_pylist() == cells


def test_a_vector_may_be_missing_but_a_word_is_none():
    assert np.isnan(column_of([[], []]).vectors()).all()
    np.testing.assert_array_equal(column_of(["", "[1, 2]", "NA"]).vectors()[1], [np.nan, 2, np.nan])
    with pytest.raises(EvalReportError, match=r"row 2: 'error' .* is not a list"):
        column_of(["[1, 2]", "error", "[3, 4]"]).vectors()


@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_durations_are_seconds(unit):
    assert column_of(pa.array([timedelta(seconds=1.5)], pa.duration(unit))).numbers().tolist() == [1.5]


def test_lists_stay_available():
    printed = column_of(["['a, b', \"it's\"]", "[]", "", "['c']", "[1 2]"])
    assert printed.cells.lists.to_pylist() == [["a, b", "it's"], [], None, ["c"], ["1", "2"]]
    assert column_of([["a"], ["b"]]).cells.lists.to_pylist() == [["a"], ["b"]]
    assert column_of(["[CLS]", "[SEP]"]).cells.lists is None


@pytest.mark.parametrize(
    ("top", "rest", "kind"),
    [
        ("", "0.5", (True, True, False)),
        (None, "[0.5, 0.5]", (False, False, True)),
        ("1", "1.5", (True, True, False)),
        ("1.2e+01", "1.3e+01", (True, False, False)),
        (1.0, 1.5, (True, True, False)),
        ("7", "cat", (False, False, False)),
        ("error", "7", (True, False, False)),
    ],
)
def test_row_order_does_not_change_the_kind_of_a_column(top, rest, kind):
    rows = [top] * 250 + [rest] * 300
    for cells in (column_of(rows).cells, column_of(rows[::-1]).cells):
        assert (cells.is_numeric, cells.has_fractions, cells.is_vector) == kind


def test_a_space_joins_only_groups_of_three():
    assert column_of(["1 200", "12\u00a0345 678.5", "1'000", " 5 %"]).numbers().tolist() == [
        1200,
        12345678.5,
        1e3,
        0.05,
    ]
    assert not column_of(["1 2", "2 5", "12"]).cells.is_numeric
    with pytest.raises(EvalReportError, match=r"'1 2' .* is not a number"):
        column_of(["1 2", "3", "12"]).numbers()


def test_decimals_are_the_nearest_floats():
    written = [f"0.{hundredths:02}" for hundredths in range(100)]
    assert column_of(pa.array(map(Decimal, written), pa.decimal128(10, 6))).numbers().tolist() == [*map(float, written)]


def test_tensors_are_vectors():
    scores = np.array([[0.1, 0.9], [0.7, 0.3]])
    assert (scores == column_of(pa.FixedShapeTensorArray.from_numpy_ndarray(scores)).vectors().T).all()


def test_equal_times_are_equal_in_any_unit_and_zone():
    times = pa.array([datetime(2026, 3, 1, 10, 0, 0, 500_000), datetime(2026, 3, 1, 10, 0, 10), None])
    for kinds in (
        [pa.timestamp("ms"), pa.timestamp("ns")],
        [pa.timestamp("ms", "UTC"), pa.timestamp("us", "Asia/Tokyo")],
    ):
        first, second = (column_of(times.cast(kind)).cells.data for kind in kinds)
        assert first.equals(second) and len(first.unique()) == 3
    assert column_of([datetime(2026, 3, 1)]).text(0) == column_of([date(2026, 3, 1)]).text(0) == "2026-03-01"


@pytest.mark.parametrize(
    "cells",
    [
        [date(2026, 3, 1), None, date(1969, 12, 31)],
        pd.to_datetime(["2026-03-01 00:30", None, "1969-12-31 23:00"]),
        pd.to_datetime(["2026-03-01 00:30", None, "1969-12-31 23:00"]).tz_localize("Asia/Tokyo"),
        ["2026-03-01T00:30:00+09:00", "", "1969/12/31"],
    ],
)
def test_dates(cells):
    assert column_of(cells).dates().astype(str).tolist() == ["2026-03-01", "NaT", "1969-12-31"]


def test_what_is_no_date():
    assert column_of(["01/02/2026"]).dates() is column_of([20260301]).dates() is None
    with pytest.raises(EvalReportError, match=r"row 2: '2026-02-30' .* is not a date"):
        column_of(["2026-03-01", "2026-02-30"]).dates()


def test_a_column_with_no_name_is_kept_apart_and_can_be_asked_for(tmp_path):
    table = FileReader(lambda name: name == "y").read(tmp_path / write(",y / 7,1 / 9,0")).table
    assert table.names == ["y"] and "Unnamed: 0" in table
    assert table.take(np.array([1]))["Unnamed: 0"].numbers().tolist() == [9]
