"""What the matrices, the class table and the slices show."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.metrics import confusion_matrix, f1_score, recall_score

import evalreport
from evalreport.common.formatting import number
from evalreport.render.sections import classes, confusion, failures, sections_of
from evalreport.render.view import View
from tests.helpers import binary, from_cells, multiclass, results
from tests.render.hard_cases import made
from tests.render.reading import as_github_shows, parsed, rows_of


def from_pairs(pairs):
    return pd.DataFrame([pair for *pair, rows in pairs for _ in range(rows)], columns=["y_true", "y_pred"])


def blocks(section, found):
    return section.section(View(found)).blocks


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def test_a_miss_is_a_false_negative_in_every_output():
    report = evalreport.evaluate(from_cells(tp=30, fn=10, fp=5, tn=195, positive="spam", negative="ham"))
    page = parsed(report.to_html()).find(".//section[@id='confusion']//table")
    assert rows_of(page)[1:] == [
        ["Actual", "ham", "spam"],
        ["ham", "195TN 97.5%", "5FP 2.5%"],
        ["spam", "10FN 25.0%", "30TP 75.0%"],
    ]
    assert [(cell.get("class"), cell.get("style")) for cell in page.findall("tr/td[@class]")] == [
        ("right", "--share:0.97"),
        ("wrong", "--share:0.03"),
        ("wrong", "--share:0.25"),
        ("right", "--share:0.75"),
    ]
    tables = map(rows_of, as_github_shows(report.to_markdown()).iter("table"))
    assert [["ham", "195 TN", "5 FP"], ["spam", "10 FN", "30 TP"]] in [rows[1:] for rows in tables]


def test_two_classes_have_their_threshold_and_both_sides_but_no_pairs():
    table = binary()
    matrices, sides = blocks(confusion, results({"a": table}))
    assert [(each.detail, each.rest) for each in matrices.matrices] == [("at threshold 0.5", "")]
    recalls = recall_score(table["y_true"], table["y_pred"], average=None)
    assert [(row[1], row[4]) for row in texts(sides.blocks[0])] == list(zip("01", map(number, recalls), strict=True))
    assert not blocks(classes, results(table))


@pytest.mark.parametrize("class_count", [2, 3, 12])
def test_up_to_twelve_classes_the_matrix_is_whole_and_unmarked(class_count):
    table = multiclass(600, class_count)[["y_true", "y_pred"]]
    first, *rest = blocks(confusion, results(table, task="multiclass"))
    (matrix,) = first.matrices
    wanted = confusion_matrix(table["y_true"], table["y_pred"])
    assert [[int(square.text) for square in row] for row in matrix.rows] == wanted.tolist()
    assert [[square.is_right for square in row] for row in matrix.rows] == np.eye(class_count, dtype=bool).tolist()
    assert matrix.row_titles == matrix.column_titles == [str(label) for label in range(class_count)]
    assert {matrix.detail, matrix.rest, *(square.mark for row in matrix.rows for square in row)} == {""}
    assert [block.kind for block in rest] == ["folded"] * (class_count > 2)


def test_of_many_classes_the_matrix_holds_the_weakest_and_what_they_are_taken_for():
    names = [f"class_{place:02}" for place in range(19)] + ["other"]
    pairs = [(name, name, 200) for name in names[:-1]] + [("other", "other", 1), ("other", "class_07", 3)]
    pairs += [("other", "class_18", 1), ("class_02", "class_11", 50), ("class_03", "unheard_of", 1)]
    mixups, folded = blocks(confusion, results({"a": from_pairs(pairs)}))
    assert texts(mixups)[:2] == [["a", "class_02", "class_11", "50", "20%"], ["a", "other", "class_07", "3", "60%"]]
    (matrix,) = folded.blocks[1].matrices
    assert folded.title == "Matrices of 12 of the 21 classes"
    assert matrix.labels[:6] == ["other", "class_07", "class_02", "class_11", "class_03", "unheard_of"]
    assert (matrix.row_titles[0], matrix.column_titles, matrix.rest) == (
        "other (1)",
        [f"({place})" for place in range(1, 13)],
        "9 more",
    )
    assert [(square.text, square.share) for square in matrix.rows[0] if square.share] == [
        ("1", 0.2),
        ("3", 0.6),
        ("1", 0.2),
    ]
    assert matrix.rows[0][-1].text == "1"
    assert {square.share for square in matrix.rows[5]} == {0}


def test_the_commonest_mistakes_are_shared_out_among_the_runs():
    def listed(runs):
        found = results({f"run {run}": multiclass(model=run) for run in range(runs)})
        return len(blocks(confusion, found)[1].blocks[0].rows)

    assert [listed(1), listed(3), listed(6)] == [10, 9, 12]


def test_the_class_table_has_the_leader_s_weakest_first_and_the_runs_side_by_side():
    tables = {"weak": multiclass(gap=1), "strong": multiclass(gap=1.6, model=1)}
    table = blocks(classes, results(tables))[0]
    f1 = {name: f1_score(each["y_true"], each["y_pred"], average=None) for name, each in tables.items()}
    rows = tables["weak"]["y_true"].value_counts()
    assert [heading.text for heading in table.headings] == ["Class", "Rows", "strong", "weak"]
    assert texts(table) == [
        [str(label), str(rows[label]), number(f1["strong"][label]), number(f1["weak"][label])]
        for label in np.argsort(f1["strong"])
    ]


def test_a_class_says_what_it_is_taken_for():
    pairs = [("a", "a", 10), ("a", "c", 5), ("a", "b", 2), ("b", "b", 9), ("c", "c", 9), ("a", "new", 1)]
    rows = blocks(classes, results(from_pairs(pairs)))[0].rows
    weakest = rows[0].cells[2]
    assert [row.cells[0].text for row in rows] == ["a", "c", "b", "new"]
    assert (weakest.notes, weakest.more[0]) == (["taken for c (5)"], "and for b (2) and new (1)")
    assert "recall 0.556" in weakest.more[1]
    assert weakest.more[2:] == ["e.g. row 11 → c", "e.g. row 12 → c"]


def test_a_slice_by_the_truth_shows_the_class_s_recall_and_no_second_f1():
    table = multiclass()
    shown = blocks(failures, results(table, slice="y_true"))[0]
    recalls = recall_score(table["y_true"], table["y_pred"], average=None)
    assert [heading.text for heading in shown.headings[2:]] == ["Accuracy"]
    assert {row[0]: row[2] for row in texts(shown)} == {str(label): number(each) for label, each in enumerate(recalls)}


def test_a_weak_slice_shows_the_metric_that_made_it_weak():
    found = made("fraud")[0].results
    west = next(row for row in blocks(failures, found)[0].rows if row.cells[0].text == "west")
    run = found.leader
    in_west, overall = run.slices["region"]["west"].metrics["recall"].value, run.metrics["recall"].value
    assert f"weak recall: {number(in_west)} (overall {number(overall)})" in west.cells[2].warnings


def test_the_worst_errors_show_their_slice():
    table = blocks(failures, made("fraud")[0].results)[-1].blocks[0]
    assert [heading.text for heading in table.headings] == ["Row", "Actual", "Predicted", "Score", "region"]


def test_folds_have_a_section_of_their_own():
    found = made("diabetes")[0].results
    captions = {
        section.id: [block.caption for block in section.blocks if block.kind == "table"]
        for section in sections_of(View(found))
    }
    assert captions["folds"] == ["R² by fold"]
    assert not any("fold" in caption for caption in captions["failures"])


@pytest.mark.parametrize(
    ("names", "columns"),
    [
        (["a", "b", "fives"], ["a", "b", "fives"]),
        (["a", "b", "sixsix"], ["(1)", "(2)", "(3)"]),
        (["a long name", "another"], ["a long name", "another"]),
    ],
)
def test_columns_are_numbered_where_names_would_not_fit(names, columns):
    found = results(from_pairs([(name, name, 5) for name in names]), task="multiclass")
    assert blocks(confusion, found)[0].matrices[0].column_titles == columns


def test_one_class_too_many_is_the_last_column_and_a_class_never_found_comes_first():
    names = [f"c{place:02}" for place in range(13)]
    found = results({"a": from_pairs([*((name, name, 5) for name in names[:-1]), ("c12", "c00", 5)])})
    note, matrices = blocks(confusion, found)[1].blocks
    (matrix,) = matrices.matrices
    assert (matrix.labels[0], matrix.rest, len(matrix.rows[0])) == ("c12", "1 more", 13)
    assert "classes that a misses most" in note.text


def test_the_pairs_say_what_their_columns_are():
    section = confusion.section(View(results(multiclass())))
    folded = section.blocks[1]
    (pairs,) = folded.blocks
    assert (section.id, section.title, folded.title) == ("confusion", "Confusion", "The commonest mistakes")
    assert "diagonal" in section.guide
    assert (pairs.caption, pairs.follows_choice) == ("Most confused pairs", True)
    assert [heading.text for heading in pairs.headings] == ["Run", "Actual", "Predicted", "Rows", "Share of the class"]


def test_sets_of_labels_have_a_table_of_labels_and_no_matrix():
    view = View(made("tags")[0].results)
    assert (classes.section(view).title, confusion.section(view).blocks) == ("Labels", [])


def test_a_saved_report_with_too_many_classes_for_a_matrix_still_has_its_pairs():
    found = results(multiclass())
    run = replace(found.leader, confusion=replace(found.leader.confusion, counts=[]))
    assert [block.caption for block in blocks(confusion, replace(found, runs=[run]))] == ["Most confused pairs"]
