from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.experiment.reading import holds, models, read, refused
from tests.helpers import binary, results, values

SPLITS = np.repeat(["train", "val", "test"], [300, 100, 200])
TRAIN, VAL, TEST = slice(300), slice(300, 400), slice(400, None)


def check(experiment, **tables):
    assert [model.name for model in experiment.test_sets[0].models] == list(tables)
    for name, table in tables.items():
        assert holds(experiment.test_sets[0].model(name), table[TEST])
        assert holds(experiment.validation.model(name), table[VAL])
        assert holds(experiment.training.model(name), table[TRAIN])
    assert np.array_equal(experiment.training_labels.truth, table.y_true[TRAIN])


@pytest.mark.parametrize(
    "columns",
    [
        {"split": SPLITS},
        {"Subset": np.repeat(["Training set", "DEV", "holdout"], [300, 100, 200])},
        {"split": np.repeat(["train_2020", "val", "test_2021"], [300, 100, 200])},
        {"used_for": SPLITS},
        {"is_train": SPLITS == "train", "is_val": (SPLITS == "val") * 1},
    ],
    ids=["usual", "other words", "longer words", "any name", "flags"],
)
def test_a_split_column_is_found(columns):
    check(read({"a": binary().assign(**columns)}), a=binary())


def test_only_test_rows_are_judged():
    test = binary()[TEST]
    assert values(binary().assign(split=SPLITS))["roc_auc"] == pytest.approx(roc_auc_score(test.y_true, test.y_score))


@pytest.mark.parametrize("column", [{"set": ["a", "b"] * 300}, {"travel": ["train", "bus"] * 300}, {"split": 0.5}])
def test_a_feature_is_no_split(column):
    assert holds(models({"a": binary().assign(**column)})["a"], binary())


@pytest.mark.parametrize("pattern", ["runs/{run}_{split}.csv", "runs/{split}-{run}.csv", "runs/{run}/{split}.csv"])
def test_one_file_for_each_split(pattern):
    tables, paths = {"a": binary(), "b": binary(model=1)}, []
    for run, table in tables.items():
        for split, rows in table.groupby(SPLITS):
            paths.append(Path(pattern.format(run=run, split=split)))
            paths[-1].parent.mkdir(parents=True, exist_ok=True)
            rows.assign(id=range(len(rows))).to_csv(paths[-1], index=False)
    check(read(*paths), **tables)


def test_a_split_word_alone_is_part_of_a_name():
    assert list(models({"a_test": binary(), "b_test": binary(model=1)})) == ["a_test", "b_test"]


def test_other_values_are_test_sets():
    table = binary().assign(where=np.repeat(["train", "abroad", "test"], [300, 100, 200]))
    by_name = {"a_train": binary()[TRAIN], "a_test_abroad": binary()[VAL], "a_test": binary()[TEST]}
    for experiment in (read({"a": table}, split="where"), read(by_name)):
        first, second = experiment.test_sets
        assert (first.name, second.name.removeprefix("test_")) == ("test", "abroad")
        assert holds(first.model("a"), table[TEST])
        assert holds(second.model("a"), table[VAL])


def test_without_test_rows_validation_is_judged():
    experiment = read(binary().assign(split=SPLITS)[:400])
    assert holds(experiment.test_sets[0].models[0], binary()[VAL])
    assert experiment.validation is None
    assert experiment.read_as.startswith("100 validation rows; 300 training rows set aside")


def test_training_rows_alone_are_judged_only_on_request():
    table = binary().assign(split="train")
    assert "--split none" in refused(table)
    assert holds(models({"a": table}, split="none")["a"], table)


def test_a_row_needs_a_split():
    assert "row 600: an empty cell in column 'split' names no split" in refused(
        binary().assign(split=[*SPLITS[1:], None])
    )


