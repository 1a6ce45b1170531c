"""Differences of estimates that are written out by hand."""

import numpy as np
import pytest
from scipy import stats

from evalreport.stats.estimate import Estimate
from evalreport.stats.jackknife import Influence
from evalreport.stats.paired import difference, is_tie, unpaired_difference
from tests.helpers import metrics_of, regression, results

METRICS = metrics_of("regression") | metrics_of("binary") | metrics_of("multiclass")


def around(value, below, above=None):
    return Estimate(value, interval=(value - below, value + (above or below)))


def test_on_other_rows_the_two_reaches_add_as_errors_do():
    found = unpaired_difference(METRICS["mae"], around(2, 0.3, 0.5), around(3, 1.2, 0.4), 0.95)
    assert found[:4] == pytest.approx((-1, -1.5, 0.3, 2 * stats.norm.sf(1.96 / 1.3)), abs=1e-4)
    assert found.least_gain == pytest.approx(-0.3)


def test_on_other_rows_what_lacks_a_value_or_an_interval_is_untested():
    for first, second in ((around(2, 1), Estimate(3)), (Estimate(2), around(3, 1))):
        assert unpaired_difference(METRICS["mae"], first, second, 0.95)[:4] == (-1, None, None, None)
    for pair in ((around(2, 1), Estimate(None)), (Estimate(None), around(2, 1))):
        assert unpaired_difference(METRICS["mae"], *pair, 0.95).value is None


@pytest.mark.parametrize(("new", "old", "gain"), [(1, 3, 1.5), (-1, 3, 1.5), (1, -3, 1.5), (-3, 3, -0.5), (3, 1, -2.5)])
def test_on_other_rows_a_gain_in_bias_is_towards_zero(new, old, gain):
    found = unpaired_difference(METRICS["bias"], around(new, 0.3), around(old, 0.4), 0.95)
    assert (found.least_gain, found.p_value < 0.05) == (pytest.approx(gain), abs(new) != abs(old))


@pytest.mark.parametrize(
    ("key", "old", "new", "scale"), [("accuracy", 0.5, 0.6, 1), ("mae", 40, 50, 50), ("mae", 5, 5, 5)]
)
def test_if_no_row_tells_the_runs_apart_only_unseen_rows_can(key, old, new, scale):
    first, second = (Estimate(value, support=30, influence=Influence(np.zeros(30))) for value in (new, old))
    found, reach = difference(METRICS[key], first, second, 0.95), (1 - 0.05 ** (1 / 30)) * scale
    assert found[1:4] == pytest.approx((new - old - reach, new - old + reach, (1 - (new - old) / scale) ** 30))


def test_a_lead_must_hold_with_and_without_the_correction_for_bias():
    effects = np.tile([0.001, -0.001], 50)
    new = Estimate(0.6, influence=Influence(effects, bias=0.15))
    old = Estimate(0.5, influence=Influence(-effects, bias=0.03))
    found = difference(METRICS["f1_macro"], new, old, 0.95)
    assert (found.low + found.high, found.p_value) == (pytest.approx(0.1 - 0.02), 1)


@pytest.mark.parametrize("noise", [0.5, 0.93, 1, 2])
def test_r2_has_the_p_value_of_the_squared_errors_and_an_interval_that_agrees(noise):
    old, new = regression(200), regression(200, noise=noise, model=1)
    forward, backward = (
        next(each for each in results(*pair).comparisons if each.metric == "r2") for pair in ((old, new), (new, old))
    )
    test = stats.ttest_rel(*((each["y_pred"] - each["y_true"]) ** 2 for each in (new, old)))
    assert np.log(forward.p_value) == pytest.approx(np.log(test.pvalue), rel=0.35, abs=0.05)
    assert (forward.low, forward.high) == pytest.approx((-backward.high, -backward.low))
    assert (forward.low > 0 or forward.high < 0) == (forward.p_value < 0.05)
    width = np.ptp(test.confidence_interval()) / old["y_true"].var()
    assert forward.high - forward.low == pytest.approx(width, rel=0.25)


@pytest.mark.parametrize(
    ("key", "values", "tie"),
    [
        ("f1", (0.7, 0.7004), True),
        ("f1", (0.7, 0.7006), False),
        ("f1", (0.999, 0.9994), False),
        ("f1", (0.001, 0.0014), False),
        ("mae", (100, 100.009), True),
        ("mae", (100, 100.02), False),
        ("bias", (5, -5), True),
    ],
)
def test_a_lead_too_small_to_print(key, values, tie):
    assert is_tie(METRICS[key], *values) == tie


def test_two_values_without_noise_differ_surely_or_not_at_all():
    found = (unpaired_difference(METRICS["mae"], around(2, 0), around(other, 0), 0.95).p_value for other in (2, 3))
    assert list(found) == [1, 0]


@pytest.mark.parametrize(("rows", "is_clear"), [(4, False), (5, True)])
@pytest.mark.parametrize("lead", [0.3, -0.3])
def test_a_few_rows_that_all_favour_one_run_may_be_luck(rows, is_clear, lead):
    effects = Influence(np.linspace(-0.001, 0.001, rows))
    new = Estimate(1 + lead, support=rows, influence=effects)
    found = difference(METRICS["mae"], new, Estimate(1, support=rows, influence=Influence(np.zeros(rows))), 0.95)
    assert found.p_value == 0.5**rows
    assert min(abs(found.low), abs(found.high)) == pytest.approx(0.3 if is_clear else 0, abs=0.05)
