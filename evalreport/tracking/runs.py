"""The runs of an experiment, and whether a gate on them would judge the latest training."""

from collections.abc import Callable, Iterator
from typing import Any

from evalreport.common import limits
from evalreport.errors import EvalReportError, listing, nearest, quoted
from evalreport.options import Options
from evalreport.tracking.addresses import REPORT_TAG
from evalreport.tracking.explanations import missing_as
from evalreport.tracking.models import Subject
from evalreport.tracking.session import Session

PAGE = 1000
_PARENT_TAG = "mlflow.parentRunId"


def title_of(run: Any) -> str:
    return Subject(run).title


def is_autologged_trial(run: Any) -> bool:
    """Autolog gives a parameter search such children, with neither a model nor predictions."""
    return _PARENT_TAG in run.data.tags and "mlflow.autologging" in run.data.tags


def experiment_runs(mlflow: Session, options: Options) -> Iterator[Any]:
    """Finished ones, newest first."""
    if options.experiment is None:
        return
    client = mlflow.client
    experiment = client.get_experiment_by_name(options.experiment)
    if experiment is None or experiment.lifecycle_stage != "active":
        names = [each.name for each in client.search_experiments()]
        raise EvalReportError(
            f"{mlflow.place} has no experiment {quoted(options.experiment)}."
            f"{nearest(options.experiment, names)} It has {listing(names)}."
        )
    query = _query("attributes.status = 'FINISHED'", options)
    token, count = None, 0
    while True:
        with missing_as(
            f"--filter {quoted(options.filter)} is not a valid MLflow filter. One is \"params.model = 'forest'\"."
        ):
            page = client.search_runs([experiment.experiment_id], query, max_results=PAGE, page_token=token,
                                      order_by=["attributes.start_time DESC"])  # fmt: skip
        for run in (run for run in page if REPORT_TAG not in run.data.tags):
            count += not is_autologged_trial(run)
            if count > limits.RUNS:
                raise EvalReportError(
                    f"Experiment {quoted(options.experiment)} has more than {limits.RUNS:,} runs, which is the limit. "
                    "Narrow it with --filter or --max-runs."
                )
            yield run
        if not (token := page.token):
            return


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
            state = "is also given as a source" if has_predictions(run) else "has nothing to evaluate"
            raise refuse(f"the newer {title_of(run)} {state}")
        if status != "RUNNING" or has_predictions(run):  # a run still at work on something else is no candidate
            raise refuse(f"the newer {title_of(run)} is {status}")


def _query(condition: str, options: Options) -> str:
    return " AND ".join(filter(None, [condition, options.filter]))
