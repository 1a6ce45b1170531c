"""Following a refusal gives the right value, and tables that have one reading need no advice."""

import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from evalreport.options import flag_of
from tests.helpers import binary, codes, refusal, results, values, write

BASE = binary()
TRUTH, LABELS, CHANCES = (BASE[name].to_numpy() for name in ("y_true", "y_pred", "y_score"))
SURE = np.maximum(CHANCES, 1 - CHANCES)
ACCURACY, AUC = ("accuracy", metrics.accuracy_score(TRUTH, LABELS)), ("roc_auc", metrics.roc_auc_score(TRUTH, CHANCES))
WORDS, ROUGH = np.array(["well", "ill"]), 1.3 * CHANCES - 0.15
CODES = ["1.1", "1.10", "1.2", "2.1"] * 10

# The table, the options at first, those that the message advises, and the value that they must give.
CASES = {
    "no truth": ({"sick": TRUTH, "y_pred": LABELS}, {}, {"truth": "sick"}, ACCURACY),
    "no prediction": ({"y_true": TRUTH, "mine": LABELS}, {}, {"pred": "mine"}, ACCURACY),
    "no name": (pd.DataFrame({"y_true": TRUTH, "": LABELS}), {}, {"pred": "Unnamed: 1"}, ACCURACY),
    "two truths": ({"target": TRUTH, "label": LABELS, "y_pred": LABELS}, {}, {"truth": "target"}, ACCURACY),
    "signs for 0 and 1": ({"y_true": TRUTH, "y_pred": 2 * LABELS - 1}, {}, {"class_names": "0=-1"}, ACCURACY),
    "0 and 1 for signs": ({"y_true": 2 * TRUTH - 1, "y_pred": LABELS}, {}, {"class_names": "0=-1"}, ACCURACY),
    "a full stop": (
        {"y_true": WORDS[TRUTH], "y_pred": np.array(["Well.", "ill"])[LABELS]},
        {},
        {"class_names": "Well.=well"},
        ACCURACY,
    ),
    "letter case": (
        {"y_true": WORDS[TRUTH], "y_pred": np.array(["well", "Ill"])[LABELS]},
        {},
        {"class_names": "Ill=ill"},
        ACCURACY,
    ),
    "an equals sign in the labels": (
        {"y_true": np.array(["<=50K.", ">50K."])[TRUTH], "y_pred": np.array(["<=50K", ">50K"])[LABELS]},
        {},
        {"class_names": "<=50K=<=50K.,>50K=>50K."},
        ACCURACY,
    ),
    "leading zeros": (
        {"y_true": ["01", "02", "10"], "y_pred": [1, 2, 2]},
        {},
        {"class_names": "1=01,2=02"},
        ("accuracy", 2 / 3),
    ),
    "a confidence as the score": (
        {"y_true": TRUTH, "y_pred": LABELS, "sure": SURE},
        {"score": "sure"},
        {"confidence": "sure", "score": None},
        AUC,
    ),
    "a score called confidence": ({"y_true": TRUTH, "confidence": CHANCES}, {}, {"score": "confidence"}, AUC),
    "the other class's score": ({"y_true": WORDS[TRUTH], "y_score": 1 - CHANCES}, {}, {"score_of": "well"}, AUC),
    "a rough probability": ({"y_true": TRUTH, "prediction": ROUGH}, {}, {"threshold": 0.5}, ACCURACY),
    "a regressor": (
        {"y_true": TRUTH, "prediction": ROUGH},
        {},
        {"task": "regression"},
        ("mae", np.abs(TRUTH - ROUGH).mean()),
    ),
    "two scores": ({"y_true": TRUTH, "y_pred": CHANCES, "probability": SURE}, {}, {"score": "y_pred"}, AUC),
    "two sets of columns": (
        {"y_true": TRUTH, "proba_0": 1 - CHANCES, "proba_1": CHANCES, "pred_0": SURE, "pred_1": 1 - SURE},
        {},
        {"proba": "proba_*"},
        AUC,
    ),
    "columns by position": (
        {"y_true": WORDS[TRUTH], "proba_0": 1 - CHANCES, "proba_1": CHANCES},
        {},
        {"class_names": ["well", "ill"]},
        AUC,
    ),
    "codes with last zeros": (
        {"y_true": CODES, "y_pred": ["1.10", "1.1", "1.2", "2.1"] * 10},
        {},
        {"task": "multiclass"},
        ("accuracy", 0.5),
    ),
    "a word among codes": (
        {"y_true": [0, 1, 2, 2], "y_pred": ["0", "1", "2", "none"]},
        {},
        {"task": "multiclass"},
        ("accuracy", 0.75),
    ),
    "codes from 0 for codes from 1": (
        {"y_true": [1, 2, 3, 3], "y_pred": [0, 1, 2, 2]},
        {},
        {"task": "multiclass"},
        ("accuracy", 0),
    ),
    "shifted codes": ({"y_true": [1, 2, 2, 1], "y_pred": [1, 3, 3, 1]}, {}, {"task": "multiclass"}, ("accuracy", 0.5)),
}


