import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import mlflow
import pandas as pd
import pytest

import evalreport
from evalreport.tracking import files, runs
from tests.helpers import binary, refusal, results, values, write
from tests.tracking.conftest import free_port, serving
from tests.tracking.helpers import answering, logged, needs_mlflow_3, run_alone, running, snapshot


def test_an_experiment_in_and_the_report_out(experiment, command, monkeypatch):
    monkeypatch.setattr(runs, "PAGE", 2)
    elsewhere = logged("elsewhere", binary(100))
    old = logged("model", binary(), depth=3, seed=0, api_key="hunter2")
    without = logged("no predictions")
    with pytest.raises(ZeroDivisionError), running("failed"):
        evalreport.log_predictions(**binary())
        raise ZeroDivisionError
    with running("model") as new:
        evalreport.log_predictions(**binary(gap=3, model=1))
        mlflow.log_params({"depth": 6, "seed": 0, "api_key": "hunter3"})
        mlflow.log_metrics({"latency": 12.5, "f1": 0.123})
    client = mlflow.MlflowClient()
    before = client.get_run(new)

    status, out, err = command("--experiment", experiment, "--log", "--print", "json", "--require", "f1>reference")
    report = json.loads(out)
    assert status == 0
    assert [run["source"]["run_id"] for run in report["runs"]] == [elsewhere, old, new]
    assert (report["reference"], report["candidate"]) == (f"model ({old[:8]})", f"model ({new[:8]})")
    assert report["skipped"] == [f"run no predictions ({without[:8]})"]
    assert report["runs"][2]["source"]["logged_metrics"] == {"f1": 0.123, "latency": 12.5}
    assert report["runs"][2]["source"]["parameters"] == {"api_key": "hidden 2", "depth": "6", "seed": "0"}
    assert "hunter" not in out
    assert f"runs/{new}/artifacts/evalreport/" in err
    assert not Path("evalreport.html").exists()

    after = client.get_run(new)
    assert (after.info.status, after.info.end_time, after.data.tags) == (
        before.info.status,
        before.info.end_time,
        before.data.tags,
    )
    assert after.data.metrics["f1"] == 0.123
    assert client.get_run(old).data.metrics["evalreport/f1_low"] == report["runs"][1]["metrics"]["f1"]["low"]
    (folder,) = client.list_artifacts(new, "evalreport")
    names = {Path(each.path).name for each in client.list_artifacts(new, folder.path)}
    assert names == {"report.html", "report.md", "report.json", "report_figures"}

    assert command("--experiment", experiment, "--log")[0] == command("--experiment", experiment, "--log")[0] == 0
    assert len(client.list_artifacts(new, "evalreport")) == 2
    assert results(f"runs:/{old}", f"runs:/{new}", reference=new).reference == f"model ({new[:8]})"
    assert [run.source.run_id for run in results(experiment=experiment, max_runs=1).runs] == [new]
    assert [run.source.run_id for run in results(experiment=experiment, filter="params.depth = '3'").runs] == [old]


def test_predictions_are_found_however_they_were_logged(experiment):
    table = binary().round(6)
    table.to_csv("test.csv")
    ways = [
        lambda: mlflow.log_artifact("test.csv"),
        lambda: mlflow.log_artifact("test.csv", "eval/holdout"),
        lambda: mlflow.log_table(table, "results.json"),
        lambda: mlflow.log_table(table, "results.parquet"),
    ]
    for log in ways:
        with running() as run_id:
            log()
            mlflow.log_dict({"depth": 3}, "settings.json")
            mlflow.log_text("x,target\n1,0\n", "features.csv")
        assert values(f"runs:/{run_id}") == values(table)


def test_mlflow_evaluate_s_table(server, connect):
    connect(server)

    def hits(predictions, targets):
        return mlflow.metrics.MetricValue(scores=list((predictions == targets) * 1), aggregate_results={"hits": 0})

    metric = mlflow.models.make_metric(eval_fn=hits, greater_is_better=True)
    table = binary().drop(columns="y_score").assign(age=1)
    with running() as run_id:
        mlflow.models.evaluate(data=table, targets="y_true", predictions="y_pred", extra_metrics=[metric])
    assert values(f"runs:/{run_id}") == values(table)


@needs_mlflow_3
def test_a_logged_model_s_files(server, connect):
    connect(server)
    binary().to_parquet("holdout.parquet")
    with running() as run_id:
        model = mlflow.initialize_logged_model("classifier")
        mlflow.MlflowClient().log_outputs(run_id, [mlflow.entities.LoggedModelOutput(model.model_id, 0)])
        mlflow.MlflowClient().log_model_artifact(model.model_id, "holdout.parquet")
    for address in (f"runs:/{run_id}", f"runs:/{run_id}/classifier/holdout.parquet", f"models:/{model.model_id}"):
        assert values(address) == values(binary())


