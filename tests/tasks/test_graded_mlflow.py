"""Graded rows and rankings as artifacts of MLflow runs, and their metrics logged back."""

import mlflow
import pytest
from pytest import approx

from tests.helpers import results
from tests.tasks.test_graded import graded
from tests.tasks.test_ranking import ranked


@pytest.mark.parametrize(
    ("tables", "options", "logged_as"),
    [
        ((graded(), graded(gain=0.5, model=1)), {"grade": "quality"}, "quality"),
        ((ranked(), ranked(skill=2, model=1)), {}, "ndcg_at_10"),
    ],
    ids=["graded", "ranking"],
)
def test_artifacts_are_found_and_the_report_is_logged(tmp_path, tables, options, logged_as):
    store = f"sqlite:///{tmp_path}/store.db"
    client = mlflow.MlflowClient(store)
    experiment = client.create_experiment("answers", f"{tmp_path}/artifacts")
    run_ids = [client.create_run(experiment, run_name=name).info.run_id for name in ("old", "new")]
    for run_id, table in zip(run_ids, tables, strict=True):
        client.log_text(run_id, table.to_csv(index=False), "scored/rows.csv")
        client.log_text(run_id, "step,note\n1,a\n", "notes.csv")
        client.set_terminated(run_id)
    found = results(experiment="answers", tracking_uri=store, reference="old", candidate="new", log=True, **options)
    logged = [value for key, value in client.get_run(run_ids[1]).data.metrics.items() if key.endswith(logged_as)]
    assert found.decision.action == "ship"
    assert approx(found.run("new").metrics[found.primary_metric].value) in logged
