"""The readers' jobs once more, in Firefox. Playwright drives only its own build, so this uses Mozilla's Marionette."""

import os
import shutil
import socket

import pytest
from marionette_driver import Wait
from marionette_driver.marionette import Marionette

from tests.render.hard_cases import made

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX and not os.environ.get("CI"), reason="there is no Firefox on PATH")
OFFLINE = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
}


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Of what shows."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter(each => each.checkVisibility()).map(each => each.textContent)"""
        return self.driver.execute_script(script, [selector])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    assert FIREFOX, "CI must install Firefox"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        port=port, bin=FIREFOX, headless=True, prefs=OFFLINE, workspace=str(folder), gecko_log=str(folder / "log")
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture
def open_case(firefox, tmp_path):
    def open_page(case):
        report, text = made(case)
        (tmp_path / "page.html").write_text(text, encoding="utf-8")
        firefox.navigate((tmp_path / "page.html").as_uri())
        assert firefox.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        return report.results, Page(firefox)

    return open_page


def counts_of(matrix):
    return [f"{count:,}" for row in matrix for count in row]


def test_pick_a_run_and_sort(open_case):
    results, page = open_case("12 runs")
    run = results.run(results.ranking[8])
    parts = ["#curves g[data-run='8']", "#failures td[data-of='8']", ".matrices [data-of='8'] td b"]
    assert not any(map(page.texts, parts))
    page.find(".chooser summary").click()
    page.find(".chooser [value='8']").click()
    assert all(map(page.texts, parts))
    assert page.texts(parts[-1]) == page.texts(".slider td b") == counts_of(run.confusion.counts)

    page.find(".chooser summary").click()
    for _ in ("best first", "worst first"):
        page.find("#scorecard th:nth-child(2) button").click()
    assert page.texts("#scorecard tbody .name") == results.ranking[::-1]


def test_find_a_class(open_case):
    _, page = open_case("77 classes")
    page.find(".search input").send_keys("wrong amount cash")
    assert page.texts("#classes tbody th") == ["cash_withdrawal_wrong_amount"]
    assert any("tell me about cash withdrawal" in text for text in page.texts("#classes td p"))


def test_type_a_target_read_a_curve_and_come_back(open_case, firefox):
    results, page = open_case("fraud")
    page.find(".slider option[value='2']").click()
    page.find("[name=precision]").send_keys("80%")
    cuts = results.run(results.ranking[2]).thresholds.cuts
    best = max((cut for cut in cuts[::-1] if (cut.metrics["precision"] or 0) >= 0.8), key=lambda cut: cut.counts[1][1])
    assert page.texts(".slider output, .slider td b") == [str(best.threshold), *counts_of(best.counts)]

    page.find("#curves figure").click()
    assert "threshold" in page.texts(".reading")[0]

    firefox.navigate("data:text/html,elsewhere")
    firefox.go_back()

    def agrees(_):
        named = results.run(results.ranking[int(page.find(".slider select").get_property("value"))])
        threshold, *counts = page.texts(".slider output, .slider td b")
        return any((str(cut.threshold), counts_of(cut.counts)) == (threshold, counts) for cut in named.thresholds.cuts)

    Wait(firefox).until(agrees)
