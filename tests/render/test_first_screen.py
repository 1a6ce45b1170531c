"""What the first screen shows."""

import pytest
from msgspec.structs import replace

import evalreport
from evalreport.common.formatting import number, percent, span
from evalreport.render.sections.facts import facts, findings_fact
from evalreport.render.sections.first_plots import first_plots, why_unclear
from evalreport.render.view import View
from evalreport.results.details import Mistake
from evalreport.results.report import Finding
from evalreport.results.values import find
from tests.helpers import binary, from_cells, multiclass, regression, results
from tests.render.hard_cases import made
from tests.render.reading import parsed, text_of

RUNS = {"old": binary(), "good": binary(gap=3, model=1), "bad": binary(gap=0.5, model=2)}


@pytest.fixture(scope="module")
def found():
    return results(RUNS)


def marks(chart, mark):
    return {series.tag.name: series for series in chart.series if series.mark == mark and series.x}


def guide(chart):
    (at,) = {x for series in chart.series if series.mark == "guide" for x in series.x}
    assert chart.labels[-1].x == at
    return at, chart.labels[-1].text, chart.labels[-1].align


def rows(chart):
    """From the top: each name and its figures, which stand just above its dot."""
    heights = [series.y[0] for series in marks(chart, "points").values()]
    labels = [label for label in chart.labels if label.in_frame]
    for name, figures, height, above in zip(labels[::2], labels[1::2], heights, [1, *heights], strict=False):
        assert 0 < height < name.y == figures.y < above
        assert (name.x, name.align, figures.x, figures.align) == (0, "left", 1, "right")
        yield name.text, figures.text


def test_each_run_s_score_stands_beside_the_best_baseline(found):
    chart, key = first_plots(View(found))[0], found.primary_metric
    values = {name: found.run(name).metrics[key] for name in ("good", "old", "bad")}
    assert {name: (each.x, each.x_spans) for name, each in marks(chart, "points").items()} == {
        name: ([value.value], [(value.low, value.high)]) for name, value in values.items()
    }
    figures = [f"{number(each.value)} ({span(each.low, each.high)})" for each in values.values()]
    assert list(rows(chart)) == list(zip(["good", "old (reference)", "bad"], figures, strict=True))
    share = RUNS["old"]["y_true"].mean()
    assert guide(chart) == (pytest.approx(share), f"best baseline {share:.3f}", "left")
    assert (chart.title, chart.x.label) == (
        "Average precision, with 95% intervals",
        "Average precision, higher is better",
    )


def test_the_paired_difference_stands_beside_zero(found):
    chart = first_plots(View(found))[1]
    good, bad = (find(found.comparisons, name, found.primary_metric) for name in ("good", "bad"))
    assert {name: (each.x, each.x_spans) for name, each in marks(chart, "points").items()} == {
        "good": ([good.difference], [(good.low, good.high)]),
        "old": ([0], [(None, None)]),
        "bad": ([bad.difference], [(bad.low, bad.high)]),
    }
    assert [figures for _, figures in rows(chart)] == [
        f"▲ +{good.difference:.3f} (+{good.low:.3f} to +{good.high:.3f})",
        "",
        f"▼ −{-bad.difference:.3f} (−{-bad.low:.3f} to −{-bad.high:.3f})",
    ]
    assert guide(chart)[:2] == (0, "no difference")
    assert chart.x.label == "Difference in average precision, higher is better"


def test_where_less_is_better_the_axis_says_so_and_the_guide_s_label_turns():
    scores, differences = first_plots(View(results({"a": regression(noise=2), "b": regression()}, metric="mae")))
    assert (scores.x.label, differences.x.label) == ("MAE, lower is better", "Difference in MAE, lower is better")
    assert guide(scores)[2] == guide(differences)[2] == "right"


def test_only_what_was_measured_is_drawn():
    assert [chart.name for chart in first_plots(View(results(binary())))] == ["verdict"]
    assert first_plots(View(results({"y_true": [0, 0], "y_score": [0.2, 0.7]}, metric="roc_auc"))) == []
    assert set(marks(first_plots(View(made("mixed")[0].results))[0], "points")) == {"chances", "margins"}


