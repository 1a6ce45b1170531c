"""The multilabel task: its numbers against scikit-learn's, and each feature that other tasks have."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

import evalreport
from evalreport.stats.estimate import estimate
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.tasks.multilabel.metrics import METRICS
from evalreport.tasks.multilabel.rows import LabelSample
from tests.helpers import SAMPLES, codes, refusal, results, values

NAMES = ["anger", "fear", "grief", "joy"]


def tagged(rows=600, gap=2.0, seed=0, model=0, shares=(0.3, 0.2, 0.15, 0.4)):
    """The truth and calibrated scores. `gap` may differ by label, or by row."""
    shares = np.array(shares)
    truth = np.random.default_rng(seed).random((rows, len(shares))) < shares
    margin = np.random.default_rng([seed, model, 1]).normal(size=truth.shape) + gap * truth
    return truth, 1 / (1 + np.exp(-gap * (margin - gap / 2) - np.log(shares / (1 - shares))))


def listed(mask, names=NAMES):
    return [[name for name, has in zip(names, row, strict=True) if has] for row in mask]


def wide(truth, scores, **columns):
    sides = {"true": truth * 1, "score": scores}
    table = {f"{name}_{side}": each[:, at] for side, each in sides.items() for at, name in enumerate(NAMES)}
    return pd.DataFrame(table | columns)


def expected(truth, predicted, scores, weights):
    """Macro averages are over the labels that the truth holds."""
    held, both = np.flatnonzero(truth.any(axis=0)), np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
    found = {
        "exact_match": metrics.accuracy_score(truth, predicted, sample_weight=weights),
        "hamming_loss": metrics.hamming_loss(truth, predicted, sample_weight=weights),
        "false_labels": np.average((predicted & ~truth).sum(axis=1), weights=weights),
    }
    for average in ("macro", "weighted", "micro"):
        each = metrics.precision_recall_fscore_support(
            truth, predicted, average=average, sample_weight=weights, zero_division=0,
            labels=held if average == "macro" else None,
        )  # fmt: skip
        found |= {f"{key}_{average}": value for key, value in zip(("precision", "recall", "f1"), each[:3], strict=True)}
    aucs = [metrics.roc_auc_score(truth[:, at], scores[:, at], sample_weight=weights) for at in both]
    precisions = [metrics.average_precision_score(truth[:, at], scores[:, at], sample_weight=weights) for at in held]
    return found | {
        "roc_auc_macro": np.mean(aucs),
        "roc_auc_weighted": np.average(aucs, weights=np.average(truth[:, both], 0, weights)),
        "average_precision_macro": np.mean(precisions),
    }


def drawn(seed, rows, labels, is_weighted):
    """With tied scores, and labels that are rare, absent or on every row."""
    random = np.random.default_rng(seed)
    truth = random.random((rows, labels)) < random.choice([0, 0.05, 0.3, 0.6, 1], labels)
    truth[:4, :2] = [[1, 1], [1, 1], [0, 0], [0, 0]]
    scores = (0.3 * truth + 0.7 * random.random(truth.shape)).round(1)
    predicted = scores > random.random(labels)
    predicted[:2, 0] = True
    return truth, predicted, scores, random.uniform(0.1, 5, rows) if is_weighted else None


CASES = st.builds(drawn, st.integers(0, 10**6), st.integers(6, 30), st.integers(2, 6), st.booleans())


@given(CASES)
def test_values_are_scikit_learns(case):
    truth, predicted, scores, weights = case
    extra = {} if weights is None else {"w": weights}
    run = results(evalreport.predictions(truth, predicted, scores, **extra), weight=next(iter(extra), None)).leader
    assert {key: each.value for key, each in run.metrics.items()} == approx(expected(*case), abs=1e-9)
    f1 = metrics.f1_score(truth, predicted, average=None, sample_weight=weights, zero_division=0)
    assert [part.metrics["f1"].value or 0 for part in run.classes.values()] == approx(f1, abs=1e-9)


def run_of(truth, predicted, scores, weights, groups=None):
    sample = replace(LabelSample.of(truth.T), weights=weights, groups=groups)
    return Run(sample, Prediction(predicted.T, scores.T))


@given(CASES)
@np.errstate(all="ignore")
def test_a_row_leaves_with_all_its_labels(case):
    run = run_of(*case)
    others = [np.delete(np.arange(len(run.sample)), row) for row in range(len(run.sample))]
    without = [run.on(run.sample.take(rows), rows) for rows in others]
    for metric in METRICS:
        closed_form = np.concatenate([metric.formula(view) for view in metric.family.summarise(run).left_out()])
        assert closed_form == approx([estimate(metric, each, None).value for each in without], abs=1e-8), metric.key


@given(CASES)
@np.errstate(all="ignore")
def test_a_group_leaves_with_all_its_rows(case):
    groups = np.arange(len(case[0])) % 3
    run, metric = run_of(*case, groups), METRICS[0]
    without = [estimate(metric, run.where(lambda _, group=group: groups != group), None).value for group in range(3)]
    assert metric.formula(metric.family.summarise(run).without_group_parts()) == approx(without, abs=1e-9)


def test_copies_of_a_label_add_no_certainty():
    truth, scores = tagged()
    once, often = (results({"y_true": np.tile(truth, n), "y_score": np.tile(scores, n)}).leader for n in (1, 10))
    for key in ("f1_macro", "f1_micro", "hamming_loss", "roc_auc_macro"):
        assert often.metrics[key].high == approx(once.metrics[key].high)


def test_baselines_score_what_their_rows_would():
    truth, scores = tagged(shares=(0.7, 0.4, 0.1, 0.05))
    found = results(wide(truth, scores), constant="joy")
    fixed = {"most_frequent": [1, 0, 0, 0], "constant": [0, 0, 0, 1], "every_label": [1, 1, 1, 1]}
    for name, labels in (fixed | {"top_labels": [1, 1, 0, 0], "prior": [1, 0, 0, 0]}).items():
        true_values = expected(truth, np.tile(np.array(labels, bool), (600, 1)), np.ones(truth.shape), None)
        given_values = {key: each.value for key, each in found.baseline(name).metrics.items() if each.value is not None}
        assert given_values == approx({key: true_values[key] for key in given_values}) and len(given_values) >= 12
    assert found.baseline("prior").metrics["roc_auc_macro"].value == 0.5
    assert (found.baseline_comparisons[0].reference, found.baseline_comparisons[0].verdict) == ("every_label", "better")


def test_baselines_are_fitted_on_training_labels():
    found = results(wide(*tagged()), train={"y_true": [["grief", "other"], ["grief"], []]})
    assert found.baseline("most_frequent").description == "always says 'grief'"


def test_guessing_is_found_out():
    assert "no_better_than_baseline" in codes(wide(tagged()[0], tagged(seed=1)[1]))


def test_a_label_of_one_row_does_not_hide_a_good_model():
    truth, scores = tagged(gap=3)
    truth[:, 2], scores[:, 2] = np.arange(600) == 0, 0.1
    found = codes(wide(truth, scores))
    assert {"rare_labels", "class_never_predicted"} <= found and "no_better_than_baseline" not in found


def test_decision_and_gate(command):
    for name, gap, model in (("old", 1.5, 0), ("new", 2.5, 1), ("twin", 1.5, 2)):
        wide(*tagged(gap=gap, model=model)).to_csv(f"{name}.csv", index=False)
    assert results("old.csv", "new.csv", reference="old").decision.action == "ship"
    assert results("old.csv", "twin.csv", reference="old").decision.action == "undecided"
    assert results("old.csv", "new.csv", reference="new").decision.action == "keep"
    rules = ("--require", "f1_macro>reference", "--require", "hamming_loss<=0.2")
    assert command("old.csv", "new.csv", "--reference", "old", *rules)[0] == 0
    assert command("old.csv", "twin.csv", "--reference", "old", *rules)[0] == 3


def test_the_weakest_label_is_named(command):
    wide(*tagged(gap=np.array([3, 3, 1, 3]))).to_csv("a.csv", index=False)
    assert "weakest label is grief" in " ".join(command("a.csv")[1].split())


def best_f1(truth, scores):
    return max(metrics.f1_score(truth, scores >= cut) for cut in np.unique(scores))


def test_each_label_has_its_own_threshold():
    truth, scores = tagged(120)
    for at, each in enumerate(results(wide(truth, scores)).leader.class_thresholds.values()):
        cut = each.recommended.tuned
        assert each.chosen_on == "test" and cut.metrics["f1"] == approx(best_f1(truth[:, at], scores[:, at]))
        assert cut.counts == metrics.confusion_matrix(truth[:, at], scores[:, at] >= cut.threshold).tolist()


def test_thresholds_are_chosen_on_validation_rows():
    truth, scores = tagged(300)
    scores = scores ** np.array([1, 3, 0.3, 6])
    table = wide(truth, scores, split=["validation"] * 100 + ["test"] * 200)
    chosen = results(table).leader.class_thresholds.values()
    cuts = np.array([each.recommended.tuned.threshold for each in chosen])
    assert {each.chosen_on for each in chosen} == {"validation"}
    on_validation = metrics.f1_score(truth[:100], scores[:100] >= cuts, average=None)
    assert on_validation == approx([best_f1(truth[:100, at], scores[:100, at]) for at in range(4)])
    on_test = metrics.f1_score(truth[100:], scores[100:] >= cuts, average=None)
    assert [each.recommended.tuned.metrics["f1"] for each in chosen] == approx(on_test)
    assert values(table, threshold="tuned")["f1_macro"] == approx(on_test.mean())


def test_a_threshold_cuts_every_label():
    truth, scores = tagged()
    scores = scores.round(1).astype(np.float32)
    table = evalreport.predictions(truth, ~truth, scores)
    f1 = metrics.f1_score(truth, scores.astype(float) > 0.65, average="macro")
    assert values(table, threshold=0.7)["f1_macro"] == approx(f1)
    assert "off the scale" in refusal(table, threshold=70)
    assert "no scores" in refusal(evalreport.predictions(truth, truth), threshold=0.5)


def test_scores_that_cannot_be_cut_are_ranked():
    truth, scores = tagged()
    report = evalreport.evaluate({"a": wide(truth, 10 + scores), "b": wide(truth, 10 + tagged(model=1)[1])})
    assert report.results.primary_metric == "average_precision_macro"
    report.save("report.html")


@pytest.mark.parametrize("option", ["region", "auto"])
def test_a_weak_slice_is_found(option):
    region = np.array(["north", "south", "east", "west"] * 500)
    found = results(wide(*tagged(2000, gap=np.where(region == "east", 0.8, 3)[:, None]), region=region), slice=option)
    (message,) = (each.message for each in found.findings if each.code == "weak_slice")
    assert "region east" in message and "north" not in message


def test_slices_and_folds_are_scored_on_their_rows():
    truth, scores = tagged()
    run = results(wide(truth, scores, part=np.arange(600) % 3, cv=np.arange(600) % 2), slice="part", fold="cv").leader
    for part, rows in ((run.slices["part"]["1"], slice(1, None, 3)), (run.folds["0"], slice(0, None, 2))):
        true_values = expected(truth[rows], scores[rows] >= 0.5, scores[rows], None)
        assert {key: each.value for key, each in part.metrics.items()} == approx(true_values)


def test_a_slice_without_labels_is_not_weak():
    truth, scores = tagged(2000)
    truth[:300], scores[:300] = False, 0.1
    assert "weak_slice" not in codes(wide(truth, scores, kind=np.arange(2000) < 300), slice="kind")


def test_copies_within_a_group_add_no_certainty():
    table = wide(*tagged(300), patient_id=range(300))
    once, copied = (results(pd.concat([table] * n).assign(id=range(300 * n))).leader for n in (1, 5))
    for key in ("f1_macro", "f1_micro", "exact_match", "roc_auc_macro"):
        assert copied.metrics[key].low == approx(once.metrics[key].low, abs=0.005)
    assert copied.classes["joy"].metrics["f1"].low == approx(once.classes["joy"].metrics["f1"].low, abs=0.01)


def test_seeds_are_averaged():
    seeds = [wide(*tagged(model=model)) for model in range(3)]
    run = results({"model": seeds, "other": [wide(*tagged(gap=1, model=model)) for model in range(3)]}).leader
    assert run.name == "model" and len(run.seeds) == 3
    assert run.metrics["f1_macro"].value == approx(np.mean([values(each)["f1_macro"] for each in seeds]))


def test_overfitting_shows():
    is_trained = np.arange(1000) < 500
    table = wide(*tagged(1000, gap=np.where(is_trained, 5, 1.5)[:, None]), split=np.where(is_trained, "train", "test"))
    assert "overfit" in codes(table)


def test_the_worst_rows_have_most_wrong_labels():
    truth, scores = tagged(gap=4)
    truth[5], scores[5] = [1, 0, 0, 1], [0.1, 0.95, 0.8, 0.2]
    worst = results(wide(truth, scores, id=range(600), text=list(map(str, range(600)))), show="text").leader.mistakes[0]
    assert (worst.row, worst.truth, worst.predicted) == ("5", "anger and joy", "fear and grief")
    assert (worst.score, worst.shown) == (0.95, {"text": "5"})


def test_several_models_in_one_table():
    truth, scores = tagged()
    said = {"old": listed(tagged(gap=1)[1] >= 0.5), "new": listed(scores >= 0.5)}
    assert results({"y_true": listed(truth), **said}, pred=["old", "new"]).ranking == ["new", "old"]
    stacked = pd.concat(
        pd.DataFrame({"y_true": listed(truth), "y_pred": each, "model": name}) for name, each in said.items()
    )
    assert "--run-column" in refusal(stacked.reset_index(drop=True))
    assert results(stacked.reset_index(drop=True), run_column="model").ranking == ["new", "old"]


def test_an_own_metric_gets_matrices():
    def by_row(truth, predicted):
        return metrics.f1_score(truth, predicted, average="samples", zero_division=0)

    truth, scores = tagged(100)
    found = values(wide(truth, scores), own_metrics=[evalreport.OwnMetric("by_row", by_row)])
    assert found["by_row"] == approx(by_row(truth, scores >= 0.5))


def test_mlflow(tmp_path, monkeypatch):
    mlflow = pytest.importorskip("mlflow")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    client = mlflow.MlflowClient()
    experiment = client.create_experiment("tags", str(tmp_path / "artifacts"))
    truth, scores = tagged()
    logged = {"matrices": (truth, None, scores), "lists": (listed(truth), listed(tagged(gap=1)[1] >= 0.5))}
    for name, arguments in logged.items():
        run_id = client.create_run(experiment, run_name=name).info.run_id
        evalreport.log_predictions(*arguments, classes=NAMES, run_id=run_id)
        client.set_terminated(run_id)
    found = results(experiment="tags")
    assert found.ranking == ["matrices", "lists"]
    assert found.leader.metrics["f1_macro"].value == approx(metrics.f1_score(truth, scores >= 0.5, average="macro"))


def test_the_stream_engine_refuses_it():
    truth, scores = tagged()
    wide(truth, scores).to_parquet("wide.parquet")
    pd.DataFrame({"y_true": listed(truth), "y_pred": listed(scores >= 0.5)}).to_parquet("lists.parquet")
    for name in ("wide.parquet", "lists.parquet"):
        assert "multilabel" in refusal(name, engine="stream")


def test_the_sample(command):
    status, printed, _ = command(SAMPLES / "tags", "-o", "report.html", "-o", "report.json")
    assert status == 0 and "weakest label" in " ".join(printed.split())
    assert command("report.json", "-o", "again.html")[0] == 0


@pytest.mark.parametrize(("split", "words"), [(False, "tuned on these rows"), (True, "chosen on the validation rows")])
def test_the_page_gives_the_thresholds_and_where_they_were_chosen(split, words):
    table = wide(*tagged(), **({"split": ["validation", "test"] * 300} if split else {}))
    report = evalreport.evaluate(table)
    report.save("report.md")
    page = Path("report.md").read_text("utf-8")
    assert words in page
    for label, each in report.results.leader.class_thresholds.items():
        assert re.search(rf"\| {label} +\| +{each.recommended.tuned.threshold} \|", page)
