"""Which predictions belong to which model, split or run."""

import time

import mlflow
import pytest

import evalreport
from evalreport.options import Options
from evalreport.sources.files import FileReader
from evalreport.tracking import traces
from evalreport.tracking.fetch import fetch
from tests.helpers import binary, refusal, results, values
from tests.tracking.helpers import logged, needs_mlflow_3, running


def fetched(address, **options):
    return fetch([address], FileReader(lambda _: True), lambda _: True, Options(**options)).by_address[address]


def model_with(table, name, run_id):
    model_id = mlflow.create_external_model(name=name).model_id
    client = mlflow.MlflowClient()
    client.log_outputs(run_id, [mlflow.entities.LoggedModelOutput(model_id, 0)])
    if table is not None:
        table.to_parquet("predictions.parquet")
        client.log_model_artifact(model_id, "predictions.parquet")
    return model_id


@needs_mlflow_3
def test_a_model_has_only_its_own_predictions(experiment):
    tables = {"good": binary(gap=3), "fair": binary(model=1), "bare": None, "gone": binary()}
    with running("run") as run_id:
        ids = {name: model_with(table, name, run_id) for name, table in tables.items()}
        mlflow.MlflowClient().delete_logged_model(ids["gone"])
    expected = {f"run/{name}": values(tables[name])["f1"] for name in ("good", "fair")}
    both = [f"models:/{ids['good']}", f"models:/{ids['fair']}"]
    for found in (results(*both), results(experiment=experiment), results(both[0], experiment=experiment)):
        assert {run.name: run.metrics["f1"].value for run in found.runs} == expected
        assert len(found.runs) == 2
    assert "several models" in refusal(experiment=experiment, require="f1>0")
    with running():
        evalreport.log_predictions(**binary(gap=3), run_id=run_id)
    assert "no predictions of its own" in refusal(f"models:/{ids['bare']}", require="f1>0")


def test_a_registered_folder_has_only_its_own_predictions(database, connect):
    name = connect(database).replace(" ", "-")
    with running() as run_id:
        for folder in ("good", "bad"):
            mlflow.log_text("", f"{folder}/MLmodel")
        evalreport.log_predictions(**binary(), artifact_file="good/predictions.parquet")
    client = mlflow.MlflowClient()
    client.create_registered_model(name)
    for folder in ("good", "bad"):
        client.create_model_version(name, f"runs:/{run_id}/{folder}", run_id)
    assert values(f"models:/{name}/1") == values(binary())
    assert "no predictions of its own" in refusal(f"models:/{name}/2")


@pytest.mark.parametrize("path", ["preds_{}.parquet", "{}_preds.parquet", "{}/latest_preds.parquet"])
def test_artifacts_that_differ_in_a_split_s_name_are_its_splits(database, connect, path):
    connect(database)
    with running("rf") as run_id:
        for rows, split in ((300, "train"), (100, "validation"), (200, "test")):
            evalreport.log_predictions(**binary(rows), artifact_file=path.format(split))
    found = {each.name: each.table.length for each in fetched(f"runs:/{run_id}")}
    assert found == {"rf_train": 300, "rf_validation": 100, "rf_test": 200}


def test_a_run_with_only_training_rows_is_not_judged_beside_runs_with_splits(database, connect):
    experiment = connect(database)
    for name, splits in (("whole", {"train": 300, "test": 200, "test_abroad": 100}), ("cut short", {"train": 300})):
        with running(name):
            for split, rows in splits.items():
                evalreport.log_predictions(**binary(rows), artifact_file=f"preds_{split}.parquet")
    assert "cut short" in refusal(experiment=experiment, require="f1>0")
    found = results(experiment=experiment, filter="run_name = 'whole'", require="f1>0")
    assert [each.name for each in found.test_sets] == ["test", "test_abroad"]


def test_a_partitioned_artifact_is_one_table(experiment):
    table = binary().assign(year=[2025, 2026] * 300, site=["a", "a", "b"] * 200)
    table.to_parquet("scored", partition_cols=["year", "site"], index=False)
    with running() as run_id:
        mlflow.log_artifacts("scored", "eval/scored")
    assert values(f"runs:/{run_id}", slice="year") == pytest.approx(values(table))
    assert results(f"runs:/{run_id}/eval/scored/year=2025").runs[0].rows == 300


def test_max_runs_counts_only_runs_that_hold_something(database, connect):
    experiment = connect(database)
    logged("oldest", binary())
    for name in ("older", "search"):
        with running(name):
            evalreport.log_predictions(**binary())
            for _ in range(3):
                time.sleep(0.002)
                mlflow.start_run(nested=True, tags={"mlflow.autologging": "sklearn"})
                mlflow.end_run()
    found = results(experiment=experiment, max_runs=2)
    assert ([run.name for run in found.runs], found.skipped) == (["older", "search"], [])


