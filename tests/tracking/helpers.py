"""Short ways to fill a store, and to stand in for a server."""

import hashlib
import inspect
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import mlflow
import pytest

import evalreport

needs_mlflow_3 = pytest.mark.skipif(mlflow.__version__ < "3", reason="this came with MLflow 3")


@contextmanager
def running(name="run"):
    os.environ["MLFLOW_ALLOW_FILE_STORE"] = "true"
    try:
        with mlflow.start_run(run_name=name) as run:
            yield run.info.run_id
    finally:
        del os.environ["MLFLOW_ALLOW_FILE_STORE"]


def logged(name, table=None, **parameters):
    with running(name) as run_id:
        mlflow.log_params(parameters)
        if table is not None:
            evalreport.log_predictions(**table)
    return run_id


def snapshot(folder):
    return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in Path(folder).rglob("*")}


def run_alone(*arguments):
    return subprocess.run([sys.executable, "-m", "evalreport", *arguments], capture_output=True, text=True)


@contextmanager
def answering(answer):
    """A server on loopback whose every request goes to `answer`. Yields its address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):  # the client gave up
                answer(self)

        do_POST = do_PUT = do_GET  # noqa: N815

        def reply(self, status, body=b"", headers=()):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def log_model(flavour, *model, name="model", **settings):
    """In MLflow 2 or 3, and without the seconds that it takes to infer requirements."""
    settings = {"pip_requirements": [], "name" if mlflow.__version__ >= "3" else "artifact_path": name} | settings
    if "serialization_format" in inspect.signature(flavour.log_model).parameters:
        settings["serialization_format"] = "cloudpickle"
    return flavour.log_model(*model, **settings)
