"""Which run and which of its models an address means."""

import re
from dataclasses import dataclass, replace
from typing import Any

from evalreport.common.redaction import safe_uri
from evalreport.errors import EvalReportError
from evalreport.tracking import stores
from evalreport.tracking.addresses import split_address
from evalreport.tracking.explanations import explaining, is_missing, is_unknown_endpoint, missing_as
from evalreport.tracking.files import Place, model_folders
from evalreport.tracking.session import Session

_STAGES = ("staging", "production", "archived", "latest")


@dataclass(frozen=True)
class Model:
    name: str  # within its run
    address: str
    place: Place
    logged: Any = None  # MLflow 3's record of it. MLflow 2 keeps a model as a folder of its run.
    registered: Place | None = None  # the registry's own copy


@dataclass(frozen=True)
class Subject:
    """A run, or one model, to be evaluated."""

    run: Any  # None for a model that was logged or registered outside a run
    model: Model | None = None
    artifact: str = ""
    has_siblings: bool = False  # its run has or had other models, so the run's own files may be about those
    alias: str = ""

    @property
    def run_name(self) -> str:
        return str(self.run.info.run_name or self.run.info.run_id[:8]) if self.run else ""

    @property
    def name(self) -> str:
        model = self.model.name if self.model and (self.has_siblings or not self.run) else ""
        return self.alias or "/".join(filter(None, (self.run_name, model)))

    @property
    def title(self) -> str:
        kind = "model" if self.model else "run"
        return f"{kind} {self.name} ({self.run.info.run_id[:8]})" if self.run else f"{kind} {self.name}"


def output_ids(run: Any) -> list[str]:
    outputs = getattr(getattr(run, "outputs", None), "model_outputs", None) or ()
    return list(dict.fromkeys(output.model_id for output in sorted(outputs, key=lambda output: output.step)))


def logged_models(mlflow: Session, run: Any) -> list[Model]:
    models = []
    for model_id in output_ids(run):
        try:
            models.append(_logged(mlflow.client.get_logged_model(model_id)))
        except Exception as error:
            if not is_missing(error):  # a run still lists a model that was deleted
                raise
    return models


def models_of(mlflow: Session, run: Any) -> list[Model]:
    models = [*logged_models(mlflow, run), *_folder_models(mlflow, run)]
    names = {model.name for model in models}
    # Autolog stores a parameter search twice: whole, and as the estimator that it predicts with.
    return [model for model in models if model.name != "best_estimator" or "model" not in names]


def _folder_models(mlflow: Session, run: Any) -> list[Model]:
    return [folder_model(run, folder) for folder in model_folders(Place(run.info.artifact_uri).sizes(mlflow))]


def folder_model(run: Any, folder: str) -> Model:
    return Model(folder, f"runs:/{run.info.run_id}/{folder}", Place(run.info.artifact_uri, folder))


def _logged(logged: Any) -> Model:
    return Model(logged.name, f"models:/{logged.model_id}", Place(logged.artifact_location), logged)


def resolve(mlflow: Session, address: str) -> Subject:
    kind, first, second = split_address(address)
    if kind == "runs":
        return Subject(mlflow.run(first), artifact=second)
    if _is_model_id(first) and not second:
        with missing_as(f"{mlflow.place} has no model {address}. Check the id and --tracking-uri."):
            logged = mlflow.client.get_logged_model(first)
        return _among_siblings(
            mlflow, mlflow.run(logged.source_run_id) if logged.source_run_id else None, _logged(logged)
        )
    version = _version(mlflow, address)
    return replace(_of_version(mlflow, version), alias="" if second.isdigit() else address.removeprefix("models:/"))


def _is_model_id(text: str) -> bool:
    return bool(re.fullmatch(r"m-[^@/]+", text))


def _version(mlflow: Session, address: str) -> Any:
    _, first, second = split_address(address)
    name, _, alias = first.rpartition("@")
    missing = (
        f"MLflow at {safe_uri(mlflow.registry_uri)} has no model {address}. Check its name, and its alias or version."
    )
    with explaining(mlflow.registry_uri), missing_as(missing):
        if name and not second:
            return mlflow.registry.get_model_version_by_alias(name, alias)
        if second.isdigit():
            return mlflow.registry.get_model_version(first, second)
        if second.lower() not in _STAGES:
            raise EvalReportError(f"{address}: write models:/NAME@ALIAS, models:/NAME/VERSION or models:/MODEL_ID.")
        versions = mlflow.registry.get_latest_versions(first, None if second.lower() == "latest" else [second])
    if not versions:
        raise EvalReportError(missing)
    return max(versions, key=lambda version: int(version.version))


def _of_version(mlflow: Session, version: Any) -> Subject:
    source, address = version.source or "", f"models:/{version.name}/{version.version}"
    if getattr(version, "model_id", None):
        source = f"models:/{version.model_id}"
    if source.startswith("models:/"):  # a logged model, or the version that this one is a copy of
        subject = resolve(mlflow, source)
    else:
        _, run_id, folder = split_address(source) if source.startswith("runs:/") else ("", version.run_id, "")
        run = mlflow.run(run_id) if run_id else None
        if run and source.startswith(f"{run.info.artifact_uri}/"):
            folder = source.removeprefix(run.info.artifact_uri).strip("/")
        if folder:
            namesakes = [model for model in logged_models(mlflow, run) if model.name == folder]
            if len(namesakes) > 1:
                raise EvalReportError(f"{address} may be any of {len(namesakes)} models. Give one as models:/MODEL_ID.")
            model = namesakes[0] if namesakes else folder_model(run, folder)
        else:
            model = Model(address.removeprefix("models:/"), address, Place(source))
        subject = _among_siblings(mlflow, run, model)
    if subject.model and stores.is_databricks(mlflow.registry_uri):  # it keeps its own copy, with its own permissions
        subject = replace(subject, model=replace(subject.model, registered=Place(address)))
    return subject


def _among_siblings(mlflow: Session, run: Any, model: Model) -> Subject:
    if run is None:
        return Subject(None, model)
    names = {each.address: each.name for each in [*logged_models(mlflow, run), *_made_in(mlflow, run)]}
    names |= {each.address: each.name for each in _folder_models(mlflow, run)}
    addresses = {*names, *(f"models:/{model_id}" for model_id in output_ids(run)), model.address}
    is_one_search = len(addresses) == 2 and set(names.values()) == {"model", "best_estimator"}
    return Subject(run, model, has_siblings=len(addresses) > 1 and not is_one_search)


def _made_in(mlflow: Session, run: Any) -> list[Model]:
    """Also those that the run does not list as its outputs."""
    if not hasattr(run, "outputs"):  # MLflow 2
        return []
    try:
        found = mlflow.client.search_logged_models([run.info.experiment_id], f"source_run_id = '{run.info.run_id}'")
    except Exception as error:
        if not is_unknown_endpoint(error):  # a server of MLflow 2
            raise
        return []
    return [_logged(logged) for logged in found]
