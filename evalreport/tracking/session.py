"""A connection to MLflow that fails fast, stays quiet, and neither creates nor migrates a store to read it."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from evalreport.common.redaction import MASK, redact
from evalreport.errors import EvalReportError

# Used unless the caller has set them. MLflow's own defaults wait four minutes for a closed port.
_SETTINGS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_ALLOW_FILE_STORE": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
}
_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
_SIGN_IN = "Set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."


@dataclass(frozen=True)
class Session:
    client: Any
    uri: str
    folder: Path | None  # of a file store

    @property
    def is_remote(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def link(self, run: Any, artifact: str = "") -> str:
        """Into the server's UI; for a local store, into `mlflow ui` at its usual address."""
        base = redact(self.uri).partition("?")[0].rstrip("/") if self.is_remote else "http://127.0.0.1:5000"
        page = f"{base}/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"
        return f"{page}/artifacts/{artifact}" if artifact else page

    def repository(self, location: str) -> Any:
        """The artifacts at a location, found without MLflow's global tracking URI."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
        from mlflow.store.artifact.mlflow_artifacts_repo import MlflowArtifactsRepository

        if location.startswith("mlflow-artifacts:"):
            if not self.is_remote:
                raise EvalReportError("This store's artifacts are behind its server. Give its URL as --tracking-uri.")
            location = MlflowArtifactsRepository.resolve_uri(location, self.uri)
        return get_artifact_repository(location)

    def artifacts_of(self, run: Any) -> Any:
        # A file store records absolute paths, which are wrong once the folder has been copied or moved.
        inside = self.folder and self.folder / run.info.experiment_id / run.info.run_id / "artifacts"
        is_inside = inside and inside.is_dir() and run.info.artifact_uri.endswith("/".join(inside.parts[-3:]))
        return self.repository(inside.absolute().as_uri() if inside and is_inside else run.info.artifact_uri)

    def run(self, run_id: str) -> Any:
        with missing_as(f"MLflow at {redact(self.uri)} has no run {run_id}. Check the id and --tracking-uri."):
            return self.client.get_run(run_id)


@contextmanager
def missing_as(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if getattr(error, "error_code", "") in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
            raise EvalReportError(message) from None
        raise


@contextmanager
def session(uri: str | None, *, writes: bool = False, may_create: bool = False) -> Iterator[Session]:
    """Everything that it sets is restored on leaving, and whatever MLflow raises becomes one plain message."""
    with ExitStack() as restore:
        for name in _SETTINGS.keys() - os.environ.keys():
            os.environ[name] = _SETTINGS[name]
            restore.callback(os.environ.pop, name, None)
        restore.enter_context(redirect_stdout(sys.stderr))
        import mlflow  # before warnings are caught, or the filters that it adds would be lost with ours

        restore.enter_context(warnings.catch_warnings(action="ignore"))
        for logger in map(logging.getLogger, ("mlflow", "alembic", "urllib3")):
            restore.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        uri = uri or str(mlflow.get_tracking_uri())
        try:
            folder, opened = _folder_of(uri), uri
            if folder:
                _check_folder(folder, may_create, restore)
            elif uri.startswith(_DATABASES):
                opened = _checked_database(uri, writes, may_create)
            # A registry that the caller did not set apart lives in the store, and must be opened as carefully.
            registry = mlflow.get_registry_uri()
            if registry == mlflow.get_tracking_uri():
                registry = None if uri.startswith("databricks") else opened
            yield Session(mlflow.MlflowClient(opened, registry), uri, folder)
        except EvalReportError:
            raise
        except Exception as error:  # each store, proxy and cloud client has errors of its own
            raise EvalReportError(_explained(error, uri)) from None


def _folder_of(uri: str) -> Path | None:
    parts = urlsplit(uri)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 and uri != "databricks" else None  # one letter is a Windows drive


def _no_store(place: Path) -> EvalReportError:
    hint = f" For a database, write sqlite:///{place}." if place.is_file() else ""
    return EvalReportError(
        f"There is no MLflow store at {place}. Name one with --tracking-uri or MLFLOW_TRACKING_URI.{hint}"
    )


def _check_folder(folder: Path, may_create: bool, restore: ExitStack) -> None:
    if may_create and not folder.is_file():
        return
    if not any(folder.glob("*/meta.yaml")):
        raise _no_store(folder)

    def remove_if_empty(path: Path) -> None:
        with suppress(OSError):
            path.rmdir()

    for name in (".trash", "models"):  # MLflow makes these on opening a folder
        if not (folder / name).exists():
            restore.callback(remove_if_empty, folder / name)


def _checked_database(uri: str, writes: bool, may_create: bool) -> str:
    """The URI to open. MLflow would create a missing database, and migrate an older one without asking."""
    import sqlalchemy
    from mlflow.store.db.utils import _get_latest_schema_revision

    url = sqlalchemy.make_url(uri)
    read_only = uri
    if url.get_backend_name() == "sqlite" and not (url.database or "").startswith("file:"):
        path = Path(url.database or "").absolute()
        if not path.is_file():
            if may_create:
                return uri
            raise _no_store(path)
        # MLflow makes the folder of whatever path it is given; with its slashes encoded, this one has none.
        encoded = quote(path.as_posix(), safe="")
        decodes_path = sqlalchemy.make_url("sqlite:///%41").database == "A"
        read_only = f"sqlite:///file:{quote(encoded) if decodes_path else encoded}?mode=ro&uri=true"
    engine = sqlalchemy.create_engine(read_only)
    try:
        with engine.connect() as connection:
            has_version = sqlalchemy.inspect(connection).has_table("alembic_version")
            version = has_version and connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    finally:
        engine.dispose()
    if not version:
        raise EvalReportError(f"{redact(uri)} is not an MLflow database. Check --tracking-uri.")
    if version != _get_latest_schema_revision():
        raise EvalReportError(
            f"{redact(uri)} was written by another version of MLflow, and opening it with this one could migrate it. "
            "It is unchanged. Install that version beside evalreport, serve it with that version and give the URL as "
            "--tracking-uri, or back it up and run `mlflow db upgrade`."
        )
    return uri if writes else read_only


def _explained(error: Exception, uri: str) -> str:
    where, text = f"MLflow at {redact(uri)}", str(error)
    code = getattr(error, "error_code", "")
    status = getattr(getattr(error, "response", None), "status_code", None)

    def has(name: str, number: int) -> bool:
        return code == name or status == number or f"error code {number}" in text or f"{number} Client Error" in text

    if has("UNAUTHENTICATED", 401):
        return f"{where} asks for credentials, or refused those given (401). {_SIGN_IN}"
    if has("PERMISSION_DENIED", 403):
        return f"{where} denied permission (403). Ask for access, or use other credentials. {_SIGN_IN}"
    if has("ENDPOINT_NOT_FOUND", 404):
        return f"{where} answered 404: there is no MLflow API at that address. Check --tracking-uri."
    if "not in a valid JSON format" in text or "<html" in text.lower():
        return f"{where} answered with a web page, such as a login page. Check --tracking-uri. {_SIGN_IN}"
    if text.startswith("INTERNAL_ERROR: Response:"):  # MLflow drops the status of JSON that is not its own
        return f"{where} was answered by something else, such as a proxy that asks for credentials. {_SIGN_IN}"
    if any(sign in text for sign in ("Connection", "timed out", "Max retries")) and "too many" not in text:
        return f"{where} cannot be reached, or stopped answering. Check that it is running, and check --tracking-uri."
    if password := urlsplit(uri).password:
        text = text.replace(password, MASK)
    return f"{where} failed: {redact(' '.join(text.split()))[:400]}"
