"""Opening a store without creating or migrating it, and finding its files after it has been moved."""

from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from evalreport.common.redaction import safe_uri
from evalreport.errors import EvalReportError

_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")
TRACKING_SETTING = "--tracking-uri or MLFLOW_TRACKING_URI"


def is_databricks(uri: str) -> bool:
    return uri.partition(":")[0] in ("databricks", "databricks-uc")


def local_path(uri: str) -> Path | None:
    parts = urlsplit(uri)
    if parts.scheme == "file":
        return Path(url2pathname(parts.path))
    return Path(uri) if len(parts.scheme) <= 1 and not is_databricks(uri) else None  # one letter is a Windows drive


def checked(
    uri: str, restore: ExitStack, setting: str = TRACKING_SETTING, *, writes: bool = False, may_create: bool = False
) -> str:
    """The URI to hand to MLflow, which would create a missing store and migrate an older one without asking."""
    if uri.startswith(_DATABASES):
        return _checked_database(uri, setting, writes, may_create)
    folder = local_path(uri)
    if folder and (folder.is_file() or not may_create):
        if not any(folder.glob("*/meta.yaml")) and not any(folder.glob("models/*/meta.yaml")):
            raise _no_store(folder, setting)
        for name in (".trash", "models"):  # MLflow needs these, and makes them only when it first opens a folder
            with suppress(OSError):
                (folder / name).mkdir()
                restore.callback(_remove_if_empty, (folder / name).absolute())
    return uri


def relocated(location: str, uri: str) -> str:
    """A local store records absolute paths, which are wrong once its folder has been copied or moved."""
    recorded, folder = local_path(location), local_path(uri)
    if recorded and not folder and uri.startswith("sqlite:///") and not recorded.exists():
        folder = Path(uri.removeprefix("sqlite:///")).parent
    if not recorded or not folder:
        return location
    # The tail must hold the id of the run or model, or it could be any folder called `artifacts`.
    own_folder = max((at for at, part in enumerate(recorded.parts) if len(part.removeprefix("m-")) == 32), default=0)
    places = (folder.joinpath(*recorded.parts[start:]) for start in range(1, own_folder))
    return next((place.absolute().as_uri() for place in places if place.is_dir()), location)


def _remove_if_empty(path: Path) -> None:
    with suppress(OSError):
        path.rmdir()


def _no_store(place: Path, setting: str) -> EvalReportError:
    hint = f" For a database, write sqlite:///{place}." if place.is_file() else ""
    return EvalReportError(f"There is no MLflow store at {place}. Name one with {setting}.{hint}")


def _checked_database(uri: str, setting: str, writes: bool, may_create: bool) -> str:
    import sqlalchemy
    from mlflow.store.db.utils import _get_latest_schema_revision

    url = sqlalchemy.make_url(uri)
    read_only = uri
    if url.get_backend_name() == "sqlite" and not (url.database or "").startswith("file:"):
        path = Path(url.database or "").absolute()
        if not path.is_file():
            if may_create:
                return uri
            raise _no_store(path, setting)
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
        raise EvalReportError(f"{safe_uri(uri)} is not an MLflow database. Check {setting}.")
    if version != _get_latest_schema_revision():
        raise EvalReportError(
            f"{safe_uri(uri)} was written by another version of MLflow, and opening it with this one could migrate "
            "it. It is unchanged. Install that version beside evalreport, serve it with that version and give the URL "
            f"as {setting}, or back it up and run `mlflow db upgrade`."
        )
    return uri if writes else read_only
