"""What holds for every page, in a real browser."""

import html
import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.render.hard_cases import CASES, HOSTILE, made

UNFOLD = "document.querySelectorAll('main details').forEach(details => details.open = true)"
HEAVY = ("12 runs", "50 runs", "77 classes", "1,000 classes", "hostile")
A4 = 718  # pixels, inside margins of 10 mm


@pytest.mark.parametrize("case", CASES)
def test_it_fits_every_width_and_its_weight(visit, case):
    text = made(case)[1]
    assert len(text.encode()) < (2_000_000 if case in HEAVY else 300_000)
    page = visit(text)
    page.evaluate(UNFOLD)
    for width in (390, 625, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("case", ["fraud", "diabetes", "prices", "12 runs", "long names"])
def test_no_text_in_a_figure_overlaps_other_text(visit, case):
    clashes = """[...document.querySelectorAll('.chart')].flatMap(svg => {
        const texts = [...svg.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
        const reaches = (a, b) => a.left < b.right - 1 && a.top < b.bottom - 3;
        const meet = (a, b) => reaches(a, b) && reaches(b, a);
        return texts.filter(([, box], at) => texts.slice(0, at).some(each => meet(box, each[1]))).map(each => each[0]);
    })"""
    page = visit(made(case)[1])
    page.evaluate(UNFOLD)
    assert page.evaluate(clashes) == []


@pytest.mark.parametrize("case", ["fraud", "12 runs"])
def test_no_word_breaks_in_its_middle(visit, case):
    broken = """() => {
        const walker = document.createTreeWalker(document.querySelector('main'), NodeFilter.SHOW_TEXT), found = [];
        for (let node; (node = walker.nextNode()); ) for (const word of node.data.matchAll(/[a-z]{2,}/gi)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            if (!node.parentElement.closest('svg, .unseen') && range.getClientRects().length > 1) found.push(word[0]);
        }
        return found;
    }"""
    page = visit(made(case)[1])
    for width in (625, 1280):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate(broken) == []


@pytest.mark.parametrize(
    ("case", "scheme"), [("fraud", "light"), ("fraud", "dark"), ("digits", "dark"), ("12 runs", "light")]
)
def test_no_serious_accessibility_violation(visit, case, scheme):
    page = visit(made(case)[1], color_scheme=scheme)
    page.locator("details").first.evaluate("details => details.open = true")
    violations = Axe().run(page).response["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
    ] == []


def in_mlflow_s_frame(visit, text):
    page = visit(
        f'<iframe sandbox="allow-scripts" style="width:625px;height:600px" data-text="{html.escape(text)}"></iframe>'
    )
    page.evaluate(
        """() => { const frame = document.querySelector('iframe');
                   frame.src = URL.createObjectURL(new Blob([frame.dataset.text], {type: 'text/html'})); }"""
    )
    return page.frame_locator("iframe")


@pytest.mark.parametrize("place", ["alone", "MLflow's frame", "notebook"])
def test_sorting_hiding_reading_sliding_and_links(visit, place):
    report, text = made("fraud")
    if place == "notebook":
        page = visit(report._repr_html_()).frame_locator("iframe")
    else:
        page = visit(text) if place == "alone" else in_mlflow_s_frame(visit, text)
    table = page.locator("#scorecard table").first
    table.get_by_role("button", name=re.compile("^Precision")).press("Enter")
    expect(table.locator("tbody .name")).to_have_text(["v1_logistic", "v2_tree", "v3_boosted"])

    figure = page.locator("#curves figure").first
    page.locator("#curves").get_by_role("button", name="v3_boosted").click()
    expect(figure.locator("[data-run='0']")).to_be_hidden()
    figure.hover()
    expect(figure.locator(".reading")).to_contain_text("threshold")
    expect(figure.locator(".reading")).not_to_contain_text("v3_boosted")

    page.locator(".slider").get_by_role("button", name="best F1").click()
    best = next(point for point in report.results.leader.thresholds.points if point.goal == "f1")
    expect(page.locator(".slider output")).to_have_text(str(best.tuned.threshold))

    page.get_by_role("link", name="Where it fails").click()
    expect(page.locator("#failures h2")).to_be_in_viewport()


def test_it_reads_and_prints_with_scripts_off(visit):
    report, text = made("fraud")
    page = visit(text, java_script_enabled=False)
    expect(page.locator("h1")).to_have_text(report.results.conclusion.headline)
    expect(page.locator(".slider table")).to_be_visible()
    expect(page.locator(".slider input").first).to_be_hidden()
    folded = page.locator("#failures details table").last
    expect(folded).to_be_hidden()
    page.emulate_media(media="print")
    assert folded.evaluate("table => table.checkVisibility()")


@pytest.mark.parametrize("case", ["fraud", "12 runs", "77 classes", "hostile"])
def test_paper_loses_no_column(visit, case):
    page = visit(made(case)[1], viewport={"width": A4, "height": 1000})
    page.emulate_media(media="print")
    too_wide = (
        f"tables => tables.filter(t => t.getBoundingClientRect().right > {A4} + 1).map(t => t.caption?.textContent)"
    )
    assert page.locator("table").evaluate_all(too_wide) == []


def test_names_stay_text(visit):
    page = visit(made("hostile")[1])
    expect(page.locator("#scorecard table").first.locator("tbody .name")).to_have_text(HOSTILE[:6])
    in_figures = page.locator("svg text").all_text_contents()
    assert {f"{HOSTILE[0]} (reference)", *HOSTILE[1:6]} <= set(in_figures)
    assert set(HOSTILE[:-1]) <= set(page.locator("#failures tbody th").all_text_contents())
    assert (page.locator("script").count(), page.locator("u, img").count()) == (1, 0)
