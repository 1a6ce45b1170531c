"""Ship, keep or wait, and what it is worth."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import binary, from_cells, multiclass, regression, results

OLD, NEW = from_cells(60, 40, 20, 880, "fraud", "legit"), from_cells(85, 15, 24, 876, "fraud", "legit")
NEARLY_OLD = from_cells(62, 38, 21, 879, "fraud", "legit")


def decided(old, new, **options):
    return results({"old": old, "new": new}, reference="old", **options)


@pytest.mark.parametrize(
    ("tables", "rules", "action", "headline"),
    [
        ((OLD, NEW), [], "ship", "Ship new: it has a better F1, by more than noise"),
        ((NEW, OLD), [], "keep", "Keep old: new has a worse F1"),
        ((OLD, NEARLY_OLD), [], "undecided", "Not enough data: new cannot be told from old"),
        ((OLD, OLD), [], "keep", "Keep old: new gives the same predictions"),
        ((OLD, NEW), ["recall>=0.9"], "keep", "Keep old: new fails the gate"),
        (
            (OLD, NEW),
            ["recall.low>=0.8"],
            "undecided",
            "Not enough data: new fails the gate, but is not shown to be worse",
        ),
        ((OLD, NEARLY_OLD), ["f1>=reference-0.1"], "ship", "Ship new: it passes the gate"),
        ((NEW, OLD), ["f1>=reference-0.4"], "ship", "Ship new: it passes the gate"),
        ((NEW, OLD), ["recall>=0.5"], "keep", "Keep old: new has a worse F1, though it passes the gate"),
        ((OLD, NEW[:500]), [], "undecided", "Not enough data: new was tested on other rows than old"),
    ],
)
def test_the_decision(tables, rules, action, headline):
    report = decided(*tables, require=rules)
    assert (report.decision.action, report.conclusion.headline) == (action, headline)
    assert report.decision.run == ("old" if action == "keep" else "new")


def test_without_an_incumbent_there_is_no_decision():
    assert results({"old": OLD, "new": NEW}).decision.action == "none"
    assert results(NEW, require="recall>=0.5").decision.action == "none"


def test_among_many_the_best_challenger_is_judged_unless_one_is_named():
    runs = {"old": OLD, "near": NEARLY_OLD, "new": NEW}
    assert results(runs, reference="old").decision.run == "new"
    named = results(runs, reference="old", candidate="near")
    assert (named.decision.action, named.conclusion.sentences[-1]) == ("undecided", "Of all runs, new has the best F1.")


def test_beating_a_bad_incumbent_is_not_enough():
    backwards = binary(gap=3).assign(y_score=lambda table: 1 - table["y_score"])
    assert decided(backwards, binary(gap=0.01)).conclusion.headline == (
        "Not enough data: new is not shown to beat doing nothing"
    )
    assert decided(binary(), binary(gap=3).assign(y_pred=0)).conclusion.headline == (
        "Keep old: new predicts the same for every row"
    )


def test_collapsed_labels_are_no_tie():
    old = binary(3000)
    new = old.assign(y_pred=old["y_score"] > 0.9)
    assert decided(old, new).conclusion.headline == "Keep old: new has worse labels at its threshold"
    assert decided(old, new, require="f1>=reference-0.9").decision.action == "ship"
    assert decided(new, old).decision.action != "ship"  # by the primary metric they are the same


@given(seed=st.integers(0, 10**6), rule=st.sampled_from(["f1>=0.6", "f1>reference", "roc_auc>=reference-0.05"]))
def test_ship_never_contradicts_the_gate_or_a_critical_finding(seed, rule):
    gaps = np.random.default_rng(seed).uniform(0.01, 2.5, 2)
    report = decided(*(binary(300, gap, seed=seed, model=model) for model, gap in enumerate(gaps)), require=rule)
    is_critical = any(each.severity == "critical" and each.run == "new" for each in report.findings)
    assert report.decision.action != "ship" or (report.passed and not is_critical)
    assert not report.passed or report.decision.action == "ship" or "passes the gate" in report.conclusion.headline


@pytest.mark.parametrize(
    ("tables", "sentence"),
    [
        ((OLD, NEW), "It catches 25 more of the 100 fraud rows, for 4 more false alarms."),
        ((NEW, OLD), "It catches 25 fewer of the 100 fraud rows, for 4 fewer false alarms."),
        (
            (from_cells(5, 5, 3, 87), from_cells(5, 5, 2, 88)),
            "It catches as many of the 10 positive rows, with 1 fewer false alarm.",
        ),
    ],
)
def test_what_changes_in_plain_counts(tables, sentence):
    assert sentence in decided(*tables).conclusion.sentences


def test_what_changes_in_other_tasks():
    old, new = multiclass(), multiclass(model=1)
    right = [table["y_pred"] == table["y_true"] for table in (old, new)]
    counts = f"on {(right[1] > right[0]).sum()} rows, and worse on {(right[1] < right[0]).sum()}."
    assert counts in " ".join(decided(old, new).conclusion.sentences)
    assert "nearer on 69%" in " ".join(decided(regression(noise=2), regression(model=1)).conclusion.sentences)


def test_the_rows_needed_are_those_of_a_paired_t_test():
    old, new = regression(500), regression(500, noise=0.99, model=1)
    gains = (old["y_pred"] - old["y_true"]).abs() - (new["y_pred"] - new["y_true"]).abs()
    report = decided(old, new, metric="mae")
    assert report.decision.rows_needed == pytest.approx((2.8016 * gains.std() / gains.mean()) ** 2, rel=0.08)
    assert (
        f"about {report.decision.rows_needed:,} test rows would show it; there are 500"
        in report.conclusion.sentences[2]
    )
    assert results(old, new, metric="mae").decision.rows_needed == report.decision.rows_needed
    assert decided(OLD, NEW).decision.rows_needed is None
    assert "of them positive" in " ".join(decided(OLD, NEARLY_OLD).conclusion.sentences)


def test_with_costs_the_cheapest_run_leads():
    careful, eager = from_cells(60, 40, 5, 895), from_cells(95, 5, 150, 750)
    assert results({"careful": careful, "eager": eager}).ranking[0] == "careful"
    report = results({"careful": careful, "eager": eager}, cost_fn=20)
    assert (report.primary_metric, report.ranking[0]) == ("cost", "eager")
    assert (
        "On every 1,000 rows it saves 555.0 against the reference and saves 650.0 against the best baseline."
        in " ".join(report.conclusion.sentences)
    )


def test_with_costs_doing_nothing_may_be_either_class():
    report = results(from_cells(700, 100, 50, 150), cost_fp=20)
    assert (report.baseline_comparisons[0].reference, report.baseline("never").metrics["cost"].value) == ("never", 0.8)


@pytest.mark.parametrize("weight", [None, "w"])
def test_costs_that_differ_by_row(weight):
    random = np.random.default_rng(0)
    table = binary(400).assign(amount=random.lognormal(2, 1, 400), w=random.lognormal(size=400), shop=["a", "b"] * 200)

    def cost(rows, flagged):
        each = np.where(rows["y_true"], rows["amount"], 3) * (flagged != rows["y_true"])
        return np.average(each, weights=rows["w"] if weight else None)

    run = results(table, cost_fn="amount", cost_fp=3, weight=weight, slice="shop").runs[0]
    assert run.metrics["cost"].value == pytest.approx(cost(table, table["y_pred"]))
    assert run.slices["shop"]["b"].metrics["cost"].value == pytest.approx(cost(table[1::2], table["y_pred"][1::2]))
    best = run.thresholds.recommended.tuned
    assert best.metrics["cost"] == pytest.approx(min(cost(table, table["y_score"] >= cut) for cut in table["y_score"]))
    assert best.metrics["cost"] == pytest.approx(cost(table, table["y_score"] >= best.threshold))


@pytest.mark.parametrize(("top", "rows"), [("5%", 51), (40, 40), (0.1, 101)])
@pytest.mark.parametrize("digits", [1, 17])
def test_the_top_of_the_list_counts_ties_by_their_expected_value(top, rows, digits):
    table = binary(1005).round(digits)
    expected = table.groupby("y_score")["y_true"].transform("mean")[table["y_score"].sort_values(ascending=False).index]
    run, caught = results(table, top=top).runs[0], expected[:rows].sum()
    assert [run.metrics[f"{key}_at_top"].value for key in ("precision", "recall", "lift")] == pytest.approx(
        [caught / rows, caught / expected.sum(), caught / rows / expected.mean()]
    )
    flagged = (table["y_score"] >= run.capacity.threshold).sum()
    assert flagged == run.capacity.flagged == (table["y_score"].rank(ascending=False, method="max") <= rows).sum()


def test_lift_by_decile():
    table = binary(1000)
    by_decile = table.sort_values("y_score", ascending=False)["y_true"].to_numpy().reshape(10, 100)
    deciles = results(table, top="1%").runs[0].capacity.deciles
    assert [each.lift for each in deciles] == pytest.approx(by_decile.mean(axis=1) / by_decile.mean())
    assert [each.recall for each in deciles] == pytest.approx(by_decile.sum(axis=1).cumsum() / by_decile.sum())


def test_in_the_top_a_weight_counts_like_repeated_rows():
    table = binary(300).assign(w=[1, 2, 3] * 100)
    weighted, repeated = results(table, weight="w", top=50), results(table.loc[table.index.repeat(table["w"])], top=50)
    assert weighted.runs[0].metrics["lift_at_top"].value == pytest.approx(repeated.runs[0].metrics["lift_at_top"].value)


def test_the_top_has_honest_intervals_and_verdicts():
    truth = results(binary(400_000, share=0.1, seed=999), top="5%").runs[0].metrics
    trials = [results(*(binary(2000, share=0.1, seed=seed, model=m) for m in (0, 1)), top="5%") for seed in range(60)]
    for key in ("precision_at_top", "recall_at_top", "lift_at_top"):
        values = pd.Series([run.metrics[key] for trial in trials for run in trial.runs])
        assert values.map(lambda each, key=key: each.low <= truth[key].value <= each.high).mean() >= 0.9
        widths, spread = values.map(lambda each: each.high - each.low), values.map(lambda each: each.value).std()
        assert widths.mean() == pytest.approx(3.92 * spread, rel=0.25)
    assert decided(binary(2000), binary(2000, gap=2.5), top="20%", metric="lift_at_top").decision.action == "ship"


def test_a_loss_is_said_to_be_lower_or_higher():
    good, bad = regression(), regression(noise=2, model=1)
    assert decided(bad, good, metric="mae").conclusion.headline == "Ship new: it has a lower MAE, by more than noise"
    assert decided(good, bad, metric="mae").conclusion.headline == "Keep old: new has a higher MAE"


def test_a_run_is_not_dismissed_for_its_threshold_without_a_word():
    sentences = decided(binary(3000), binary(3000, gap=1.6, model=1), cost_fn=20).conclusion.sentences
    assert [sentence.startswith("At threshold 0.0") for sentence in sentences].count(True) == 1


def test_runs_on_different_rows_get_no_winner():
    report = results({"a": binary(), "b": binary(500, gap=3)})
    assert report.conclusion.headline == "a and b were tested on different rows, and cannot be compared"
