"""Labels, the task, the positive class, and whose a score is."""

import numpy as np
import pytest

from tests.helpers import binary, from_cells, refusal, results, values, write


@pytest.mark.parametrize(
    "table",
    [
        {"y_true": [1, 2, 2], "y_pred": ["1", "2.0", " 2"]},
        {"y_true": [True, False], "y_pred": [1.0, 0.0]},
        {"y_true": ["TRUE", "false"], "y_pred": [1, "0"]},
        {"y_true": ["caf\u00e9", "tea"], "y_pred": ["cafe\u0301 ", "tea"]},
        {"y_true": ["NA", "EU"], "y_pred": ["NA", "EU"]},
    ],
)
def test_spellings_of_one_class(table):
    report = results(table)
    assert (report.task, report.runs[0].rows, report.runs[0].metrics["accuracy"].value) == (
        "binary",
        len(table["y_true"]),
        1,
    )


def test_none_is_a_class_and_na_a_slice_but_not_a_label():
    path = write("y_true,y_pred,region / None,None,NA / Mild,None,NA / Severe,Severe,EU / NA,Mild,EU / null,Mild,EU")
    run = results(path, slice="region").runs[0]
    assert (run.confusion.labels, list(run.slices["region"]), run.rows_without_truth) == (
        ["Mild", "None", "Severe"],
        ["EU", "NA"],
        2,
    )


@pytest.mark.parametrize(
    ("counts", "positive"),
    [
        ({"0": 1, "1": 9}, "1"),
        ({"-1": 1, "1": 9}, "1"),
        ({"No": 1, "Yes": 9}, "Yes"),
        ({"negative": 1, "positive": 9}, "positive"),
        ({"fraud": 4, "legit": 6}, "fraud"),
        ({"cat": 45, "dog": 55}, "cat"),
        ({"cat": 50, "dog": 50}, "dog"),
        ({"0": 5}, "1"),
    ],
)
def test_the_positive_class(counts, positive):
    labels = [label for label, rows in counts.items() for _ in range(rows)]
    report = results({"y_true": labels, "y_pred": labels})
    assert report.positive_label == report.runs[0].confusion.labels[1] == positive


def test_class_names_rename_and_join_two_vocabularies():
    table = {"y_true": ["ill", "well", "ill"], "y_pred": [1, 0, 0]}
    assert "--class-names" in refusal(table)
    report = results(table, class_names="0=well,1=ill")
    assert (report.positive_label, report.runs[0].metrics["recall"].value) == ("ill", 0.5)
    assert results(table, class_names=["well", "ill"], positive="well").positive_label == "well"


def test_choosing_the_other_class_complements_the_score_and_keeps_its_order():
    found = values({"y_true": [0, 0, 1, 1], "y_score": [1e-30, 1e-25, 1e-20, 0.9]}, positive=0)
    assert (found["roc_auc"], found["recall"], found["precision"]) == (1, 1, pytest.approx(2 / 3))


def test_a_score_belongs_to_the_class_that_the_labels_show():
    table = from_cells(3, 1, 0, 16, "fraud", "legit").assign(y_score=[0.1] * 3 + [0.7] + [0.9] * 16)
    assert values(table)["roc_auc"] == 1


def test_a_score_that_ranks_backwards_is_never_flipped():
    backwards = binary().drop(columns="y_pred").assign(y_score=lambda table: 1 - table["y_score"])
    assert values(backwards)["roc_auc"] < 0.2
    named = backwards.assign(y_true=backwards["y_true"].map({1: "fraud", 0: "legit"}))
    assert "--score-of" in refusal(named)
    assert values(named, score_of="legit")["roc_auc"] > 0.8
    assert values(named, score_of="fraud")["roc_auc"] < 0.2


def test_supplied_labels_win_unless_a_threshold_is_given():
    table = {"y_true": [1, 1, 0], "y_pred": [1, 1, 0], "y_score": [0.4, 0.25, 0.1]}
    assert (values(table)["recall"], values(table, threshold=0.3)["recall"]) == (1, 0.5)
    runs = results({"a": table, "b": table}, threshold={"b": 0.9}).runs
    assert [run.metrics["recall"].value for run in runs] == [1, 0]


def test_the_kind_of_a_score():
    margins, others = (values({"y_true": [1, 0, 1], "y_score": scores}) for scores in ([0.2, -3, -1], [700, 300, 500]))
    assert (margins["recall"], margins["log_loss"]) == (0.5, None)
    assert (others["recall"], others["roc_auc"]) == (None, 1)


def test_a_constant_score_is_guessing():
    found = values({"y_true": [1] * 2 + [0] * 98, "y_score": [0.3] * 100})
    assert (found["average_precision"], found["roc_auc"]) == (0.02, 0.5)


def whole_numbers(count, exact, near):
    random = np.random.default_rng(0)
    truth = random.integers(count, size=3000)
    wrong = (
        truth + random.choice([-2, -1, 1, 2] if count > 9 else [-1, 1], 3000)
        if near
        else random.integers(count, size=3000)
    )
    return {"y_true": truth, "y_pred": np.where(random.random(3000) < exact, truth, wrong).clip(0, count - 1)}


