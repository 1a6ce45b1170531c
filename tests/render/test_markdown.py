from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import evalreport
from evalreport.render.markdown_page import markdown_preview, markdown_text
from tests.helpers import binary, multiclass, regression, write
from tests.render.hard_cases import CASES, HOSTILE, made
from tests.render.reading import as_github_shows, rows_of, text_of

PLAIN_TAGS = {"root", "h3", "p", "ul", "li", "strong", "em", "code", "details", "summary"}
PLAIN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def linked_images(page):
    images = as_github_shows(page.read_text("utf-8")).iter("img")
    return {page.parent / unquote(urlsplit(image.get("src")).path) for image in images}


@pytest.mark.parametrize("case", CASES)
def test_the_whole_report_links_its_figures_and_the_comment_is_short(case):
    report = made(case)[0]
    report.save(page := Path("out/my #1 100%.md"), "out/report.json")
    assert linked_images(page) == set(Path("out/my #1 100%_figures").iterdir())
    assert all(ElementTree.parse(path).getroot().tag.endswith("svg") for path in linked_images(page))

    comment = report.to_markdown()
    shown = as_github_shows(comment)
    assert len(comment) < 65_536
    assert len(comment.partition("<details>")[0].splitlines()) <= 40
    assert len(shown.findall("table")) == 1
    assert shown.findall("details/table")
    assert {element.tag for element in shown.iter()} <= PLAIN_TAGS
    assert "slider" not in comment
    assert evalreport.load("out/report.json").to_markdown() == comment


def test_the_comment_opens_with_the_decision_the_gate_one_table_and_the_findings():
    report = made("fraud")[0]
    shown = as_github_shows(report.to_markdown())
    gate, findings = shown.findall("ul")
    assert text_of(shown[1]).startswith(report.results.conclusion.headline)
    assert [text_of(item)[:8] for item in gate] == ["✓ Passed", "✕ Failed"]
    assert {code.text for code in findings.iter("code")} == {each.code for each in report.results.findings}
    *runs, baseline = shown.findall("table/tbody/tr")
    assert [text_of(row[0]).split()[1] for row in runs] == report.results.ranking
    assert text_of(baseline[0].find("em")).startswith("Baseline: ")


@pytest.mark.parametrize("table", [binary(), multiclass(), regression()])
def test_the_comment_names_single_rows_only_when_asked(table):
    table = table.assign(id=[f"case-{row}" for row in range(len(table))], remark="as seen")
    report = evalreport.evaluate(table)
    report.save("whole.md")
    assert "case-" not in report.to_markdown()
    assert "case-" in Path("whole.md").read_text("utf-8")
    assert all(text in evalreport.evaluate(table, show="remark").to_markdown() for text in ("case-", "as seen"))


def test_mlflow_s_preview_gets_neither_html_nor_images():
    tags = {element.tag for element in as_github_shows(markdown_preview(made("fraud")[0].results, None)).iter()}
    assert "h2" in tags
    assert not tags & {"details", "img"}


def test_names_stay_text():
    shown = as_github_shows(made("hostile")[0].to_markdown())
    texts = {text_of(element) for element in shown.iter()}
    assert {*HOSTILE[:-1], "<u>t", "![n](x)"} <= texts


PIECES = [
    "@",
    "#",
    "ann",
    "12",
    "`",
    "|",
    "\\",
    "*",
    "_",
    " ",
    ".",
    "org",
    "/",
    "http://",
    "www.",
    "<",
    ">",
    "-",
    "&",
    ":",
]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join).filter(str.strip))
@example("ann@example.org")
def test_any_text_stays_itself_and_links_nothing(text):
    in_table = as_github_shows(f"| a |\n|--|\n| {markdown_text(text)} |").find("table/tbody/tr/td")
    for element in (in_table, as_github_shows(markdown_text(text))):
        assert text_of(element) == " ".join(text.split())
        assert {inner.tag for inner in element.iter()} <= {"root", "td", "p", "code"}


@pytest.mark.parametrize("word", ["@ann", "@org/team", "#12", "org/repo#12", "GH-12", "@007"])
def test_what_github_would_notify_or_link_is_code(word):
    assert [code.text for code in as_github_shows(markdown_text(f"ask ({word}) today")).iter("code")] == [word]


def test_a_metric_s_cutoff_is_no_mention():
    assert rows_of(as_github_shows(f"| {markdown_text('ndcg@10')} |\n|--|")) == [["ndcg@10"]]
    assert "`" not in markdown_text("ndcg@10.")


def test_old_figures_go_and_a_user_s_own_stay():
    evalreport.evaluate(binary(), output="report.md")
    own = Path(write("<svg/>", "report_figures/mine.svg"))
    evalreport.evaluate(regression(), output="report.md")
    assert set(Path("report_figures").iterdir()) == {own, *linked_images(Path("report.md"))}
