from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import evalreport
from tests.helpers import binary, refusal, values


def test_the_scorecard():
    table = binary()
    scorecard = evalreport.evaluate({"old": table, "new": binary(gap=3, model=1)}).scorecard
    assert list(scorecard.index) == ["old", "new", "most_frequent", "stratified", "uniform", "prior", "constant"]
    assert scorecard.loc["old", "roc_auc"] == pytest.approx(roc_auc_score(table["y_true"], table["y_score"]))
    assert scorecard.loc["old", "f1_low"] < scorecard.loc["old", "f1"] < scorecard.loc["old", "f1_high"]
    assert scorecard["verdict"][:2].tolist() == ["reference", "better"]


def test_the_caller_s_table_is_left_alone():
    table = binary().assign(weight=2.0)
    before = table.copy()
    evalreport.evaluate(table, weight="weight", positive=0).to_html()
    pd.testing.assert_frame_equal(table, before)


def test_predictions_keep_class_names_and_match_rows_by_position():
    truth = pd.Series(["b", "a", "c"], index=[9, 3, 5])
    scores = np.array([[0.1, 0.2, 0.7], [0.1, 0.8, 0.1], [0.6, 0.2, 0.2]])
    table = evalreport.predictions(truth, y_score=scores, classes=["c", "a", "b"], region=pd.Series(list("xyz")))
    assert table.to_dict("list") == {
        "y_true": ["b", "a", "c"],
        "proba_c": [0.1, 0.1, 0.6],
        "proba_a": [0.2, 0.8, 0.2],
        "proba_b": [0.7, 0.1, 0.2],
        "region": ["x", "y", "z"],
    }
    assert values(table)["accuracy"] == 1


@pytest.mark.parametrize("scores", [[0.1, 0.8, 0.9], [-2, 1, 3]])
@pytest.mark.parametrize("classes", [["fraud", "legit"], [True, False], [" a b", "-c"], [2.0, -1.0]])
def test_a_lone_score_belongs_to_the_second_class(classes, scores):
    table = evalreport.predictions([classes[0], classes[1], classes[1]], y_score=scores, classes=classes)
    assert (values(table)["roc_auc"], values(table)["accuracy"]) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [({}, "needs y_pred"), ({"y_pred": [1]}, "one length"), ({"y_score": np.eye(2), "classes": "abc"}, "3 classes")],
)
def test_predictions_that_do_not_fit(arguments, says):
    with pytest.raises(evalreport.EvalReportError, match=says):
        evalreport.predictions([1, 0], **arguments)


def test_a_mistyped_option_or_source():
    assert "Did you mean 'positive'?" in refusal(binary(), postive=1)
    assert "run 1 is a int" in refusal(3)
    assert "evalreport.predictions(" in refusal(np.ones(3), np.ones(3))
    assert "evalreport.predictions(" in refusal(y_true=[1], y_pred=[1])


def test_the_options_that_deliver_a_report_work_as_in_the_command(capsys, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    report = evalreport.evaluate(binary(), output="a.json")
    assert capsys.readouterr().out == ""
    evalreport.load("a.json", output="a.html", print="json", open=True)
    assert (capsys.readouterr().out, opened) == (report.to_json(), [Path("a.html").resolve().as_uri()])
    assert "no page to open" in refusal(binary(), open=True)
