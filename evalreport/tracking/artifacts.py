"""A run's predictions among its artifacts, however they were logged."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from typing import Any, NamedTuple

from evalreport.common.redaction import safe_parameter
from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.results.source import Source
from evalreport.sources.files import Reader, is_parquet_part, split_name
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.addresses import ARTIFACT_FOLDER, METRIC_PREFIX
from evalreport.tracking.runs import title_of
from evalreport.tracking.session import Session

_DEEPEST = 5
_LARGE = 50_000_000  # bytes
# What models and autologging leave behind; never predictions.
_NOT_PREDICTIONS = re.compile(
    r"requirements|constraints|.*input_example|cv_results|metric_info|(.*_)?config|tokenizer.*|vocab.*|merges"
    r"|special_tokens_map|per_class_metrics|.*summary|.*readme|license"
)


class Artifact(NamedTuple):
    repository: Any
    path: str
    shown: str  # as --artifact names it
    size: int

    @property
    def is_likely(self) -> bool:
        return bool(re.search(r"pred|eval_results|proba|oof|submission", self.path, re.IGNORECASE))


def how_to_log(artifact: str | None) -> str:
    if artifact:
        return f"There is no artifact {quoted(artifact)}; check --artifact."
    return "Log them in the run with evalreport.log_predictions(y_true, y_pred, y_score, classes=model.classes_)."


class Downloader:
    def __init__(
        self, mlflow: Session, reader: Reader, holds_predictions: Callable[[Table], bool], folder: Path
    ) -> None:
        self.mlflow, self.holds_predictions, self.folder = mlflow, holds_predictions, folder
        self.reader = replace(reader, detached=True)

    def load(self, run: Any, wanted: str | None) -> Loaded:
        artifacts = list(self._tables(run, wanted.strip("/") if wanted else None))
        if wanted and len(artifacts) == 1:
            return self._read(run, artifacts[0])
        if any(each.is_likely for each in artifacts):  # so that a logged training set is not downloaded for nothing
            artifacts = [each for each in artifacts if each.is_likely or each.size < _LARGE]
        found = {each.shown: loaded for each in artifacts if (loaded := self._if_predictions(run, each))}
        if len(found) > 1:
            raise EvalReportError(
                f"{title_of(run)} has several prediction tables: {listing(found)}. Choose one with --artifact."
            )
        if not found:
            seen = f" Its tables are {listing([each.shown for each in artifacts])}." if artifacts else ""
            raise NoPredictionsError(f"{title_of(run)} has no predictions.{seen} {how_to_log(wanted)}")
        return next(iter(found.values()))

    def _if_predictions(self, run: Any, artifact: Artifact) -> Loaded | None:
        """A file that cannot be read is an error only if it is named like predictions."""
        try:
            loaded = self._read(run, artifact)
        except EvalReportError as error:
            if artifact.is_likely and not isinstance(error, NoPredictionsError):
                raise
            return None
        return loaded if self.holds_predictions(loaded.table) else None

    def _tables(self, run: Any, wanted: str | None) -> Iterator[Artifact]:
        places = [(self.mlflow.artifacts_of(run), "")]
        outputs = getattr(getattr(run, "outputs", None), "model_outputs", None) or ()
        for model in (self.mlflow.client.get_logged_model(output.model_id) for output in outputs):
            places.append((self.mlflow.repository(model.artifact_location), f"{model.name}/"))
        for repository, prefix in places:
            for path, size in _walk(repository, None, wanted and wanted.removeprefix(prefix)):
                if wanted is None or f"{prefix}{path}/".startswith(wanted + "/"):
                    yield Artifact(repository, path, prefix + path, size)

    def _read(self, run: Any, artifact: Artifact) -> Loaded:
        # Runs use the same file names, so each download needs a folder of its own.
        local = Path(artifact.repository.download_artifacts(artifact.path, mkdtemp(dir=self.folder)))
        loaded = self.reader.read(local, f"{title_of(run)}, {artifact.shown}")
        info, data = run.info, run.data
        source = Source(
            f"runs:/{info.run_id}/{artifact.shown}",
            loaded.source.sha256,
            info.run_id,
            self.mlflow.link(run),
            {name: safe_parameter(name, value) for name, value in sorted(data.params.items())},
            {
                key: value
                for key, value in sorted(data.metrics.items())
                if math.isfinite(value) and not key.startswith(METRIC_PREFIX)
            },
        )
        name = info.run_name or info.run_id[:8]
        state = info.status if info.lifecycle_stage == "active" else "deleted"
        notes = () if state == "FINISHED" else (f"In MLflow this run is {state}.",)
        table = replace(loaded.table, notes=(*loaded.table.notes, *notes))
        return Loaded(table, name, source, (f"{name} ({info.run_id[:8]})", f"{name}/{artifact.shown}"))


def _walk(repository: Any, folder: str | None, wanted: str | None) -> Iterator[tuple[str, int]]:
    """The paths and sizes of files that may be tables, and of folders of Parquet parts."""
    entries = repository.list_artifacts(folder)
    if folder and any(is_parquet_part(PurePosixPath(entry.path).name) for entry in entries):
        yield folder, sum(entry.file_size or 0 for entry in entries)
        return
    for entry in entries:
        path = PurePosixPath(entry.path)
        stem, kind = split_name(path.name)
        is_wanted = wanted is not None and (path.is_relative_to(wanted) or PurePosixPath(wanted).is_relative_to(path))
        if entry.is_dir:
            if is_wanted if wanted else entry.path != ARTIFACT_FOLDER and len(path.parts) < _DEEPEST:
                yield from _walk(repository, entry.path, wanted)
        elif entry.path == wanted or (kind and not _NOT_PREDICTIONS.fullmatch(stem.lower())):
            yield entry.path, entry.file_size or 0
