import html
import os
import shutil
from functools import cache

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.render.hard_cases import CASES, HOSTILE

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="there is no Chromium on PATH")
UNFOLD = "document.querySelectorAll('details').forEach(details => details.open = true)"


@cache
def made(case):
    report = CASES[case]()
    return report, report.to_html()


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it asked for nothing and complained of nothing."""
    troubles, pages = [], []

    def open_page(text, **context):
        path = tmp_path / f"page{len(pages)}.html"
        path.write_text(text, encoding="utf-8")
        pages.append(page := browser.new_page(**context))
        page.on(
            "request", lambda request: request.url.startswith(("blob:", path.as_uri())) or troubles.append(request.url)
        )
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []


@pytest.mark.parametrize("case", CASES)
def test_it_fits_every_width_and_its_weight(visit, case):
    text = made(case)[1]
    assert len(text.encode()) < (2_000_000 if case in ("50 runs", "1,000 classes", "hostile") else 300_000)
    page = visit(text)
    page.evaluate(UNFOLD)
    for width in (390, 625, 1440):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("case", ["fraud", "diabetes", "50 runs", "long names"])
def test_no_text_in_a_figure_overlaps_other_text(visit, case):
    clashes = """[...document.querySelectorAll('.chart')].flatMap(svg => {
        const texts = [...svg.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
        const reaches = (a, b) => a.left < b.right - 1 && a.top < b.bottom - 3;
        const meet = (a, b) => reaches(a, b) && reaches(b, a);
        return texts.filter(([, box], at) => texts.slice(0, at).some(each => meet(box, each[1]))).map(each => each[0]);
    })"""
    assert visit(made(case)[1]).evaluate(clashes) == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("case", ["fraud", "digits"])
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


@pytest.fixture(params=["alone", "MLflow's frame", "notebook"])
def fraud(request, visit):
    report, text = made("fraud")
    if request.param == "notebook":
        return visit(report._repr_html_()).frame_locator("iframe")
    return visit(text) if request.param == "alone" else in_mlflow_s_frame(visit, text)


def test_the_slider_shows_python_s_counts(fraud):
    fraud.locator(".slider select").select_option("v1_logistic")
    track = fraud.locator(".track:not([hidden])")
    cuts = made("fraud")[0].results.run("v1_logistic").thresholds.cuts
    for position in (0, len(cuts) // 2, len(cuts) - 2):
        track.locator("input").fill(str(position))
        track.locator("input").press("ArrowRight")
        cut = cuts[position + 1]
        expect(track.locator("td b")).to_have_text([f"{count:,}" for row in cut.counts for count in row])
        expect(track.locator("output")).to_have_text(str(cut.threshold))


def test_sorting_hiding_reading_and_links(fraud):
    table = fraud.locator("#scorecard table").first
    table.get_by_role("button", name="Precision higher is better", exact=True).press("Enter")
    expect(table.locator("tbody .name")).to_have_text(["v1_logistic", "v2_tree", "v3_boosted"])

    figure = fraud.locator("#curves figure").first
    fraud.locator("#curves").get_by_role("button", name="v3_boosted").click()
    expect(figure.locator(".run-0").first).to_be_hidden()
    figure.hover()
    expect(figure.locator(".reading")).to_contain_text("threshold")
    expect(figure.locator(".reading")).not_to_contain_text("v3_boosted")

    fraud.get_by_role("link", name="Where it fails").click()
    expect(fraud.locator("#failures h2")).to_be_in_viewport()


def test_it_reads_with_scripts_off(visit):
    page = visit(made("fraud")[1], java_script_enabled=False)
    expect(page.locator("h1")).to_have_text("v3_boosted is best, by more than noise; it fails the gate")
    expect(page.locator(".track table").first).to_be_visible()
    expect(page.locator(".track input").first).to_be_hidden()


def test_names_stay_text(visit):
    page = visit(made("hostile")[1])
    expect(page.locator("#scorecard table").first.locator("tbody .name")).to_have_text(HOSTILE[:6])
    in_figures = page.locator("svg text").all_text_contents()
    assert {f"{HOSTILE[0]} (reference)", *HOSTILE[1:6]} <= set(in_figures)
    assert set(HOSTILE[:-1]) <= set(page.locator("#failures tbody th").all_text_contents())
    assert (page.locator("script").count(), page.locator("u, img").count()) == (1, 0)