def test_parameters_are_hidden_across_all_sources_unless_asked_for(database, connect):
    experiment = connect(database)
    first = logged("a", binary(), kernel="rbf", fetch="curl -u bob:hunter1 x", prompt="Be brief.")
    logged("b", binary(model=1), kernel="poly", fetch="curl -u bob:hunter2 x", prompt="Be kind.")
    report = evalreport.evaluate(f"runs:/{first}", experiment=experiment, show="prompt")
    assert [run.source.parameters for run in report.results.runs] == [
        {"fetch": "hidden 1", "kernel": "rbf", "prompt": "Be brief."},
        {"fetch": "hidden 2", "kernel": "poly", "prompt": "Be kind."},
    ]
    assert "hunter" not in report.to_json() + report.to_html()


@needs_mlflow_3
def test_a_genai_evaluation_is_a_row_for_each_trace(server, connect, monkeypatch):
    from mlflow.genai import scorer

    connect(server)
    monkeypatch.setenv("MLFLOW_GENAI_EVAL_MAX_WORKERS", "1")
    monkeypatch.setattr(traces, "PAGE", 2)

    @scorer
    def right(outputs, expectations):
        return "yes" if outputs == expectations["answer"] else "no"

    @scorer
    def fragile(outputs):
        return 1 / int(outputs)

    @scorer
    def broken(outputs):
        raise RuntimeError

    def evaluated(answers):
        rows = [
            {"inputs": {"question": "long " * 300 + str(number)}, "outputs": answer,
             "expectations": {"answer": str(number)}, "tags": {"level": f"level {number}"}}
            for number, answer in answers.items()
        ]  # fmt: skip
        (loaded,) = fetched(f"runs:/{mlflow.genai.evaluate(rows, [right, fragile, broken]).run_id}")
        assert loaded.table.grades == ("broken", "fragile", "right")
        assert loaded.table.names == ["id", *loaded.table.grades, "request", "response", "level"]
        rows = zip(*(column.cells.stored.to_pylist() for column in loaded.table.columns), strict=True)
        return sorted(rows, key=lambda row: row[-1])

    old, new = evaluated({0: "0", 1: "4", 2: "2"}), evaluated({2: "2", 1: "1", 0: "5"})
    assert [row[1:4] for row in old] == [(None, None, 1), (None, 0.25, 0), (None, 0.5, 1)]
    assert old[1][4:] == ("long " * 300 + "1", "4", "level 1")
    assert [row[0] for row in old] == [row[0] for row in new]
    assert len({row[0] for row in old}) == 3


@needs_mlflow_3
@pytest.mark.parametrize("store", ["server", "database"])
def test_traces_that_were_scored_again_keep_each_run_s_grades(store, request, connect, monkeypatch):
    connect(uri := request.getfixturevalue(store))
    monkeypatch.setenv("MLFLOW_GENAI_EVAL_MAX_WORKERS", "1")

    def judge(grade):
        return mlflow.genai.scorer(lambda outputs: grade, name="quality")

    def answer(question):
        return str(1 / question)

    rows = [{"inputs": {"question": 1}}, {"inputs": {"question": 0}}]
    first = mlflow.genai.evaluate(rows, [judge(0.25)], predict_fn=answer).run_id
    second = mlflow.genai.evaluate(mlflow.search_traces(run_id=first), [judge(0.75)]).run_id
    mlflow.set_tracking_uri(None)
    old, new = (fetched(f"runs:/{run_id}", tracking_uri=uri)[0].table for run_id in (first, second))
    assert set(old["quality"].cells.stored.to_pylist()) == {0.25, None}
    assert set(new["quality"].cells.stored.to_pylist()) - {None} == {0.75}


def test_a_history_calls_runs_of_one_name_by_their_day(database, connect):
    name = connect(database)
    client = mlflow.MlflowClient()
    for day in (1, 2):
        started = day * 86_400_000
        run_id = client.create_run(client.get_experiment_by_name(name).experiment_id, started, run_name="nightly")
        run_id = run_id.info.run_id
        rows = "".join(f"{row},{(row + day) % 2},{row % 3 % 2}\n" for row in range(40))
        client.log_text(run_id, f"id,y_true,y_pred\n{rows}", "predictions.csv")
        client.set_terminated(run_id)
    found = results(experiment=name, history=True)
    assert [run.name for run in found.runs] == ["nightly (1970-01-02)", "nightly (1970-01-03)"]
    assert "add --history" in refusal(experiment=name)


def test_seeds_are_pointed_out_though_their_folders_differ(database, connect):
    experiment = connect(database)
    for seed in (1, 2):
        with running(f"trial {seed + 70}"):
            mlflow.log_params({"depth": 3, "forest__random_state": seed, "output_dir": f"/runs/{seed + 70}"})
            rows = "".join(f"{row % 2},{row % (seed + 2) % 2}\n" for row in range(40))
            mlflow.log_text(f"y_true,y_pred\n{rows}", "predictions.csv")
    assert any("--seed forest__random_state" in each.message for each in results(experiment=experiment).findings)
    assert [len(run.seeds) for run in results(experiment=experiment, seed="random_state").runs] == [2]
