"""Runs to tables: find each run's predictions, however they were logged, and download them side by side."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any, NamedTuple

from evalreport import limits
from evalreport.errors import EvalReportError, NoPredictionsError, listing, nearest, quoted
from evalreport.options import Options
from evalreport.redaction import redact, safe_parameter
from evalreport.results import Source
from evalreport.sources.files import Reader, is_parquet_part, split_name
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.addresses import ARTIFACT_FOLDER, METRIC_PREFIX, REPORT_TAG
from evalreport.tracking.session import Session, missing_as, session
from evalreport.work import side_by_side

PAGE = 1000
DOWNLOADS = 8  # MLflow's connection pool holds ten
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


class Fetched(NamedTuple):
    by_address: dict[str, Loaded]
    of_experiment: list[Loaded]
    skipped: list[str]


def fetch(
    addresses: Sequence[str], reader: Reader, holds_predictions: Callable[[Table], bool], options: Options
) -> Fetched:
    with session(options.tracking_uri) as mlflow, TemporaryDirectory(prefix="evalreport-") as folder:
        downloader = _Downloader(mlflow, reader, holds_predictions, Path(folder))

        def named(address: str) -> Loaded:
            run, artifact = _resolve(mlflow, address)
            return downloader.load(run, artifact or options.artifact)

        def listed(run: Any) -> Loaded | None:
            try:
                return replace(downloader.load(run, options.artifact), optional=True)
            except NoPredictionsError:
                return None

        by_address = dict(zip(addresses, side_by_side(named, addresses, DOWNLOADS, "Downloading"), strict=True))
        given = {loaded.source.run_id for loaded in by_address.values()}
        runs = [run for run in _experiment_runs(mlflow, options) if run.info.run_id not in given]
        found = side_by_side(listed, runs, DOWNLOADS, "Downloading")
        if any(found) and options.require and options.candidate is None:
            judged = next(run for run, loaded in zip(runs[::-1], found[::-1], strict=True) if loaded)
            _refuse_stale_candidate(mlflow, judged, options, has_predictions=lambda run: bool(listed(run)))
    if runs and not any(found):
        raise EvalReportError(
            f"No run of experiment {quoted(options.experiment)} has predictions. {_how(options.artifact)}"
        )
    skipped = [_title(run) for run, loaded in zip(runs, found, strict=True) if loaded is None]
    return Fetched(by_address, [loaded for loaded in found if loaded], skipped)


def _refuse_stale_candidate(
    mlflow: Session, judged: Any, options: Options, has_predictions: Callable[[Any], bool]
) -> None:
    """If the latest training crashed or logged nothing, a gate on the one before it would wrongly pass."""
    query = " AND ".join(filter(None, [f"attributes.start_time > {judged.info.start_time}", options.filter]))
    for run in mlflow.client.search_runs([judged.info.experiment_id], query):
        status, tags = run.info.status, run.data.tags
        is_other_work = REPORT_TAG in tags or (status == "FINISHED" and "mlflow.parentRunId" in tags)
        if is_other_work:
            continue
        if status == "FINISHED":
            state = None if has_predictions(run) else "has no predictions"
        else:  # a run still at work on something else is no candidate
            state = None if status == "RUNNING" and not has_predictions(run) else f"is {status}"
        if state:
            raise EvalReportError(
                f"--require would judge {_title(judged)}, but the newer {_title(run)} {state}. Name the run to judge "
                "with --candidate, or leave the newer one out with --filter."
            )


def _how(artifact: str | None) -> str:
    if artifact:
        return f"There is no artifact {quoted(artifact)}; check --artifact."
    return "Log them in the run with evalreport.log_predictions(y_true, y_pred, y_score, classes=model.classes_)."


def _title(run: Any) -> str:
    return f"run {run.info.run_name} ({run.info.run_id[:8]})"


def _resolve(mlflow: Session, address: str) -> tuple[Any, str]:
    kind, _, rest = address.partition(":/")
    first, _, second = rest.strip("/").partition("/")
    if kind == "runs":
        return mlflow.run(first), second
    name, _, alias = first.rpartition("@")
    with missing_as(
        f"MLflow at {redact(mlflow.uri)} has no model {address}. Check its name, and its alias or version."
    ):
        if name and not second:
            run_id = mlflow.client.get_model_version_by_alias(name, alias).run_id
        elif second.isdigit():
            run_id = mlflow.client.get_model_version(first, second).run_id
        elif first.startswith("m-") and not second:
            run_id = mlflow.client.get_logged_model(first).source_run_id
        else:
            raise EvalReportError(f"{address}: write models:/NAME@ALIAS or models:/NAME/VERSION.")
    if not run_id:
        raise EvalReportError(f"{address} is not linked to a run. Give the run with its predictions as runs:/RUN_ID.")
    return mlflow.run(run_id), ""


def _experiment_runs(mlflow: Session, options: Options) -> list[Any]:
    """Finished ones, oldest first."""
    if options.experiment is None:
        return []
    client = mlflow.client
    experiment = client.get_experiment_by_name(options.experiment)
    if experiment is None or experiment.lifecycle_stage != "active":
        names = [each.name for each in client.search_experiments()]
        raise EvalReportError(
            f"MLflow at {redact(mlflow.uri)} has no experiment {quoted(options.experiment)}."
            f"{nearest(options.experiment, names)} It has {listing(names)}."
        )
    query = " AND ".join(filter(None, ["attributes.status = 'FINISHED'", options.filter]))
    most = options.max_runs or limits.RUNS + 1
    runs: list[Any] = []
    token = None
    while len(runs) < most:
        with missing_as(
            f"--filter {quoted(options.filter)} is not a valid MLflow filter. One is \"params.model = 'forest'\"."
        ):
            page = client.search_runs([experiment.experiment_id], query, max_results=PAGE, page_token=token,
                                      order_by=["attributes.start_time DESC"])  # fmt: skip
        runs += [run for run in page if REPORT_TAG not in run.data.tags]
        if not (token := page.token):
            break
    if not runs:
        matching = " that match --filter" if options.filter else ""
        raise EvalReportError(f"Experiment {quoted(options.experiment)} has no finished runs{matching}.")
    if len(runs[:most]) > limits.RUNS:
        raise EvalReportError(
            f"Experiment {quoted(options.experiment)} has more than {limits.RUNS:,} runs, which is the limit. "
            "Narrow it with --filter or --max-runs."
        )
    return runs[:most][::-1]


class _Downloader:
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
                f"{_title(run)} has several prediction tables: {listing(found)}. Choose one with --artifact."
            )
        if not found:
            seen = f" Its tables are {listing([each.shown for each in artifacts])}." if artifacts else ""
            raise NoPredictionsError(f"{_title(run)} has no predictions.{seen} {_how(wanted)}")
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
        loaded = self.reader.read(local, f"{_title(run)}, {artifact.shown}")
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
        return Loaded(loaded.table, name, source, (f"{name} ({info.run_id[:8]})", f"{name}/{artifact.shown}"))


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