def test_of_many_runs_it_shows_the_leaders_and_the_reference_by_names_that_differ():
    found = made("12 runs")[0].results
    chart = first_plots(View(found))[0]
    assert list(marks(chart, "points")) == [*found.ranking[:5], found.reference]
    assert chart.title == "Average precision, with 95% intervals (6 of 12 runs)"
    assert len({name for name, _ in rows(chart)}) == 6
    assert all(len(name + figures) <= 58 for name, figures in rows(chart))


def test_each_seed_is_a_dot():
    found = results({"a": [binary(model=seed) for seed in range(3)], "b": [binary(model=seed) for seed in (4, 5)]})
    chart = first_plots(View(found))[0]
    assert {name: each.x for name, each in marks(chart, "specks").items()} == {
        run.name: [seed.metrics[found.primary_metric].value for seed in run.seeds.values()] for run in found.runs
    }
    assert chart.x.label.endswith("small dots are seeds")


def test_it_says_how_the_table_was_read_and_what_the_metric_means(found):
    header = text_of(
        parsed(evalreport.Report(replace(found, failed=["x could not load."])).to_html()).find(".//header")
    )
    assert f"Read as: {found.read_as.replace('`', '')}" in header
    assert f"Average precision: {found.definitions['average_precision'].meaning}" in header
    assert "x could not load." in header


def test_facts_describe_the_rows():
    assert facts(View(results({"a": from_cells(30, 10, 5, 955)}))) == [
        ("Test rows", "1,000", "1 run"),
        ("Positive class", "1", "40 rows, 4.0%"),
    ]
    rarest = multiclass()["y_true"].value_counts(normalize=True).min()
    assert facts(View(results(multiclass())))[1:] == [("Classes", "4", f"the rarest has {percent(rarest)}")]
    mae = (regression()["y_true"] - regression()["y_pred"]).abs().mean()
    assert facts(View(results({"a": regression()})))[1:] == [("Mean absolute error", f"{mae:.3f}", "for a")]


def test_the_threshold_is_the_user_s_or_else_the_recommended_one(found):
    point = found.run("good").thresholds.recommended
    precision, recall = (percent(point.cross_fitted[key].value) for key in ("precision", "recall"))
    assert facts(View(found))[2] == (
        "Threshold for best F1",
        str(point.tuned.threshold),
        f"good: expect precision {precision}, recall {recall} on new rows; scored here at 0.5",
    )
    table, report = binary(), evalreport.evaluate(binary(), threshold=0.2)
    flagged, positive = table["y_score"] >= 0.2, table["y_true"] == 1
    detail = f"precision {percent(positive[flagged].mean())}, recall {percent(flagged[positive].mean())}"
    assert facts(View(report.results))[2] == ("Threshold in use", "0.2", detail)
    assert parsed(report.to_html()).find(".//output").text == "0.2"


def test_with_a_decision_the_facts_are_of_the_challenger():
    assert View(results(RUNS, reference="good")).subject.name == "old"
    assert View(results(RUNS, reference="good", candidate="bad")).subject.name == "bad"


@pytest.mark.parametrize(
    ("findings", "value", "detail"),
    [
        ([("a_b", "note", "good")], "No warnings", ""),
        ([("a_b", "warning", "bad"), ("a_b", "warning", "old")], "1 warning", "none concerns good"),
        ([("a", "critical", "bad"), ("b", "warning", "bad")], "1 critical, 1 warning", "none concerns good"),
        ([(code, "warning", None) for code in "abcd"], "4 warnings", "good: a, b and 2 others"),
        ([("a_b", "critical", None)], "1 critical", "good: a b"),
        (
            [("a", "critical", "bad"), ("b", "warning", "good"), ("c", "warning", None), ("d", "note", "good")],
            "1 critical, 2 warnings",
            "good: b and c",
        ),
    ],
)
def test_it_says_whether_anything_is_wrong_with_the_leader(found, findings, value, detail):
    two = replace(found, runs=found.runs[:2], ranking=["good", "old"])
    view = View(replace(two, findings=[Finding(*each, "", "") for each in findings]))
    assert findings_fact(view) == ("Findings", value, detail)


