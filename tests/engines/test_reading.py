"""Large tables mean what small ones do: their splits, groups, ids and faults, wherever in them those lie."""

import numpy as np
import pandas as pd
import pytest

from evalreport import EvalReportError
from tests.engines.comparing import MAKERS, ROWS, assert_alike, both, described, saved
from tests.helpers import binary, refusal, results

OLD, NEW = (MAKERS["binary"](model) for model in range(2))
IDS = np.arange(ROWS) * 7 + 3
LATE = ROWS - 5
SPLITS = np.random.default_rng(0).choice(["train", "val", "test", "abroad"], ROWS)


def files(old, new):
    return saved(old, "old.parquet"), saved(new, "new.parquet")


def with_cell(table, column, value, row=LATE):
    changed = table.astype({column: object}) if isinstance(value, str) else table.copy()
    changed.loc[row, column] = value
    return changed


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (with_cell(OLD, "y_true", 2), {}),
        (with_cell(OLD, "y_score", np.nan), {}),
        (with_cell(OLD, "y_score", np.inf), {}),
        (with_cell(OLD.astype({"y_score": str}), "y_score", "oops"), {}),
        (with_cell(described(OLD), "w", -1), {"weight": "w"}),
        (with_cell(OLD.assign(split=SPLITS), "split", None), {}),
        (with_cell(MAKERS["regression"](0), "y_pred", np.nan), {}),
        (OLD.assign(id=IDS // 14), {}),
        (OLD, {"metric": "rmse"}),
    ],
    ids=["class", "gap", "infinite", "word", "weight", "split", "measurement", "repeated-id", "option"],
)
def test_a_fault_in_the_last_partition_gets_the_message_that_it_gets_in_memory(table, options):
    folder = saved(table, "run", cuts=[8_000, 16_000])
    assert refusal(folder, engine="stream", **options) == refusal(folder, engine="memory", **options)


def test_one_late_score_past_1_makes_the_scores_no_probabilities():
    found, expected = both(saved(with_cell(OLD, "y_score", 7.0)))
    assert found.runs[0].score_kind == "score"
    assert_alike(found, expected)


def test_a_class_with_one_late_row_is_a_class():
    found, expected = both(saved(with_cell(MAKERS["multiclass"](0)[["y_true", "y_pred"]], "y_true", 9)))
    assert found.class_rows["9"] == 1
    assert_alike(found, expected, but="interval")


def test_missing_predictions_are_dropped_from_every_run():
    found, expected = both(*files(OLD, NEW.assign(y_score=NEW.y_score.where(NEW.index % 9 > 0))), drop_missing=True)
    assert found.runs[0].rows_without_prediction == 2_223
    assert_alike(found, expected)


@pytest.mark.parametrize("options", [{}, {"threshold": "tuned"}], ids=str)
def test_splits(options):
    found, expected = both(*files(OLD.assign(split=SPLITS), NEW.assign(split=SPLITS)), **options)
    assert set(found.runs[0].splits) == {"train", "validation", "test", "abroad"}
    assert_alike(found, expected, but="threshold")


def test_splits_in_files_and_in_one_runs_column():
    names = [saved(table[: 9_000 + len(name)], f"rf_{name}.parquet") for name, table in (("train", OLD), ("test", NEW))]
    assert_alike(*both(*names))
    assert_alike(*both(*files(OLD.assign(is_train=SPLITS == "train"), NEW)))


@pytest.mark.parametrize("patients", [40, 9_000])
def test_a_repeated_entity_is_the_group(patients):
    patient = np.random.default_rng(1).integers(patients, size=ROWS)
    found, expected = both(*files(OLD.assign(patient_id=patient), NEW.assign(patient_id=patient)))
    assert "groups by `patient_id`" in found.read_as
    assert_alike(found, expected, widths=0.05 if patients > 100 else 0.1)


@pytest.mark.parametrize("ids", [{}, {"id": IDS}, {"image_id": IDS}], ids=lambda ids: next(iter(ids), "none"))
def test_stacked_models_are_not_pooled(ids):
    rare = [binary(ROWS, share=0.02, model=model).assign(model=name, **ids) for model, name in enumerate("ab")]
    path = saved(pd.concat(rare))
    assert refusal(path, engine="stream") == refusal(path, engine="memory")


def test_copies_of_the_truth_are_refused_only_if_a_column_tells_them_apart():
    stacked = pd.concat([OLD.assign(which="a"), NEW.assign(which="b"), NEW.assign(which="c")])
    path = saved(described(stacked))
    assert refusal(path, engine="stream") == refusal(path, engine="memory")
    assert_alike(*both(saved(described(stacked).drop(columns="which"))))