def test_registered_models_mix_with_files(experiment):
    run_id = logged("champion", binary())
    with running():
        client, name = mlflow.MlflowClient(), experiment.replace(" ", "-")
        client.create_registered_model(name)
        client.create_model_version(name, client.get_run(run_id).info.artifact_uri, run_id)
        client.set_registered_model_alias(name, "prod", "1")
    binary(model=1).to_csv("new.csv")
    for version, called in (("@prod", f"{name}@prod"), ("/1", "champion"), ("/latest", f"{name}/latest")):
        address = f"models:/{name}{version}"
        assert [(run.name, run.comparable) for run in results(address, "new.csv").runs] == [
            (called, True),
            ("new", True),
        ]
    assert "has no model" in refusal(f"models:/{name}@staging")


def test_what_is_missing_or_unclear_is_named(experiment):
    message = refusal(f"runs:/{logged('bare')}")
    assert "evalreport.log_predictions(" in message
    assert "--data" in message
    assert f"has no run {'0' * 32}" in refusal(f"runs:/{'0' * 32}")
    assert "Did you mean 'experiment" in refusal(experiment=experiment + "x")
    assert "not a valid MLflow filter" in refusal(experiment=experiment, filter="depth is 3")
    with running() as run_id:
        evalreport.log_predictions(**binary(), artifact_file="test/predictions.parquet")
        evalreport.log_predictions(**binary(50), artifact_file="holdout.parquet")
    assert "'holdout.parquet', 'test/predictions.parquet'. Choose one with --artifact" in refusal(f"runs:/{run_id}")
    assert results(f"runs:/{run_id}", artifact="holdout.parquet").runs[0].rows == 50
    assert results(f"runs:/{run_id}/test").runs[0].rows == 600


def test_logged_predictions_are_exact_to_the_bit(experiment):
    scores = [[1e-300, 1 - 1e-16], [0.1 + 0.2, 0.7]]
    with running() as run_id:
        evalreport.log_predictions(["007", "7"], y_score=scores, classes=["007", "7"])
        table = pd.read_parquet(mlflow.MlflowClient().download_artifacts(run_id, "predictions.parquet", "."))
    assert table.to_dict("list") == {
        "y_true": ["007", "7"],
        "proba_007": [1e-300, 0.1 + 0.2],
        "proba_7": [1 - 1e-16, 0.7],
    }


def test_the_library_leaves_its_caller_as_it_was(experiment, capsys):
    first = logged("first", binary())
    with running() as active:
        capsys.readouterr()
        before = dict(os.environ), mlflow.get_tracking_uri()
        link = evalreport.evaluate(f"runs:/{first}").log()
        assert (dict(os.environ), mlflow.get_tracking_uri(), mlflow.active_run().info.run_id) == (*before, active)
        assert capsys.readouterr().out == ""
    assert active in link


def test_files_alone_make_a_new_run_and_log_to_names_one(experiment, command):
    paths = [write("y_true,y_pred / 1,1 / 0,0 / 1,0", name) for name in ("a+.csv", "a=.csv")]
    run_id = command(*paths, "--log")[2].split("/runs/")[1][:32]
    target = logged("target")
    assert target in command(paths[0], "--log-to", target)[2]
    with running():
        made, named = map(mlflow.get_run, (run_id, target))
    assert made.info.status == "FINISHED"
    assert [value for key, value in made.data.metrics.items() if key.endswith("/recall")] == [0.5, 0.5]
    assert named.data.metrics["evalreport/recall"] == 0.5


