"""A table with what MLflow knows of where it came from."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from evalreport.results.source import Source
from evalreport.sources.table import LoadedTable, Table
from evalreport.tracking.addresses import METRIC_PREFIX
from evalreport.tracking.models import Subject
from evalreport.tracking.session import Session
from evalreport.tracking.splits import model_name


def loaded_from(mlflow: Session, subject: Subject, table: Table, source: Source, split: str = "") -> LoadedTable:
    """Its parameters are as they were logged; they are hidden once all runs are known."""
    run, logged = subject.run, subject.model and subject.model.logged
    parameters = dict(run.data.params if run else {}) | dict(logged.params if logged else {})
    # A run's metric is the last one logged, for whichever of its models.
    metrics = dict(run.data.metrics if run and not subject.has_siblings else {})
    if logged:
        in_order = sorted(logged.metrics or (), key=lambda metric: (metric.step, metric.timestamp))
        metrics |= {metric.key: metric.value for metric in in_order}
    source = Source(
        source.location,
        source.sha256,
        run_id=run.info.run_id if run else None,
        link=mlflow.link(run) if run else None,
        parameters=parameters,
        logged_metrics={
            key: value
            for key, value in sorted(metrics.items())
            if math.isfinite(value) and not key.startswith(METRIC_PREFIX)
        },
        started=run.info.start_time if run else None,
        seconds_per_row=source.seconds_per_row,
    )
    state = run and (run.info.status if run.info.lifecycle_stage == "active" else "deleted")
    if state and state != "FINISHED":
        table = replace(table, notes=(*table.notes, f"In MLflow this run is {state}."))
    name, suffix = subject.name, f"_{split}" if split else ""
    ids = [source.run_id, logged and logged.model_id.removeprefix("m-")]
    qualifiers = [f"{name} ({each[:8]}){suffix}" for each in ids if each]
    qualifiers.append(f"{name}/{source.location.split('/', 2)[-1]}")
    return LoadedTable(table, name + suffix, source, tuple(qualifiers))


def dated(loaded: LoadedTable) -> LoadedTable:
    """In a history, the day tells runs of one name apart better than their ids do."""
    started, name = datetime.fromtimestamp((loaded.source.started or 0) / 1000, UTC), model_name(loaded)
    ending = loaded.name.removeprefix(name)
    by_time = (f"{name} ({started:{form}}){ending}" for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M"))
    return replace(loaded, qualifiers=(*by_time, *loaded.qualifiers))
