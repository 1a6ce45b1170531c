import numpy as np
import pandas as pd
import pytest

from tests.experiment.reading import holds, models
from tests.helpers import binary, refusal, results, write


def with_ids(table, name="id"):
    return table.assign(**{name: [f"r{row}" for row in range(len(table))]})


@pytest.mark.parametrize("name", ["id", "Row ID", "customer_id"])
def test_runs_are_aligned_by_id(name):
    old, new = with_ids(binary(), name), with_ids(binary(model=1), name)
    assert results(old, new.sample(frac=1, random_state=0)).comparisons == results(old, new).comparisons


def test_ids_stay_as_typed_and_match_across_formats():
    old = write("id,y_true,y_pred / 007,1,1 / 7,0,0 / 8,1,0 / 9,0,0")
    new = write("id,y_true,y_pred / 9,0,0 / 8,1,1 / 7,0,0 / 007,1,1", "b.csv")
    accuracy = next(each for each in results(old, new).comparisons if each.metric == "accuracy")
    assert (accuracy.difference, accuracy.verdict) == (0.25, "inconclusive")
    typed = {"id": [2.0, 1.0], "y_true": [False, True], "y_pred": [0, 1]}
    assert results(write("id,y_true,y_pred / 1,1,1 / 2,0,1"), typed).runs[1].comparable


def test_a_truth_rounded_by_its_format_is_the_same_truth():
    table = pd.DataFrame({"y_true": [0.1, 0.7, 2.3], "y_pred": [0.2, 0.5, 2.0]})
    assert results(table, table.astype("float32")).runs[1].comparable


def test_a_run_on_other_rows_is_scored_alone():
    report = results({"old": binary(), "shuffled": binary(gap=4).sample(frac=1, random_state=0)})
    assert {each.verdict for each in report.comparisons} == {"not_comparable"}
    assert report.ranking == ["old"]
    assert report.run("shuffled").metrics["roc_auc"].value > 0.99


def test_common_rows_keeps_the_shared_ids():
    old, new = with_ids(binary())[:500], with_ids(binary(model=1))[50:]
    assert not results(old, new).runs[1].comparable
    assert [(run.rows, run.comparable) for run in results(old, new, common_rows=True).runs] == [(450, True)] * 2


def test_one_id_cannot_have_two_truths():
    old, new = write("id,y_true,y_pred / a,1,1 / b,0,0"), write("id,y_true,y_pred / b,1,1 / c,0,0", "b.csv")
    assert refusal(old, new).startswith(
        "b.csv, line 2: '1' in column 'y_true' differs from '0', the truth of the same id in a.csv"
    )
    assert "two different truths" in refusal(write("id,f,y_true,y_pred / a,1,1,1 / a,2,0,0"), fold="f")


def test_a_repeated_id_needs_a_reason():
    path = write("id,y_true,y_pred / a,1,1 / b,0,0 / a,0,1")
    assert "line 4: 'a' in column 'id' is repeated" in refusal(path)
    assert results(path, group="id").runs[0].rows == 3


def test_repeated_ids_are_aligned_within_their_folds():
    old, new = (
        pd.concat([with_ids(binary(model=2 * run + fold)).assign(fold=fold) for fold in (0, 1)]) for run in (0, 1)
    )
    assert results(old, new[::-1], fold="fold").runs[1].changes == results(old, new, fold="fold").runs[1].changes


def test_drop_missing_drops_the_row_from_every_run():
    old, new = with_ids(binary()), with_ids(binary(model=1))
    new.loc[3, "y_score"] = None
    report = results(old, new[::-1], drop_missing=True)
    assert [(run.rows, run.rows_without_prediction) for run in report.runs] == [(599, 1)] * 2
    assert report.runs[0].metrics == results(old.drop(3)).runs[0].metrics


def test_a_side_column_in_one_run_serves_all():
    report = results(binary(), binary(model=1).assign(shop=["a", "b"] * 300), slice="shop")
    assert [list(run.slices["shop"]) for run in report.runs] == [["a", "b"]] * 2


def test_equal_names_are_told_apart():
    text = "y_true,y_pred / 1,1 / 0,0"
    paths = [write(text, name) for name in ("v1/preds.csv", "v2/preds.csv", "other.csv")]
    assert [run.name for run in results(*paths).runs] == ["v1/preds", "v2/preds", "other"]
    assert [run.name for run in results(*paths, name=["old", "new"]).runs] == ["old", "new", "other"]
    assert [run.name for run in results(paths[2], paths[2]).runs] == ["other (1)", "other (2)"]


def test_drop_missing_drops_an_unanswered_label_from_every_run():
    table = with_ids(binary())
    old, new = table[["id", "y_score"]][5:], table[["id", "y_score"]][:-5]
    report = results(old, new, labels=table[["id", "y_true"]], drop_missing=True)
    assert [(run.rows, run.rows_without_prediction, run.comparable) for run in report.runs] == [(590, 10, True)] * 2


