"""A run of `mlflow.genai.evaluate` as a table: a row for each trace, and a column of grades for each scorer."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from statistics import fmean
from typing import Any

from evalreport.errors import EvalReportError, NoPredictionsError
from evalreport.results.source import Source
from evalreport.sources.memory import from_columns
from evalreport.sources.origin import Origin
from evalreport.sources.table import LoadedTable
from evalreport.tracking.models import Subject
from evalreport.tracking.provenance import loaded_from
from evalreport.tracking.session import Session

PAGE = 100  # traces; each page must arrive, with its spans, within the time allowed for one call
_VERDICTS = {"yes": 1.0, "no": 0.0, "pass": 1.0, "fail": 0.0, "true": 1.0, "false": 0.0, "unknown": None}
_RUN_KEY = "mlflow.assessment.sourceRunId"  # a database leaves an assessment's own `run_id` empty
_OWN_COLUMNS = ("id", "request", "response")


def is_genai_evaluation(run: Any) -> bool:
    return bool(run.data.tags.get("mlflow.runType") == "genai_evaluate")


def load_traces(mlflow: Session, subject: Subject) -> LoadedTable:
    run = subject.run
    traces = list(_traces(mlflow, run, with_spans=True))
    # MLflow passes over a trace whose spans it cannot download, which would flatter or hurt the run unseen.
    if lost := sum(1 for _ in _traces(mlflow, run, with_spans=False)) - len(traces):
        raise EvalReportError(
            f"{subject.title}: {lost:,} of its traces cannot be downloaded. Check its artifact store."
        )
    feedback = [_feedback(trace, run.info.run_id) for trace in traces]
    scorers = sorted({name for row in feedback for name in row})
    if not scorers:
        raise NoPredictionsError(f"{subject.title} has no scored traces. Give mlflow.genai.evaluate some scorers.")

    columns: dict[str, list[Any]] = {"id": [_request_id(trace.data.request) for trace in traces]}
    grades = []
    for scorer in scorers:
        name = f"{scorer}_score" if scorer in _OWN_COLUMNS else scorer
        values = [row.get(scorer, []) for row in feedback]
        try:
            columns[name] = [_grade(each) for each in values]
            grades.append(name)
        except ValueError:  # a category, such as a topic
            columns[name] = [str(each[-1]) if each and each[-1] is not None else None for each in values]
    columns["request"] = [_readable(trace.data.request) for trace in traces]
    columns["response"] = [_readable(trace.data.response) for trace in traces]
    for tag in sorted({tag for trace in traces for tag in trace.info.tags if not tag.startswith("mlflow.")}):
        columns[f"{tag}_tag" if tag in columns else tag] = [trace.info.tags.get(tag) for trace in traces]

    # Traces come in the order in which their threads ended.
    order = sorted(range(len(traces)), key=lambda row: (columns["id"][row], traces[row].info.request_time))
    ordered = [[column[row] for row in order] for column in columns.values()]
    table = replace(from_columns(Origin(subject.title), list(columns), ordered), grades=tuple(grades))
    return loaded_from(mlflow, subject, table, Source(f"runs:/{run.info.run_id}"))


def _traces(mlflow: Session, run: Any, with_spans: bool) -> Iterator[Any]:
    if not hasattr(run, "outputs"):
        raise EvalReportError("Runs of mlflow.genai.evaluate need MLflow 3. Run `pip install --upgrade mlflow`.")
    token = None
    while True:
        page = mlflow.client.search_traces(
            locations=[run.info.experiment_id], run_id=run.info.run_id, include_spans=with_spans,
            max_results=PAGE, page_token=token,
        )  # fmt: skip
        yield from page
        if not (token := page.token):
            return


def _feedback(trace: Any, run_id: str) -> Mapping[str, list[Any]]:
    """Each scorer's values, with None for an error. A trace that was evaluated again holds other runs' too."""
    by_scorer = defaultdict(list)
    assessments = [each for each in trace.info.assessments if each.feedback is not None]
    own = {each.assessment_id for each in assessments if (each.metadata or {}).get(_RUN_KEY) == run_id}
    for each in assessments:
        if (each.assessment_id in own or each.overrides in own) and each.valid is not False:
            by_scorer[each.name].append(each)
    # A retrieval scorer grades each document as well as the whole.
    return {
        name: [
            None if each.feedback.error else each.feedback.value
            for each in [each for each in found if "chunk_index" not in (each.metadata or {})] or found
        ]
        for name, found in by_scorer.items()
    }


def _grade(values: list[Any]) -> float | None:
    """Missing if any of its values is. Raises ValueError for what is neither a number nor a verdict."""
    numbers = [_as_number(value) for value in values]
    known = [number for number in numbers if number is not None]
    return fmean(known) if known and len(known) == len(numbers) else None


def _as_number(value: Any) -> float | None:
    word = str(value).strip().lower()
    return None if value is None else _VERDICTS[word] if word in _VERDICTS else float(word)


def _request_id(request: str | None) -> str:
    """MLflow's own id of a row differs between runs, and its preview of the request is cut short."""
    whole = json.dumps(json.loads(request or "null"), sort_keys=True)
    return f"q{hashlib.sha256(whole.encode()).hexdigest()[:16]}"  # the letter keeps it from reading as a number


def _readable(serialised: str | None) -> str | None:
    """The text itself, where the JSON holds nothing else."""
    value = json.loads(serialised or "null")
    if isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)
