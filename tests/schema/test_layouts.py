"""Each tool's output, with no option beyond the truth's name."""

import pandas as pd
import pyarrow as pa
import pytest
from sklearn.metrics import log_loss

import evalreport
from tests.helpers import refusal, results, values, write

# Three of the four pairs of a positive and a negative row are in the right order.
BINARY = {
    "scikit-learn": "y_true,y_pred,y_score / 1,1,.9 / 1,0,.4 / 0,0,.45 / 0,0,.1",
    "any case and spacing": " Y True ,PROBABILITY / 1,.9 / 1,.4 / 0,.45 / 0,.1",
    "spaces between": "y_true y_score / 1 .9 / 1 .4 / 0 .45 / 0 .1",
    "an unnamed index": ",actual,prediction / 0,1,.9 / 1,1,.4 / 2,0,.45 / 3,0,.1",
    "PyCaret": "target,prediction_label,prediction_score / 1,1,.9 / 1,0,.6 / 0,0,.55 / 0,0,.9",
    "PyCaret, raw scores": "target,prediction_label,prediction_score_a,prediction_score_b / a,a,.9,.1 / a,b,.4,.6 / b,b,.45,.55 / b,b,.1,.9",
    "PyCaret 2": "y_true,Label,Score / 1,1,.9 / 1,0,.6 / 0,0,.55 / 0,0,.9",
    "a confidence called score": "y_true,y_pred,score / 1,1,.9 / 1,0,.6 / 0,0,.55 / 0,0,.9",
    "a score called confidence": "y_true,y_pred,confidence / 1,1,.9 / 1,0,.4 / 0,0,.45 / 0,0,.1",
    "H2O": "predict,p0,p1,truth / 1,.1,.9,1 / 0,.6,.4,1 / 0,.55,.45,0 / 0,.9,.1,0",
    "AutoGluon": "class, <=50K, >50K /  >50K,.1,.9 /  >50K,.6,.4 /  <=50K,.55,.45 /  <=50K,.9,.1",
    "mljar": "target,prediction_0_for_no_1_for_yes / 1,.9 / 1,.4 / 0,.45 / 0,.1",
    "tidymodels": "id,.pred_Yes,.pred_No,.row,.pred_class,truth / Fold1,.9,.1,1,Yes,Yes / Fold1,.4,.6,2,No,Yes / Fold2,.45,.55,3,No,No / Fold2,.1,.9,4,No,No",
    "caret": "pred,obs,M,R,rowIndex,Resample / M,M,.9,.1,4,F1 / R,M,.4,.6,3,F1 / R,R,.45,.55,2,F2 / R,R,.1,.9,1,F2",
    "yardstick": "truth,Class1,Class2 / Class1,.9,.1 / Class1,.4,.6 / Class2,.45,.55 / Class2,.1,.9",
    "Spark, as text": 'label,rawPrediction,probability,prediction / 1.0,"[-2,2]","[0.1,0.9]",1.0 / 1.0,"[1,-1]","[0.6,0.4]",0.0 / 0.0,"[1,-1]","[0.55,0.45]",0.0 / 0.0,"[2,-2]","[0.9,0.1]",0.0',
    "Hugging Face": 'label_ids,predictions / 1,"[0, 3]" / 1,"[5, 4]" / 0,"[0.5, 0]" / 0,"[9, 6]"',
    "Keras": "label,prediction / 1,[0.9] / 1,[0.4] / 0,[0.45] / 0,[0.1]",
    "margins": "y_true,decision_function / 1,2 / 1,-1 / 0,-.5 / 0,-3",
    "one class's column": "y_true,proba_ok / bad,.1 / bad,.6 / ok,.55 / ok,.9",
    "numpy.savetxt": "y_true,y_score / 1.0e+00,9e-01 / 1.0e+00,4e-01 / 0.0e+00,4.5e-01 / 0.0e+00,1e-01",
    "features called 0 and 1": "0,1,y_true,y_score / .2,.8,1,.9 / 3,4,1,.4 / 5,6,0,.45 / 7,8,0,.1",
}


