"""Stores, servers and installations that are not as they should be, and callers that must be left as they were."""

import logging
import os
import shutil
import sqlite3
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote_plus
from urllib.request import Request, urlopen

import mlflow
import pytest

from evalreport.tracking import publish
from evalreport.tracking.session import session
from tests.helpers import binary, refusal, values
from tests.tracking.helpers import answering, logged, needs_mlflow_3, run_alone, running, snapshot


def test_eight_threads_leave_the_process_as_it_was(experiment):
    logged("a", binary())

    def state():
        levels = [logging.getLogger(name).level for name in ("mlflow", "alembic", "urllib3")]
        return sys.stdout, sys.stderr, list(warnings.filters), levels, dict(os.environ)

    expected, before = values(experiment=experiment), state()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: values(experiment=experiment), range(16))) == [expected] * 16
    assert state() == before


def test_a_registry_is_neither_created_nor_migrated(database, connect, monkeypatch, tmp_path):
    connect(database)
    run_id = logged("a", binary())
    with closing(sqlite3.connect("old.db")) as old:
        old.executescript("CREATE TABLE alembic_version (version_num); INSERT INTO alembic_version VALUES ('0a1b');")
    before = snapshot(tmp_path)
    for registry, says in (("sqlite:///typo.db", "no MLflow store"), ("sqlite:///old.db", "another version")):
        monkeypatch.setenv("MLFLOW_REGISTRY_URI", registry)
        assert says in refusal("models:/credit/1")
        assert "MLFLOW_REGISTRY_URI" in refusal("models:/credit/1")
        assert values(f"runs:/{run_id}") == values(binary())
    assert snapshot(tmp_path) == before


