import pytest

from benchmarks.intervals import Binary, Classes, Regression, simulate
from evalreport.stats.paired import holm
from tests.helpers import binary, from_cells, regression, results


def verdicts(*tables, **options):
    return {each.metric: each.verdict for each in results(*tables, **options).comparisons}


def test_holm():
    assert holm([0.01, None, 0.04, 0.03]) == pytest.approx([0.03, None, 0.06, 0.06])
    assert holm([0.01, 0.2], family=6) == pytest.approx([0.06, 1.0])


def test_more_runs_need_more_evidence():
    old, new = binary(), binary(gap=2, model=1)
    alone = results(old, new).comparisons[0].p_value
    assert results(old, new, old, old).comparisons[0].p_value == pytest.approx(3 * alone)


def test_the_verdict_follows_the_direction():
    found = verdicts(regression(noise=2), regression(noise=1, model=1))
    assert (found["r2"], found["mae"], found["median_ae"], found["max_error"]) == (
        "better",
        "better",
        "better",
        "untested",
    )
    assert verdicts(binary(gap=3), binary(gap=1, model=1))["log_loss"] == "worse"


def test_bias_is_better_only_when_nearer_to_zero():
    def shifted(by):
        return regression().assign(
            y_pred=lambda table: table["y_pred"] - (table["y_pred"] - table["y_true"]).mean() + by
        )

    assert verdicts(shifted(2), shifted(-0.2))["bias"] == "better"
    assert verdicts(shifted(2), shifted(-2))["bias"] == "inconclusive"
    assert verdicts(shifted(0), shifted(-2))["bias"] == "worse"


@pytest.mark.parametrize(
    "table", [binary(), regression(), from_cells(30, 0, 0, 30)], ids=["binary", "regression", "perfect"]
)
def test_identical_runs_are_inconclusive_and_not_certainly_equal(table):
    tested = [each for each in results(table, table).comparisons if each.verdict != "untested"]
    assert tested
    assert all(each.verdict == "inconclusive" and each.low < 0 < each.high for each in tested)


@pytest.mark.parametrize(("positives", "negatives"), [(1, 1), (1, 200), (3, 3)])
def test_very_few_rows_give_no_verdict(positives, negatives):
    never, perfect = from_cells(0, positives, 0, negatives), from_cells(positives, 0, 0, negatives)
    assert set(verdicts(never, perfect).values()) <= {"inconclusive", "untested"}
    recall = results(perfect).runs[0].metrics["recall"]
    assert recall.low is None if positives == 1 else recall.rough and recall.low < 0.5


def test_a_perfect_ranking_does_not_claim_certainty():
    table = from_cells(25, 0, 0, 500).assign(y_score=lambda table: table["y_true"] * 0.8 + 0.1)
    assert results(table).runs[0].metrics["roc_auc"].low == pytest.approx(0.867, abs=0.001)


@pytest.mark.parametrize(
    "setting",
    [
        Binary(25, gap=3),
        Binary(40, "weights"),
        Binary(40, "groups"),
        Classes(25, count=3),
        Regression(100),
    ],
    ids=str,
)
def test_coverage_and_false_verdicts(setting, monkeypatch):
    """A quick version of benchmarks/intervals.py, with room for the noise of 150 trials."""
    monkeypatch.setattr("benchmarks.intervals.POPULATION", 100_000)
    for key, found in simulate(setting, 150).items():
        assert found["coverage"] >= 0.9, key
        assert found["false"] <= 0.1, key
        assert found["width"] < 0.6, key