@pytest.mark.parametrize("layout", BINARY)
def test_two_classes(layout):
    found = values(write(BINARY[layout]))
    assert (found["roc_auc"], found["accuracy"]) == (0.75, 0.75)


MULTICLASS = {
    "out of order": "y_true,red,green,blue / red,.7,.2,.1 / blue,.1,.2,.7 / green,.6,.3,.1",
    "another letter case": "truth,proba_Red,proba_Green,proba_Blue / red,.7,.2,.1 / blue,.1,.2,.7 / green,.6,.3,.1",
    "R's names": "obs,a.b,c.d,e.f / a b,.7,.2,.1 / e-f,.1,.2,.7 / c d,.6,.3,.1",
    "a suffix": "y_true,a_prob,b_prob,c_prob / a,.7,.2,.1 / c,.1,.2,.7 / b,.6,.3,.1",
    "brackets": "y_true,P(a),P(b),P(c) / a,.7,.2,.1 / c,.1,.2,.7 / b,.6,.3,.1",
    "numbers out of order": "y_true,p2,p0,p1 / 2,.7,.2,.1 / 1,.1,.2,.7 / 0,.6,.3,.1",
    "by position": "target,prediction_x,prediction_y,prediction_z / 0,.7,.2,.1 / 2,.1,.2,.7 / 1,.6,.3,.1",
    "vectors": "label,probabilities / 0,[0.7 0.2 0.1] / 2,[0.1 0.2 0.7] / 1,[0.6 0.3 0.1]",
    "a class without rows": "y_true,p_a,p_b,p_c,p_d / a,.7,.1,.1,.1 / c,.1,.1,.7,.1 / b,.5,.3,.1,.1",
    "a bare class without rows": "y_true,a,b,c,d / a,.7,.1,.1,.1 / c,.1,.1,.7,.1 / b,.1,.3,.1,.5",
}


@pytest.mark.parametrize("layout", MULTICLASS)
def test_many_classes(layout):
    found = values(write(MULTICLASS[layout]))
    assert (found["accuracy"], found["log_loss"]) == pytest.approx((2 / 3, 0.6391076))


def test_spark_vectors_in_parquet_parts():
    from pyarrow.parquet import write_table

    for part, (label, score) in enumerate([(1.0, 0.9), (1.0, 0.4), (0.0, 0.45), (0.0, 0.1)]):
        vector = {"type": 1, "size": None, "indices": None, "values": [1 - score, score]}
        write("", "spark/_SUCCESS")
        write_table(pa.table({"label": [label], "probability": [vector]}), f"spark/part-0000{part}-c000.snappy.parquet")
    (run,) = results("spark").runs
    assert (run.name, run.rows, run.metrics["roc_auc"].value) == ("spark", 4, 0.75)


def test_logits_get_a_softmax_only_where_the_name_says_so():
    table = {"label": [0, 1, 2], "logits": [[2.0, 0, 0], [0, 1, 0], [3, 0, 1]]}
    chances = (
        pd.DataFrame(table["logits"]).rpow(2.718281828459045).pipe(lambda odds: odds.div(odds.sum(axis=1), axis=0))
    )
    assert values(table)["log_loss"] == pytest.approx(log_loss([0, 1, 2], chances))
    unnamed = values({"label": table["label"], "scores": table["logits"]})
    assert (unnamed["log_loss"], unnamed["roc_auc_macro"]) == (None, pytest.approx(2.5 / 3))


def test_regression_ignores_features_named_like_scores():
    path = write("score,Weight,price,price_pred / 1,2,1.5,2.5 / 2,3,2.5,2 / 3,4,4,4")
    assert values(path, truth="PRICE")["mae"] == 0.5


def test_a_named_model_does_not_borrow_another_s_columns():
    path = write("y_true,y_pred,y_score,other,other_score / 1,1,.9,0,.2 / 0,0,.1,0,.3")
    assert values(path, pred="other")["roc_auc"] is None
    assert values(path, score="other_score")["accuracy"] == 0.5