def test_of_two_entities_the_coarser_is_the_group():
    found, expected = both(saved(OLD.assign(visit_id=np.arange(ROWS) // 3, patient_id=np.arange(ROWS) // 9)))
    assert "2,223 groups by `patient_id`" in found.read_as
    assert_alike(found, expected)


def test_rows_without_a_group_stand_alone():
    assert_alike(*both(saved(OLD.assign(ward=(OLD.index // 4).where(OLD.index % 7 > 0))), group="ward"))


@pytest.mark.parametrize("option", ["run_column", "seed"])
def test_stacked_models_and_seeds_are_paired_by_their_ids(option):
    stacked = pd.concat([OLD.assign(id=IDS, model="a"), NEW.assign(id=IDS, model="b")]).sample(frac=1, random_state=0)
    assert_alike(*both(saved(stacked), **{option: "model"}), but="changes|mistakes")


@pytest.mark.parametrize("kind", [int, str])
def test_files_in_another_order_are_paired_by_their_ids(kind):
    found, expected = both(*files(OLD.assign(id=IDS), NEW.assign(id=IDS.astype(kind)).sample(frac=1, random_state=0)))
    assert found.runs[1].comparable
    assert "fixes or breaks are not counted" in found.inferred[-1]
    assert_alike(found, expected, but="changes")


@pytest.mark.parametrize(
    "new",
    [NEW.assign(id=IDS + 1), with_cell(NEW.assign(id=IDS), "id", 5_000, row=12_345), NEW.assign(id=IDS)[:-1]],
    ids=["all", "one", "fewer"],
)
def test_files_with_other_ids_are_on_other_rows(new):
    found, expected = both(*files(OLD.assign(id=IDS), new))
    assert not found.runs[1].comparable
    assert_alike(found, expected)


def test_one_other_truth_is_noticed():
    new = with_cell(NEW, "y_true", 1 - NEW.y_true[12_345], row=12_345)
    assert "One id cannot have two truths" in refusal(*files(OLD.assign(id=IDS), new.assign(id=IDS)), engine="stream")
    assert "--id none" in refusal(*files(OLD, new), engine="stream")
    assert not results(*files(OLD, new), engine="stream", id="none").runs[1].comparable


def test_one_other_weight_is_noticed():
    paths = files(described(OLD), with_cell(described(NEW), "w", 1.0, row=12_345))
    assert "differ" in refusal(*paths, weight="w", engine="stream")


def test_a_column_of_one_file_serves_all_that_are_in_its_order():
    assert_alike(*both(*files(described(OLD), NEW), weight="w", slice=["region"], show=["note"]))
    shuffled = files(described(OLD).assign(id=IDS), NEW.assign(id=IDS)[::-1])
    assert "new.parquet lacks the column 'w'" in refusal(*shuffled, weight="w", engine="stream")


def test_graded_rows_in_another_order_are_not_called_other_rows():
    graded = pd.DataFrame({"question": [f"Why {row}?" for row in IDS], "ok": OLD.y_true})
    paths = files(graded, graded.assign(ok=NEW.y_pred).sample(frac=1, random_state=0))
    assert "--id" in refusal(*paths, grade=["ok"], engine="stream")
    assert results(*paths, grade=["ok"], engine="stream", id="question").runs[1].comparable


def test_a_sample_does_not_thin_a_ranking_into_another_task():
    ranking = OLD.drop(columns="y_pred").assign(query_id=np.arange(ROWS) // 2, id=IDS).sample(frac=1, random_state=0)
    assert "cannot score ranking data" in refusal(saved(ranking), engine="stream")
    assert_alike(*both(saved(ranking.assign(query_id=IDS))))


def test_identical_runs():
    found, expected = both(*files(OLD, OLD))
    assert found.runs[1].identical_to == "old"
    assert_alike(found, expected)


def test_a_sample_never_picks_another_positive_class():
    outcomes = set()
    for seed in range(6):
        truth = np.random.default_rng(seed).permutation(np.arange(ROWS) <= ROWS // 2)
        path = saved(
            pd.DataFrame({"y_true": np.where(truth, "cat", "dog"), "y_pred": np.where(OLD.y_pred, "cat", "dog")})
        )
        try:
            outcomes.add(results(path, engine="stream").positive_label)
        except EvalReportError as error:
            outcomes.add("--positive" in str(error))
    assert outcomes == {"dog", True}
