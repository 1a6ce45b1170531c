import csv
import re
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import evalreport
from evalreport.render.terminal import summary
from tests.helpers import binary, from_cells, multiclass, refusal, regression, write
from tests.render.hard_cases import CASES, HOSTILE


def inline_tokens(text):
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    assert "html_block" not in {block.type for block in blocks}
    return [block.children for block in blocks if block.type == "inline"]


@pytest.mark.parametrize("case", CASES)
def test_every_output_of_a_hard_case(case, capsys):
    report = CASES[case]()
    report.save("out/my report.md", "out/report.json")
    images = [
        token
        for line in inline_tokens(Path("out/my report.md").read_text("utf-8"))
        for token in line
        if token.type == "image"
    ]
    linked = {Path("out", unquote(image.attrs["src"])) for image in images}
    assert linked == set(Path("out/my report_figures").iterdir())
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in linked)

    comment = report.to_markdown()
    assert len(comment) < 65_536
    assert {token.type for line in inline_tokens(comment) for token in line} <= {
        "text",
        "strong_open",
        "strong_close",
        "code_inline",
    }
    assert evalreport.load("out/report.json").to_markdown() == comment

    summary(report.results, ())
    printed = capsys.readouterr().out
    assert max(map(cell_len, printed.splitlines())) <= 80
    assert "\x1b" not in printed


def test_names_stay_text_in_markdown_and_csv():
    report = CASES["hostile"]()
    cells = {"".join(token.content for token in line) for line in inline_tokens(report.to_markdown())}
    assert {*HOSTILE[:-1], "<u>t", "![n](x)"} <= cells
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


def test_the_same_input_gives_the_same_bytes_whatever_matplotlib_s_settings(monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    page = evalreport.evaluate(binary(), binary(model=1)).to_html()
    assert "1970-01-01T00:00:00Z" in page
    with mpl.rc_context({"font.size": 30, "svg.fonttype": "path", "lines.marker": "o", "text.usetex": True}):
        before = dict(mpl.rcParams)
        assert evalreport.evaluate(binary(), binary(model=1)).to_html() == page
        assert dict(mpl.rcParams) == before


def test_nothing_private_gets_out(tmp_path):
    binary().assign(email="someone@example.org").to_csv("a.csv")
    report = evalreport.evaluate(tmp_path / "a.csv", train=tmp_path / "a.csv", templates=tmp_path)
    for text in (report.to_html(), report.to_json(), report.to_markdown()):
        assert tmp_path.name not in text
        assert "someone" not in text


def test_a_section_with_nothing_to_show_is_absent():
    def sections(table):
        return re.findall(r'<section id="(\w+)"', evalreport.evaluate(table).to_html())

    assert sections(from_cells(40, 10, 10, 40)) == ["scorecard", "confusion", "failures", "method"]
    assert sections(regression()) == ["scorecard", "curves", "failures", "method"]


def test_templates_override_one_block_or_one_file():
    write('{% extends "evalreport/report.html" %}{% block logo %}<p>ACME</p>{% endblock %}', "team/report.html")
    write("body { color: teal }", "team/report.css")
    page = evalreport.evaluate(binary(), templates="team").to_html()
    assert all(part in page for part in ("<p>ACME</p>", "color: teal", '<section id="scorecard">'))
    write("{% block", "team/report.html")
    assert "report.html, line 1" in refusal(binary(), templates="team", output="a.html")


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
    assert "Mends" in report.to_html()