@pytest.mark.parametrize("with_ids", [False, True])
def test_one_split_column_serves_all_runs(with_ids):
    a, b = (binary(model=model).assign(**{"id": range(1000, 1600)} if with_ids else {}) for model in (0, 1))
    check(read({"a": a.assign(split=SPLITS), "b": b[::-1] if with_ids else b}), a=a, b=b)
    only_test = read({"a": a.assign(split=SPLITS), "b": b[TEST]})
    assert holds(only_test.test_sets[0].model("b"), b[TEST])
    assert only_test.training.model("b") is None


def test_every_run_needs_every_test_set():
    table = binary().assign(where=["home", "abroad"] * 300)
    assert "'b' (in memory) has no rows of 'abroad'" in refused({"a": table, "b": table[::2]}, split="where")


@pytest.mark.parametrize("ids", [[], ["id"]], ids=["by order", "by id"])
@pytest.mark.parametrize("place", ["labels", "predictions", "both"])
def test_splits_with_the_truth_apart(place, ids):
    table = binary().assign(split=SPLITS, id=range(1000, 1600))
    labels = table[[*ids, "y_true", *(["split"] if place != "predictions" else [])]]
    predictions = table[[*ids, "y_score", *(["split"] if place != "labels" else [])]]
    check(read({"a": predictions}, labels=labels), a=table)


def test_labels_and_predictions_may_cover_different_splits():
    table = binary().assign(split=SPLITS, id=range(600))
    for predicted, labelled in ((TEST, slice(None)), (slice(None), TEST)):
        scores, labels = table[["id", "y_score"]][predicted], table[["id", "y_true"]][labelled]
        scores, labels = (each.assign(split=SPLITS) if len(each) == 600 else each for each in (scores, labels))
        model = models({"a": scores}, labels=labels)["a"]
        assert holds(model, table[TEST])
        assert model.without_truth == model.without_prediction == 0


def test_an_unanswered_test_label_is_still_refused():
    table = binary().assign(id=range(600))
    runs = {"a_train": table[["id", "y_score"]][:400], "a_test": table[["id", "y_score"]][400:590]}
    assert "has no prediction" in refused(runs, labels=table[["id", "y_true"]])


def test_training_rows_need_no_prediction():
    table = binary()[["y_true", "y_score"]].assign(split=SPLITS)
    table.loc[:299, "y_score"] = None
    experiment = read(table)
    assert experiment.training is None
    assert np.array_equal(experiment.training_labels.truth, table.y_true[TRAIN])


