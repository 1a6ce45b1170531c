"""Which runs an address or an experiment means."""

from collections.abc import Callable
from typing import Any

from evalreport.common import limits
from evalreport.common.redaction import redact
from evalreport.errors import EvalReportError, listing, nearest, quoted
from evalreport.options import Options
from evalreport.tracking.addresses import REPORT_TAG, split_address
from evalreport.tracking.session import Session, missing_as

PAGE = 1000
_PARENT_TAG = "mlflow.parentRunId"


def title_of(run: Any) -> str:
    return f"run {run.info.run_name} ({run.info.run_id[:8]})"


def resolve(mlflow: Session, address: str) -> tuple[Any, str]:
    kind, first, second = split_address(address)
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


def experiment_runs(mlflow: Session, options: Options) -> list[Any]:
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
    query = _query("attributes.status = 'FINISHED'", options)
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


def refuse_stale_candidate(
    mlflow: Session, judged: Any, options: Options, has_predictions: Callable[[Any], bool]
) -> None:
    """If the latest training is not the run that rules would judge, the gate could wrongly pass."""

    def refuse(reason: str) -> EvalReportError:
        return EvalReportError(
            f"--require would judge {title_of(judged)}, but {reason}. Name the run to judge with --candidate, or leave "
            "the other out with --filter."
        )

    def matching(condition: str) -> Any:
        return mlflow.client.search_runs([judged.info.experiment_id], _query(condition, options))

    if parent_id := judged.data.tags.get(_PARENT_TAG):
        for parent in filter(has_predictions, matching(f"attributes.run_id = '{parent_id}'")):
            raise refuse(f"it is nested in {title_of(parent)}, which has predictions too")
    for run in matching(f"attributes.start_time > {judged.info.start_time}"):
        status, tags = run.info.status, run.data.tags
        if REPORT_TAG in tags or (status == "FINISHED" and _PARENT_TAG in tags):
            continue
        if status == "FINISHED":
            state = "is also given as a source" if has_predictions(run) else "has no predictions"
            raise refuse(f"the newer {title_of(run)} {state}")
        if status != "RUNNING" or has_predictions(run):  # a run still at work on something else is no candidate
            raise refuse(f"the newer {title_of(run)} is {status}")


def _query(condition: str, options: Options) -> str:
    return " AND ".join(filter(None, [condition, options.filter]))
