"""Predictions and reports, logged to MLflow. No run's status, end time, description or own metrics change."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from evalreport.common.parallel import parallel_map
from evalreport.errors import EvalReportError
from evalreport.results.report import Results, RunResult
from evalreport.results.stored import write_files
from evalreport.sources.memory import to_arrow
from evalreport.sources.parquet import FORMAT_KEY, FORMAT_VERSION
from evalreport.tracking.addresses import ARTIFACT_FOLDER, METRIC_PREFIX, REPORT_TAG
from evalreport.tracking.explanations import is_denied
from evalreport.tracking.session import Session, imported_mlflow, session
from evalreport.tracking.waiting import logger

if TYPE_CHECKING:
    import pandas as pd


def _active_run_id() -> str | None:
    run = imported_mlflow().active_run()
    return str(run.info.run_id) if run else None


def log_table(table: "pd.DataFrame", artifact_file: str, run_id: str | None) -> None:
    """As an ordinary Parquet artifact: MLflow's `log_table` appends, and its JSON rounds."""
    path = PurePosixPath(artifact_file)
    if path.suffix != ".parquet" or path.is_absolute() or {ARTIFACT_FOLDER, ".."} & set(path.parts):
        raise EvalReportError(
            f"artifact_file must be a relative path that ends in .parquet, outside {ARTIFACT_FOLDER}/."
        )
    if not (run_id := run_id or _active_run_id()):
        raise EvalReportError("There is no active MLflow run. Call this inside mlflow.start_run(), or pass run_id.")
    columns = {str(name): to_arrow(column) for name, column in table.items()}
    with TemporaryDirectory() as folder, session(None, writes=True) as mlflow:
        local = Path(folder, path.name)
        pq.write_table(pa.table(columns, metadata={FORMAT_KEY: str(FORMAT_VERSION)}), local)
        repository = mlflow.repository(mlflow.run(run_id).info.artifact_uri, local.stat().st_size)
        repository.log_artifact(str(local), "/".join(path.parent.parts) or None)


def publish(results: Results, files: Mapping[str, str], run_id: str | None, uri: str | None) -> str:
    """The same comparison replaces itself; a different one gets a folder of its own."""
    folder = f"{ARTIFACT_FOLDER}/{_digest(results)}"
    tracked = [run for run in results.runs if run.source.run_id]
    candidates = [run for run in tracked if run.name == results.candidate] or tracked[-1:]
    with session(uri, writes=True, may_create=not (tracked or run_id)) as mlflow, TemporaryDirectory() as local:
        write_files({Path(local, name): text.encode(errors="replace") for name, text in files.items()})

        def upload(run: Any) -> Any:
            if run.info.lifecycle_stage != "active":
                raise EvalReportError(f"Run {run.info.run_id} is deleted. Restore it, or choose another with --log-to.")
            mlflow.repository(run.info.artifact_uri, sum(map(len, files.values()))).log_artifacts(local, folder)
            return run

        target = None
        if run_id := run_id or _active_run_id():
            target = upload(mlflow.run(run_id))
        elif candidates:
            candidate = mlflow.run(str(candidates[0].source.run_id))
            with _unless_closed(mlflow, candidate, "The report is logged to a new run instead."):
                target = upload(candidate)
        is_new = target is None
        target = target or upload(_new_run(mlflow, results))
        _log_metrics(mlflow, results, target)
        if is_new:
            mlflow.client.set_terminated(target.info.run_id)
        return mlflow.link(target, f"{folder}/report.html")


def _digest(results: Results) -> str:
    """Of all but what the clock gave."""
    content = re.sub(
        rb'"seconds_per_row":[^,}]*', b"", msgspec.json.encode(msgspec.structs.replace(results, created=""))
    )
    return hashlib.sha256(content).hexdigest()[:10]


@contextmanager
def _unless_closed(mlflow: Session, run: Any, consequence: str) -> Iterator[None]:
    """A compared run that is deleted, or that is another team's, must not cost the user the report."""
    try:
        yield
    except Exception as error:
        is_deleted = run.info.lifecycle_stage != "active"
        if not is_deleted and not is_denied(error):
            raise
        logger.warning("Run %s is %s. %s", run.info.run_name, "deleted" if is_deleted else "read-only", consequence)


def _log_metrics(mlflow: Session, results: Results, target: Any) -> None:
    homes = [run.source.run_id for run in results.runs]

    def log(run: RunResult) -> None:
        home = run.source.run_id
        # A run that has no MLflow run to itself keeps its metrics under its name.
        is_alone = homes.count(home) == 1 and not run.seeds and bool(home or not any(homes))
        holder = mlflow.run(home) if home else target
        with _unless_closed(mlflow, holder, "Its metrics are in the report, but were not logged to it."):
            # Under MLFLOW_ENABLE_ASYNC_LOGGING they would still be in a queue when the command ends.
            mlflow.client.log_batch(holder.info.run_id, _metrics(run, results, is_alone), synchronous=True)

    parallel_map(log, results.runs, 8 if mlflow.is_remote else 1)


def _new_run(mlflow: Session, results: Results) -> Any:
    experiment_id = os.environ.get("MLFLOW_EXPERIMENT_ID")
    if not experiment_id:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "evalreport")
        experiment = mlflow.client.get_experiment_by_name(name)
        experiment_id = experiment.experiment_id if experiment else mlflow.client.create_experiment(name)
    return mlflow.client.create_run(experiment_id, tags={REPORT_TAG: "true"}, run_name=results.title or "evalreport")


def _metrics(run: RunResult, results: Results, is_alone: bool) -> list[Any]:
    from mlflow.entities import Metric

    prefix = METRIC_PREFIX if is_alone else f"{METRIC_PREFIX}runs/{as_key(run.name)}/"
    now = int(time.time() * 1000)
    return [
        Metric(f"{prefix}{as_key(key)}{suffix}", number, now, 0)
        for key, value in run.metrics.items()
        for suffix, number in (("", value.value), ("_low", value.low), ("_high", value.high))
        if number is not None and results.definitions[key].shown
    ]


def as_key(name: str) -> str:
    """In the characters that every store takes: `ndcg@10` becomes `ndcg_at_10`."""
    name = name.replace("@", "_at_")
    plain = "".join(char if char.isalnum() or char in "_-" else "_" for char in name)[:100]
    # Names that differ only in what a key cannot hold must not share one.
    return plain if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