@pytest.mark.parametrize("case", CASES)
def test_following_the_advice_gives_the_right_value(case):
    table, options, advised, (key, expected) = CASES[case]
    message = refusal(table, **options)
    assert [name for name, value in advised.items() if value is not None and flag_of(name) not in message] == []
    if isinstance(pairs := advised.get("class_names"), str):
        assert f"--class-names {shlex.quote(pairs)}" in message
    assert values(table, **options | advised)[key] == pytest.approx(expected)


def near_and_wild(truth):
    random, size = np.random.default_rng(0), len(truth)
    near = (truth + random.choice([-1, 0, 0, 1], size)).clip(truth.min(), truth.max())
    wild = np.where(random.random(size) < 0.75, truth, random.permutation(truth))
    return {"near": {"y_true": truth, "y_pred": near}, "wild": {"y_true": truth, "y_pred": wild}}


@pytest.mark.parametrize("truth", [np.arange(2000) % 5 + 1, np.random.default_rng(0).poisson(3, 2000)])
def test_ratings_and_counts_with_two_winners_need_the_task(truth):
    runs = near_and_wild(truth)
    assert "As classes, 'wild' is best; as measurements, 'near' is" in refusal(runs)
    assert [results(runs, task=task).ranking[0] for task in ("multiclass", "regression")] == ["wild", "near"]
    assert [results(runs, metric=key).task for key in ("accuracy", "mae")] == ["multiclass", "regression"]


def test_no_question_where_the_winner_is_the_same_or_misses_have_no_order():
    truth = np.arange(2000) % 10
    near = near_and_wild(truth)["near"]
    assert results({"near": near, "exact": {"y_true": truth, "y_pred": truth}}).task == "multiclass"
    far, anywhere = (
        {"y_true": truth, "y_pred": np.where(np.arange(2000) < wrong, guess, truth)}
        for wrong, guess in ((100, np.where(truth < 5, 9, 0)), (130, np.random.default_rng(0).permutation(truth)))
    )
    assert results({"far": far, "anywhere": anywhere}).task == "multiclass"


def test_a_classifier_on_a_truth_like_amounts_is_not_scored_as_a_regression():
    assert "--task multiclass" in refusal(near_and_wild(np.arange(3000) % 50 + 100)["wild"])


def test_many_values_that_are_missed_narrowly_are_not_scored_as_classes():
    assert "--task regression" in refusal(near_and_wild(np.arange(3000) % 100)["near"])


def test_many_values_that_are_missed_by_several_steps_are_not_scored_as_classes():
    truth = np.arange(3000) % 101
    rough = (truth + np.random.default_rng(0).normal(0, 18, 3000)).round().clip(0, 100)
    assert "--task regression" in refusal({"y_true": truth, "y_pred": rough})


def long_tailed(classes, exact):
    random, shares = np.random.default_rng(0), 1 / np.arange(1, classes + 1)
    truth, guesses = random.choice(classes, (2, 3000), p=shares / shares.sum())
    return {"y_true": truth, "y_pred": np.where(random.random(3000) < exact, truth, guesses)}


@pytest.mark.parametrize("classes", [50, 1000, 20_000])
def test_long_tailed_codes_are_classes_and_never_amounts(classes):
    table = long_tailed(classes, 0.6)
    assert values(table)["accuracy"] == pytest.approx(metrics.accuracy_score(*table.values()))
    assert "--task multiclass" in refusal(long_tailed(classes, 0))