def test_a_row_that_would_not_count_needs_no_prediction():
    assert results(write("y_true,y_pred,w / 1,1,1 / 0,0,1 / 1,,0"), weight="w").runs[0].rows == 2
    labels = write("id,y_true / a,1 / b,0 / c,", "labels.csv")
    assert results(write("id,y_pred / a,1 / b,0"), labels=labels).runs[0].rows == 2


@pytest.mark.parametrize("option", ["slice", "fold", "group", "weight"])
def test_runs_must_agree_on_what_describes_their_rows(option):
    old, new = binary().assign(side=[1, 2] * 300), binary(model=1).assign(side=[1, 2, 2, 1] * 150)
    assert "row 3: '2' in column 'side' differs from '1', on run 1, row 3" in refusal(old, new, **{option: "side"})


def test_a_side_column_saved_in_two_formats_agrees():
    table = binary(60).assign(age=[*(row / 7 for row in range(59)), None], member=[True, False, None] * 20)
    table.to_csv("a.csv", na_rep="NA")
    table.astype({"age": "float32"}).to_parquet("b.parquet")
    assert len(results("b.parquet", "a.csv", slice=["age", "member"]).runs[1].slices["age"]) == 6


def test_each_run_shows_its_own_column():
    report = results(binary().assign(why="old"), binary().assign(why="new"), binary(), show="why")
    assert [run.mistakes[0].shown["why"] for run in report.runs] == ["old", "new", "old"]


@pytest.mark.parametrize("gap", ["", "NA"])
def test_a_row_without_a_group_stands_alone(gap):
    table = binary(100).assign(patient=[row // 2 if row < 40 else row for row in range(100)])
    table.assign(patient=table["patient"].where(table.index < 40)).to_csv("a.csv", na_rep=gap)
    found, wanted = (results(each, group="patient").runs[0].metrics["f1"] for each in ("a.csv", table))
    assert (found.low, found.high) == pytest.approx((wanted.low, wanted.high))


def sorted_pair(first, second):
    """Two runs whose truths agree row by row, so that only these columns can show how their rows match."""
    tables = [binary(model=model).sort_values("y_true", kind="stable", ignore_index=True) for model in (0, 1)]
    return tables[0].assign(**first), tables[1].assign(**second)


NAMES = [f"case {row}" for row in range(600)]


@pytest.mark.parametrize("name", ["image_id", "filename", "prompt"])
@pytest.mark.parametrize("counter", [{}, {"id": range(600)}], ids=["alone", "beside a row number"])
def test_ids_overrule_row_order(name, counter):
    old, new = sorted_pair({name: NAMES}, {name: NAMES})
    moved = new[::-1].sort_values("y_true", kind="stable")
    assert results(old.assign(**counter), moved.assign(**counter)).comparisons == results(old, new).comparisons


def test_disjoint_ids_are_other_rows():
    old, new = sorted_pair({"image_id": range(600)}, {"image_id": range(600, 1200)})
    report = results(old, new)
    assert not report.runs[1].comparable
    assert any("--id none" in note for note in report.inferred)
    assert results(old, new, id="none").comparisons == results(*sorted_pair({}, {})).comparisons


def test_repeating_ids_align_together_or_show_other_rows():
    both = {"patient_id": [row // 3 for row in range(600)], "scan_id": [0, 1, 2] * 200}
    old, new = sorted_pair(both, both)
    moved = new[::-1].sort_values("y_true", kind="stable")
    assert results(old, moved).comparisons == results(old, new).comparisons
    assert not results(old.drop(columns="scan_id"), moved.drop(columns="scan_id")).runs[1].comparable


@pytest.mark.parametrize(
    "columns",
    [
        lambda run: {"run_id": run},
        lambda run: {"export_id": run},
        lambda run: {"request_id": [f"{run}{row}" for row in range(600)]},
        lambda run: {"explanation": [f"{run} says {row}" for row in range(600)]},
    ],
    ids=["run", "constant", "request", "output"],
)
def test_what_belongs_to_a_run_does_not_part_the_runs(columns):
    assert results(*sorted_pair(columns("a"), columns("b"))).runs[1].comparable


def test_a_saved_index_aligns_runs_if_the_truths_bear_it_out():
    old, new = sorted_pair({}, {})
    old.to_csv("old.csv")
    new[::-1].sort_values("y_true", kind="stable").to_csv("moved.csv")
    new.set_axis(range(599, -1, -1)).to_csv("renumbered.csv")
    wanted = [each.p_value for each in results(old, new).comparisons]
    for other in ("moved.csv", "renumbered.csv"):
        assert [each.p_value for each in results("old.csv", other).comparisons] == wanted


def test_a_first_column_that_the_truths_contradict_is_no_id():
    """Such as the time of each prediction, or its latency."""
    old, new = (binary(model=at) for at in (0, 1))
    for table, start in ((old, 1000), (new, 1100)):
        table.insert(0, "time", start + np.arange(600))
    found = models({"old": old, "new": new})
    assert found["old"].cohort is found["new"].cohort and holds(found["new"], new)


def test_the_device_that_made_a_row_does_not_part_the_runs():
    found = models({str(gpus): binary(model=gpus).assign(gpu_id=np.arange(600) % gpus) for gpus in (2, 4)})
    assert found["2"].cohort is found["4"].cohort
