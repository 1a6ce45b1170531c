"""Every way to write sets of labels gives one result, and single labels stay single."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from sklearn import metrics

import evalreport
from tests.helpers import refusal, results, values
from tests.tasks.test_multilabel import NAMES, listed, tagged, wide

TRUTH, SCORES = tagged(300)
PREDICTED = SCORES >= 0.5
F1 = approx(metrics.f1_score(TRUTH, PREDICTED, average="macro"), abs=1e-9)
AUC = approx(metrics.roc_auc_score(TRUTH, SCORES), abs=1e-9)
CODES = list(range(len(NAMES)))

WAYS = {
    "lists": list,
    "tuples": tuple,
    "sets": lambda labels: "{" + ", ".join(map(repr, labels)) + "}" if labels else "set()",
    "numpy": lambda labels: str(np.array(labels)),
    "unquoted": lambda labels: f"[{', '.join(map(str, labels))}]",
    "bars": lambda labels: "|".join(map(str, labels)),
    "commas": lambda labels: ", ".join(map(str, labels)),
    "tight commas": lambda labels: ",".join(map(str, labels)),
    "semicolons": lambda labels: ";".join(map(str, labels)) or None,
    "spaces": lambda labels: " ".join(map(str, reversed(labels))),
}


def saved(table, name):
    table.to_csv(name, index=False) if name.endswith(".csv") else table.to_parquet(name)
    return name


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("labels", [NAMES, CODES], ids=["words", "codes"])
@pytest.mark.parametrize("way", WAYS)
def test_sets_in_one_column(way, labels, name):
    sides = {"y_true": TRUTH, "y_pred": PREDICTED}
    table = pd.DataFrame({side: list(map(WAYS[way], listed(mask, labels))) for side, mask in sides.items()})
    found = results(saved(table.assign(id=range(300)), name))
    assert (found.task, found.leader.rows, found.leader.metrics["f1_macro"].value) == ("multilabel", 300, F1)


def test_each_side_has_its_own_form():
    truth, predicted = listed(TRUTH), listed(PREDICTED)
    for true, said in [("lists", "spaces"), ("bars", "commas"), ("semicolons", "tuples")]:
        table = {"y_true": list(map(WAYS[true], truth)), "y_pred": list(map(WAYS[said], predicted))}
        assert values(table)["f1_macro"] == F1


@pytest.mark.parametrize(
    "forms",
    [("{}_true", "{}_pred", "{}_score"), ("y_true_{}", "y_pred_{}", "y_score_{}"), ("{}", "pred_{}", "{}_prob")],
)
@pytest.mark.parametrize("as_flag", [int, bool, float])
def test_a_column_for_each_label(forms, as_flag):
    sides = zip(forms, (TRUTH.astype(as_flag), PREDICTED.astype(as_flag), SCORES), strict=True)
    table = pd.DataFrame({form.format(name): side[:, at] for form, side in sides for at, name in enumerate(NAMES)})
    found = values(saved(table[table.columns[::-1]], "a.csv"))
    assert (found["f1_macro"], found["roc_auc_macro"]) == (F1, AUC)


def test_lists_beside_a_score_for_each_label():
    found = values(wide(TRUTH, SCORES).filter(like="score").assign(labels=listed(TRUTH)))
    assert (found["f1_macro"], found["roc_auc_macro"]) == (F1, AUC)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_vectors(name):
    table = pd.DataFrame({"y_true": (TRUTH * 1).tolist(), "y_pred": (PREDICTED * 1.0).tolist()})
    found = values(saved(table.assign(y_score=SCORES.tolist()), name))
    assert (found["f1_macro"], found["roc_auc_macro"]) == (F1, AUC)


@pytest.mark.parametrize("said", [PREDICTED, PREDICTED * 1, SCORES, np.log(SCORES / (1 - SCORES))])
def test_matrices_in_two_files(said):
    np.save("truth.npy", TRUTH)
    np.save("model.npy", said)
    run = results("model.npy", labels="truth.npy", class_names=dict(enumerate(NAMES))).leader
    assert run.metrics["f1_macro"].value == F1 and list(run.classes) == NAMES


@pytest.mark.parametrize("said", [PREDICTED * 1, SCORES])
def test_a_submission_is_joined_by_id_and_by_name(said):
    saved(pd.DataFrame(TRUTH * 1, columns=NAMES).assign(id=range(300), text="words"), "truth.csv")
    submission = pd.DataFrame(said, columns=NAMES).assign(id=range(300))
    saved(submission.iloc[::-1, ::-1], "a.csv")
    assert values("a.csv", labels="truth.csv")["f1_macro"] == F1


def test_runs_in_other_layouts_and_orders_are_paired():
    lists = pd.DataFrame({"id": range(300), "y_true": listed(TRUTH), "y_pred": listed(PREDICTED)})
    found = results({"lists": lists[::-1], "wide": wide(TRUTH, SCORES).assign(id=range(300))}, metric="f1_macro")
    assert next(each for each in found.comparisons if each.metric == "f1_macro").difference == 0
    lists.at[7, "y_true"] = ["joy", "fear", "anger", "grief"]
    assert "anger|fear|grief|joy" in refusal({"lists": lists, "wide": wide(TRUTH, SCORES).assign(id=range(300))})


def test_the_reading_is_the_truths():
    truth = list(map("|".join, listed(TRUTH)))
    for said in ([""] * 300, [None] * 300, ["joy"] * 300, truth):
        assert results({"y_true": truth, "y_pred": said}).task == "multilabel"


def test_labels_that_never_stand_alone():
    weather = np.random.default_rng(0).choice(["clear", "haze"], 300)
    truth = [" ".join(sorted([sky, "land", *labels])) for sky, labels in zip(weather, listed(TRUTH), strict=True)]
    assert len(results({"y_true": truth, "y_pred": truth}).leader.classes) == len(NAMES) + 3


@pytest.mark.parametrize(
    "classes",
    [
        ["cat", "dog", "bird"],
        ["Paris, TX", "Portland, OR", "Portland, ME", "Salem, OR", "Paris"],
        ["tench, Tinca tinca", "crane", "goldfish, Carassius auratus"],
        ["very good", "good", "neutral", "bad", "very bad"],
        ["strongly agree", "agree", "neither agree nor disagree", "disagree", "strongly disagree"],
        ["science fiction", "science", "fiction"],
        ["red car", "blue car", "red bus", "blue bus", "red van", "blue van"],
        ["card lost", "lost pin", "card not working", "pin not working", "new card"],
        ["(none)", "cat", "dog"],
        ["(a) yes", "(b) no", "(c) maybe"],
    ],
)
def test_single_labels_stay_single(classes):
    found = results(saved(pd.DataFrame({"y_true": classes * 9, "y_pred": classes[::-1] * 9}), "a.csv"))
    assert (found.task, set(found.class_rows)) == ("multiclass", set(classes))


def test_decimal_commas_are_numbers():
    assert (
        results({"y_true": ["1,5", "2,5", "1", "2", "5"] * 9, "y_pred": [1.2, 2.2, 1.1, 2.7, 4.1] * 9}).task
        == "regression"
    )


def test_paths_are_asked_about():
    table = {"y_true": ["pet|cat", "pet|dog", "wild|fox"] * 9, "y_pred": ["pet|cat", "pet|cat", "wild|fox"] * 9}
    assert "--task multilabel or --task multiclass" in refusal(table)
    assert values(table, task="multiclass")["accuracy"] == approx(2 / 3)
    assert values(table, task="multilabel")["recall_micro"] == approx(5 / 6)


def test_one_hot_rows_stay_multiclass():
    shares = SCORES / SCORES.sum(axis=1, keepdims=True)
    truth = np.arange(300) % len(NAMES)
    one_hot, accuracy = np.eye(len(NAMES), dtype=int), approx((shares.argmax(axis=1) == truth).mean())
    assert values({"y_true": one_hot[truth], "y_pred": shares})["accuracy"] == accuracy
    assert values(wide(one_hot[truth], shares))["accuracy"] == accuracy
    assert values(evalreport.predictions(one_hot[truth], one_hot[shares.argmax(axis=1)]))["accuracy"] == accuracy
    cut = evalreport.predictions(one_hot[truth], PREDICTED)
    assert "--task multilabel" in refusal(cut) and results(cut, task="multilabel").task == "multilabel"


def test_one_label_can_be_named():
    assert results(wide(TRUTH, SCORES), truth="joy_true", score="joy_score").task == "binary"


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ({"y_true": [["O", "O", "B"], ["O", "O"]], "y_pred": [["O", "B", "B"], ["O", "O"]]}, "Entity spans"),
        ({"y_true": [[[0, 4]], [[1, 2], [3, 5]]], "y_pred": [[[0, 4]], []]}, "Entity spans"),
        ({"y_true": [[0.5, 1.5], [2.5, 0.1]], "y_pred": [[0.5, 1.5], [2.5, 0.1]]}, "one value for each row"),
        ({"y_true": TRUTH, "y_pred": PREDICTED[:, :3]}, "has 3 labels, but the truth has 4"),
        ({"y_true": TRUTH, "y_pred": SCORES[:, :3]}, "has 3 labels, but the truth has 4"),
        ({"y_true": listed(TRUTH), "y_score": SCORES}, "--class-names 0="),
        ({"y_true": listed(TRUTH), "y_pred": PREDICTED}, "--class-names 0="),
        ({"y_true": listed(TRUTH), "y_pred": [None, *listed(PREDICTED)[1:]]}, "--drop-missing"),
        ({"y_true": listed(TRUTH), "y_pred": listed(PREDICTED, ["Anger", *NAMES[1:]])}, "letter case"),
        ({"y_true": listed(TRUTH), "answer": listed(PREDICTED)}, "--pred"),
        (wide(TRUTH, SCORES).drop(columns="joy_score"), "none for 'joy'"),
        (wide(TRUTH, SCORES).assign(joy_true=[0, 1, 2] * 100), "row 3: '2' in column 'joy_true'"),
        (wide(TRUTH, SCORES).assign(joy_score=[0.1, 0.2, None] * 100), "--drop-missing"),
    ],
)
def test_refusals(table, words):
    assert words in refusal(table)


def test_the_order_of_scores_can_be_given():
    found = values({"y_true": listed(TRUTH), "y_score": SCORES}, class_names=dict(enumerate(NAMES)))
    assert (found["f1_macro"], found["roc_auc_macro"]) == (F1, AUC)


def test_a_row_without_a_truth_is_left_out():
    for table in (
        wide(TRUTH, SCORES).assign(joy_true=[None, *TRUTH[1:, NAMES.index("joy")] * 1]),
        {"y_true": [None, *listed(TRUTH)[1:]], "y_pred": listed(PREDICTED)},
    ):
        run = results(table).leader
        assert run.rows_without_truth == 1
        assert run.metrics["f1_macro"].value == approx(metrics.f1_score(TRUTH[1:], PREDICTED[1:], average="macro"))


@pytest.mark.parametrize(
    "arguments",
    [
        (TRUTH, PREDICTED, SCORES),
        (sparse.csr_array(TRUTH), sparse.csr_matrix(PREDICTED), SCORES),
        ((TRUTH * 1).tolist(), None, [np.column_stack([1 - each, each]) for each in SCORES.T]),
        (pd.DataFrame(TRUTH, columns=NAMES), None, pd.DataFrame(SCORES, columns=NAMES)[NAMES[::-1]]),
        (listed(TRUTH), list(map(set, listed(PREDICTED))), SCORES),
    ],
)
def test_predictions_takes_matrices_and_lists(arguments):
    run = results(evalreport.predictions(*arguments, classes=NAMES)).leader
    assert (run.metrics["f1_macro"].value, run.metrics["roc_auc_macro"].value, list(run.classes)) == (F1, AUC, NAMES)


def test_false_alarms_count_for_a_label_that_no_row_has():
    truth = TRUTH & [True, True, False, True]
    run = results(wide(truth, SCORES).filter(like="score").assign(y_true=listed(truth))).leader
    assert run.unknown_labels == ["grief"]
    assert run.metrics["hamming_loss"].value == approx(metrics.hamming_loss(truth, PREDICTED))


def test_a_line_of_empty_cells_is_a_row_without_labels():
    table = pd.DataFrame({"y_true": map("|".join, listed(TRUTH)), "y_pred": map("|".join, listed(PREDICTED))})
    run = results(saved(table, "a.csv")).leader
    assert (run.rows, run.metrics["exact_match"].value) == (300, approx(metrics.accuracy_score(TRUTH, PREDICTED)))
    with Path(saved(table.assign(id=range(300)), "a.csv")).open("a") as file:
        file.write(",,\n")  # beside an id, it is only a spreadsheet's leftover
    assert results("a.csv").leader.rows == 300


def test_files_of_one_joined_column():
    for name, mask in (("truth.csv", TRUTH), ("a.csv", PREDICTED)):
        saved(pd.DataFrame({"labels": [*map("|".join, listed(mask)), "joy"]}), name)
    assert values("a.csv", labels="truth.csv")["exact_match"] == approx(((TRUTH == PREDICTED).all(1).sum() + 1) / 301)


def test_a_bare_matrix_takes_the_names_of_the_other_file():
    for name, matrix in (("truth", TRUTH[:, ::-1] * 1), ("a", SCORES[:, ::-1])):
        np.save(f"{name}.npy", matrix)
        saved(pd.DataFrame(matrix, columns=NAMES[::-1]), f"{name}.csv")
    for run, truth in (("a.npy", "truth.csv"), ("a.csv", "truth.npy")):
        found = results(run, labels=truth).leader
        assert (found.metrics["f1_macro"].value, found.classes["joy"].rows) == (F1, TRUTH[:, 3].sum())


def test_a_submission_must_answer_every_label():
    truth, submission = pd.DataFrame(TRUTH * 1, columns=NAMES), pd.DataFrame(SCORES, columns=NAMES).drop(columns="joy")
    assert "none for 'joy'" in refusal(submission, labels=truth)
    assert list(results(submission, labels=truth, slice="joy").leader.classes) == NAMES[:3]


def test_pairs_of_codes_are_no_decimals():
    truth = ["1,2", "3", "2,3", "1", "2", ""] * 9
    assert results({"y_true": truth, "y_pred": truth[::-1]}).task == "multilabel"


@pytest.mark.parametrize("unsure", [-1, 0.5])
def test_a_label_with_unsure_rows_is_not_passed_over(unsure):
    truth = pd.DataFrame(TRUTH * 1.0, columns=NAMES)
    truth.iloc[7, 0] = unsure
    message = refusal(pd.DataFrame(SCORES, columns=NAMES), labels=truth)
    assert "row 8" in message and "neither 0 nor 1" in message


def test_a_matrix_without_a_header_is_asked_for_one():
    np.savetxt("truth.csv", TRUTH, fmt="%d", delimiter=",")
    assert "add one that names the columns" in refusal(pd.DataFrame(SCORES, columns=NAMES), labels="truth.csv")