def test_splits_combine_with_weights_groups_and_slices():
    table = binary().assign(split=SPLITS, w=[1, 2] * 300, patient_id=np.arange(600) // 4, shop=["x", "y", "z"] * 200)
    experiment = read(table, weight="w", slice="shop")
    cohort = experiment.test_sets[0].models[0].cohort
    assert (cohort.sample.units, cohort.sample.weight, experiment.training_labels.weight) == (50, 300, 450)
    assert np.array_equal(np.array(cohort.slices["shop"].names)[cohort.slices["shop"].codes], table.shop[TEST])


def test_dates_become_the_finest_periods_that_fit():
    def periods(days):
        dates = pd.Timestamp("2026-01-05") + pd.to_timedelta(np.arange(600) * days // 600, "D")
        cohort = models({"a": binary().assign(day=dates)}, slice="day")["a"].cohort
        assert list(cohort.dated) == ["day"]
        return {name: len(rows) for name, rows in cohort.slices["day"].rows().items()}, dates

    firsts = [next(iter(periods(days)[0])) for days in (24, 25, 365, 1000, 3000)]
    assert firsts == ["2026-01-05", "2026-W02", "2026-01", "2026-Q1", "2026"]
    found, dates = periods(365)
    assert found == dates.strftime("%Y-%m").value_counts().sort_index().to_dict()


def test_a_test_set_of_the_labels_is_not_left_out_unasked():
    table = binary().assign(id=range(600), where=["home", "abroad"] * 300)
    scores, labels = table[["id", "y_score"]][::2], table[["id", "y_true", "where"]]
    assert "(abroad rows) have no predictions" in refused(scores, labels=labels, split="where")
    assert holds(models({"a": scores}, labels=labels, split="where", drop_missing=True)["a"], table[::2])


def test_several_test_sets_are_found_without_training_rows():
    experiment = read(binary().assign(split=["test_id", "test_ood"] * 300))
    assert [split.name for split in experiment.test_sets] == ["test_id", "test_ood"]


def test_is_valid_marks_validation_rows_only_when_named():
    table = binary().assign(is_valid=SPLITS == "test")
    assert read(table).read_as.endswith("not used: `is_valid`")
    assert holds(models({"a": table}, split="is_valid")["a"], table[TEST])


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_changes_no_reading(seed):
    stacked = pd.concat(
        binary(model=2 * model + repeat).assign(
            model=f"m{model}", seed=repeat, used_for=SPLITS, image_id=range(600), patient_id=np.arange(600) // 4
        )
        for model in (0, 1)
        for repeat in (0, 1)
    )
    options = {"run_column": "model", "seed": "seed", "reference": "m0"}
    shuffled, in_order = (read(table, **options) for table in (stacked.sample(frac=1, random_state=seed), stacked))
    assert shuffled.read_as == in_order.read_as

    def pairs(experiment):
        first, second = (experiment.test_sets[0].model(name).runs for name in ("m0", "m1"))
        return sorted(zip(first["0"].sample.truth, first["0"].scores, second["1"].scores, strict=True))

    assert pairs(shuffled) == pairs(in_order)


@pytest.mark.parametrize("words", [("TRAIN", "OOT"), ("train", "test", "abroad"), ("abroad", "train", "test")])
def test_a_column_of_any_name_is_the_split_if_it_names_training_and_other_rows(words):
    table = binary().assign(kind=np.repeat(words, 600 // len(words)))
    assert holds(models({"a": table})["a"], table[table.kind.isin(["test", "OOT"])])


def test_a_train_among_vehicles_is_no_split():
    assert holds(models({"a": binary().assign(kind=np.repeat(["train", "bus", "car"], 200))})["a"], binary())


@pytest.mark.parametrize("withheld", [np.nan, -1])
def test_without_a_truth_for_the_test_rows_the_validation_rows_are_judged(withheld):
    table = binary().assign(split=np.repeat(["train", "val", "test"], 200))
    table = table.assign(y_true=table.y_true.mask(table.split == "test", withheld))
    gate = {"require": "recall>0.1"}
    assert holds(models({"a": table})["a"], table[200:400])
    assert read(table).read_as.startswith("200 validation rows")
    assert "--drop-missing" in refused(table, **gate)
    assert holds(models({"a": table}, drop_missing=True, **gate)["a"], table[200:400])


@pytest.mark.parametrize("stray", [[2] * 5, [-1] * 200, [0.05, 0.95] * 100], ids=["class", "unlabelled", "smoothed"])
@pytest.mark.parametrize("columns", [["y_pred"], ["y_pred", "y_score"]])
def test_training_labels_do_not_change_the_task(stray, columns):
    clean = binary()[["y_true", *columns]]
    table = clean.assign(split=np.repeat(["train", "val", "test"], 200), y_true=[*stray, *clean.y_true[len(stray) :]])
    report = results(table)
    assert (report.task, report.runs[0].metrics) == ("binary", results(clean[400:]).runs[0].metrics)
    assert f"Left out {len(stray)} train rows whose truth is not a class of the judged rows." in report.inferred


def test_validation_rows_need_no_predictions():
    table = binary().assign(split=np.repeat(["train", "val", "test"], 200))
    table.loc[:399, ["y_pred", "y_score"]] = np.nan
    assert holds(models({"a": table})["a"], table[400:])


def test_trainval_is_training():
    assert [each.name for each in read(binary().assign(split=["trainval", "test"] * 300)).test_sets] == ["test"]


def test_a_class_that_the_validation_rows_spell_otherwise_is_not_left_out():
    table = binary()[["y_true", "y_score"]].assign(split=np.repeat(["train", "val", "test"], 200))
    names = np.where(table.y_true == 0, "ok", np.where(table.split == "val", "Fraud", "fraud"))
    assert "letter case" in refused(table.assign(y_true=names))
