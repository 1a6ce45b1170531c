from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from evalreport.errors import EvalReportError
from evalreport.experiment.build import build_experiment
from evalreport.experiment.parts import SourcePart
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.sources.memory import read_memory
from evalreport.sources.table import LoadedTable
from tests.experiment.reading import holds, models, read, refused
from tests.helpers import binary

TABLES = {name: [binary(model=3 * at + seed) for seed in range(3)] for at, name in enumerate(["rf", "xgb"])}


def stacked(**columns):
    return pd.concat(
        table.assign(model=name, seed=seed, **columns) for name in TABLES for seed, table in enumerate(TABLES[name])
    )


def check(found, rows=slice(None)):
    assert list(found) == list(TABLES)
    assert found["rf"].cohort is found["xgb"].cohort
    for name, model in found.items():
        assert list(model.runs) == ["0", "1", "2"]
        assert all(holds(model, table[rows], str(seed)) for seed, table in enumerate(TABLES[name]))


def test_seeds_in_a_column():
    check(models(stacked(), run_column="model", seed="seed"))


def test_seeds_in_a_list():
    check(models(TABLES))


def test_seeds_with_splits():
    check(models(stacked(split=["train"] * 400 + ["test"] * 200), run_column="model", seed="seed"), slice(400, None))


def test_seeds_with_the_truth_apart():
    check(models(stacked().drop(columns="y_true"), run_column="model", seed="seed", labels=binary()[["y_true"]]))


@pytest.mark.parametrize("pattern", ["{name}_seed{seed}", "seed={seed}-{name}", "seed_{seed}/{name}", "{name}_{seed}"])
def test_seeds_in_file_names(pattern):
    paths = []
    for (name, seed), rows in stacked().groupby(["model", "seed"]):
        paths.append(Path(pattern.format(name=name, seed=seed) + ".csv"))
        paths[-1].parent.mkdir(exist_ok=True)
        rows.drop(columns=["model", "seed"] if "seed" in pattern.format(name="", seed="") else []).to_csv(paths[-1])
    check(models(*paths, seed="seed"))


def test_seeds_and_splits_in_names():
    runs = {
        f"{name}_seed{seed}_{split}": table[rows]
        for name in TABLES
        for seed, table in enumerate(TABLES[name])
        for split, rows in (("train", slice(seed, 400)), ("test", slice(400, None)))
    }
    experiment = read(runs, seed="seed")
    check({model.name: model for model in experiment.test_sets[0].models}, slice(400, None))
    assert [len(run.sample) for run in experiment.training.model("rf").runs.values()] == [400, 399, 398]


def logged(title, key="random_state", **parameters):
    """As MLflow runs arrive."""
    parts = []
    for name in TABLES:
        for seed, table in enumerate(TABLES[name]):
            run_name = title.format(name=name, seed=seed, number=len(parts) + 70)
            fields = {"name": name, "seed": seed, "number": len(parts) + 70}
            given = {each: value.format(**fields) for each, value in parameters.items()} | {key: str(seed)}
            source = Source(run_name, run_id=f"{len(parts):032}", parameters=given, started=len(parts) + 1)
            loaded = replace(LoadedTable(read_memory(run_name, table), run_name, source), optional=True)
            parts.append(SourcePart(loaded, owner=loaded))
    return build_experiment(parts, None, None, (), Options(seed="random_state"))


def test_runs_equal_in_all_other_parameters_are_one_model():
    for experiment in (logged("{name}-{seed}", kind="{name}"), logged("{name}_seed{seed}")):
        check({model.name: model for model in experiment.test_sets[0].models})
        assert (experiment.reference, experiment.candidate) == ("rf", "xgb")
    unnamed = logged("trial {number}", kind="{name}", data="v1")
    assert [model.name for model in unnamed.test_sets[0].models] == ["kind=rf", "kind=xgb"]


@pytest.mark.parametrize(
    "following",
    [
        {"output_dir": "hidden {number}"},
        {"output_dir": "/runs/{name}/{seed}"},
        {"run_name": "{name}-seed{seed}"},
        {"data_seed": "1{seed}"},
        {"key": "forest__random_state", "steps": "hidden {seed}", "scaler__random_state": "None"},
    ],
)
def test_a_parameter_that_only_follows_the_seed_does_not_part_the_repeats(following):
    experiment = logged("trial {number}", step__kind="{name}", **following)
    assert {model.name: len(model.runs) for model in experiment.test_sets[0].models} == {
        f"kind={name}": len(tables) for name, tables in TABLES.items()
    }


def test_runs_that_each_have_their_own_setting_are_no_repeats():
    with pytest.raises(EvalReportError, match=r"no two runs are repeats.*'rate'"):
        logged("trial {number}", rate="0.{number}")


def test_a_model_may_have_run_once():
    found = models({"rules": binary(), "rf_seed1": binary(model=1), "rf_seed2": binary(model=2)}, seed="seed")
    assert {name: list(model.runs) for name, model in found.items()} == {"rules": [""], "rf": ["1", "2"]}


def test_seeds_must_share_their_test_rows():
    first, second = (binary(model=model).assign(id=range(600)) for model in (0, 1))
    runs = {"rf": [first[:500], second[100:]]}
    assert "seed 1 of 'rf' is on other rows" in refused(runs)
    assert holds(models(runs, common_rows=True)["rf"], second[100:500], "1")
    together = pd.concat([first[:500].assign(seed=0), second[100:].assign(seed=1)])
    cohort = models({"rf": together}, fold="seed")["rf"].cohort
    assert (cohort.folds.names, cohort.sample.units) == (["0", "1"], 600)


def test_a_seed_comes_once():
    assert "seed 1 of 'rf'" in refused({"rf_seed1": binary(), "rf-seed1": binary(model=1)}, seed="seed")


def test_a_seed_that_is_nowhere():
    assert "no source has it as a column" in refused(binary(), seed="rep")


def test_columns_of_text_are_no_list_of_seeds():
    assert list(models({"y_true": ["a", "b", "a"], "y_pred": ["a", "b", "b"]})) == ["run 1"]


def test_a_folder_for_each_seed_with_a_file_for_each_split():
    paths = []
    for (name, seed), table in stacked().groupby(["model", "seed"]):
        Path(f"{name}/seed{seed}").mkdir(parents=True)
        for split, rows in (("train", table[:400]), ("test", table[400:])):
            paths.append(f"{name}/seed{seed}/{split}.csv")
            rows.drop(columns="model").to_csv(paths[-1], index=False)
    check(models(*paths, seed="seed"), slice(400, None))


def test_one_column_is_not_both_seeds_and_folds():
    assert "--seed and --fold both name 'seed'" in refused(stacked(), run_column="model", seed="seed", fold="seed")
