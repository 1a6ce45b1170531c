"""The logs of lm-evaluation-harness and Inspect, and the runs of mlflow.genai.evaluate."""

import json

import numpy as np
import pytest
from pytest import approx

from tests.helpers import codes, refusal, results, values, write


def harness(name, by_filter, task="sums", **more):
    records = [
        {
            "doc_id": doc, "doc": {"topic": "ab"[doc % 2]}, "target": "4", "resps": [["4"]], "filtered_resps": ["4"],
            "filter": which, "metrics": ["exact_match", *more], "doc_hash": f"{task}{doc}",
            "exact_match": grade, **more,
        }
        for which, grades in by_filter.items()
        for doc, grade in enumerate(grades)
    ]  # fmt: skip
    return write("\n".join(map(json.dumps, records)), name)


def inspect(name, epochs):
    samples = [
        {
            "id": f"q{place}",
            "epoch": epoch,
            "input": f"Question {place}",
            "scores": grade and {"judge": {"value": grade}},
        }
        for epoch, grades in enumerate(epochs, 1)
        for place, grade in enumerate(grades)
    ]
    return write(json.dumps({"status": "success", "eval": {"task": "t"}, "samples": samples}), name)


def test_each_filter_is_a_grade_and_each_document_a_row():
    log = harness("a.jsonl", {"strict": [1.0, 0, 0, 0], "flexible": [1.0, 1, 1, 0]}, bleu=["a", "b"])
    assert values(log) == {"exact_match": 0.25, "exact_match,flexible": 0.75}
    found = results(log, grade="exact_match,flexible", slice="doc.topic", require="exact_match,flexible>=0.7")
    assert found.passed and found.runs[0].rows == 4 and found.runs[0].slices["doc.topic"]["a"].rows == 2


def test_unlike_filters_are_not_compared():
    first = harness("a.jsonl", {"strict": [1.0, 0], "flexible": [1.0, 1]})
    second = harness("b.jsonl", {"flexible": [1.0, 0]})
    assert "--grade exact_match,NAME" in refusal(first, second)
    assert results(first, second, grade="exact_match,flexible").comparisons[0].difference == -0.5


def test_another_benchmark_is_other_rows():
    logs = [harness(f"{task}.jsonl", {"none": [1.0, 0, 1]}, task) for task in ("sums", "words")]
    assert "different_rows" in codes(*logs)


def test_inspects_letters():
    assert values(inspect("a.json", ["CIPNC"])) == {"judge": 0.5}


def test_epochs_are_repeats_of_one_question():
    grades = np.random.default_rng(0).choice(list("CI"), 60).tolist()
    once, often = inspect("once.json", [grades]), inspect("often.json", [grades] * 8)
    first, second = results(once, often).runs
    assert second.comparable and second.rows == 60 and second.metrics == first.metrics
    assert values(inspect("a.json", ["CI", "CC"])) == {"judge": 0.75}


def test_an_epoch_without_a_score_leaves_its_question_ungraded():
    log = inspect("a.json", ["CIC", ["C", None, "I"]])
    assert "id 'q1'" in refusal(log)
    assert "ungraded_rows" in codes(log, drop_missing=True)


def test_runs_of_mlflow_genai_evaluate(tmp_path, monkeypatch):
    mlflow = pytest.importorskip("mlflow", minversion="3.4")
    monkeypatch.setenv("MLFLOW_GENAI_EVAL_MAX_WORKERS", "1")
    store = f"sqlite:///{tmp_path}/store.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    monkeypatch.setattr("mlflow.tracking.fluent._active_experiment_id", None)  # an earlier test may have set one
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", mlflow.create_experiment("prompts", f"{tmp_path}/artifacts"))

    @mlflow.genai.scorer
    def right(outputs):
        return {"good": "yes", "bad": "no"}[outputs]

    @mlflow.genai.scorer
    def latency(outputs):
        return len(outputs)

    def evaluated(answers, order):
        data = [{"inputs": {"question": f"Question {place}"}, "outputs": answers[place]} for place in order]
        return "runs:/" + mlflow.genai.evaluate(data=data, scorers=[right, latency]).run_id

    runs = {
        "old": evaluated(["good", "bad", "bad", "bad"], range(4)),
        "new": evaluated(["good", "good", "bad", "garbled"], [3, 2, 1, 0]),
    }
    assert "--drop-missing" in refusal(runs, tracking_uri=store)
    found = results(runs, tracking_uri=store, drop_missing=True, show="response", require="right>=0.6")
    new = found.run("new")
    assert (found.primary_metric, found.definitions["latency"].direction) == ("right", "lower")
    assert new.metrics["right"].value == approx(2 / 3) and not found.passed
    assert [(each.reference_shown, each.shown) for each in new.grades.rises] == [
        ({"response": "bad"}, {"response": "good"})
    ]


def test_samples_that_an_interrupted_evaluation_never_ran_are_ungraded():
    samples = [{"id": place, "scores": {"judge": {"value": "C"}}} for place in range(60)]
    about = {"task": "t", "dataset": {"sample_ids": list(range(100))}}
    log = write(json.dumps({"status": "cancelled", "eval": about, "samples": samples}), "stopped.json")
    assert "40 in all" in refusal(log)
    assert not results(log, drop_missing=True, require="judge>=0.8").passed
