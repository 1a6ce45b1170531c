"""Splits, several test sets, seeds, sweeps and time."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from benchmarks.simulations.experiments import with_parameters
from tests.helpers import binary, codes, multiclass, refusal, regression, results


def with_splits(model=0, **gaps):
    parts = (
        binary(1500, gap, seed=seed, model=model).assign(split=name) for seed, (name, gap) in enumerate(gaps.items())
    )
    return pd.concat(parts, ignore_index=True)


def test_each_split_has_its_values_and_only_test_rows_are_judged():
    runs = {"plain": with_splits(train=1.6, val=1.5, test=1.5), "forest": with_splits(1, train=5, val=1, test=1)}
    report = results(runs)
    assert (report.ranking, report.baselines_fitted_on) == (["plain", "forest"], "training labels")
    for (_, rows), name in zip(runs["forest"].groupby("split"), ("test", "train", "validation"), strict=True):
        part = report.run("forest").splits[name]
        assert (part.rows, part.metrics["f1"].value) == (
            1500,
            pytest.approx(metrics.f1_score(rows.y_true, rows.y_pred)),
        )
    assert [each.run for each in report.findings if each.code == "overfit"] == ["forest"]


def test_neither_a_shift_nor_resampled_training_rows_are_overfitting():
    assert "overfit" not in codes(with_splits(train=3, val=3, test=1))
    balanced = pd.concat([binary(3000, share=0.5).assign(split="train"), binary(3000, share=0.05).assign(split="test")])
    assert "overfit" not in codes(balanced)


def test_thresholds_are_chosen_on_the_validation_rows():
    table = with_splits(val=1.5, test=1.5)
    validation, test = table[:1500], table[1500:]
    thresholds = results(table).runs[0].thresholds
    point, best = thresholds.recommended, results(validation.drop(columns="split")).runs[0].thresholds.recommended
    assert (thresholds.chosen_on, point.tuned.threshold) == ("validation", best.tuned.threshold)
    on_test = metrics.f1_score(test["y_true"], test["y_score"] >= best.tuned.threshold)
    tuned = results(table, threshold="tuned").runs[0]
    assert (point.cross_fitted["f1"].value, tuned.metrics["f1"].value) == pytest.approx((on_test, on_test))
    assert tuned.threshold == best.tuned.threshold


def test_one_run_can_be_tuned_alone_and_only_with_validation_rows():
    table = with_splits(val=1.5, test=1.5).drop(columns="y_pred")
    assert [run.threshold == 0.5 for run in results({"a": table, "b": table}, threshold="b=tuned").runs] == [
        True,
        False,
    ]
    assert "--split" in refusal(binary(), threshold="tuned")
    assert "no threshold meets the goal" in refusal(table.round(0), threshold="tuned", min_precision=0.999)


@pytest.mark.parametrize(
    ("abroad", "headline", "action"),
    [
        (2.5, "On every test set, new is best, by more than noise", "ship"),
        (1.6, "On home, new is best, by more than noise; not so on abroad", "ship"),
        (0.8, "No run leads on every test set", "keep"),
    ],
)
def test_each_test_set_has_its_verdict(abroad, headline, action):
    runs = {"old": with_splits(home=1.5, abroad=1.5), "new": with_splits(1, home=2.5, abroad=abroad)}
    report = results(runs, split="split")
    assert (report.conclusion.headline, [each.rows for each in report.test_sets]) == (headline, [1500, 1500])
    assert results(runs, split="split", reference="old").decision.action == action
    (rule,) = results(runs, split="split", require="average_precision>reference").rules
    assert rule.passed == (abroad == 2.5)
    assert "And on abroad" in rule.message


def test_a_critical_finding_on_a_later_test_set_is_reported():
    messages = [each.message for each in results(with_splits(home=2, abroad=0.01), split="split").findings]
    assert any(message.startswith("On abroad: ") and "baseline" in message for message in messages)


@pytest.mark.parametrize(("make", "key"), [(binary, "f1"), (multiclass, "f1_macro"), (regression, "mae")])
def test_a_model_is_the_mean_of_its_seeds_in_every_slice(make, key):
    seeds = [make(300, model=model).assign(shop=["a", "b"] * 150) for model in range(3)]
    alone = [results(table, slice="shop").runs[0] for table in seeds]
    (run,) = results({"model": seeds}, slice="shop").runs
    assert [part.metrics[key].value for part in run.seeds.values()] == [each.metrics[key].value for each in alone]
    assert run.metrics[key].value == pytest.approx(np.mean([each.metrics[key].value for each in alone]))
    assert run.slices["shop"]["a"].metrics[key].value == pytest.approx(
        np.mean([each.slices["shop"]["a"].metrics[key].value for each in alone])
    )
    assert run.mistakes == alone[list(run.seeds).index(run.shown_seed)].mistakes


def test_where_seeds_disagree_more_rows_would_not_help():
    old, new = ([binary(4000, gap, model=model) for model, gap in enumerate(gaps)] for gaps in ((1, 1.5, 2), (1, 2, 2)))
    report = results({"old": old, "new": new}, reference="old")
    assert (report.decision.action, report.decision.rows_needed) == ("undecided", None)
    assert "train with more seeds" in " ".join(report.conclusion.sentences)


def test_seeds_that_were_not_named_are_pointed_out():
    assert "seeds_compared" in codes({f"rf_seed{seed}": binary(model=seed) for seed in range(2)})
    assert "seeds_compared" not in codes({"rf_seed1": binary(), "svm_seed2": binary(model=1)})
    tables = [binary(), binary(model=1)]
    for depths, is_found in (((3, 3), True), ((3, 4), False)):
        report = with_parameters(tables, [{"depth": depth, "random_state": seed} for seed, depth in enumerate(depths)])
        assert any("--seed random_state" in each.message for each in report.findings) == is_found


def test_a_sweep_says_which_parameters_mattered():
    random = np.random.default_rng(0)
    trials = [
        {
            "rate": 10 ** random.uniform(-4, 0),
            "depth": random.choice([2, 4, 8, None]),
            "loss": random.choice(["a", "b"]),
        }
        for _ in range(30)
    ]
    gaps = [2.4 - 0.3 * (np.log10(trial["rate"]) + 2) ** 2 - 0.5 * (trial["loss"] == "a") for trial in trials]
    report = with_parameters([binary(1000, gap, model=model) for model, gap in enumerate(gaps)], trials)
    assert {each.name: each.mattered for each in report.sweep.parameters} == {
        "rate": True,
        "loss": True,
        "depth": False,
    }
    close = [each.reference for each in report.leader_comparisons if each.verdict == "inconclusive"]
    assert report.sweep.contenders == [report.ranking[0], *close]
    assert 1 < len(close) < 20


def test_parameters_that_move_together_get_no_verdict():
    trials = [{"depth": place, "leaves": 2**place} for place in range(10)]
    report = with_parameters([binary(gap=1 + place / 5, model=place) for place in range(10)], trials)
    assert [(each.p_value, each.mattered) for each in report.sweep.parameters] == [(None, False)] * 2


def by_month(gaps, shares=(0.3,) * 12):
    months = (binary(500, gap, share, seed=month) for month, (gap, share) in enumerate(zip(gaps, shares, strict=True)))
    return pd.concat(table.assign(day=f"2026-{month:02}-15") for month, table in enumerate(months, 1))


@pytest.mark.parametrize(
    ("gaps", "drifts"),
    [(np.linspace(2.2, 1.4, 12), True), ([2] * 11 + [0.5], True), ([2] * 12, False), (np.linspace(1, 2.5, 12), False)],
)
def test_drift_over_a_date_slice(gaps, drifts):
    assert ("drift" in codes(by_month(gaps), slice="day")) == drifts


@pytest.mark.parametrize("is_rolling", [False, True])
@pytest.mark.parametrize(("newest", "drifts"), [(0.9, True), (2, False), (3, False)])
def test_a_history_judges_its_newest_run(is_rolling, newest, drifts):
    nights = {
        f"n{night}": binary(1000, gap, seed=night * is_rolling, model=night)
        for night, gap in enumerate([2] * 6 + [newest])
    }
    report = results(nights, history=True)
    assert (report.history.runs, report.candidate, report.history.fall is not None) == (list(nights), "n6", drifts)
    assert {each.code for each in report.findings} & {"drift", "different_rows"} == ({"drift"} if drifts else set())
    assert (report.conclusion.headline.startswith("Keep n5: n6 has"), report.decision.run) == (
        drifts,
        "n5" if drifts else "n6",
    )
    assert results(nights, history=True, require="roc_auc>=0.85").passed != drifts


@pytest.mark.parametrize(("gap", "share", "drifts"), [(1.2, 0.5, True), (2, 0.05, False)])
def test_in_rolling_windows_a_new_share_of_positives_neither_hides_nor_fakes_a_fall(gap, share, drifts):
    nights = [binary(2000, 2, 0.2, seed=night) for night in range(5)] + [binary(2000, gap, share, seed=10)]
    nights = [table.assign(y_pred=table["y_score"] > table["y_true"].mean()) for table in nights]
    assert ("drift" in codes(*nights, history=True)) == drifts
    assert "Use a plain limit" in refusal(*nights, history=True, require="roc_auc>=reference-0.05")
