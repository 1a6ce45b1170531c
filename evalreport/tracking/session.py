"""A connection to MLflow that fails fast, and neither creates nor migrates a store to read it."""

import inspect
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any
from urllib.parse import quote

from evalreport.common.lazy import lazy
from evalreport.common.redaction import safe_uri
from evalreport.errors import EvalReportError
from evalreport.tracking import stores
from evalreport.tracking.explanations import explaining, missing_as
from evalreport.tracking.waiting import Bounded

OLDEST_MLFLOW = (2, 22)
# MLflow takes these from the environment alone. They are used unless the caller has set them.
_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # MLflow's own defaults wait four minutes for a closed port
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}


class _OpenSessions:
    """Sessions on several threads need the same settings and folders, so only the last to end takes them away."""

    def __init__(self) -> None:
        self.lock, self.count, self.restore = Lock(), 0, ExitStack()

    def __enter__(self) -> ExitStack:
        with self.lock:
            self.count += 1
            for name in _SETTINGS.keys() - os.environ.keys():
                os.environ[name] = _SETTINGS[name]
                self.restore.callback(os.environ.pop, name, None)
        return self.restore

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.count -= 1
            if not self.count:
                self.restore.close()


_open_sessions = _OpenSessions()
_opening = Lock()  # MLflow sets up a store without a lock of its own


@dataclass(frozen=True)
class Session:
    uri: str  # as the user gave it
    opened: str  # as MLflow is given it
    restore: ExitStack

    @property
    def place(self) -> str:
        return f"MLflow at {safe_uri(self.uri)}"

    @property
    def is_remote(self) -> bool:
        return _is_remote(self.uri)

    @lazy
    def client(self) -> Any:
        return self._client(self.uri, self.opened)

    @lazy
    def registry_uri(self) -> str:
        from mlflow.tracking._model_registry.utils import _resolve_registry_uri

        return str(_resolve_registry_uri(None, self.uri))

    @lazy
    def registry(self) -> Any:
        """Opened only when it is asked for, and as carefully as the store."""
        with _opening, explaining(self.registry_uri):
            opened = stores.checked(self.registry_uri, self.restore, "MLFLOW_REGISTRY_URI")
        return self._client(self.registry_uri, opened)

    def _client(self, uri: str, registry: str) -> Any:
        from mlflow import MlflowClient

        with _opening:
            client = MlflowClient(self.opened, registry)
        return Bounded(client, f"MLflow at {safe_uri(uri)}") if _is_remote(uri) else client

    def link(self, run: Any, artifact: str = "") -> str:
        """Into the server's UI; for a local store, into `mlflow ui` at its usual address."""
        page = f"experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        if artifact:
            page += f"/artifacts/{artifact}"
        if stores.is_databricks(self.uri):
            return f"{self._databricks_host}/ml/{page}"
        server = safe_uri(self.uri).rstrip("/") if self.is_remote else "http://127.0.0.1:5000"
        workspace = _workspace()
        return f"{server}/#/{page}" + (f"?workspace={quote(workspace, safe='')}" if workspace else "")

    @lazy
    def _databricks_host(self) -> str:
        from mlflow.utils.databricks_utils import get_databricks_host_creds, get_workspace_url

        # Inside a notebook the API's host is not the workspace's; but a profile may name another workspace.
        own_workspace = get_workspace_url() if self.uri == "databricks" else None
        return safe_uri(own_workspace or get_databricks_host_creds(self.uri).host).rstrip("/")

    def repository(self, location: str, size: int = 0) -> Any:
        """The artifacts at a location, found without MLflow's global URIs. `size` bytes are to be transferred."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.store.artifact.mlflow_artifacts_repo import MlflowArtifactsRepository
        from mlflow.utils.uri import add_databricks_profile_info_to_artifact_uri

        if location.startswith("mlflow-artifacts:"):
            if not self.is_remote:
                raise EvalReportError("This store's artifacts are behind its server. Give its URL as --tracking-uri.")
            location = MlflowArtifactsRepository.resolve_uri(location, self.uri)
        profile = self.registry_uri if location.startswith("models:") else self.uri
        location = add_databricks_profile_info_to_artifact_uri(stores.relocated(location, self.uri), profile)
        uris = {"tracking_uri": self.opened, "registry_uri": self.registry_uri}
        accepted = inspect.signature(get_artifact_repository).parameters  # MLflow 2 takes neither
        repository = get_artifact_repository(location, **{key: uri for key, uri in uris.items() if key in accepted})
        return repository if stores.local_path(location) else Bounded(repository, self.place, size)

    def run(self, run_id: str) -> Any:
        with missing_as(f"{self.place} has no run {run_id}. Check the id and --tracking-uri."):
            return self.client.get_run(run_id)


def _is_remote(uri: str) -> bool:
    return uri.startswith(("http://", "https://")) or stores.is_databricks(uri)


def _workspace() -> str | None:
    try:
        from mlflow.utils.workspace_context import get_request_workspace
    except ImportError:  # an MLflow from before workspaces
        return None
    workspace = get_request_workspace()
    return None if workspace == "default" else workspace


def imported_mlflow() -> Any:
    """Installing evalreport leaves a pinned MLflow as it is, so its age is checked here."""
    try:
        import mlflow
    except Exception as error:  # an old MLflow beside newer packages fails in many ways
        raise EvalReportError(f"MLflow cannot be imported ({error}). Run `pip install --upgrade mlflow`.") from None
    if tuple(map(int, re.findall(r"\d+", mlflow.__version__)[:2])) < OLDEST_MLFLOW:
        raise EvalReportError(
            "evalreport needs MLflow {}.{} or later, and {} is installed. Run `pip install --upgrade mlflow`, or "
            "install evalreport in an environment of its own.".format(*OLDEST_MLFLOW, mlflow.__version__)
        )
    return mlflow


@contextmanager
def session(uri: str | None, *, writes: bool = False, may_create: bool = False) -> Iterator[Session]:
    """Whatever MLflow raises inside it becomes one plain message."""
    with _open_sessions as restore:
        mlflow = imported_mlflow()
        uri = uri or str(mlflow.get_tracking_uri())
        with explaining(uri):
            with _opening:
                opened = stores.checked(uri, restore, writes=writes, may_create=may_create)
            yield Session(uri, opened, restore)
