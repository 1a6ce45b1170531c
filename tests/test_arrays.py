import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalreport.common.arrays import bincount, sorted_with_order

NEARLY_ONE = st.integers(-40, 40).map(lambda steps: 1 + steps * 2.0**-52)


@given(st.lists(st.floats(allow_nan=False) | NEARLY_ONE | NEARLY_ONE.map(np.negative), min_size=1, max_size=200))
def test_sorting_equals_numpy_s_even_in_the_last_bits(values):
    ordered, order = sorted_with_order(np.array(values))
    assert ordered.tolist() == sorted(values) == [values[place] for place in order]
    assert sorted(order) == list(range(len(values)))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_counting_by_chunks_equals_numpy_s(is_weighted):
    random = np.random.default_rng(0)
    codes, weights = random.integers(7, size=120_001, dtype=np.int8), random.random(120_001) if is_weighted else None
    assert bincount(codes, weights, 9) == pytest.approx(np.bincount(codes, weights, 9))
