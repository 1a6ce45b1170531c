import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.common.formatting import number, percent, short_names


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (number(0.9996), "0.9996"),
        (number(0.9994), "0.999"),
        (number(0.9999999), "0.9999999"),
        (number(0.00004), "0.000040"),
        (number(1.0), "1.000"),
        (number(-0.25), "−0.250"),
        (number(12345.6, unitless=False), "12,346"),
        (percent(0.995), "99.5%"),
        (percent(0.99996), "99.996%"),
        (percent(0.005), "0.50%"),
    ],
)
def test_rounding_fakes_no_perfection(text, wanted):
    assert text == wanted


def test_short_names_keep_the_part_that_differs():
    names = [f"sales_forest_all_features_depth{depth}_rate0.05_tuned_on_march_final" for depth in (4, 6)]
    assert short_names([*names, "old"], 28) == {
        names[0]: "sales_forest_all…depth4…",
        names[1]: "sales_forest_all…depth6…",
        "old": "old",
    }


@given(st.sets(st.text("ab_…", max_size=40)), st.integers(1, 30))
def test_short_names_never_come_out_alike(names, most):
    short = short_names(names, most)
    assert len(set(short.values())) == len(names)
    assert all(short[name] == name for name in names if len(name) <= most)
