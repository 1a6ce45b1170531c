"""What the scorecard shows, on runs whose counts are known."""

import pytest
from msgspec.structs import replace

import evalreport
from evalreport.common.formatting import number, p_value, span
from evalreport.render.sections import scorecard
from evalreport.render.terminal import summary
from evalreport.render.view import View
from evalreport.results.values import find
from tests.helpers import binary, from_cells, regression, results
from tests.render.hard_cases import made
from tests.render.reading import as_github_shows, parsed, rows_of, text_of

RUNS = {
    "old": from_cells(60, 40, 30, 170),
    "good": from_cells(90, 10, 10, 190),
    "bad": from_cells(30, 70, 60, 140),
    "close": from_cells(61, 39, 30, 170),
}


@pytest.fixture(scope="module")
def report():
    return evalreport.evaluate(RUNS, metric="f1")


def blocks(found):
    return scorecard.section(View(found)).blocks


def column(table, title):
    place = [heading.text for heading in table.headings].index(title)
    return {row.cells[0].text: row.cells[place] for row in table.rows}


def test_runs_stand_best_first_with_their_ranks_and_then_the_baselines(report):
    table = blocks(report.results)[0]
    names = [(row.cells[0].rank, row.cells[0].text, row.cells[0].detail) for row in table.rows if not row.is_aside]
    assert names == [(1, "good", ""), (2, "close", ""), (3, "old", "reference"), (4, "bad", "")]
    assert [row.is_aside for row in table.rows[3:5]] == [False, True]
    assert [heading.text for heading in table.headings] == ["Run", "F1", "Precision", "Recall", "Accuracy"]
    assert (table.sortable, table.shows_caption) == (True, False)
    assert column(table, "Accuracy")["most_frequent"].text == "0.667"


def test_a_cell_holds_its_value_interval_and_verdict(report):
    recall = column(blocks(report.results)[0], "Recall")
    shown = {name: (recall[name].text, recall[name].verdict) for name in RUNS}
    assert shown == {
        "old": ("0.600", ""),
        "good": ("0.900", "better"),
        "bad": ("0.300", "worse"),
        "close": ("0.610", "inconclusive"),
    }
    value, gap = report.results.run("good").metrics["recall"], find(report.results.comparisons, "good", "recall")
    assert recall["good"].detail == span(value.low, value.high)
    assert recall["good"].hint.startswith(f"+0.300 (+{gap.low:.3f} to +{gap.high:.3f})")


def test_better_points_up_and_the_best_is_bold_in_every_output(report, capsys):
    for page in (parsed(report.to_html()).find(".//section[@id='scorecard']"), as_github_shows(report.to_markdown())):
        rows = page.find(".//table/tbody")
        assert [text_of(row[1])[0] for row in rows[:4]] == ["▲", "≈", "0", "▼"]
        bold = [[text_of(each) for each in row[1] if each.tag in ("b", "strong")] for row in rows[:4]]
        assert bold == [["0.900"], [], [], []]
        assert "Against old: ▲ better, ▼ worse, ≈ cannot be told apart." in text_of(page)
    summary(report.results, ())
    lines = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    assert ["good", "▲"] in lines and ["bad", "▼"] in lines


def test_best_goes_by_the_metric_s_direction():
    table = regression()
    runs = {"low": table.assign(y_pred=table["y_pred"] - 5), "near": table, "high": regression(noise=3).add([0, 1])}
    shown = blocks(results(runs))[0]
    for title in ("R²", "MAE", "Bias"):
        assert [name for name, cell in column(shown, title).items() if cell.strong] == ["near"]
    directions = {heading.text: (heading.detail, heading.arrow) for heading in shown.headings}
    assert [directions[title] for title in ("R²", "MAE", "Bias")] == [
        ("higher is better", "↑"),
        ("lower is better", "↓"),
        ("zero is best", "→0"),
    ]


def test_nothing_is_bold_among_equals_or_on_other_rows_or_without_a_better_side(report):
    found = results({"a": RUNS["old"], "b": RUNS["old"], "perfect": from_cells(5, 0, 0, 5)})
    table = blocks(found)[0]
    assert not any(cell.strong for row in table.rows for cell in row.cells)
    assert [(row.cells[0].detail, row.stays_last) for row in table.rows[1:3]] == [("", False), ("other rows", True)]
    view = View(report.results)
    rates = scorecard.table(view, ["selection_rate"], "", view.runs)
    assert not any(row.cells[1].strong for row in rates.rows)
    assert rates.headings[1].detail == ""


def test_of_two_runs_the_better_is_bold_and_neither_needs_a_rank():
    table = blocks(results({name: RUNS[name] for name in ("old", "good")}))[0]
    assert [(row.cells[0].rank, row.cells[1].strong) for row in table.rows[:2]] == [(None, True), (None, False)]
    assert table.sortable and not blocks(results(RUNS["old"]))[0].sortable


def test_each_run_says_at_which_threshold_it_is_scored():
    unrelated = binary(model=2).assign(y_pred=binary(model=3)["y_pred"])
    view = View(results({"own": binary(), "odd": unrelated}))
    details = {name: cell.detail for name, cell in column(blocks(view.results)[0], "Run").items()}
    assert details["own"] == "reference, threshold 0.5"
    assert details["odd"] == "its own labels"
    assert column(blocks(results({"a": binary()}, threshold=0.3))[0], "Run")["a"].detail == "threshold 0.3"
    assert column(scorecard.table(view, ["roc_auc"], "", view.runs), "Run")["odd"].detail == ""


