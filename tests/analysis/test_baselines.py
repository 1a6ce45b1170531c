import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor

import evalreport
from tests import oracle
from tests.helpers import binary, from_cells, multiclass, refusal, regression, results

MAKERS = {"binary": binary, "multiclass": multiclass}


def ours(report, name):
    return {key: each.value for key, each in report.baseline(name).metrics.items()}


@pytest.mark.parametrize("has_train", [False, True])
@pytest.mark.parametrize("strategy", ["most_frequent", "prior", "constant"])
@pytest.mark.parametrize("task", MAKERS)
def test_fixed_guesses_equal_dummy_classifier(task, strategy, has_train):
    table = MAKERS[task]().assign(weight=lambda table: 1 + table.index % 3)
    train = MAKERS[task](seed=5)[["y_true"]].assign(weight=2.0) if has_train else table
    dummy = DummyClassifier(strategy=strategy, constant=1).fit(train, train["y_true"], train["weight"])
    scores = dummy.predict_proba(table)
    wanted = oracle.expected(
        task, table["y_true"], dummy.predict(table), scores[:, 1] if task == "binary" else scores, table["weight"]
    )
    report = results(table, train=train if has_train else None, weight="weight", constant=1, **oracle.options_for(task))
    found = {key: value for key, value in ours(report, strategy).items() if strategy == "prior" or value is not None}
    assert len(found) >= 9
    assert found == pytest.approx({key: wanted[key] for key in found}, abs=1e-9)
    assert report.baselines_fitted_on == ("training labels" if has_train else "evaluated truth")


@pytest.mark.parametrize("strategy", ["stratified", "uniform"])
@pytest.mark.parametrize("task", MAKERS)
def test_random_guesses_equal_dummy_classifier_in_expectation(task, strategy):
    table = MAKERS[task](200)
    truth = np.tile(table["y_true"], 500)
    dummy = DummyClassifier(strategy=strategy, random_state=0).fit(truth, truth)
    drawn = evalreport.evaluate({"y_true": truth, "y_pred": dummy.predict(truth)}).results.runs[0].metrics
    found = {key: value for key, value in ours(results(table), strategy).items() if value is not None}
    assert len(found) >= 12
    assert found == pytest.approx({key: drawn[key].value for key in found}, abs=0.01)


@pytest.mark.parametrize("strategy", ["mean", "median", "constant"])
def test_regression_equals_dummy_regressor(strategy):
    table, train = regression(), regression(seed=3)["y_true"]
    predicted = DummyRegressor(strategy=strategy, constant=4).fit(train, train).predict(table)
    report = results(table, train=train, constant=4)
    assert ours(report, strategy) == pytest.approx(oracle.expected("regression", table["y_true"], predicted))


def test_a_class_that_only_training_has_takes_its_share_of_guesses():
    report = results({"y_true": list("abc"), "y_pred": list("abc")}, train=list("abcd"))
    assert ours(report, "uniform")["accuracy"] == pytest.approx(0.25)


def test_the_textbook_case():
    """Of 1,000 patients 5 have cancer. Finding 4 of them costs accuracy, and is the better model."""
    runs = {"finds_none": from_cells(0, 5, 0, 995), "finds_four": from_cells(4, 1, 7, 988)}
    report = evalreport.evaluate(runs, class_names="0=healthy,1=cancer")
    assert report.results.ranking == ["finds_four", "finds_none"]
    assert report.scorecard["accuracy"][["finds_four", "finds_none", "most_frequent"]].tolist() == [0.992, 0.995, 0.995]
    assert report.results.positive_label == "cancer"
    assert [each.verdict for each in report.results.baseline_comparisons] == ["inconclusive", "better"]
    assert report.results.run("finds_four").confusion.counts == [[988, 7], [1, 4]]
    for page in (report.to_html(), report.to_markdown()):
        assert "Always saying healthy gets 99.5% accuracy." in page


def test_a_constant_is_any_finite_number():
    assert results(regression(), constant="1E3").baseline("constant").description == "always says 1,000"
    for constant in ("many", "nan", "inf", "1e200"):
        assert "takes a number" in refusal(regression(), constant=constant)
