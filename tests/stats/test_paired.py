import numpy as np
import pytest
from scipy import stats

from evalreport.stats.paired import holm
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from tests.helpers import binary, from_cells, metrics_of, regression, results


def verdicts(*tables, **options):
    return {each.metric: each.verdict for each in results(*tables, **options).comparisons}


def test_holm():
    assert holm([0.01, None, 0.04, 0.03]) == pytest.approx([0.03, None, 0.06, 0.06])
    assert holm([0.01, 0.2], family=6) == pytest.approx([0.06, 1.0])


def test_more_runs_need_more_evidence():
    old, new = binary(), binary(gap=2, model=1)
    alone = results(old, new).comparisons[0].p_value
    assert results(old, new, old, old).comparisons[0].p_value == pytest.approx(3 * alone)


def test_the_verdict_follows_the_direction():
    found = verdicts(regression(noise=2), regression(noise=1, model=1))
    assert (found["r2"], found["mae"], found["median_ae"], found["max_error"]) == (
        "better",
        "better",
        "better",
        "untested",
    )
    assert verdicts(binary(gap=3), binary(gap=1, model=1))["log_loss"] == "worse"


def test_bias_is_better_only_when_nearer_to_zero():
    def shifted(by):
        return regression().assign(
            y_pred=lambda table: table["y_pred"] - (table["y_pred"] - table["y_true"]).mean() + by
        )

    assert verdicts(shifted(2), shifted(-0.2))["bias"] == "better"
    assert verdicts(shifted(2), shifted(-2))["bias"] == "inconclusive"
    assert verdicts(shifted(0), shifted(-2))["bias"] == "worse"


@pytest.mark.parametrize(
    "table", [binary(), regression(), from_cells(30, 0, 0, 30)], ids=["binary", "regression", "perfect"]
)
def test_identical_runs_are_inconclusive_and_not_certainly_equal(table):
    tested = [each for each in results(table, table).comparisons if each.verdict != "untested"]
    assert tested
    assert all(each.verdict == "inconclusive" and each.low < 0 < each.high for each in tested)


@pytest.mark.parametrize(("positives", "negatives"), [(1, 1), (1, 200), (3, 3)])
def test_very_few_rows_give_no_verdict(positives, negatives):
    never, perfect = from_cells(0, positives, 0, negatives), from_cells(positives, 0, 0, negatives)
    assert set(verdicts(never, perfect).values()) <= {"inconclusive", "untested"}
    recall = results(perfect).runs[0].metrics["recall"]
    assert recall.low is None if positives == 1 else recall.rough and recall.low < 0.5


def test_a_perfect_ranking_does_not_claim_certainty():
    table = from_cells(25, 0, 0, 500).assign(y_score=lambda table: table["y_true"] * 0.8 + 0.1)
    assert results(table).runs[0].metrics["roc_auc"].low == pytest.approx(0.867, abs=0.001)


def compared(key, *tables, **options):
    return next(each for each in results(*tables, **options).comparisons if each.metric == key)


def with_errors(errors):
    truth = np.linspace(-100, 100, len(errors)) + 0.123
    return {"y_true": truth, "y_pred": truth + errors}


def noise(rows=400, seed=0):
    errors = np.random.default_rng(seed).normal(size=rows)
    return errors - errors.mean()


def test_the_least_gain_is_the_worse_end_on_the_scale_where_more_is_better():
    old, new = regression(noise=2), regression(noise=1, model=1)
    assert compared("r2", old, new).least_gain == compared("r2", old, new).low > 0
    assert compared("mae", old, new).least_gain == -compared("mae", old, new).high > 0
    assert all(each.least_gain_guarded <= each.least_gain for each in results(old, new).comparisons if each.low)


@pytest.mark.parametrize(
    ("old", "new", "gain"), [(5, 0, 5), (-5, 0, 5), (5, -2, 3), (-5, 2, 3), (1, -4, -3), (2, -2, 0)]
)
def test_a_gain_in_bias_is_how_much_nearer_to_zero(old, new, gain):
    found = compared("bias", with_errors(noise() + old), with_errors(noise(seed=1) + new))
    assert gain - 0.2 < found.least_gain_guarded <= found.least_gain < gain