def test_a_run_without_the_primary_metric_stands_after_the_ranked():
    found = made("mixed")[0].results
    first, *rest = blocks(found)
    names = [(row.cells[0].text, row.cells[0].rank) for row in first.rows[2:4]]
    assert names == [("labels", None), ("elsewhere", None)]
    assert first.rows[2].cells[0].detail == "not ranked"
    assert "ROC AUC is undefined for labels: there are no scores." in rest[1].items
    ((against, metric),) = ((row.cells[1].text, row.cells[1].detail) for row in rest[-1].blocks[-2].rows)
    assert (against, metric) == (found.ranking[0], found.definitions[found.unranked_comparisons[0].metric].title)


@pytest.mark.parametrize("case", ["fraud", "digits", "diabetes"])
def test_every_metric_is_in_one_table_of_six_at_most(case):
    found = made(case)[0].results
    main, *rest = blocks(found)
    others = next(block for block in rest if block.kind == "folded").blocks
    titles = [heading.text for table in (main, *others) for heading in table.headings[1:]]
    assert sorted(titles) == sorted(each.title for each in found.definitions.values() if each.shown)
    assert all(3 <= len(table.headings) - 1 <= 6 for table in others)


def test_a_baseline_with_no_value_has_no_row():
    view = View(results(binary()))
    assert list(column(scorecard.table(view, ["roc_auc"], "", view.runs), "Run"))[1:] == ["prior"]


def test_the_tests_behind_the_verdict(report):
    against_reference, against_baseline, of_leader, _ = blocks(report.results)[-1].blocks
    gap = find(report.results.comparisons, "bad", "f1")
    rows = {row.cells[0].text: row.cells[1:] for row in against_reference.rows}
    assert [cell.text for cell in rows["bad"]] == ["old", number(gap.difference), p_value(gap.p_value), "worse"]
    assert {name: cells[-1].verdict for name, cells in rows.items()} == {
        "good": "better",
        "bad": "worse",
        "close": "inconclusive",
    }
    assert len(against_baseline.rows) == 4
    assert {(row.cells[0].text, row.cells[1].text) for row in of_leader.rows} == {("good", "close"), ("good", "bad")}


def test_remarks_appear_only_where_they_apply(report):
    def remarks(found):
        return " ".join(block.text for block in blocks(found) if block.kind == "text")

    assert "truth of these test rows" in remarks(report.results)
    assert "†" not in remarks(report.results)
    few = results(from_cells(4, 1, 7, 88))
    assert "†" in remarks(few) and "▲" not in remarks(few)
    assert column(blocks(few)[0], "Recall")[few.reference].detail.endswith("†")
    assert "baselines" not in remarks(replace(few, baselines=[], baseline_comparisons=[]))
    assert "bullets" not in {block.kind for block in blocks(report.results)}


def test_a_comment_s_table_has_one_interval_a_run_and_one_baseline(report):
    _, good, *_, baseline = rows = rows_of(as_github_shows(report.to_markdown()).find("table"))
    f1 = report.results.run("good").metrics["f1"]
    assert good == ["1. good", f"▲ 0.900 ({span(f1.low, f1.high)})", "▲ 0.900", "▲ 0.900", "▲ 0.933"]
    assert len(rows) == 6
    assert baseline[0].startswith(f"Baseline: {report.results.baseline_comparisons[0].reference} ")


def test_every_table_says_what_it_holds(report):
    section = scorecard.section(View(report.results))
    main, remark, others, tests = section.blocks
    assert (section.id, section.title, main.caption) == ("scorecard", "Scorecard", "Main metrics")
    assert "95% interval" in section.guide
    assert "told apart. The runs are compared row by row, so a lead" in remark.text
    assert (others.title, others.blocks[0].caption) == ("All other metrics", "Other metrics, part 1")
    assert tests.title == "The tests behind the verdict: F1"
    assert [table.caption for table in tests.blocks[:3]] == [
        "Each run against the reference",
        "Each run against the best baseline",
        "The leader against the rest",
    ]
    assert [heading.text for heading in tests.blocks[0].headings] == ["Run", "Against", "Difference", "p", "Verdict"]
    assert "adjusted" in tests.blocks[3].text


def test_a_run_that_cannot_be_tested_gets_no_sign():
    view = View(results({"a": RUNS["old"], "b": from_cells(5, 1, 1, 5)}, reference="a"))
    assert scorecard.key_to_signs(view) == ""
    (row,) = blocks(view.results)[-1].blocks[0].rows
    assert (row.cells[-1].text, row.cells[-1].verdict) == ("not comparable", "")


def test_with_nothing_to_add_there_is_only_the_table():
    found = results({"score": [0.1, 0.5, 0.9] * 20}, grade="score")
    assert [block.kind for block in blocks(found)] == ["table"]


def test_a_long_name_is_whole_in_the_main_table_and_short_in_the_others():
    names = {f"{'a_very_long_name_' * 3}{name}": RUNS[name] for name in ("old", "good", "bad")}
    view = View(results(names, metric="f1"))
    main, others = (scorecard.table(view, keys, "", view.runs) for keys in (view.main, ["mcc"]))
    assert [(row.cells[0].rank, row.cells[0].text) for row in main.rows[:3]] == list(enumerate(view.results.ranking, 1))
    assert all(len(row.cells[0].text) <= 28 for row in others.rows)
    assert main.aside_title == "Baselines: doing nothing"


def test_runs_that_lack_the_metric_have_a_table_of_their_own():
    first, *_, unranked, _ = blocks(made("mixed")[0].results)[-1].blocks
    assert (unranked.caption[:26], unranked.headings) == ("Runs that lack this metric", first.headings)
