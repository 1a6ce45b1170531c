import csv
import re
from pathlib import Path

import pytest
from rich.cells import cell_len

import evalreport
from evalreport.render.terminal import summary
from tests.helpers import binary, from_cells, multiclass, regression, write
from tests.render.hard_cases import CASES, HOSTILE, made
from tests.render.reading import parsed, text_of


@pytest.mark.parametrize("case", CASES)
def test_the_summary_fits_a_terminal(case, capsys):
    results = made(case)[0].results
    summary(results, ())
    printed = capsys.readouterr().out
    assert max(map(cell_len, printed.splitlines())) <= 80
    assert "\x1b" not in printed
    assert "…" not in printed or any(len(run.name) > 20 for run in results.runs)
    assert f"Read as: {results.read_as[:12]}" in printed


def test_names_stay_text_on_the_page_and_in_csv():
    report, page = made("hostile")
    elements = list(parsed(page).iter())
    assert {*HOSTILE[:-1], "<u>t", "![n](x)"} <= set(map(text_of, elements))
    assert [element.tag for element in elements if element.tag in ("script", "u", "img")] == ["script"]
    assert "<b>x</b>" not in page
    report.save("scorecard.csv")
    with Path("scorecard.csv").open(encoding="utf-8") as file:
        assert [row["name"] for row in csv.DictReader(file)][3:6] == ["a|b", "'=1+1", "猫"]


@pytest.mark.parametrize(
    "table",
    [
        {"y_true": [1], "y_pred": [1]},
        {"y_true": ["a", "a"], "y_pred": ["a", "a"]},
        {"y_true": [0, 0], "y_score": [0.2, 0.7]},
        {"y_true": [1, 0], "y_score": [5, 5]},
        {"y_true": [1, 0, 1], "y_score": [1e300, -1e300, 0]},
        {"y_true": [2.5], "y_pred": [1.5]},
        {"y_true": [2.5, 2.5], "y_pred": [2.5, 2.5]},
        {"y_true": [1.5e-40, 3e-40, 0], "y_pred": [1e-40, 2e-40, 1e-41]},
        {"y_true": [1e15 + 0.5, 1e15 + 2, 1e15], "y_pred": [1e15, 1e15 + 3, 1e15]},
        multiclass(3, 5),
    ],
)
def test_degenerate_input_still_gives_a_page(table):
    report = evalreport.evaluate({"a": table, "b": table}, slice="y_true")
    report.save("a.md")
    for text in (report.to_html(), Path("a.md").read_text("utf-8")):
        assert not re.search(r"\b(nan|inf|None)\b(?!</b>)", text)


def test_the_page_weighs_the_same_whatever_the_rows():
    runs = {f"run {run}": binary(200_000, share=0.45, model=run) for run in range(3)}
    assert len(evalreport.evaluate(runs, cost_fn=3, beta=2).to_html().encode()) < 300_000


def test_nothing_private_gets_out(tmp_path):
    binary().assign(email="someone@example.org").to_csv("a.csv")
    write("p {}", "report.css")
    report = evalreport.evaluate(tmp_path / "a.csv", train=tmp_path / "a.csv", templates=tmp_path)
    for text in (report.to_html(), report.to_json(), report.to_markdown()):
        assert tmp_path.name not in text
        assert "someone" not in text


def test_a_section_with_nothing_to_show_is_absent():
    def sections(table):
        return re.findall(r'<section id="(\w+)"', evalreport.evaluate(table).to_html())

    assert sections(from_cells(40, 10, 10, 40)) == ["scorecard", "confusion", "failures", "method"]
    assert sections(regression()) == ["scorecard", "errors", "failures", "method"]


def test_the_verdict_sets_run_names_apart_from_words():
    page = evalreport.evaluate({"the": binary(), "best": binary(gap=3, model=1)}).to_html()
    lede = re.search(r'<p class="lede">(.*)</p>', page)[1]
    assert lede.startswith("<b>best</b> has the best average precision")
    assert re.findall("<b>(.*?)</b>", lede) == ["best", "the"]


def test_two_classes_can_be_treated_as_many():
    report = evalreport.evaluate(
        {"old": binary()[["y_true", "y_pred"]], "new": binary(model=1)[["y_true", "y_pred"]]}, task="multiclass"
    )
    changes = report.results.run("new").changes
    assert f"| new | {changes.mended} | {changes.broken} |" in report.to_markdown()
    assert "Better on" in report.to_html()


def test_the_same_input_gives_the_same_bytes(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    page = evalreport.evaluate(binary(), binary(model=1)).to_html()
    assert "1970-01-01T00:00:00Z" in page
    assert evalreport.evaluate(binary(), binary(model=1)).to_html() == page