def test_a_result_with_little_in_it_still_renders():
    """No baselines, matrix, curves or MAE, and worst rows without a truth."""
    whole = results({"a": regression(), "b": regression(model=1)})
    worst = [Mistake("row 1", None, None, 0.25, {})]
    runs = [replace(run, metrics={"r2": run.metrics["r2"]}, curves={}, bands=[], mistakes=worst) for run in whole.runs]
    bare = replace(
        whole, task="new", runs=runs, baselines=[], baseline_comparisons=[], definitions={"r2": whole.definitions["r2"]}
    )
    report = evalreport.Report(bare)
    report.save("a.md", "a.csv")
    report.print()
    worst_table = parsed(report.to_html()).find(".//section[@id='failures']/details//table")
    assert [text_of(heading) for heading in worst_table.iter("th")] == ["Row", "Score", "row 1"]


def test_each_row_keeps_its_marks_clear_of_its_text():
    found = results({"a": [binary(model=seed) for seed in range(3)], "b": [binary(model=seed) for seed in (4, 5)]})
    chart = first_plots(View(found))[0]
    *stretches, foot = (series.y for series in chart.series if series.mark == "guide")
    names, dots, seeds = chart.labels[:-1:2], marks(chart, "points").values(), marks(chart, "specks").values()
    heights = [1]
    for name, dot, seed, (low, high) in zip(names, dots, seeds, stretches, strict=True):
        heights += [name.y, high, dot.y[0], seed.y[0], low]
    heights += [foot[1], chart.labels[-1].y, foot[0]]
    assert heights == sorted(set(heights), reverse=True)
    assert all(name.strong for name in names)
    assert (chart.size[1] - 70) / 2 == 40 == pytest.approx((names[0].y - names[1].y) * (chart.size[1] - 52), abs=1)


def test_an_amount_keeps_its_own_digits_and_a_lone_value_no_brackets():
    found = results({"a": regression().mul(0.1), "b": regression(model=1).mul(0.1)}, metric="mae")
    mae = found.leader.metrics["mae"]
    assert next(rows(first_plots(View(found))[0]))[1] == f"{mae.value:.4f} ({mae.low:.4f} to {mae.high:.4f})"
    exact = first_plots(View(results({"a": regression(noise=0)}, metric="mae")))[0]
    assert (marks(exact, "points")["a"].x, next(rows(exact))[1]) == ([0], "0.000")


def test_a_difference_that_is_untested_or_unknown_gets_no_sign(found):
    def with_comparisons(**changes):
        return first_plots(View(replace(found, comparisons=[replace(each, **changes) for each in found.comparisons])))

    chart = with_comparisons(verdict="untested", low=None, high=None, difference=0.25)[1]
    assert (chart.name, chart.title) == ("difference", "Difference from the reference, on the same rows")
    assert [figures for _, figures in rows(chart)] == ["+0.250", "", "+0.250"]
    assert len(with_comparisons(difference=None)) == 1


def test_a_difference_in_bias_has_no_better_side():
    found = results({"a": regression(), "b": regression(model=1)}, metric="bias")
    assert first_plots(View(found))[1].x.label == "Difference in bias"


def test_a_history_opens_with_its_chart():
    found = results({f"night {night}": binary(model=night) for night in range(3)}, history=True)
    assert [(chart.name, chart.size[0]) for chart in first_plots(View(found))] == [
        ("history", 460),
        ("difference", 460),
    ]


@pytest.mark.parametrize(("low", "high", "is_said"), [(0.01, 0.2, True), (-0.2, -0.01, True), (-0.01, 0.2, False)])
def test_it_says_why_a_difference_clear_of_zero_has_no_verdict(found, low, high, is_said):
    unclear = [replace(each, verdict="inconclusive", low=low, high=high) for each in found.comparisons]
    assert ("allow for 3 runs" in why_unclear(View(replace(found, comparisons=unclear)))) == is_said
    assert why_unclear(View(found)) == ""
