"""Predictions and reports, logged to MLflow. No run's status, end time, description or own metrics change."""

import hashlib
import os
import time
from collections.abc import Mapping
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
from evalreport.tracking.session import Session, session

if TYPE_CHECKING:
    import pandas as pd


def _active_run_id() -> str | None:
    import mlflow

    run = mlflow.active_run()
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
        mlflow.artifacts_of(mlflow.run(run_id)).log_artifact(str(local), "/".join(path.parent.parts) or None)


def publish(results: Results, files: Mapping[str, str], run_id: str | None, uri: str | None) -> str:
    """The same comparison replaces itself; a different one gets a folder of its own."""
    content = msgspec.json.encode(msgspec.structs.replace(results, created=""))
    folder = f"{ARTIFACT_FOLDER}/{hashlib.sha256(content).hexdigest()[:10]}"
    tracked = [run for run in results.runs if run.source.run_id]
    candidates = [run for run in tracked if run.name == results.candidate] or tracked[-1:]
    with session(uri, writes=True, may_create=not (tracked or run_id)) as mlflow, TemporaryDirectory() as local:
        write_files({Path(local, name): text.encode(errors="replace") for name, text in files.items()})
        run_id = run_id or _active_run_id() or next((run.source.run_id for run in candidates), None)
        target = mlflow.run(run_id) if run_id else _new_run(mlflow, results)
        if target.info.lifecycle_stage != "active":
            raise EvalReportError(f"Run {run_id} is deleted. Restore it, or choose another with --log-to.")
        mlflow.artifacts_of(target).log_artifacts(local, folder)

        # A run that has no MLflow run to itself keeps its metrics under its name.
        homes = [run.source.run_id for run in results.runs]
        batches = [
            (home or target.info.run_id, _metrics(run, results, homes.count(home) == 1 and bool(home or not tracked)))
            for run, home in zip(results.runs, homes, strict=True)
        ]
        parallel_map(lambda batch: mlflow.client.log_batch(*batch), batches, 8 if mlflow.is_remote else 1)
        if not run_id:
            mlflow.client.set_terminated(target.info.run_id)
        return mlflow.link(target, f"{folder}/report.html")


def _new_run(mlflow: Session, results: Results) -> Any:
    experiment_id = os.environ.get("MLFLOW_EXPERIMENT_ID")
    if not experiment_id:
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME", "evalreport")
        experiment = mlflow.client.get_experiment_by_name(name)
        experiment_id = experiment.experiment_id if experiment else mlflow.client.create_experiment(name)
    return mlflow.client.create_run(experiment_id, tags={REPORT_TAG: "true"}, run_name=results.title or "evalreport")


def _metrics(run: RunResult, results: Results, is_alone: bool) -> list[Any]:
    from mlflow.entities import Metric

    prefix = METRIC_PREFIX
    if not is_alone:
        plain = "".join(char if char.isalnum() or char in "_-" else "_" for char in run.name)[:100]
        # Names that differ only in what a key cannot hold must not share one.
        prefix += f"runs/{plain}{'' if plain == run.name else '-' + hashlib.sha256(run.name.encode()).hexdigest()[:6]}/"
    now = int(time.time() * 1000)
    return [
        Metric(f"{prefix}{key}{suffix}", number, now, 0)
        for key, value in run.metrics.items()
        for suffix, number in (("", value.value), ("_low", value.low), ("_high", value.high))
        if number is not None and results.definitions[key].shown
    ]
