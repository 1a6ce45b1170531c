"""The order of the runs, and how the leader's tests allow for its being picked after looking."""

import pytest

from tests.helpers import regression, results

NOISES = {"first": 1, "old": 1.06, "third": 1.12, "fourth": 1.25}


def runs(*names):
    return {name: regression(400, noise=NOISES[name], model=list(NOISES).index(name)) for name in names}


def p_value(comparisons, *names):
    return next(each.p_value for each in comparisons if each.metric == "mae" and {each.run, each.reference} == {*names})


@pytest.mark.parametrize("reference", ["a", "b"])
def test_in_a_tie_the_reference_keeps_its_place(reference):
    assert results({"a": regression(50), "b": regression(50)}, reference=reference).ranking[0] == reference


def test_the_leaders_clearest_lead_is_adjusted_for_every_pair():
    report = results(runs(*NOISES), reference="old", metric="mae")
    leader, *_, last = report.ranking
    alone = p_value(results(runs(leader, last), metric="mae").comparisons, leader, last)
    assert p_value(report.leader_comparisons, leader, last) / alone == pytest.approx(6)


def test_the_leaders_test_against_the_reference_is_the_planned_one():
    report = results(runs(*NOISES), reference="third", metric="mae")
    pair = report.ranking[0], "third"
    assert p_value(report.leader_comparisons, *pair) == p_value(report.comparisons, *pair)