@pytest.mark.parametrize(
    ("table", "task"),
    [
        (whole_numbers(1000, 0.7, near=False), "multiclass"),
        (whole_numbers(1000, 0.1, near=False), "multiclass"),
        (whole_numbers(10, 0, near=False), "multiclass"),
        (whole_numbers(5, 0.7, near=True), "multiclass"),
        (whole_numbers(500_000, 0, near=True), "regression"),
        ({"y_true": [1, 2, 3], "y_pred": [1.5, 2, 3]}, "regression"),
        ({"y_true": [1.5, 2.5], "y_pred": [1.4, 2.2]}, "regression"),
        ({"y_true": [1, 0, 1], "y_pred": [0.5, 0.2, 0.9]}, "binary"),
    ],
)
def test_the_task(table, task):
    assert results(table).task == task


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        ("a,b / 1,0", {}, ["a.csv", "'a', 'b'", "--truth", "--labels"]),
        ("y_true,b / 1,0", {}, ["--pred", "--score"]),
        ("target,label,y_pred / 1,0,1", {}, ["'target', 'label'", "--truth"]),
        ("y_true,y_pred / 1,0", {"truth": "y_ture"}, ["Did you mean 'y_true'?"]),
        ("y_true,y_pred / 1,0", {"slice": "regoin"}, ["no column 'regoin' for --slice"]),
        ("y_true,y_pred / spam,ham / ham,ham", {"positive": "spma"}, ["Did you mean 'spam'?"]),
        ("y_true,y_pred / 1,0", {"reference": "aa"}, ["Did you mean 'a'?"]),
        ("y_true,y_pred / 1,0", {"metric": "acuracy"}, ["Did you mean 'accuracy'?"]),
        ("y_true,y_pred / spam,spam / Spam,spam / ham,ham", {}, ["line 3", "'Spam'", "letter case"]),
        ("y_true,y_pred / a|b,a / b,b", {}, ["line 2", "set of labels"]),
        ("y_true,y_score / 1,.9 / 0, / 0,.1", {}, ["line 3", "'y_score'", "--drop-missing"]),
        ("y_true,y_pred / 1.5,2 / 2.5,inf / 3,3", {}, ["line 3", "'inf'", "--drop-missing"]),
        ("y_true,y_pred / 1,1 / 0,0 / 0,error / 2,1", {}, ["line 4", "'error'", "word among numbers"]),
        ("y_true,y_score / 1,.9 / 0,high / 0,.1", {}, ["line 3", "'high'", "not a number"]),
        ("y_true,p0,p1,p2 / 1,.7,.2,.1 / 2,.1,.8,.1 / 3,.1,.1,.8", {}, ["cannot be matched", "--class-names"]),
        ("y_true,proba_0,proba_1 / a,.7,.3 / b,.1,.9", {}, ["cannot be matched", "--class-names"]),
        ("y_true,y_score / a,.7 / b,.1 / c,.3", {}, ["3 classes", "--pred"]),
        ("y_true,y_pred,y_score / a,a,.7 / b,b,.1 / a,a,.8 / bb,b,.2", {}, ["line 5", "'bb'", "fits only two"]),
        ("y_true,confidence / 1,.7 / 0,.9", {}, ["--pred", "--score"]),
        ("label,score" + " / POSITIVE,.9 / NEGATIVE,.8" * 6, {}, ["may be a prediction", "--labels"]),
        ("y_true,y_pred,w / 1,1,1 / 0,0,-1", {"weight": "w"}, ["line 3", "'-1'", "--weight"]),
        ("y_true,y_pred / 1.5,2 / 2.5,1 / 3,3", {"threshold": 0.5}, ["--threshold does not apply to regression"]),
        ("y_true,y_pred / a,a / b,b / c,c", {"task": "binary"}, ["3 classes"]),
    ],
)
def test_what_cannot_be_told_is_refused_with_the_remedy(text, options, says):
    message = refusal(write(text), **options)
    assert [part for part in says if part not in message] == [], message


@pytest.mark.parametrize("rows", [2_000, 100_000])
def test_an_id_taken_for_the_truth_is_refused(rows):
    ids = [f"row {row}" for row in range(rows)]
    assert "If this is an id" in refusal({"y_true": ids, "y_pred": ids})


def test_rows_of_weight_zero_count_for_nothing():
    report = results({"y_true": list("abab?"), "y_pred": list("abba?"), "w": [3, 1, 1, 1, 0]}, weight="w")
    assert (report.task, report.runs[0].metrics["accuracy"].value) == ("binary", pytest.approx(4 / 6))


def test_a_feature_named_score_is_not_the_model_s():
    table = binary().assign(score=binary(seed=1)["y_score"] * 850).drop(columns="y_score")
    (run,) = results(table).runs
    assert (run.score_kind, "'score' is not used" in " ".join(run.inferred)) == (None, True)
    assert results(table, score="score", pred="y_pred").runs[0].score_kind == "score"


def test_a_regression_on_0_and_1_is_not_cut_at_0():
    table = binary().drop(columns="y_pred").assign(y_score=lambda each: 1.1 * each["y_score"] - 0.05)
    assert "--threshold 0 or --threshold 0.5" in refusal(table)
    assert results(table, threshold=0.5).runs[0].confusion == results(binary()).runs[0].confusion


def test_two_models_are_not_one_model_s_classes():
    table = {"y_true": binary()["y_true"], "pred_0": binary()["y_score"], "pred_1": binary(model=1)["y_score"]}
    assert "may be two models' scores" in refusal(table)


def test_class_names_are_checked_and_heeded():
    assert "there is no class '2'" in refusal(binary(), class_names="0=healthy,2=cancer")
    assert results(binary(), class_names="0=positive,1=negative").positive_label == "positive"
