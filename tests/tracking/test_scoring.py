"""Real models of each flavour, logged to a real store and scored on a table."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import lightgbm
import mlflow
import numpy as np
import pandas as pd
import pytest
import xgboost
from mlflow.models import infer_signature
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, mean_absolute_error, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import evalreport
from evalreport.tracking.worker import ModelError, Output
from tests.helpers import refusal, results
from tests.tracking.helpers import log_model, run_alone, running, snapshot

NUMBERS = ["age", "score", "y_pred"]  # features may be named like a model's output


def cases(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"age": rng.integers(20, 70, 300), "score": rng.random(300), "y_pred": rng.random(300)})
    table["kind"] = rng.choice(["car", "home", "study"], 300)
    table["amount"] = table.age / 20 + 3 * table.score + (table.kind == "home") + rng.normal(size=300)
    return table.assign(default=(table.amount > 4).astype(int), grade=pd.qcut(table.amount, 3, labels=False))


TRAIN, TEST = cases(0), cases(1)


def pyfunc(name, function, **settings):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return function(model_input)

    with running(name):
        return log_model(mlflow.pyfunc, python_model=Model(), **settings)


def logged(name, flavour, model, example=None, **settings):
    with running(name):
        signature = False if example is None else infer_signature(example)
        return log_model(flavour, model, signature=signature, **settings)


def by_run(found, key):
    return {run.name: run.metrics[key].value for run in found.runs}


def test_each_flavour_gives_its_probabilities_and_the_store_is_untouched(connect, tmp_path):
    experiment = connect(f"sqlite:///{tmp_path}/mlflow.db")
    x, y, test = TRAIN[NUMBERS], TRAIN.default, TEST[NUMBERS]
    mixed, mixed_test = (each[[*NUMBERS, "kind"]].astype({"kind": "category"}) for each in (TRAIN, TEST))
    logistic, on_array, margin = LogisticRegression().fit(x, y), LogisticRegression().fit(x.values, y), LinearSVC()
    boosted = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1).fit(mixed, y)
    light = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(mixed, y)
    booster = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(x, y), 5)
    logged("logistic", mlflow.sklearn, logistic, x.astype(float))
    logged("unsigned", mlflow.sklearn, logistic)
    logged("on array", mlflow.sklearn, on_array, x.values)
    logged("margin", mlflow.sklearn, margin.fit(x, y), x)
    logged("xgboost", mlflow.xgboost, boosted)
    logged("xgboost booster", mlflow.xgboost, booster, x)
    logged("lightgbm", mlflow.lightgbm, light)
    logged("lightgbm booster", mlflow.lightgbm, light.booster_)
    pyfunc("frame", lambda rows: pd.DataFrame({"prediction": (rows.score > 0.5) * 1, "probability": rows.score}))
    pyfunc("matrix", lambda rows: np.c_[rows.score, 1 - rows.score])
    pyfunc("peeking", lambda rows: rows.get("default", rows.y_pred))
    pyfunc("traced", lambda rows: mlflow.trace(lambda: rows.score)())
    with running("no model"):
        pass
    expected = {
        "logistic": logistic.predict_proba(test)[:, 1],
        "unsigned": logistic.predict_proba(test)[:, 1],
        "on array": on_array.predict_proba(test.values)[:, 1],
        "margin": margin.decision_function(test),
        "xgboost": boosted.predict_proba(mixed_test)[:, 1],
        "xgboost booster": booster.inplace_predict(test),
        "lightgbm": light.predict_proba(mixed_test)[:, 1],
        "lightgbm booster": light.predict_proba(mixed_test)[:, 1],
        "frame": TEST.score,
        "matrix": 1 - TEST.score,
        "peeking": TEST.y_pred,
        "traced": TEST.score,
    }
    TEST[["default", *NUMBERS, "kind"]].to_parquet("test.parquet")
    before = snapshot(tmp_path)
    found = results(experiment=experiment, data="test.parquet", truth="default", slice="kind")
    assert by_run(found, "roc_auc") == pytest.approx(
        {name: roc_auc_score(TEST.default, scores) for name, scores in expected.items()}
    )
    assert by_run(found, "accuracy")["logistic"] == accuracy_score(TEST.default, logistic.predict(test))
    assert all(run.source.seconds_per_row > 0 and run.source.started for run in found.runs)
    assert "in order: 'age', 'score', 'y_pred'" in " ".join(found.runs[2].inferred)
    assert len(found.skipped) == 1
    assert snapshot(tmp_path) == before


def test_a_csv_is_fed_as_it_was_trained_on_and_the_champion_keeps_its_alias(server, connect):
    experiment = connect(server)
    train, test = (
        each.assign(zip=np.where(each.grade > 0, "007", "7"), vip=each.age > 40, kind=each.kind.mask(each.age < 25))
        for each in (TRAIN, TEST)
    )
    features = ["zip", "vip", "kind", "score"]
    encoder = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder())
    columns = make_column_transformer((encoder, ["zip", "kind"]), remainder="passthrough")
    words = np.array(["low", "mid", "high"])
    model = make_pipeline(columns, LogisticRegression()).fit(train[features], words[train.grade])
    weak = LogisticRegression().fit(train[["age"]], words[train.grade])
    name = experiment.replace(" ", "-")
    logged("old", mlflow.sklearn, weak, train[["age"]], registered_model_name=name)
    mlflow.MlflowClient().set_registered_model_alias(name, "champion", "1")
    logged("new", mlflow.sklearn, model, train[features])
    test.assign(y_true=words[test.grade]).to_csv("test.csv", index=False)
    mlflow.set_tracking_uri(None)

    found = results(
        experiment=experiment, data="test.csv", tracking_uri=server, reference=f"models:/{name}@champion",
        require="accuracy>reference",
    )  # fmt: skip
    assert list(Path().iterdir()) == [Path("test.csv")]
    assert (found.reference, found.candidate, len(found.runs), found.passed) == (f"{name}@champion", "new", 2, True)
    assert by_run(found, "log_loss")["new"] == pytest.approx(
        log_loss(words[test.grade], model.predict_proba(test[features]))
    )


def test_models_that_fail_are_named_and_the_others_compared(database, connect):
    experiment = connect(database)
    model = LinearRegression().fit(TRAIN[NUMBERS], TRAIN.amount)
    logged("fine", mlflow.sklearn, model, pip_requirements=["scikit-learn==0.1", "numpy"])
    pyfunc("raises", lambda rows: 1 / 0)
    pyfunc("needs", lambda rows: __import__("absent_library"), pip_requirements=["absent-library==2"])
    pyfunc("short", lambda rows: rows.age[:5])
    logged("leaky", mlflow.sklearn, LinearRegression().fit(TRAIN[["amount"]], TRAIN.amount))
    logged("lacking", mlflow.sklearn, model, TRAIN[["age"]].add_suffix("s"))
    pyfunc("exits", lambda rows: os._exit(7))
    pyfunc("noisy", lambda rows: print("noise", flush=True) or sys.stdin.read() or rows.score)
    TEST.to_parquet("test.parquet")
    done = run_alone("--experiment", experiment, "--data", "test.parquet", "--truth", "amount", "--print", "json")
    report = json.loads(done.stdout)
    assert [run["name"] for run in report["runs"]] == ["fine", "noisy"]
    assert report["runs"][0]["metrics"]["mae"]["value"] == pytest.approx(
        mean_absolute_error(TEST.amount, model.predict(TEST[NUMBERS]))
    )
    causes = ["ZeroDivisionError", "`pip install absent-library==2`", "5 predictions for 300", "takes the truth"]
    causes += ["lacks its inputs 'ages'", "ended with status 7"]
    for message, cause in zip(report["failed"], causes, strict=True):
        assert cause in message
        assert message in done.stderr
    assert "scikit-learn==0.1 (here 1." in done.stderr
    assert "Predicted with noisy (8 of 8)" in done.stderr


def test_a_gate_does_not_pass_on_an_older_model_when_the_newest_hangs(database, connect):
    experiment = connect(database)
    pyfunc("hangs", lambda rows: time.sleep(600))
    message = refusal(experiment=experiment, data=TEST, truth="amount", model_timeout=1, require="mae<100")
    assert "Could not score model hangs" in message
    assert "--model-timeout" in message
    assert "nothing was judged" in message


@pytest.mark.parametrize(
    ("broken", "options", "stops"),
    [
        (2, {"require": "mae<100"}, True),
        (0, {"require": "mae<100"}, True),
        (1, {"reference": "1"}, True),
        (2, {"history": True}, True),
        (1, {"candidate": "1", "require": "mae<100"}, True),
        (1, {"name": ["a", "b"], "candidate": "b", "require": "mae<100"}, True),
        (1, {"require": "mae<100"}, False),
        (2, {"require": "mae<100", "candidate": "1"}, False),
        (1, {"require": "mae<100", "history": True}, True),
        (0, {"require": "mae<100", "history": True}, False),
        (0, {"require": "mae<100", "history": True, "candidate": "1"}, True),
        (1, {"require": "mae<100", "seed": "seed"}, True),
    ],
)
def test_a_role_never_passes_to_another_model(database, connect, monkeypatch, broken, options, stops):

    def predict(self, local, title, uri):
        if title.startswith(f"model {broken} "):
            raise ModelError("broken")
        return Output({"y_pred": TEST.score.tolist()}, 1e-6, [])

    monkeypatch.setattr("evalreport.tracking.scoring.Scorer._predict", predict)
    experiment = connect(database)
    for name in "012":
        with running(name):
            mlflow.log_text("", "model/MLmodel")
    options |= {"experiment": experiment, "data": TEST, "truth": "amount"}
    assert f"Could not score model {broken}" in refusal(**options) if stops else evalreport.evaluate(**options).passed


def test_two_models_of_a_run_each_use_their_own_code(database, connect):
    class Model(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            from shifts import SHIFT

            return model_input.score + SHIFT

    connect(database)
    with running("both") as run_id:
        for shift in (1, 4):
            Path("shifts.py").write_text(f"SHIFT = {shift}")
            log_model(mlflow.pyfunc, python_model=Model(), name=f"by{shift}", code_paths=["shifts.py"])
    assert by_run(results(f"runs:/{run_id}", data=TEST, truth="amount"), "mae") == pytest.approx(
        {f"both/by{shift}": mean_absolute_error(TEST.amount, TEST.score + shift) for shift in (1, 4)}
    )


def test_lightgbm_gets_its_numbered_categories(database, connect):
    experiment, expected = connect(database), {}
    for name, categories, declared in (
        ("ages", ["age"], "auto"),
        ("both", ["age", "kind"], "auto"),
        ("codes", [], [0]),
    ):
        columns = [*NUMBERS, *categories[1:]]
        train, test = (each[columns].astype(dict.fromkeys(categories, "category")) for each in (TRAIN, TEST))
        model = lightgbm.LGBMRegressor(n_estimators=5, min_data_per_group=2, cat_smooth=1, verbose=-1, n_jobs=1)
        model.fit(train, TRAIN.amount, categorical_feature=declared)
        logged(name, mlflow.lightgbm, model if name == "both" else model.booster_)
        expected[name] = mean_absolute_error(TEST.amount, model.predict(test))
    assert by_run(results(experiment=experiment, data=TEST, truth="amount"), "mae") == pytest.approx(expected)


def test_a_worker_that_hangs_ends_with_its_parent(tmp_path):
    """It inherits the parent's stderr here, so the parent's output ends only when both have."""
    (tmp_path / "mlflow.py").write_text("import time; time.sleep(600)")
    script = (
        "import os, subprocess; from evalreport.tracking.worker import Worker;"
        "subprocess.DEVNULL = None; Worker(); os._exit(0)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
