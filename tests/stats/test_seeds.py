from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from tests.helpers import metrics_of

SCORER = Scorer(metrics_of("regression"), 0.95)
SAMPLE = Sample(np.zeros(2000))
ROW_ERRORS = np.random.default_rng(0).random(2000)


def trained(*offsets, key="mae"):
    """Each seed's errors are the same but for an offset, so a difference has no noise from rows."""
    return SCORER.estimate(key, [Run(SAMPLE, Prediction(ROW_ERRORS + offset)) for offset in offsets])


def difference(run, other):
    return SCORER.test("mae", ("new", run), ("old", other)).difference


def test_without_noise_from_rows_it_is_welch_s_test():
    new, old = [1.0, 1.4, 1.1], [1.5, 2.5, 1.9, 2.2]
    found, welch = difference(trained(*new), trained(*old)), stats.ttest_ind(new, old, equal_var=False)
    assert (found.low, found.high, found.p_value) == pytest.approx((*welch.confidence_interval(), welch.pvalue))


def test_a_single_run_is_one_draw_of_its_training():
    found, student = difference(trained(1.0, 1.4, 1.1), trained(2.0)), stats.ttest_ind([1.0, 1.4, 1.1], [2.0])
    assert found.p_value == pytest.approx(student.pvalue)


def test_a_dummy_is_not_trained():
    found = difference(trained(1.0, 1.4, 1.1), replace(trained(2.0), is_dummy=True))
    assert found.p_value == pytest.approx(stats.ttest_1samp([1.0, 1.4, 1.1], 2.0).pvalue)


def test_the_interval_holds_the_noise_of_rows_and_of_seeds():
    assert trained(1, 1, 1).interval == pytest.approx(trained(1).interval)
    values = ROW_ERRORS.mean() + np.array([5, 6, 7])
    assert trained(5, 6, 7).value == pytest.approx(values.mean())
    assert trained(5, 6, 7).interval == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), rel=1e-3)


def test_a_metric_with_no_interval_has_a_mean():
    found = trained(1, 3, key="max_error")
    assert (found.value, found.interval) == (pytest.approx(ROW_ERRORS.max() + 2), None)


def test_a_seed_without_a_value_is_not_dropped():
    sample = Sample(np.array([0, 1] * 20), 2)
    seeds = [Run(sample, Prediction(labels)) for labels in (sample.truth, sample.truth * 0)]
    with np.errstate(all="ignore"):
        found = Scorer(metrics_of("binary"), 0.95).estimate("precision", seeds)
    assert (found.value, found.reason) == (None, "under some seeds, no row is predicted positive")
