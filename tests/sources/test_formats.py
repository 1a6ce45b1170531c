"""Workbooks, quoting, arrays, TREC files and nested JSON, as raw tables."""

import csv
import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalreport import EvalReportError
from evalreport.sources.delimited import read_delimited
from evalreport.sources.dialect import Dialect
from evalreport.sources.files import FileReader, folder_contents
from tests.helpers import refusal, results, values, write

is_known = {"y_true", "y_pred"}.__contains__


def read(path):
    return FileReader(is_known).read(Path(path)).table


def cells_of(table):
    return {column.name: column.cells.stored.to_pylist() for column in table.columns}


def workbook(*rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    return book


def test_merged_cells_hold_their_value_but_a_title_stays_a_title():
    rows = [["Results"], ["region", "y_true", "y_pred"], ["eu", 1, 0], [None, 0, None], ["us", 1, 1]]
    workbook(*rows, merged=["A1:C1", "A3:A4", "B4:C4"]).save("a.xlsx")
    assert cells_of(read("a.xlsx")) == {"region": ["eu", "eu", "us"], "y_true": list("101"), "y_pred": list("001")}


@pytest.mark.parametrize("labels", [(1, 0), ("cat", "dog")])
def test_an_error_cell_is_refused_only_where_it_matters(labels):
    rows = [["y_true", "y_pred", "note"], [*labels, "#DIV/0!"], [labels[1], labels[1]]]
    workbook(*rows).save("a.xlsx")
    assert values("a.xlsx")["accuracy"] == 0.5
    workbook(*rows, ["#REF!", labels[0]]).save("a.xlsx")
    assert "line 4: '#REF!' in column 'y_true' is a spreadsheet's error" in refusal("a.xlsx")


def test_a_hidden_sheet_is_read_only_by_name():
    book = workbook(["y_true", "y_pred"], [1, 0], [0, 1])
    book.active.sheet_state, book.active.title = "hidden", "old"
    book.active = book.create_sheet("new")
    book.save("a.xlsx")
    assert "the hidden 'old'" in refusal("a.xlsx")
    for row in (["y_true", "y_pred"], [1, 1], [0, 0]):
        book.active.append(row)
    book.save("a.xlsx")
    assert (values("a.xlsx")["accuracy"], values("a.xlsx", sheet="old")["accuracy"]) == (1, 0)


@settings(max_examples=300)
@given(st.lists(st.text('a \\",\n', max_size=8), min_size=1, max_size=4))
def test_standard_csv_gives_back_any_text(notes):
    text = pd.DataFrame({"y_true": 1, "note": notes, "y_pred": 0}).to_csv(index=False, lineterminator="\n")
    assert cells_of(read_delimited("a", text, Dialect(), is_known))["note"] == notes
    assert [record.cells for record in Dialect().records(text)] == [
        [cell.strip() for cell in row] for row in csv.reader(text.splitlines(keepends=True))
    ]


@pytest.mark.parametrize("note", ['he said "no", twice', 'a", b', '5"'])
def test_quotes_escaped_as_by_spark_are_found_anywhere(note):
    escaped = note.replace('"', '\\"')
    path = write("y_true,y_pred,note" + " / 1,1,fine" * 6_000 + f' / 0,0,"{escaped}"')
    assert cells_of(read(path))["note"][-1] == note


def test_a_name_beside_a_column_with_none_is_the_header():
    table = read(write("y_true, / 1,1 / 0,1 / 1,1"))
    assert (table.names, table["Unnamed: 1"].numbers().tolist()) == (["y_true"], [1, 1, 1])
    assert read(write("y_pred, / y_true,guess / 1,1")).names == ["y_true", "guess"]


def test_a_cell_may_be_longer_than_a_block():
    assert read(write(f'y_true,y_pred,note / 1,1,"{"x" * 9_000_000}" / 0,0,y')).length == 2


def test_the_csv_module_is_left_as_it_was():
    program = "import csv; was = csv.field_size_limit(); import evalreport.api; assert csv.field_size_limit() == was"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_arrays():
    np.save("truth.npy", np.array([0, 1, 1, 0], ">i4"))
    np.save("labels.npy", np.array([0, 1, 0, 0]))
    np.save("scores.npy", np.asfortranarray([[0.9, 0.1], [0.2, 0.8], [0.6, 0.4], [0.7, 0.3]]))
    assert read("scores.npy")["value"].vectors()[1].tolist() == [0.1, 0.8, 0.4, 0.3]
    assert values("labels.npy", labels="truth.npy")["accuracy"] == 0.75


@pytest.mark.parametrize(
    ("array", "says"), [(np.array([{}, 1], object), "pickled"), (np.zeros((2, 2, 2)), "the shape (2, 2, 2)")]
)
def test_arrays_that_are_refused(array, says):
    np.save("a.npy", array)
    assert says in refusal("a.npy")
    assert "cannot be read" in refusal(write("not an array", "a.npy"))


RUN = [["007", "Q0", "d,1", "1", "2.5", "bm25"], ["007", "Q0", '"d2', "2", "-1e-3", "bm25"]]


@pytest.mark.parametrize("name", ["run", "run.txt", "run.tsv", "run.test.gz"])
@pytest.mark.parametrize(("gap", "end"), [(" ", "\n"), ("\t", "\r\n"), (" \t  ", " \n\n  ")])
def test_a_trec_run_under_any_name_with_any_whitespace(name, gap, end):
    content = "".join(gap.join(line) + end for line in RUN).encode()
    table = read(write(gzip.compress(content) if name.endswith(".gz") else content, name))
    assert table.layout == "trec_run"
    assert cells_of(table) == {"query_id": ["007", "007"], "doc_id": ["d,1", '"d2'], "score": [2.5, -0.001]}


def test_trec_judgements():
    table = read(write("1 0 10 2 / 1 0 11 -1", "qrels"))
    assert table.layout == "trec_qrels"
    assert cells_of(table) == {"query_id": ["1", "1"], "doc_id": ["10", "11"], "relevance": [2, -1]}
    assert read(write("0 0 1 0 / 1 0 0 0 / " * 20, "one_hot.txt")).layout is None


@pytest.mark.parametrize("line", ["1 Q0 c 3 0.5", "1 Q0 c 3 high tag", "1 Q0  3 0.5 tag"])
def test_a_broken_trec_line_is_named(line):
    with pytest.raises(EvalReportError, match=r"run, line 3: .* is not in TREC's form"):
        read(write(f"1 Q0 a 1 2 tag / 1 Q0 b 2 1 tag / {line}", "run"))


def test_a_folder_of_trec_runs():
    for name, text in {"a.run": "1 Q0 a 1 2 x", "b.txt": "1 Q0 a 1 2 x", "qrels": "1 0 a 1", "log": "done"}.items():
        write(text, f"runs/{name}")
    assert [path.name for path in folder_contents(Path("runs"), [])[0]] == ["a.run", "b.txt"]


def test_fields_of_nested_records_are_columns():
    records = [{"doc": {"topic": {"name": "sums"}, "gold": 1}}, {"doc": {"topic": {"name": "maps"}, "gold": "B"}}, {}]
    table = read(write(" / ".join(map(json.dumps, records)), "a.jsonl"))
    assert table.names == ["doc"] and "doc.other" not in table
    assert table.take(np.array([1]))["doc.topic.name"].text(0) == "maps"
    assert table["doc.gold"].cells.data.to_pylist() == ["1", "B", None]


def test_an_inspect_log_has_a_row_for_each_sample_and_epoch():
    asked = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": [{"text": "2+2?"}]}]
    samples = [
        {
            "id": "q",
            "epoch": 1,
            "input": asked,
            "output": {"choices": [{"message": {"content": "4"}}]},
            "scores": {"match": {"value": "C"}, "judge": {"value": {"style": 0.5}}},
            "metadata": {"topic": "sums"},
        },
        {"id": "q", "epoch": 2, "input": "2+2?", "error": {"message": "timed out"}},
    ]
    table = read(write(json.dumps({"status": "error", "eval": {"task": "t"}, "samples": samples}), "log.json"))
    cells = cells_of(table)
    assert (table.layout, table.grades) == ("inspect", ("match", "judge.style"))
    assert [cells[name] for name in ("epoch", "input", "answer", "match", "judge.style", "error")] == [
        [1, 2], ["2+2?", "2+2?"], ["4", None], ["C", None], [0.5, None], [None, "timed out"],
    ]  # fmt: skip
    assert table["metadata.topic"].text(0) == "sums"
    assert "did not finish" in table.notes[0]


def test_half_a_surrogate_pair_stays_visible():
    records = [{"y_true": truth, "y_pred": 1, "note": "cut \ud83d", "\udc00": {"\ud800": 1}} for truth in (0, 1)]
    path = write(json.dumps(records), "a.json")
    assert list(results(path, slice="note", output=["a.html", "b.json"]).runs[0].slices["note"]) == ["cut \\ud83d"]
