import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import average_precision_score

from evalreport.stats.estimate import estimate
from evalreport.stats.metric import Unsmooth
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.tasks.regression.metrics import ERROR_MEDIAN
from tests import oracle
from tests.helpers import binary, metrics_of, multiclass, regression, results

TABLES = {
    "binary": lambda: binary(24, share=0.4).round(1).replace({"y_score": {0: 0.1, 1: 0.9}}),
    "multiclass": lambda: multiclass(22, classes=7, gap=0.8, seed=2),  # some classes have a single row
    "regression": lambda: regression(20),
}


def left_out(task, table, metric):
    scores = {"binary": table.get("y_score"), "multiclass": table.filter(like="proba_").T}.get(task)
    weights = table["weight"].to_numpy() if "weight" in table else None
    sample = Sample(table["y_true"].to_numpy(), {"binary": 2, "multiclass": 7, "regression": 0}[task], weights)
    prediction = Prediction(table["y_pred"].to_numpy(), None if scores is None else scores.to_numpy(), True)
    summary = metric.family.summarise(Run(sample, prediction))
    if isinstance(summary, Unsmooth) or metric.family is ERROR_MEDIAN:
        return None
    with np.errstate(all="ignore"):
        found = np.concatenate([metric.formula(view) for view in summary.left_out()])
    return found[summary.kinds().of_row] if summary.kinds() else found


@pytest.mark.parametrize("weights", ["none", "equal", "unequal"])
@pytest.mark.parametrize("task", TABLES)
def test_leave_one_out_values_equal_deleting_each_row(task, weights):
    table = TABLES[task]()
    if weights != "none":
        table["weight"] = 2.5 if weights == "equal" else np.random.default_rng(0).lognormal(0, 0.5, len(table))
    deleted = [oracle.of_table(task, table.drop(row)) for row in table.index]
    checked = 0
    for key, metric in metrics_of(task).items():
        if (found := left_out(task, table, metric)) is not None:
            assert found == pytest.approx([each[key] for each in deleted], abs=1e-10), key
            checked += 1
    assert checked >= 7


@pytest.mark.parametrize("spread", [0.5, 3])
def test_weighted_average_precision_is_exact_far_down_the_ranking(spread):
    table = binary(500).round(3).assign(weight=np.random.default_rng(0).lognormal(0, spread, 500))
    kept = (table.drop(row) for row in table.index)
    deleted = [average_precision_score(each["y_true"], each["y_score"], sample_weight=each["weight"]) for each in kept]
    assert left_out("binary", table, metrics_of("binary")["average_precision"]) == pytest.approx(deleted, abs=1e-11)


def test_a_paired_mean_agrees_with_the_paired_t_test():
    a, b = regression(2000), regression(2000, noise=0.95, model=1)
    test = stats.ttest_rel(*((each["y_pred"] - each["y_true"]).abs() for each in (b, a)))
    ours = next(each for each in results(a, b).comparisons if each.metric == "mae")
    assert (ours.low, ours.high) == pytest.approx(tuple(test.confidence_interval()), abs=1e-4)
    assert ours.p_value == pytest.approx(test.pvalue, rel=0.02)


def test_copies_of_a_row_in_one_group_add_no_certainty():
    table = regression(200).assign(patient=range(200))
    copies = table.loc[table.index.repeat(5)]
    once, grouped, naive = (
        each.runs[0].metrics["mae"]
        for each in (results(table), results(copies, group="patient"), results(copies, group="none"))
    )
    assert (grouped.low, grouped.high) == pytest.approx((once.low, once.high), rel=1e-9)
    assert naive.high - naive.low == pytest.approx((once.high - once.low) / 5**0.5, rel=0.03)


@pytest.mark.parametrize(("task", "key"), [("regression", "mae"), ("binary", "recall"), ("multiclass", "recall_macro")])
def test_the_effect_of_a_large_group_equals_deleting_it(task, key):
    table = {"regression": regression, "binary": binary, "multiclass": multiclass}[task](300)
    sites = np.repeat(np.arange(4), [120, 100, 60, 20])
    classes = 0 if task == "regression" else table["y_true"].nunique()
    run = Run(Sample(table["y_true"].to_numpy(), classes, groups=sites), Prediction(table["y_pred"].to_numpy()))
    with np.errstate(all="ignore"):
        found = estimate(metrics_of(task)[key], run, 0.95)
    deleted = [oracle.of_table(task, table[sites != site])[key] for site in range(4)]
    assert found.value - found.influence.effects == pytest.approx(deleted, abs=1e-10)


def test_a_higher_level_gives_a_wider_interval():
    narrow, wide = (results(binary(), level=level).runs[0].metrics for level in (0.8, 0.99))
    assert all(wide[key].low < each.low < each.high < wide[key].high for key, each in narrow.items() if each.low)


def test_a_group_s_parts_add_up_to_deleting_the_group():
    table = multiclass(120, classes=5).assign(patient=np.arange(120) // 4)
    sample = Sample(table["y_true"].to_numpy(), 5, groups=table["patient"].to_numpy())
    summary, formula = (
        Run(sample, Prediction(table["y_pred"].to_numpy())).confusion,
        metrics_of("multiclass")["f1_macro"].formula,
    )
    deleted = [oracle.of_table("multiclass", table[table["patient"] != each])["f1_macro"] for each in range(30)]
    whole = formula(summary.whole())
    assert (formula(summary.without_group_parts()) - whole).sum() == pytest.approx((np.array(deleted) - whole).sum())


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_the_shortcut_for_light_rows_gives_the_intervals_of_deleting_each(task, monkeypatch):
    table = {"binary": binary, "multiclass": multiclass}[task](20_000)
    table["weight"] = np.random.default_rng(0).lognormal(0, 0.5, len(table))
    quick = results(table, weight="weight").runs[0].metrics
    for module in ("counts", "ranking"):
        monkeypatch.setattr(f"evalreport.stats.{module}.are_light", lambda *_: False)
    exact = results(table, weight="weight").runs[0].metrics
    assert quick != exact
    for key, each in exact.items():
        if each.low is not None:
            ends = pytest.approx((each.low, each.high), abs=0.01 * (each.high - each.low))
            assert (quick[key].low, quick[key].high) == ends, key
