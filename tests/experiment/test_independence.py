"""Columns that say the rows are not one test set of independent cases."""

import numpy as np
import pandas as pd
import pytest

from tests.experiment.reading import holds, models, read, refused
from tests.helpers import binary, regression, results, values

ROWS = np.arange(600)


def units(table, **options):
    return models({"a": table}, **options)["a"].cohort.sample.units


@pytest.mark.parametrize("name", ["patient_id", "SubjectID", "patient", "filename"])
def test_a_repeated_entity_is_the_group(name):
    table = binary().assign(**{name: ROWS // 10})
    assert results(table).runs[0].metrics == results(table, group=name).runs[0].metrics
    assert (units(table), units(table, group="none")) == (60, 600)
    assert read(table).read_as.startswith(f"600 rows in 60 groups by `{name}`")


def test_of_several_entities_the_most_cautious():
    assert units(binary().assign(visit_id=ROWS // 2, patient_id=ROWS // 10, site_id=ROWS // 100)) == 60


@pytest.mark.parametrize("name", ["class_id", "category_id", "run_id", "age", "uv_index", "valid", "paid"])
def test_other_columns_are_no_groups(name):
    assert units(binary().assign(**{name: np.random.default_rng(0).integers(40, size=600)})) == 600


def test_a_sliced_id_is_not_the_group():
    assert units(binary().assign(shop_id=ROWS // 20), slice="shop_id") == 600


def test_the_labels_may_hold_the_group():
    table = binary().assign(patient_id=ROWS // 10)
    assert units(table[["y_score"]], labels=table[["y_true", "patient_id"]]) == 60


@pytest.mark.parametrize("name", ["id", "image_id"])
def test_copies_of_rows_are_counted_and_are_no_new_cases(name):
    table = binary().assign(**{name: ROWS})
    model = models({"a": pd.concat([table, table[:50]])})["a"]
    assert (model.duplicate_rows, model.cohort.sample.units) == (50, 600)


def test_rows_of_one_patient_that_differ_are_no_copies():
    table = binary()[["y_true", "y_pred"]].assign(patient_id=ROWS // 10, visit=ROWS % 10)
    assert models({"a": table})["a"].duplicate_rows == 0


def stacked(column, names=("a", "b"), **columns):
    return pd.concat(binary(model=at).assign(**{column: name}, **columns) for at, name in enumerate(names))


@pytest.mark.parametrize(
    "table",
    [
        stacked("model"),
        stacked("model").sample(frac=1, random_state=0),
        stacked("model")[:-7],
        stacked("model", image_id=ROWS),
    ],
    ids=["in order", "shuffled", "one short", "with ids"],
)
def test_stacked_models_are_not_pooled(table):
    assert "--run-column model" in refused(table)
    found = models(table, run_column="model")
    assert all(len(found[name].cohort.sample) == len(rows) for name, rows in table.groupby("model"))


@pytest.mark.parametrize("name", ["variable", "q", "which one"])
@pytest.mark.parametrize("make", [binary, regression])
def test_a_truth_that_comes_again_shows_a_stack_of_any_name(name, make):
    table = pd.concat(make(model=at).assign(age=lambda rows: rows.index % 3, **{name: f"m{at}"}) for at in range(3))
    assert f"--run-column {name}" in refused(table)
    assert results(table, run_column=name).run("m1").metrics == results(make(model=1)).runs[0].metrics


@pytest.mark.parametrize("truth", [ROWS % 2, ROWS // 100 % 2], ids=["in turn", "sorted"])
def test_a_balanced_design_is_no_stack(truth):
    assert units(binary().assign(y_true=truth, site=ROWS // 200)) == 600


def test_learners_on_different_rows_are_not_pooled():
    table = binary().assign(model=np.where(ROWS % 3, "XGBoost", "Random forest"))
    assert "--run-column model" in refused(table)
    assert holds(models(table, run_column="model")["XGBoost"], table[table.model == "XGBoost"])


def test_a_kind_of_seed_is_a_feature():
    assert units(binary().assign(seed=np.where(ROWS % 3, "Kama", "Rosa"))) == 600


def test_a_one_hot_truth_may_stand_beside_a_feature_called_model():
    table = binary().assign(model=np.where(ROWS % 3, "Golf", "Polo"))
    assert units(table.assign(y_true=np.eye(2)[table.y_true].tolist())) == 600


def test_columns_that_follow_from_the_model_need_no_joining():
    table = stacked("model")
    assert "--run-column model" in refused(table.assign(max_depth=np.where(table.model == "a", 3, 6)))


def test_advice_on_a_grid_does_not_go_in_circles():
    grid = pd.concat(stacked("mtry", (2, 4), rowIndex=ROWS, rule=rule) for rule in ("gini", "extra"))
    assert "each setting of 'mtry', 'rule'" in refused(grid, run_column="mtry")


def test_models_with_seeds_need_both_options():
    table = pd.concat(stacked("model", seed=seed) for seed in (1, 2))
    assert "--seed seed" in refused(table) and "--seed seed" in refused(table, run_column="model")
    assert "--run-column model" in refused(table, seed="seed")
    assert holds(models(table, run_column="model", seed="seed")["b"], binary(model=1), "2")


def test_codes_with_a_leading_zero_are_not_cut_into_quantiles_wherever_they_stand():
    table = binary(rows=6000).assign(zip=[f"{9999 if row > 5900 else 10000 + row % 60:05}" for row in range(6000)])
    assert "09999" in read(table, slice="zip").test_sets[0].models[0].cohort.slices["zip"].names


def test_partitions_by_model_are_not_pooled():
    stacked("model").to_parquet("parts", partition_cols=["model"])
    assert "--run-column model" in refused("parts")
    assert holds(models("parts", run_column="model")["b"], binary(model=1))


def test_a_tuning_grid_is_not_pooled():
    grid = stacked("sigma", (0.1, 0.2), rowIndex=ROWS, Resample=ROWS % 3)
    assert "--run-column sigma" in refused(grid, fold="Resample")
    assert holds(models(grid, fold="Resample", run_column="sigma")["0.2"], binary(model=1))


def test_a_grid_of_two_parameters_needs_one_column():
    grid = pd.concat(stacked("sigma", (0.1, 0.2), rowIndex=ROWS, fold=ROWS % 3, C=cost) for cost in (1, 2))
    assert "each setting of 'sigma', 'C'" in refused(grid, fold="fold")
    joined = grid.assign(setting=grid.sigma.astype(str) + "/" + grid.C.astype(str))
    assert len(models(joined, fold="fold", run_column="setting")) == 4


def test_repeated_cross_validation_is_one_model():
    assert units(stacked("repeat", (1, 2), id=ROWS, fold=ROWS % 3), fold="fold") == 600


def test_an_unnamed_seed_is_not_pooled():
    table = stacked("random_state", (1, 2))
    assert "--seed random_state" in refused(table)
    assert holds(models({"a": table}, seed="random_state")["a"], binary(model=1), "2")


def test_quantiles_are_not_pooled():
    levels = pd.concat(regression().assign(y_pred=regression().y_pred + at, quantile=at) for at in (0.1, 0.5))
    assert "--run-column quantile" in refused(levels)
    median = levels[levels["quantile"] == 0.5]
    wanted = pytest.approx((median.y_true - median.y_pred).abs().mean())
    assert values(median)["mae"] == results(levels, run_column="quantile").run("0.5").metrics["mae"].value == wanted


@pytest.mark.parametrize("name", ["model", "method", "version", "quantile", "step"])
@pytest.mark.parametrize("cells", [ROWS % 7, ROWS // 250, ROWS * 0], ids=["mixed", "sorted", "constant"])
def test_a_feature_of_such_a_name_stops_nothing(name, cells):
    assert units(binary().assign(**{name: cells})) == 600


def test_a_column_that_is_sliced_is_pooled_on_request():
    assert units(stacked("model"), slice="model") == 1200


def test_unused_columns_that_look_meaningful_are_named():
    table = binary().assign(sample_weight=1 + ROWS % 2, fold=ROWS % 5, site_id=ROWS % 3, age=ROWS, run_id="x")
    assert read(table).read_as.endswith("; not used: `sample_weight`, `fold` and `site_id`")
    line = read(table, weight="sample_weight", fold="fold", slice="site_id").read_as
    assert line.startswith("600 rows, 5 folds, weighted by `sample_weight`; ")
    assert "not used" not in line


def test_ids_that_start_anew_in_each_fold_are_no_groups_once_switched_off():
    table = binary().assign(id=ROWS % 200, fold=ROWS // 200)
    assert "--id none" in refused(table, fold="fold")
    assert units(table, fold="fold", id="none") == 600


def test_a_repeated_id_may_be_named_as_the_group():
    table = binary().assign(id=ROWS // 10)
    assert "--group" in refused(table)
    assert units(table, group="id") == 60
