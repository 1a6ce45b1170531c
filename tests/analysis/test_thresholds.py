import numpy as np
import pytest
from sklearn import metrics

import evalreport
from tests.helpers import binary, results

OPTIONS = {"beta": 2, "cost_fp": 1, "cost_fn": 7, "min_precision": 0.7, "min_recall": 0.9}


def brute_force(table, weights):
    truth, found = table["y_true"].to_numpy(), []
    for threshold in [*table["y_score"].unique(), np.inf]:
        flagged = table["y_score"].to_numpy() >= threshold
        tp, fp, fn = (weights[(truth == t) & (flagged == f)].sum() for t, f in ((1, 1), (0, 1), (1, 0)))
        precision, recall = tp / (tp + fp) if tp + fp else np.nan, tp / (tp + fn)
        found.append((5 * tp / (5 * tp + 4 * fn + fp), (fp + 7 * fn) / weights.sum(), precision, recall))
    fbeta, cost, precision, recall = np.array(found).T
    return {
        "fbeta": ("fbeta", fbeta.max()),
        "cost": ("cost", cost.min()),
        "min_precision": ("recall", recall[precision >= 0.7].max()),
        "min_recall": ("precision", precision[recall >= 0.9].max()),
    }


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("digits", [1, 17])
@pytest.mark.parametrize("seed", range(3))
def test_operating_points_equal_a_brute_force_search(seed, digits, is_weighted):
    table = binary(300, seed=seed).round(digits)
    table["weight"] = np.random.default_rng(seed).lognormal(size=300) if is_weighted else 1.0
    points = results(table, weight="weight" if is_weighted else None, **OPTIONS).runs[0].thresholds.points
    best = brute_force(table, table["weight"].to_numpy())
    assert {point.goal: point.tuned.metrics[best[point.goal][0]] for point in points} == pytest.approx(
        {goal: value for goal, (_, value) in best.items()}
    )


@pytest.mark.parametrize("variant", ["plain", "single precision", "other class", "margins"])
def test_every_printed_threshold_reproduces_its_counts(variant):
    table, options = binary(150), {"positive": 0} if variant == "other class" else {}
    if variant == "single precision":
        table["y_score"] = (0.5 + table["y_score"] / 1e4).astype("float32")
    elif variant == "margins":
        table["y_score"] = (table["y_score"] - 0.3) * 1e6
    for cut in results(table, **options).runs[0].thresholds.cuts[::4]:
        assert results(table, threshold=str(cut.threshold), **options).runs[0].confusion.counts == cut.counts


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_thresholds_mean_what_the_model_s_own_comparison_does(precision):
    table = binary(2000).drop(columns="y_pred").round(2).astype({"y_score": precision})
    truth, scores = table["y_true"].to_numpy(), table["y_score"].to_numpy()
    counts = {cut.threshold: cut.counts for cut in results(table).runs[0].thresholds.cuts}
    counts |= {cut: results(table, threshold=cut).runs[0].confusion.counts for cut in (0.3, 0.7, 0.9)}
    assert counts == {cut: metrics.confusion_matrix(truth, scores >= cut).tolist() for cut in counts}


@pytest.mark.parametrize(("digits", "options"), [(1, {}), (17, {}), (17, {"weight": "w"}), (17, {"group": "g"})])
def test_sorting_the_rows_does_not_change_a_recommendation(digits, options):
    table = binary().round(digits).assign(w=np.linspace(1, 3, 600), g=np.arange(600) // 3)
    first, second = (
        results(each, **options).runs[0].thresholds.points[0] for each in (table, table.sample(frac=1, random_state=0))
    )
    assert first.tuned.threshold == second.tuned.threshold
    assert first.cross_fitted["f1"].value == pytest.approx(second.cross_fitted["f1"].value, abs=1e-12)


def test_cross_fitting_removes_the_flattery():
    fresh, gaps = binary(200_000, share=0.02, seed=999), []
    for seed in range(40):
        point = results(binary(1500, share=0.02, seed=seed)).runs[0].thresholds.points[0]
        true = metrics.f1_score(fresh["y_true"], fresh["y_score"] >= point.tuned.threshold)
        gaps.append((point.tuned.metrics["f1"] - true, point.cross_fitted["f1"].value - true))
    tuned, cross_fitted = np.mean(gaps, axis=0)
    assert tuned > 0.03
    assert abs(cross_fitted) < 0.025


def test_a_target_out_of_reach_is_said_to_be():
    report = evalreport.evaluate(binary(gap=0.5).round(0), min_precision=0.99)
    assert report.results.runs[0].thresholds.points[0].tuned is None
    assert "out of reach" in report.to_markdown()


def test_curve_points_lie_on_scikit_learn_s_curves():
    table = binary(20_000, share=0.2)
    curves = results(table).runs[0].curves
    precision, recall, _ = metrics.precision_recall_curve(table["y_true"], table["y_score"])
    false_alarms, found, _ = metrics.roc_curve(table["y_true"], table["y_score"], drop_intermediate=False)
    for name, x, y, first in (("precision_recall", recall, precision, 1), ("roc", false_alarms, found, 0)):
        assert 50 < len(curves[name].x) < 200
        exact = set(zip(x.round(9), y.round(9), strict=True))
        assert set(zip(np.round(curves[name].x[first:], 9), np.round(curves[name].y[first:], 9), strict=True)) <= exact


def test_calibration_shows_the_high_scores_of_a_rare_class():
    table = binary(60_000, gap=3, share=0.005)
    bins = results(table).runs[0].calibration
    assert sum(each.predicted > 0.2 for each in bins) >= 5
    assert sum(each.low <= each.predicted <= each.high for each in bins) >= len(bins) - 1
    assert sum(each.share * each.observed for each in bins) == pytest.approx(table["y_true"].mean())


def test_calibration_from_a_confidence_alone():
    table = {"y_true": list("abc") * 40, "y_pred": list("abc") * 30 + list("bca") * 10, "confidence": [0.9] * 120}
    run = results(table).runs[0]
    assert [(each.predicted, each.observed) for each in run.calibration] == [pytest.approx((0.9, 0.75))]
    assert run.metrics["ece"].value == pytest.approx(0.15)


def test_each_threshold_on_a_curve_gives_its_point():
    table = binary(3000)
    roc = results(table).runs[0].curves["roc"]
    for false_alarms, found, threshold in zip(roc.x, roc.y, roc.at, strict=True):
        flagged = table["y_score"] >= threshold
        assert flagged.groupby(table["y_true"]).mean().tolist() == pytest.approx([false_alarms, found])


@pytest.mark.parametrize("rows", [500, 20_000])
def test_the_stops_hold_the_best_cut_for_every_whole_percent(rows):
    table = binary(rows)
    precision, recall, _ = metrics.precision_recall_curve(table["y_true"], table["y_score"])
    cuts = results(table).runs[0].thresholds.cuts
    ours = np.array([[cut.metrics["precision"], cut.metrics["recall"]] for cut in cuts]).T
    assert len(cuts) < 250
    for target in np.arange(35, 96) / 100:
        assert ours[1][ours[0] >= target].max() == recall[precision >= target].max()
        assert ours[0][ours[1] >= target].max() == precision[recall >= target].max()