def test_only_the_guarded_gain_allows_for_positives_that_the_rows_lack():
    def nearly_equal(positives):
        truth = np.arange(10 * positives) < positives
        scores = 10 + 2 * truth + noise(len(truth))
        twin = scores + noise(len(truth), seed=1) / 100
        return compared("roc_auc", *({"y_true": truth * 1, "y_score": each} for each in (scores, twin)))

    few, many = nearly_equal(30), nearly_equal(3000)
    assert few.least_gain > -0.005 and few.least_gain_guarded < -0.1
    assert many.least_gain_guarded > -0.002


def test_a_lead_too_small_to_print_is_a_tie():
    errors = 20 * noise(2000)
    for key in ("r2", "mae", "rmse"):
        found = compared(key, with_errors(errors), with_errors(errors * (1 - 1e-5)))
        assert (found.p_value < 0.001, found.verdict, found.least_gain) == (True, "inconclusive", 0)
        assert compared(key, with_errors(errors), with_errors(errors * 0.99)).verdict == "better"


def test_near_perfection_a_small_lead_is_no_tie():
    found = compared("r2", with_errors(noise() / 4), with_errors(noise() / 5))
    assert (found.difference < 1e-5, found.verdict) == (True, "better")


def test_the_level_sets_the_verdict_and_the_interval():
    old, new = with_errors(noise()), with_errors(0.98 * noise(seed=1))
    p_value = compared("mae", old, new).p_value
    assert 0.002 < p_value < 0.3
    lax, strict = (compared("mae", old, new, level=1 - p_value * factor) for factor in (1.1, 0.9))
    assert (lax.verdict, strict.verdict) == ("better", "inconclusive")
    assert lax.high < 0 < strict.high


def test_selection_rate_gets_no_verdict():
    found = compared("selection_rate", from_cells(10, 90, 0, 100), from_cells(90, 10, 50, 50))
    assert (found.difference, found.verdict) == (pytest.approx(0.65), "untested")


def test_on_different_rows_it_is_near_welch_s_test():
    scorer, errors = Scorer(metrics_of("regression"), 0.95), (noise(3000), noise(1000, seed=1) + 0.08)
    first, second = (scorer.estimate("bias", [Run(Sample(0 * each), Prediction(each + 1))]) for each in errors)
    found, welch = scorer.test_unpaired("bias", ("a", first), ("b", second)), stats.ttest_ind(*errors, equal_var=False)
    assert (found.difference.low, found.difference.high) == pytest.approx(tuple(welch.confidence_interval()), abs=1e-4)
    assert found.difference.p_value == pytest.approx(welch.pvalue, rel=0.02)
    assert scorer.judge("bias", [found])[0].verdict == "better"


def test_a_perfect_run_on_few_other_rows_is_not_shown_to_be_better():
    def accuracy(right, rows):
        truth = np.arange(rows) % 2
        return scorer.estimate("accuracy", [Run(Sample(truth, 2), Prediction(truth ^ (np.arange(rows) >= right)))])

    scorer = Scorer(metrics_of("binary"), 0.95)
    tests = [scorer.test_unpaired("accuracy", ("a", accuracy(n, n)), ("b", accuracy(900, 1000))) for n in (10, 200)]
    assert [each.verdict for each in scorer.judge("accuracy", tests)] == ["inconclusive", "better"]


def test_a_difference_reaches_to_its_bias_corrected_value():
    """On two rows a class, scattered mistakes flatter macro precision more than the same number in one place."""
    random, truth = np.random.default_rng(0), np.arange(2000) % 1000
    is_wrong = random.random(2000) < 0.4
    scattered, piled = (np.where(is_wrong, said, truth) for said in (random.integers(1000, size=2000), 0))
    tables = ({"y_true": truth, "y_pred": each} for each in (scattered, piled))
    found = compared("precision_macro", *tables, task="multiclass")
    assert found.high - found.difference > 1.5 * (found.difference - found.low)


def test_the_guard_allows_for_large_errors_that_the_rows_lack():
    old, new = with_errors(noise(60)), with_errors(noise(60, seed=1))
    stretch = {
        each.metric: (each.least_gain_guarded + each.difference) / (each.least_gain + each.difference)
        for each in results(old, new).comparisons
        if each.metric in ("mae", "mse")
    }
    assert stretch["mae"] < 1.05 < 1.15 < stretch["mse"]
