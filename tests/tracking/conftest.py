import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from urllib.request import urlopen

import psutil
import pytest


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


@contextmanager
def serving(folder):
    """A real `mlflow server` on loopback. Yields its address, and a function that kills it."""
    uri = f"http://127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--port", uri.rpartition(":")[2]]
    command += ["--workers", "1", "--backend-store-uri", "sqlite:///mlflow.db"]
    with (folder / "server.log").open("w") as log:
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        server = psutil.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)

    def kill():
        for process in [server, *server.children(recursive=True)] if server.is_running() else []:
            with suppress(psutil.NoSuchProcess):  # a worker may end with its parent
                process.kill()
        server.wait()

    try:
        for _ in range(480):
            with suppress(OSError):
                urlopen(f"{uri}/health").close()
                break
            time.sleep(0.25)
        else:
            pytest.fail((folder / "server.log").read_text())
        yield uri, kill
    finally:
        kill()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as (uri, _):
        yield uri


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    return f"sqlite:///{(tmp_path_factory.mktemp('database') / 'mlflow.db').as_posix()}"


@pytest.fixture
def connect(monkeypatch):
    """Points MLflow at a store, with a new experiment, for the length of the test."""
    import mlflow

    def to(uri):
        with monkeypatch.context() as patch:
            patch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
            mlflow.set_tracking_uri(uri)
            return mlflow.set_experiment(f"experiment {time.time_ns()}").name

    yield to
    mlflow.set_tracking_uri(None)


@pytest.fixture(params=["server", "database", "folder"])
def experiment(request, connect, tmp_path):
    return connect(
        (tmp_path / "mlruns").as_uri() if request.param == "folder" else request.getfixturevalue(request.param)
    )