def test_a_column_can_be_sliced_or_shown_and_keep_its_role():
    run = results(write("label,y_score,confidence / 1,.9,high / 0,.1,low"), slice="label", show="y_score").runs[0]
    assert (list(run.slices["label"]), run.metrics["roc_auc"].value) == (["0", "1"], 1)


def test_one_column_for_each_model():
    path = write("y_true,old,new / 1,0.4,0.9 / 0,0.6,0.2 / 1,0.7,0.8")
    for flag in ("pred", "score"):
        assert evalreport.evaluate(path, **{flag: ["old", "new"]}).scorecard["roc_auc"][:2].to_dict() == {
            "old": 0.5,
            "new": 1,
        }


def test_models_stacked_in_one_table():
    path = write("model,id,y_true,y_pred / z,1,1,0 / z,2,0,0 / a,2,0,0 / a,1,1,1")
    assert [(run.name, run.metrics["accuracy"].value) for run in results(path, run_column="model").runs] == [
        ("z", 0.5),
        ("a", 1),
    ]
    assert "--run-column" in refusal(path)


@pytest.mark.parametrize(
    ("submission", "solution"),
    [
        (
            "PassengerId,Survived / 3,0 / 1,1 / 2,1",
            "PassengerId,Survived,Usage / 1,1,Public / 2,0,Public / 3,0,Private",
        ),
        ("id,target / c,0.1 / a,0.8 / b,0.6", "id,target / a,1 / b,0 / c,0"),
        ("file,label / c.png,dog / a.png,cat / b.png,cat", "file,species / a.png,cat / b.png,dog / c.png,dog"),
        ("1 / 1 / 0", "1 / 0 / 0"),
        ("cat / cat / dog", "cat / dog / dog"),
        ("other / target / target", "y_true / other / target / other"),
        ("y_pred / 1 / 1 / 0", "1 / 0 / 0"),
        ("0.8 / 0.6 / 0.1", "label / 1 / 0 / 0"),
        ("y_true,y_score / 1,0.8 / 0,0.6 / 0,0.1", "y_true,region / 1,x / 0,y / 0,y"),
    ],
)
def test_the_truth_kept_apart(submission, solution):
    run = results(write(submission), labels=write(solution, "solution.csv")).runs[0]
    assert (run.rows, run.metrics["accuracy"].value) == (3, pytest.approx(2 / 3))


def test_the_labels_other_columns_serve_as_slices_and_weights():
    labels = write("id,y_true,region,w / 1,1,north,3 / 2,0,south,1", "labels.csv")
    run = results(write("id,y_pred / 2,1 / 1,1 / 9,0"), labels=labels, slice="region", weight="w").runs[0]
    assert (run.metrics["accuracy"].value, list(run.slices["region"]), run.rows_without_truth) == (
        0.75,
        ["north", "south"],
        1,
    )


@pytest.mark.parametrize(
    ("submission", "solution", "says"),
    [
        ("id,y_pred / 1,1", "id,y_true / 1,1 / 2,0", "line 3: '2' in column 'id' has no prediction"),
        ("1 / 0", "1 / 0 / 0", "has 2 rows but solution.csv (--labels) has 3"),
        ("y_true,y_score / 1,.5 / 1,.2", "y_true / 1 / 0", "differs from the truth in solution.csv"),
        ("eel / cat / cat", "eel / cat / cat", "'eel' could be a header or a label"),
    ],
)
def test_labels_that_do_not_fit(submission, solution, says):
    assert says in refusal(write(submission), labels=write(solution, "solution.csv"))


