"""Models and runs whose output is nonsense are named and left out, like those that crash."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from evalreport.tracking.worker import Output
from tests.helpers import refusal, results
from tests.tracking.helpers import running

SCORE = np.random.default_rng(0).random(200)
TEST = pd.DataFrame({"feature": SCORE, "outcome": (SCORE + np.random.default_rng(1).normal(0, 0.3, 200) > 0.7) * 1})
OUTPUTS = {
    "fine": {"y_pred": SCORE},
    "constant": {"y_pred": np.zeros(200)},
    "diverged": {"y_pred": SCORE * np.nan},
    "patchy": {"y_pred": np.where(np.arange(200) < 3, np.inf, SCORE)},
    "words": {"y_pred": np.where(SCORE > 0.5, "reject", "accept")},
    "three classes": {"y_pred": np.c_[SCORE / 2, SCORE / 2, 1 - SCORE]},
    "embedding": {"a": SCORE, "b": SCORE * 3},
}


@pytest.fixture
def scored(database, connect, monkeypatch):
    def predict(self, local, title, uri):
        columns = OUTPUTS[title.removeprefix("model ").partition(" (")[0]]
        return Output({name: values.tolist() for name, values in columns.items()}, 1e-6, [])

    def options(*names):
        for name in names:
            with running(name):
                mlflow.log_text("", "model/MLmodel")
        return {"experiment": experiment, "data": TEST, "truth": "outcome"}

    monkeypatch.setattr("evalreport.tracking.scoring.Scorer._predict", predict)
    experiment = connect(database)
    return options


def test_each_is_named_with_its_cause_and_the_others_are_compared(scored):
    options = scored(*OUTPUTS)
    found = results(**options)
    assert [run.name for run in found.runs] == ["fine", "constant"]
    assert found.run("fine").metrics["roc_auc"].value == pytest.approx(roc_auc_score(TEST.outcome, SCORE))
    causes = ["on every row", "on 3 of 200 rows", "not among the true classes", "the 3 scores", "which column"]
    for message, name, cause in zip(found.failed, list(OUTPUTS)[2:], causes, strict=True):
        assert message.startswith(f"Could not score model {name} (")
        assert cause in message
    assert {run.name: run.rows for run in results(**options, drop_missing=True).runs} == dict.fromkeys(
        ["fine", "constant", "patchy"], 197
    )


@pytest.mark.parametrize("newest", ["diverged", "words"])
def test_a_gate_does_not_pass_on_an_older_model(scored, newest):
    assert "nothing was judged" in refusal(**scored("fine", newest), require="roc_auc>0.6")


def test_what_stops_every_model_is_said_once(scored):
    message = refusal(**scored("diverged", "fine", "constant"), positive="absent")
    assert "absent" in message
    assert "Could not score" not in message


def test_a_trial_that_logged_only_nan_is_left_out_with_its_splits(database, connect):
    experiment = connect(database)
    for name in ("fine", "diverged"):
        with running(name):
            table = pd.DataFrame({"y_true": TEST.outcome, "y_score": OUTPUTS[name]["y_pred"]})
            mlflow.log_text(table.to_csv(index=False, na_rep="nan"), "test.csv")
            mlflow.log_text(table.assign(y_score=SCORE).to_csv(index=False), "val.csv")
            mlflow.log_text(table.assign(y_score=np.nan).to_csv(index=False), "train.csv")
    found = results(experiment=experiment)
    assert [run.name for run in found.runs] == ["fine"]
    assert ["run diverged" in message for message in found.failed] == [True]
    assert "nothing was judged" in refusal(experiment=experiment, require="roc_auc>0.6")
