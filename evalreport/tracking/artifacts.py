"""A run's predictions among its artifacts, however they were logged."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.results.source import Source
from evalreport.sources.files import FileReader, split_name
from evalreport.sources.parquet import is_parquet_part
from evalreport.sources.table import LoadedTable, Table
from evalreport.tracking.files import Place, is_within, model_folders
from evalreport.tracking.models import Model, Subject, folder_model, logged_models
from evalreport.tracking.provenance import loaded_from
from evalreport.tracking.session import Session
from evalreport.tracking.splits import splits_of

_LARGE = 50_000_000  # bytes
# What models and autologging leave behind; never predictions.
_NOT_PREDICTIONS = re.compile(
    r"requirements|constraints|.*input_example|cv_results|metric_info|(.*_)?config|tokenizer.*|vocab.*|merges"
    r"|special_tokens_map|per_class_metrics|.*summary|.*readme|license|feature_importance.*"
)
_SOUNDS_LIKE_PREDICTIONS = re.compile(r"pred|eval_results|proba|oof|submission", re.IGNORECASE)


class Artifact(NamedTuple):
    place: Place
    shown: str  # as --artifact names it
    size: int
    model: Model | None  # whose files it is among

    @property
    def is_likely(self) -> bool:
        return bool(_SOUNDS_LIKE_PREDICTIONS.search(self.place.path))


def how_to_get_predictions(artifact: str | None) -> str:
    if artifact:
        return f"There is no artifact {quoted(artifact)}; check --artifact."
    return (
        "To score logged models on a test table, which runs their code, add --data FILE --truth COLUMN. Or log "
        "predictions in the run with evalreport.log_predictions(y_true, y_pred, y_score, classes=model.classes_)."
    )


class Downloader:
    def __init__(
        self, mlflow: Session, reader: FileReader, holds_predictions: Callable[[Table], bool], folder: Path
    ) -> None:
        self.mlflow, self.holds_predictions, self.folder = mlflow, holds_predictions, folder
        self.reader = replace(reader, detached=True)

    def load(self, subject: Subject) -> list[LoadedTable]:
        """One table, or one for each split, of the subject; or of each of its models, if they hold their own."""
        artifacts = list(self._tables(subject))
        if subject.artifact and len(artifacts) == 1:
            (only,) = artifacts
            return self._delivered(subject, {only: self._read(subject, only, self._download(only))})
        if any(each.is_likely for each in artifacts):  # so that a logged training set is not downloaded for nothing
            artifacts = [each for each in artifacts if each.is_likely or each.size < _LARGE]
        found = {each: loaded for each in artifacts if (loaded := self._if_predictions(subject, each))}
        if not found:
            seen = f" Its tables are {listing([each.shown for each in artifacts])}." if artifacts else ""
            whose = " of its own; its run has other models too" if subject.has_siblings else ""
            raise NoPredictionsError(
                f"{subject.title} has no predictions{whose}.{seen} {how_to_get_predictions(subject.artifact)}"
            )
        owners = list(dict.fromkeys(each.model for each in found))
        if subject.model or None in owners or len(owners) == 1:
            return self._delivered(subject, found)
        return [
            loaded
            for owner in owners
            for loaded in self._delivered(
                replace(subject, model=owner, has_siblings=True),
                {each: table for each, table in found.items() if each.model == owner},
            )
        ]

    def _delivered(self, subject: Subject, found: Mapping[Artifact, LoadedTable]) -> list[LoadedTable]:
        paths = [each.shown for each in found]
        splits = [""] if len(paths) == 1 else splits_of(paths)
        if not splits:
            raise EvalReportError(
                f"{subject.title} has several prediction tables: {listing(paths)}. Choose one with --artifact."
            )
        return [
            loaded_from(
                self.mlflow, subject, loaded.table, Source(_address(subject, each), loaded.source.sha256), split
            )
            for (each, loaded), split in zip(found.items(), splits, strict=True)
        ]

    def _if_predictions(self, subject: Subject, artifact: Artifact) -> LoadedTable | None:
        """A file that cannot be read is an error only if it is named like predictions."""
        local = self._download(artifact)
        try:
            loaded = self._read(subject, artifact, local)
        except EvalReportError as error:
            if artifact.is_likely and not isinstance(error, NoPredictionsError):
                raise
            return None
        return loaded if self.holds_predictions(loaded.table) else None

    def _download(self, artifact: Artifact) -> Path:
        return artifact.place.download(self.mlflow, artifact.size, self.folder)

    def _read(self, subject: Subject, artifact: Artifact, local: Path) -> LoadedTable:
        return self.reader.read(local, f"{subject.title}, {artifact.shown}")

    def _tables(self, subject: Subject) -> Iterator[Artifact]:
        wanted, model = subject.artifact, subject.model
        for artifact in self._all_tables(subject):
            is_own = model is None or not subject.has_siblings or artifact.model == model
            is_named = bool(wanted) and (is_within(artifact.shown, wanted) or is_within(artifact.place.path, wanted))
            if (is_named and (is_own or artifact.model is None)) if wanted else is_own:
                yield artifact

    def _all_tables(self, subject: Subject) -> Iterator[Artifact]:
        run, wanted = subject.run, subject.artifact
        models = logged_models(self.mlflow, run) if run else []
        if subject.model and not subject.model.place.path and (subject.model.logged or not run):
            models = [subject.model]
        if run:
            sizes = Place(run.info.artifact_uri).sizes(self.mlflow, "" if subject.model else wanted)
            in_folders = [folder_model(run, folder) for folder in model_folders(sizes)]
            in_folders += [subject.model] if subject.model and subject.model.place.path else []
            for path, size in _table_sizes(sizes, wanted).items():
                owner = next((model for model in in_folders if is_within(path, model.place.path)), None)
                yield Artifact(Place(run.info.artifact_uri, path), path, size, owner)
        for model in models:
            inside = wanted.removeprefix(f"{model.name}/")
            for path, size in _table_sizes(model.place.sizes(self.mlflow), inside).items():
                yield Artifact(Place(model.place.location, path), f"{model.name}/{path}", size, model)


def _address(subject: Subject, artifact: Artifact) -> str:
    if artifact.model and (subject.has_siblings or not subject.run) and not artifact.model.place.path:
        return f"{artifact.model.address}/{artifact.place.path}"  # checkpoints of one run share their name
    return f"runs:/{subject.run.info.run_id}/{artifact.shown}"


def _table_sizes(sizes: Mapping[str, int], wanted: str) -> Counter[str]:
    """Of files that may be tables, and of folders that hold the Parquet parts of one."""
    tables: Counter[str] = Counter()
    for path, size in sizes.items():
        stem, kind = split_name(PurePosixPath(path).name)
        is_table = kind and (kind != "array" or _SOUNDS_LIKE_PREDICTIONS.search(path))  # other arrays are weights
        if path == wanted or (is_table and not _NOT_PREDICTIONS.fullmatch(stem.lower())):
            tables[path if path == wanted else _data_set_of(PurePosixPath(path), wanted)] += size
    return tables


def _data_set_of(file: PurePosixPath, wanted: str) -> str:
    """The folder that a file is one part of, above any `key=value` folders; or else the file."""
    folder = file.parent
    while "=" in folder.name and file.suffix == ".parquet" and str(folder) != wanted:
        folder = folder.parent
    is_part = folder != file.parent or is_parquet_part(file.name)
    return str(folder if is_part and folder.name else file)