@needs_mlflow_3
@pytest.mark.parametrize("store", ["{}/mlruns", "sqlite:///{}/mlflow.db"])
def test_a_moved_project_keeps_its_models_files(store, connect, tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    monkeypatch.chdir("old")
    experiment = connect(store.format(tmp_path / "old"))
    binary().to_parquet("predictions.parquet")
    with running() as run_id:
        model_id = mlflow.create_external_model(name="model").model_id
        mlflow.MlflowClient().log_outputs(run_id, [mlflow.entities.LoggedModelOutput(model_id, 0)])
        mlflow.MlflowClient().log_model_artifact(model_id, "predictions.parquet")
    monkeypatch.chdir(tmp_path)
    shutil.move("old", "new")
    assert values(experiment=experiment, tracking_uri=store.format("new")) == values(binary())
    assert not Path("old").exists()


def test_a_folder_without_its_empty_folders_can_be_read_twice(connect, tmp_path):
    experiment = connect((tmp_path / "mlruns").as_uri())
    run_id = logged("a", binary())
    shutil.copytree("mlruns", "checked out", ignore=shutil.ignore_patterns(".trash"))
    before = snapshot(tmp_path)
    assert values(experiment=experiment, tracking_uri="checked out") == values(binary())
    assert values(f"runs:/{run_id}", tracking_uri="checked out") == values(binary())
    assert snapshot(tmp_path) == before


def test_an_mlflow_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(mlflow, "__version__", "2.17.2")
    assert "needs MLflow 2.22 or later, and 2.17.2 is installed" in refusal(experiment="e")


@pytest.mark.parametrize(
    ("uri", "module", "package"),
    [
        ("postgresql+psycopg2://me:hunter2@127.0.0.1/db", "psycopg2", "psycopg2-binary"),
        ("mssql+pyodbc:///?odbc_connect=" + quote_plus("SERVER=127.0.0.1;PWD=hunter2"), "pyodbc", "pyodbc"),
    ],
    ids=["postgresql", "odbc"],
)
def test_a_missing_driver_is_named_without_the_password(uri, module, package, monkeypatch):
    class Absent:
        def find_spec(self, name, *_):
            if name == module:
                raise ModuleNotFoundError(f"No module named {name!r}")

    monkeypatch.setattr(sys, "meta_path", [Absent(), *sys.meta_path])
    message = refusal(experiment="e", tracking_uri=uri)
    assert f"`pip install {package}`" in message
    assert "hunter2" not in message


def asks_to_wait(request):
    request.reply(429, headers=[("Retry-After", "3600")])


def drips(request):
    request.reply(200, headers=[("Content-Length", "1000")])
    for _ in range(30):
        request.wfile.write(b" ")
        time.sleep(0.1)


@pytest.mark.parametrize("answer", [asks_to_wait, drips])
def test_a_server_cannot_keep_us_waiting(answer, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with answering(answer) as uri:
        assert "did not finish answering in 2 s" in refusal("runs:/abc", tracking_uri=uri)
    assert f"Waiting for MLflow at {uri}" in caplog.text


def test_metrics_are_logged_before_the_command_ends(database, connect, monkeypatch):
    connect(database)
    run_id = logged("a", binary())
    monkeypatch.setenv("MLFLOW_ENABLE_ASYNC_LOGGING", "true")
    assert run_alone(f"runs:/{run_id}", "--log").returncode == 0
    assert mlflow.get_run(run_id).data.metrics["evalreport/f1"] == values(binary())["f1"]


@pytest.mark.parametrize("closed", ["old", "new"])
@pytest.mark.parametrize("how", ["deleted", "read-only"])
def test_a_run_that_cannot_be_written_to_does_not_cost_the_report(server, connect, command, caplog, how, closed):
    connect(server)
    ids = {name: logged(name, binary(model=model)) for model, name in enumerate(("old", "new"))}
    if how == "deleted":
        mlflow.delete_run(ids[closed])

    def guard(request):
        body = request.rfile.read(int(request.headers.get("Content-Length", 0)))
        if how == "read-only" and request.command != "GET" and ids[closed] in request.path + str(body[:100]):
            return request.reply(403)
        forwarded = Request(server + request.path, body or None, {"Content-Type": "application/json"})
        forwarded.method = request.command
        try:
            with urlopen(forwarded) as response:
                return request.reply(response.status, response.read())
        except HTTPError as error:
            return request.reply(error.code, error.read())

    with answering(guard) as uri:
        status, _, err = command(*(f"runs:/{each}" for each in ids.values()), "--log", "--tracking-uri", uri)
    holder = err.split("/runs/")[1][:32]
    assert (status, holder == ids["new"]) == (0, closed == "old")
    assert mlflow.MlflowClient().list_artifacts(holder, "evalreport")
    assert f"Run {closed} is {how}" in caplog.text
    assert ["evalreport/f1" in mlflow.get_run(ids[name]).data.metrics for name in ids] == [n != closed for n in ids]


def test_every_metric_s_name_gives_a_key_that_mlflow_takes(database, connect):
    connect(database)
    keys = [publish.as_key(name) for name in ("ndcg@10", "f1", "a/b", "a+b", "cost (€)", "..")]
    with running() as run_id:
        mlflow.log_metrics({f"evalreport/{key}": 1 for key in keys})
    assert keys[:2] == ["ndcg_at_10", "f1"]
    assert len(mlflow.get_run(run_id).data.metrics) == 6


RUN = mlflow.entities.Run(mlflow.entities.RunInfo.from_proto(mlflow.protos.service_pb2.RunInfo(
    run_id="abc", experiment_id="7", lifecycle_stage="active"
)), None)  # fmt: skip


def test_databricks_links_profiles_and_registry(monkeypatch):
    """As MLflow's own client builds them, in `_log_url`, `_get_artifact_repo` and `_resolve_registry_uri`."""
    monkeypatch.setenv("MLFLOW_ENABLE_DB_SDK", "false")
    monkeypatch.setenv("DATABRICKS_CONFIG_FILE", "profiles")
    monkeypatch.setattr(
        "mlflow.store.artifact.artifact_repository_registry.get_artifact_repository", lambda location: location
    )
    with answering(lambda request: request.reply(404)) as host, session("databricks://team") as found:
        Path("profiles").write_text(f"[team]\nhost = {host}/\ntoken = x\n")
        assert found.link(RUN) == f"{host}/ml/experiments/7/runs/abc"
        assert found.repository("dbfs:/databricks/a").target == "dbfs://team@databricks/databricks/a"
        assert found.registry_uri == ("databricks-uc://team" if mlflow.__version__ >= "3" else "databricks://team")


@needs_mlflow_3
def test_a_link_names_its_workspace(monkeypatch):
    monkeypatch.setenv("MLFLOW_WORKSPACE", "team-a")
    with session("http://me:hunter2@127.0.0.1:5001") as found:
        assert found.link(RUN, "a") == "http://127.0.0.1:5001/#/experiments/7/runs/abc/artifacts/a?workspace=team-a"