@pytest.mark.parametrize("store", ["sqlite:///100% my.db", "mlruns"])
def test_reading_changes_nothing_even_in_a_store_that_was_moved(store, tmp_path):
    script = f"""import mlflow, evalreport
mlflow.set_tracking_uri({store!r}); mlflow.set_experiment("e")
with mlflow.start_run(): evalreport.log_predictions([1, 0], [1, 1])"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"MLFLOW_ALLOW_FILE_STORE": "true"}, check=True)
    if store == "mlruns":
        (tmp_path / "mlruns/.trash").rmdir()
        store = shutil.move("mlruns", "moved")
    before = snapshot(tmp_path)
    done = run_alone("--tracking-uri", store, "--experiment", "e", "--print", "json")
    assert (done.stderr, json.loads(done.stdout)["runs"][0]["rows"]) == ("", 2)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("uri", [None, "sqlite:///typo/mlflow.db", "typo"])
def test_a_missing_store_is_not_created(uri, tmp_path):
    assert "There is no MLflow store" in refusal(experiment="e", tracking_uri=uri)
    assert snapshot(tmp_path) == {}


def test_an_older_database_is_not_migrated(tmp_path, command):
    with closing(sqlite3.connect("old.db")) as database:
        database.executescript(
            "CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0a1b');"
        )
    write("y_true,y_pred / 1,1 / 0,0")
    before = snapshot(tmp_path)[tmp_path / "old.db"]
    assert "another version of MLflow" in refusal(experiment="e", tracking_uri="sqlite:///old.db")
    assert command("a.csv", "--log", "--tracking-uri", "sqlite:///old.db")[0] == 2
    assert snapshot(tmp_path)[tmp_path / "old.db"] == before


@pytest.mark.parametrize(
    ("status", "body", "says"),
    [
        (401, "no", "(401)"),
        (401, '{"error": "who?"}', "asks for credentials"),
        (403, "no", "(403)"),
        (404, "no", "404"),
        (200, "<html>Sign in</html>", "login page"),
    ],
)
def test_a_server_that_refuses(command, status, body, says):
    with answering(lambda request: request.reply(status, body.encode())) as uri:
        found = command("runs:/abc", "--tracking-uri", uri.replace("//", "//me:hunter2@"))
    assert (found[0], found[1], found[2].count("\n")) == (2, "", 1)
    assert says in found[2]
    assert "hunter2" not in found[2]


def test_if_logging_fails_the_report_is_saved(command):
    uri = f"http://me:hunter2@127.0.0.1:{free_port()}"
    status, _, err = command(write("y_true,y_pred / 1,1 / 0,0"), "--log", "--tracking-uri", uri)
    assert status == 2
    assert "cannot be reached" in err
    assert "hunter2" not in err + Path("evalreport.html").read_text("utf-8")


def test_a_server_that_dies_midway(tmp_path, connect, command, monkeypatch):
    with serving(tmp_path) as (uri, kill):
        experiment = connect(uri)
        for model in range(3):
            logged("run", binary(model=model))
        with_password = uri.replace("//", "//me:hunter2@")
        assert "hunter2" not in evalreport.evaluate(experiment=experiment, tracking_uri=with_password).to_json()
        make_folder = files.mkdtemp
        monkeypatch.setattr(files, "mkdtemp", lambda **where: kill() or make_folder(**where))
        status, out, err = command("--experiment", experiment)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert "stopped answering" in err


@pytest.mark.parametrize(("status", "table"), [("FAILED", binary()), ("RUNNING", binary()), ("FINISHED", None)])
def test_the_gate_does_not_fall_back_on_an_older_run(database, connect, status, table):
    experiment = connect(database)
    logged("old", binary())
    mlflow.MlflowClient().update_run(logged("new", table), status)
    assert "but the newer run new" in refusal(experiment=experiment, require="f1>0.1")
    assert evalreport.evaluate(experiment=experiment, require="f1>0.1", candidate="old").passed


def test_the_gate_does_not_judge_an_older_run_when_the_newest_is_named(database, connect):
    experiment = connect(database)
    logged("old", binary())
    assert "also given as a source" in refusal(
        f"runs:/{logged('new', binary())}", experiment=experiment, require="f1>0"
    )


def test_the_gate_does_not_take_a_trial_for_its_parent(database, connect):
    experiment = connect(database)
    with running("final"):
        evalreport.log_predictions(**binary(gap=0.1))
        time.sleep(0.01)
        with mlflow.start_run(run_name="trial", nested=True):
            evalreport.log_predictions(**binary())
    assert "nested in run final" in refusal(experiment=experiment, require="f1>0.5")


def test_labels_may_be_an_artifact_and_a_failed_run_is_said_to_be(database, connect):
    connect(database)
    with running("crashed") as run_id:
        mlflow.log_text("id,y_pred\na,1\nb,0\n", "predictions.csv")
        mlflow.log_text("id,y_true\nb,0\na,1\n", "labels.csv")
    mlflow.MlflowClient().update_run(run_id, "FAILED")
    (run,) = evalreport.evaluate(f"runs:/{run_id}", labels=f"runs:/{run_id}/labels.csv").results.runs
    assert run.metrics["accuracy"].value == 1
    assert "In MLflow this run is FAILED." in run.inferred