TRUTH, CHANCES = [0, 1] * 10, [0.1, 0.9] * 10


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ({"y_true": TRUTH, "y_score": CHANCES, "score_1": range(20), "score": range(20)}, {}),
        ({"y_true": TRUTH, "proba_0": CHANCES[::-1], "proba_1": CHANCES}, {"score": "proba_0"}),
        ({"y_true": TRUTH, "proba_0": [90, 10] * 10, "proba_1": [10, 90] * 10}, {"threshold": 0.5}),
        ({"y_true": TRUTH, "label": TRUTH, "score": [0.9, 0.8, 0.7, 0.95] * 5}, {}),
        ({"y_true": TRUTH, "y_pred": TRUTH, "sure": [0.9, 0.8, 0.7, 0.95] * 5}, {"confidence": "sure"}),
        (
            {"y_true": TRUTH, "label": ["LABEL_0", "LABEL_1"] * 10, "score": [0.9, 0.8, 0.7, 0.95] * 5},
            {"class_names": "0=LABEL_0,1=LABEL_1"},
        ),
    ],
)
def test_a_perfect_model_in_a_confusing_table(table, options):
    found = values(table, **options)
    assert (found["roc_auc"], found["accuracy"]) == (1, 1)


@pytest.mark.parametrize(
    ("table", "options", "says"),
    [
        ({"y_true": [0, 1, 2], **{f"pred_{model}": [0, 1, 2] for model in "123"}}, {}, "--pred"),
        ({"y_true": TRUTH, "pred_1": CHANCES, "pred_2": CHANCES}, {}, "--pred"),
        ({"y_true": TRUTH, "label": ["NEG", "POS"] * 10, "score": [0.9, 0.8, 0.7, 0.95] * 5}, {}, "--class-names"),
        ({"y_true": TRUTH, "y_pred": TRUTH, "new": [0.2, 0.3, 0.8, 0.7] * 5}, {"score": "new"}, "does not follow"),
        ({"y_true": TRUTH, "logit": [-3, 3] * 10}, {"threshold": 0}, "off the scale"),
        ({"y_true": TRUTH, "y_score": [10, 90] * 10}, {"threshold": 50, "positive": 0}, "from -90 to -10"),
        ({"y_true": TRUTH, "y_score": CHANCES}, {"threshold": 17}, "from 0 to 1"),
        ({"y_true": [-1, 1] * 10, "y_pred": TRUTH}, {}, "another way to write"),
        ({"y_true": ["01", "02", "10"], "y_pred": [1, 2, 10]}, {}, "--class-names 1=01,2=02"),
        ({"y_true": [1, 2] * 10, "y_pred": TRUTH}, {"class_names": "0=1,1=2"}, "another's name"),
        ({"y_true": ["N/A", "N/A", *TRUTH[:8]], "y_pred": TRUTH[:10]}, {}, "word among numbers"),
    ],
)
def test_a_table_with_two_readings_is_refused(table, options, says):
    assert says in refusal(table, **options)


ANSWERS = pd.DataFrame({"id": [3, 2, 1, 0], "y_pred": [1, 1, 0, 0]})
SOLUTION = pd.DataFrame({"id": [0, 1, 2, 3], "y_true": [0, 0, 1, 1]})


@pytest.mark.parametrize(
    ("answers", "labels", "options"),
    [
        (ANSWERS, SOLUTION, {"group": "id"}),
        (ANSWERS, SOLUTION.set_index("id")["y_true"], {}),
        (ANSWERS, SOLUTION.rename(columns={"id": "customer_id"}), {}),
        (*(each.rename(columns={"id": "file"}).iloc[:, ::-1] for each in (ANSWERS, SOLUTION)), {}),
        (ANSWERS.assign(y_true=None), SOLUTION, {}),
        (ANSWERS.assign(id=["3.0", "2.0", "1.0", "0.0"]), SOLUTION, {}),
        (ANSWERS.assign(w=1, y_pred=[1, 1, 0, 1]), SOLUTION.assign(w=[0, 1, 1, 1]), {"weight": "w"}),
        ({"model": [0, 0, 1, 1]}, SOLUTION["y_true"].to_numpy(), {}),
    ],
)
def test_labels_are_joined_by_whatever_names_the_rows(answers, labels, options):
    assert values(answers, labels=labels, **options)["accuracy"] == 1


def test_labels_in_another_order_are_not_joined_by_row():
    answers, labels = (
        {"patient_id": ids, name: [1, 1, 0]} for ids, name in (([1, 1, 2], "y_pred"), ([2, 1, 1], "y_true"))
    )
    assert "cannot be joined by row order" in refusal(answers, labels=labels)