def test_long_tailed_counts_are_amounts():
    truth = long_tailed(1000, 0)["y_true"]
    near = (truth * np.random.default_rng(1).lognormal(0, 0.3, 3000)).round()
    assert values({"y_true": truth, "y_pred": near})["mae"] == pytest.approx(np.abs(truth - near).mean())


def test_ratings_read_as_classes_name_the_other_reading():
    runs = near_and_wild(np.random.default_rng(0).integers(1, 6, 2000))
    assert "as 5 classes (`--task regression`" in results(runs["near"]).read_as
    assert "--task" not in results(runs["wild"]).read_as + results(runs["near"], task="multiclass").read_as


def test_more_classes_than_rows_need_no_question():
    assert results(near_and_wild(np.random.default_rng(0).integers(1000, size=300))["wild"]).task == "multiclass"


def test_a_rating_called_confidence_is_left_unused():
    table = {"y_true": TRUTH, "y_pred": LABELS, "confidence": np.arange(len(TRUTH)) % 5 + 1}
    assert "not used: `confidence`" in results(table).read_as


@pytest.mark.parametrize("names", [("P_BAD1", "P_BAD0"), ("proba_y_1", "proba_y_0")])
def test_numbered_class_columns_go_by_their_numbers(names):
    table = {"y_true": TRUTH, names[0]: CHANCES, names[1]: 1 - CHANCES}
    assert values(table)["roc_auc"] == pytest.approx(AUC[1])


def test_y_score_is_a_score_though_no_row_is_called_positive():
    table = {"y_true": TRUTH, "y_pred": 0 * LABELS, "y_score": 0.5 + CHANCES / 2}
    assert values(table)["roc_auc"] == pytest.approx(AUC[1])


def test_a_named_score_is_never_a_confidence():
    score = 0.5 + CHANCES / 2
    table = {"y_true": TRUTH, "y_pred": score > np.resize([0.74, 0.76], len(score)), "y_score": score}
    assert values(table, score="y_score")["roc_auc"] == pytest.approx(AUC[1])


@pytest.mark.parametrize("abstention", ["-1", "2", "unsure"])
def test_an_abstention_is_wrong_and_not_positive(abstention):
    said = np.where(np.arange(len(TRUTH)) % 5, LABELS.astype(str), abstention)
    found = values({"y_true": TRUTH, "y_pred": said})
    assert found["f1"] == pytest.approx(metrics.f1_score(TRUTH, said == "1"))
    assert found["accuracy"] == pytest.approx((said == TRUTH.astype(str)).mean())


def test_the_ignore_index_leaves_rows_out_unless_it_is_an_amount():
    table = {"label": [0, 1, 2, -100, -100], "prediction": [0, 1, 1, 2, -100]}
    assert (values(table)["accuracy"], "rows_dropped" in codes(table)) == (pytest.approx(2 / 3), True)
    assert results(table, task="regression").runs[0].rows == 5
    assert results({"y_true": [-100, -3, 8], "y_pred": [-90.5, 0, 7]}).runs[0].rows == 3


def test_one_hot_rows_and_lists_of_one_are_labels():
    one_hot = write('y_true,y_pred / "[1, 0, 0]","[1, 0, 0]" / "[0, 0, 1]","[0, 1, 0]"')
    found = values(one_hot)
    assert (found["accuracy"], found["log_loss"]) == (0.5, None)
    assert values(write("y_true,y_pred / [0],[0] / [2],[1] / [1],[1] / [2],[2]"))["accuracy"] == 0.75


def test_several_spellings_merge_into_one_class():
    table = {"y_true": ["no", "yes", "no", "yes"], "y_pred": ["No.", "yes", "nope", "no"]}
    report = results(table, class_names="No.=no,nope=no")
    assert (report.positive_label, report.runs[0].metrics["accuracy"].value) == ("yes", 0.75)


def test_the_reading_is_said_with_what_it_left_unused():
    said = results(BASE.assign(confidence_score=SURE, sample_weight=1, age=3, fold=TRUTH)).read_as
    assert "truth `y_true`, prediction `y_pred`, score `y_score`, positive class 1" in said
    assert said.endswith("class 1; not used: `confidence_score`, `sample_weight` and `fold`")


def test_scores_without_a_truth_may_be_grades():
    assert "--grade" in refusal({"id": [1, 2], "score": [0.5, 0.7]})
