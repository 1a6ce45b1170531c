"""Quick versions of benchmarks/intervals.py. The limits leave room for the luck of so few seeded trials."""

import pytest

from benchmarks.simulations import coverage, margins, power, rare, reports, seeds
from benchmarks.simulations.coverage import Binary, Classes, Regression
from benchmarks.simulations.scoring import rates


def title(row):
    return row.title


@pytest.mark.parametrize(
    "setting",
    [Binary(25, gap=3), Binary(40, "weights"), Binary(40, "groups"), Classes(25, count=3), Regression(100)],
    ids=str,
)
def test_coverage_and_false_verdicts(setting, monkeypatch):
    monkeypatch.setattr(coverage, "POPULATION", 100_000)
    for key, found in coverage.simulate(setting, 150).items():
        assert found["coverage"] >= 0.9, key
        assert found["false"] <= 0.1, key
        assert found["width"] < 0.6, key


@pytest.mark.parametrize("row", [row for row in power.ROWS if row.key != "average_precision"], ids=title)
def test_verdicts_are_nearly_as_sharp_as_the_standard_test(row):
    standard, ours, _, false = power.measured(row, 200)
    assert ours >= 0.85 * standard
    assert false <= 0.09


@pytest.mark.parametrize("setting", [name for name in reports.BASELINES if " 10 positives" not in name])
def test_a_good_model_beats_doing_nothing_and_a_useless_one_does_not(setting):
    good, useless, *_ = rates(reports.BASELINES[setting], 40)
    assert good >= 0.97
    assert useless <= 0.1


@pytest.mark.parametrize("row", [row for row in margins.LOSSES if row.task != "regression"], ids=title)
def test_a_true_loss_seldom_passes_as_none(row):
    assert margins.measured(row, 150)[1] <= 0.05


def test_on_many_rows_the_guard_costs_little():
    plain, guarded = margins.measured(margins.EQUALS[0], 60)
    assert guarded >= 0.85 * plain > 0.6


@pytest.mark.parametrize("key", ["f1_macro", "precision_macro"])
def test_rare_classes_give_few_false_verdicts_and_rough_intervals(key):
    false, _, rough, _ = rare.measured(rare.SETTINGS[0], key, 300)
    assert (false <= 0.065, rough) == (True, 1)


def test_noise_between_seeds_gives_no_winner():
    false, found, false_from_one_seed = seeds.measured("Noisy (2 points between seeds)", (5, 5), 150)
    assert false <= 0.08 < 0.3 < false_from_one_seed
    assert found > 0.5


def test_cross_fitted_intervals_allow_for_the_luck_of_the_threshold():
    assert min(rates(reports.cross_fitted(100, 0.1, 2, min_precision=0.9), 200)) >= 0.91
