"""Each interval method against its formula, worked out by deleting rows."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logit
from sklearn import metrics as m

from benchmarks.simulations import standard
from evalreport.stats.estimate import estimate, of_counts
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from tests.helpers import binary, metrics_of, regression, results


def bias_corrected(score, truth, predicted):
    deleted = [score(np.delete(truth, row), np.delete(predicted, row)) for row in range(len(truth))]
    return len(truth) * score(truth, predicted) - (len(truth) - 1) * np.mean(deleted)


def small_classes(seed=0):
    random, truth = np.random.default_rng(seed), np.arange(120) % 30
    return truth, np.where(random.random(120) < 0.6, truth, random.integers(30, size=120))


@pytest.mark.parametrize("key", ["f1_macro", "precision_macro", "f1_weighted", "precision_weighted"])
def test_an_average_over_small_classes_is_centred_on_the_corrected_value(key):
    name, average = key.split("_")
    truth, predicted = small_classes()
    found = results({"y_true": truth, "y_pred": predicted}, task="multiclass").runs[0].metrics[key]
    corrected = bias_corrected(
        lambda *rows: getattr(m, f"{name}_score")(*rows, average=average, zero_division=0), truth, predicted
    )
    assert abs(corrected - found.value) > 0.005
    assert logit([found.low, found.high]).mean() == pytest.approx(logit(corrected))


def test_the_low_end_of_average_precision_is_that_of_the_corrected_value():
    table = binary(200, gap=0.5, share=0.15)
    found = results(table).runs[0].metrics["average_precision"]
    corrected = bias_corrected(m.average_precision_score, table["y_true"].to_numpy(), table["y_score"].to_numpy())
    reach = (logit(found.high) - logit(found.value)) * found.value * (1 - found.value)
    assert corrected < found.value - 0.005
    assert logit(found.low) == pytest.approx(logit(corrected) - reach / (corrected * (1 - corrected)))


@pytest.mark.parametrize(
    ("table", "key", "as_loss", "is_stretched"),
    [
        (regression(60), "mae", np.log, False),
        (regression(60), "mse", np.log, True),
        (regression(60), "rmse", np.log, True),
        (regression(60), "r2", lambda value: np.log(1 - value), True),
        (regression(60), "explained_variance", lambda value: np.log(1 - value), True),
        (binary(60), "log_loss", np.log, True),
        (binary(60), "brier", logit, True),
    ],
)
def test_where_large_errors_dominate_the_worse_end_is_longer(table, key, as_loss, is_stretched):
    found = results(table).runs[0].metrics[key]
    better, worse = sorted(as_loss(end) - as_loss(found.value) for end in (found.low, found.high))
    assert 1.1 < worse / -better < 1.71 if is_stretched else worse == pytest.approx(-better)


def test_a_difference_of_roc_areas_has_delong_s_error_and_the_positives_degrees_of_freedom():
    old, new = binary(600), binary(600, gap=1.8, model=1)
    found = next(each for each in results(old, new).comparisons if each.metric == "roc_auc")
    z = stats.norm.isf(
        standard.delong(*(each.to_numpy() for each in (old["y_true"], old["y_score"], new["y_score"]))) / 2
    )
    assert (found.high - found.low) / 2 == pytest.approx(abs(found.difference) / z * 1.98, rel=0.02)


def test_intervals_from_counts_equal_those_from_each_class_s_rows():
    truth, predicted = small_classes()
    run, recall = Run(Sample(truth, 30), Prediction(predicted)), metrics_of("binary")["recall"]
    with np.errstate(all="ignore"):
        from_rows = [estimate(recall, run.against_rest(label), 0.9).interval for label in range(30)]
    assert [each.interval for each in of_counts(recall, run.confusion.counts.each_against_rest(), 0.9)] == from_rows


def test_a_metric_held_at_a_floor_gets_twice_the_variance():
    errors = np.random.default_rng(0).normal(size=5000)
    scorer, run = Scorer(metrics_of("regression"), 0.9), Run(Sample(0 * errors), Prediction(errors))
    plain, floored = (np.ptp(each.estimate("bias", [run]).interval) for each in (scorer, scorer.for_a_floor()))
    assert floored == pytest.approx(2**0.5 * plain, rel=0.001)


def test_a_small_class_that_shows_no_hard_case_lowers_the_low_end():
    truth = np.repeat([0, 1, 2], [1000, 1000, 10])
    predicted = np.where(np.arange(2010) < 20, 1, truth)
    found = results({"y_true": truth, "y_pred": predicted}, task="multiclass").runs[0].metrics["recall_macro"]
    unseen = 1 - stats.binomtest(10, 10, alternative="greater").proportion_ci().low
    assert (found.low, found.rough) == (pytest.approx(found.value - unseen / 3), True)
