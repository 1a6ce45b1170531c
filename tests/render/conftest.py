import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
# A stock Firefox cannot emulate these, and Playwright would ask it to by default.
NO_EMULATION = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")
OFFLINE_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.region.network.url": "",
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
}


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, playwright):
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program and not (os.environ.get("CI") and request.param == "chromium"):
        pytest.skip(f"there is no {request.param} on PATH")
    assert program, "CI must install Chromium"
    if request.param == "chromium":
        launched = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
    else:  # this channel drives a stock Firefox, over WebDriver BiDi
        launched = playwright.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=OFFLINE_FIREFOX
        )
    yield launched
    launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and afterwards checks that it asked for nothing and complained of nothing."""
    troubles, pages = [], []

    def open_page(text, **context):
        path = tmp_path / f"page{len(pages)}.html"
        path.write_text(text, encoding="utf-8")
        pages.append(page := browser.new_page(**NO_EMULATION | context))
        own = ("blob:", "data:", tmp_path.as_uri())
        page.on("request", lambda request: request.url.startswith(own) or troubles.append(request.url))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []
