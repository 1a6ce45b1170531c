"""The stream engine gives the memory engine's report, however the rows are divided."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from evalreport.engines import engine, large
from evalreport.engines.merged import ranking
from evalreport.engines.stream import Stream
from tests.engines.comparing import MAKERS, RANKING, ROWS, assert_alike, both, described, saved
from tests.helpers import binary, results

BESIDE = [
    {},
    {"weight": "w"},
    {"group": "ward"},
    {"weight": "w", "group": "ward", "slice": ["region"], "show": ["note"]},
]


def pair(task="binary", change=lambda table: table):
    return [saved(change(described(MAKERS[task](model))), f"{name}.parquet") for model, name in enumerate("ab")]


@pytest.mark.parametrize("options", BESIDE, ids=lambda options: "-".join(options) or "plain")
@pytest.mark.parametrize("task", MAKERS)
def test_the_report_is_the_memory_engines(task, options):
    assert_alike(*both(*pair(task), **options))


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    task=st.sampled_from(list(MAKERS)),
    cuts=st.lists(st.lists(st.integers(0, ROWS), max_size=6), min_size=2, max_size=2),
    batch_rows=st.integers(1_500, 30_000),
    order=st.sampled_from([None, "y_true", "region"]),
    options=st.sampled_from(BESIDE),
)
def test_any_partitioning_gives_that_report(tmp_path_factory, monkeypatch, task, cuts, batch_rows, order, options):
    monkeypatch.chdir(tmp_path_factory.mktemp("parts"))
    monkeypatch.setattr(engine, "BATCH_ROWS", batch_rows)
    tables = [described(MAKERS[task](model)) for model in range(2)]
    tables = [table.sort_values(order, kind="stable") if order else table for table in tables]
    assert_alike(*both(*map(saved, tables, "ab", cuts), **options))


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_stated_bound_holds_on_a_coarse_grid(monkeypatch, task):
    monkeypatch.setattr(large, "ALL_LEVELS", 2_100)
    found, expected = both(*pair(task))
    gaps = [
        abs(run.metrics[key].value - exact.metrics[key].value)
        for run, exact in zip(found.runs, expected.runs, strict=True)
        for key in filter(RANKING.search, run.metrics)
    ]
    assert 1e-8 < max(gaps) < found.ranking_bound < 0.01
    stated = float(found.inferred[-1].split("within ")[1].split()[0])
    assert found.ranking_bound <= stated < 2 * found.ranking_bound


def test_positives_that_the_sample_misses_get_their_levels_from_another_pass():
    found, expected = both(saved(binary(60_000, gap=3, share=0.0005)))
    assert found.ranking_bound <= ranking.TOLERANCE
    assert_alike(found, expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda table: table.assign(y_score=table.y_score.round(1)),
        lambda table: table.drop(columns="y_score"),
        lambda table: table.drop(columns="y_pred").astype({"y_score": np.float32}),
        lambda table: table[["y_true"]].assign(logit=40 * (table.y_score - 0.5)),
        lambda table: table[["y_true"]].assign(y_score=100 + 40 * table.y_score),
        lambda table: table.assign(y_true=table.y_true.where(table.index % 50 > 0)),
        lambda table: table.assign(y_pred=table.y_pred.astype(str).where(table.index % 50 > 0, "unsure")),
        lambda table: table.assign(y_pred=0, y_score=0.25),
    ],
    ids=["ties", "labels", "single", "logits", "raw", "no-truth", "abstentions", "constant"],
)
def test_every_form_of_a_binary_run(change):
    assert_alike(
        *both(*pair(change=change)), but=r"baseline_comparisons.*interval [\d.]+e-0[7-9]"
    )  # a tie with the prior


def test_graded_rows():
    def graded(model):
        random = np.random.default_rng(model)
        grades = {"correct": random.random(ROWS) < 0.6 + model / 20, "seconds": random.exponential(2, ROWS)}
        return described(pd.DataFrame({"id": np.arange(ROWS) * 3, **grades}))

    files = [saved(graded(model), f"{model}.parquet") for model in range(2)]
    found, expected = both(*files, grade=["correct", "seconds:lower"], slice=["region"], show=["note"], weight="w")
    assert found.task == "graded"
    assert_alike(found, expected, but="spread")


def test_folds_periods_costs_and_the_gate():
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(ROWS) * 13, unit="min")
    files = pair(change=lambda table: table.assign(fold=table.ward % 3, day=days, w=table.w * (table.ward % 9 > 0)))
    rules = ["cost<reference", "recall>=0.3 per region", "recall.gap<=0.1 per region", "f1>baseline"]
    found, expected = both(*files, fold="fold", slice=["day"], cost_fn="ward", cost_fp=900, weight="w", require=rules)
    assert list(found.runs[0].slices["day"])[:2] == ["2026-01", "2026-02"]
    assert found.runs[0].inferred == expected.runs[0].inferred
    assert_alike(found, expected)


def test_slices_of_a_measurement_are_near_its_fifths():
    found = results(*pair(), slice=["w"], engine="stream")
    rows = [part.rows for part in found.runs[0].slices["w"].values()]
    assert sum(rows) == ROWS
    assert rows == pytest.approx([ROWS / 5] * 5, rel=0.12)
    assert "chosen on a sample" in found.inferred[-1]


def test_curves_and_thresholds():
    table = MAKERS["binary"](0)
    found, expected = (each.runs[0] for each in both(saved(table), min_precision=0.8))
    for name in ("roc", "gain"):
        mine, exact = found.curves[name], expected.curves[name]
        assert np.interp(mine.x[2:], exact.x, exact.y) == pytest.approx(mine.y[2:], abs=0.01)
    for cut in found.thresholds.cuts[::10]:
        assert cut.metrics["f1"] == pytest.approx(f1_score(table.y_true, table.y_score >= cut.threshold))
    for mine, exact in zip(found.thresholds.points, expected.thresholds.points, strict=True):
        assert mine.tuned.threshold == pytest.approx(exact.tuned.threshold, abs=1e-3)
        for key in ("precision", "recall", "f1"):
            value, truly = mine.cross_fitted[key], exact.cross_fitted[key]
            assert truly.low < value.value < truly.high
            assert value.high - value.low == pytest.approx(truly.high - truly.low, rel=0.05)


def test_the_details_of_a_regression():
    table = MAKERS["regression"](0)
    found, expected = (each.runs[0] for each in both(saved(table)))
    assert found.tail_share == pytest.approx(expected.tail_share, rel=0.02)
    assert sum(found.curves["errors"].y) == pytest.approx(sum(expected.curves["errors"].y), abs=0.005)
    assert sum(band.rows for band in found.bands) == ROWS
    for band in found.bands:
        inside = table[table.y_pred.between(band.low, band.high)]
        assert (band.rows, band.metrics["bias"].value) == pytest.approx(
            (len(inside), (inside.y_pred - inside.y_true).mean())
        )


def test_a_slice_whose_truth_is_constant_has_no_r2():
    files = pair("regression", lambda table: table.assign(y_true=table.y_true.where(table.region != "east", 0.1)))
    found, expected = both(*files, slice=["region"])
    assert found.runs[0].slices["region"]["east"].metrics["r2"].value is None
    assert_alike(found, expected)


@pytest.mark.parametrize(("task", "passes"), [("binary", 3), ("multiclass", 3), ("regression", 5)])
def test_runs_slices_and_details_share_their_passes(monkeypatch, task, passes):
    monkeypatch.setattr(ranking, "TOLERANCE", 1)
    stages, total = [], Stream.total
    monkeypatch.setattr(Stream, "total", lambda self, *rest: stages.append(rest[-1]) or total(self, *rest))
    results(*pair(task), engine="stream", slice=["region"], weight="w")
    assert len(stages) == passes


def test_bucket_intervals_cover(monkeypatch):
    """Two equal models in groups that share their luck. The true AUC is Φ(1/√2), and the true difference is 0."""
    monkeypatch.setattr(large, "ALL_LEVELS", 4_000)
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        ward = random.integers(600, size=3_000)
        truth = (random.random(600) < 0.4)[ward].astype(int)
        scores = truth + (random.normal(size=(2, 600))[:, ward] + random.normal(size=(2, 3_000))) / np.sqrt(2)
        table = pd.DataFrame({"y_true": truth, "ward": ward, "a": scores[0] + 9, "b": scores[1] + 9})
        found = results(saved(table), score=["a", "b"], group="ward", metric="roc_auc", engine="stream")
        area, (gap,) = found.runs[0].metrics["roc_auc"], found.leader_comparisons
        covered.append([area.low < 0.76025 < area.high, gap.low < 0 < gap.high])
    assert (np.mean(covered, axis=0) >= 0.85).all()
