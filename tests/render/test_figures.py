import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pytest
from matplotlib.patheffects import withStroke

import evalreport
from evalreport.render.blocks import Axis, Chart, Guide, Label, Series, Tag
from evalreport.render.figures import Plotter
from evalreport.render.sections import residuals
from evalreport.render.view import View
from tests.helpers import binary, regression
from tests.render.hard_cases import made
from tests.render.reading import parsed

RUN = Tag("a", "a", 0, 0)
DAYS = [datetime(2026, 1, 1) + timedelta(30 * month) for month in range(6)]
CHARTS = {
    "prices": (Axis("x"), [50_000, 5_000_000], ["0", "1M", "2M", "3M", "4M", "5M"]),
    "log": (Axis("x", is_log=True), [50_000, 5_000_000], ["100k", "300k", "1M", "3M"]),
    "log from zero": (Axis("x", is_log=True), [0, *[30] * 30, 9000], ["0", "10", "100", "1k", "10k"]),
    "rates": (Axis("x", is_log=True), [1e-5, 0.1], ["1e−05", "0.0001", "0.001", "0.01", "0.1"]),
    "signed": (Axis("x"), [-0.4, 0.4], ["−0.4", "−0.2", "0", "0.2", "0.4"]),
    "dates": (Axis("x"), DAYS, ["2026", "Feb", "Mar", "Apr", "May", "Jun"]),
    "categories": (Axis("x", categories=["adam", "$sgd$"]), [0, 1], ["adam", "$sgd$"]),
    "narrow": (Axis("x"), [1e9, 1e9 + 4], ["1,000,000,000", "1,000,000,002.5"]),
}


def drawn(case, plotter=None):
    axis, values, _ = CHARTS[case]
    return (plotter or Plotter()).draw(Chart("", "", "", axis, None, [Series(values, [0.5] * len(values), RUN)]))


def places(drawing, kind):
    path = parsed(drawing.runs[0] + drawing.overlay).find(f"path[@class='{kind}']")
    return np.array(re.findall(r"[\d.]+ [\d.]+", path.get("d").replace("h0", "")), "U20").tolist()


@pytest.mark.parametrize("case", CHARTS)
def test_ticks(case):
    *ticks, title = (text.text for text in parsed(drawn(case).overlay))
    assert ticks == CHARTS[case][2]
    assert title == "x"


def test_a_chart_does_not_depend_on_the_one_before():
    plotter = Plotter()
    assert [drawn(case, plotter) for case in [*CHARTS, *CHARTS]] == [drawn(case) for case in CHARTS] * 2


def test_marks_stand_where_their_values_are():
    series = [
        Series([0, 1], [0, 1], RUN),
        Series([0.5, 7], [0.25, 0.25], RUN, "points", [(0, 1), (None, None)], [(0, 1), (None, None)]),
    ]
    axis = Axis("", 0, 1)
    drawing = Plotter().draw(Chart("", "", "", axis, axis, series, [Guide(y=1)], [Label(0.5, 0.25, "here", "center")]))
    (left, bottom), (right, top) = (map(float, place.split()) for place in places(drawing, "line"))

    def at(x, y):
        return f"{round(left + x * (right - left), 1):g} {round(bottom + y * (top - bottom), 1):g}"

    assert left < right and top < bottom
    assert places(drawing, "points") == [at(0.5, 0.25), at(1, 0.25)]
    assert places(drawing, "bars") == [at(0, 0.25), at(1, 0.25)]
    assert places(drawing, "whiskers") == [at(0.5, 0), at(0.5, 1)]
    assert places(drawing, "guide") == [at(0, 1), at(1, 1)]
    (label,) = (text for text in parsed(drawing.overlay) if text.text == "here")
    assert f"{label.get('x')} {label.get('y')}" == at(0.5, 0.25)


ODD = {"text.usetex": True, "lines.marker": "o", "axes.unicode_minus": False, "path.effects": [withStroke()]}
ODD |= {"xtick.minor.visible": True, "axes.grid.which": "both", "timezone": "Asia/Tokyo", "font.size": 30}


@pytest.mark.parametrize("settings", ["dark_background", "ggplot", "seaborn-v0_8-poster", "fivethirtyeight", ODD])
def test_the_caller_s_settings_do_not_change_a_figure(settings):
    plain = [*map(drawn, CHARTS), made("diabetes")[1]]
    with mpl.style.context(settings):
        assert [*map(drawn, CHARTS), made("diabetes")[0].to_html()] == plain


def test_threads_give_one_page_and_never_touch_the_caller_s_settings():
    report = evalreport.evaluate({"猫": binary(), "b": binary(model=1)})
    page = report.to_html()
    with mpl.rc_context({"font.size": 30}), ThreadPoolExecutor(4) as pool:
        before, pages = (
            (dict.copy(mpl.rcParams), list(warnings.filters)),
            [pool.submit(report.to_html) for _ in range(8)],
        )
        while not all(each.done() for each in pages):
            assert (dict.copy(mpl.rcParams), warnings.filters) == before
    assert {each.result() for each in pages} == {page}


def test_each_regression_run_has_a_panel_with_its_worst_rows():
    report, page = made("prices")
    panels = parsed(page).findall(".//section[@id='errors']/div//figure")
    assert [panel.find(".//path[@class='crosses']").get("d").count("M") for panel in panels] == [10, 10, 10]
    chart = residuals.section(View(report.results)).blocks[0].charts[0]
    assert chart.x.is_log and chart.y.is_log
    for crosses in (series for series in chart.series if series.mark == "crosses"):
        worst = report.results.run(crosses.tag.name).mistakes
        assert (crosses.x, crosses.y) == ([each.truth for each in worst], [each.predicted for each in worst])


def test_a_run_that_diverged_does_not_squeeze_the_others():
    results = evalreport.evaluate({"sound": regression(), "diverged": regression(noise=1e9)}).results
    chart = residuals.section(View(results)).blocks[0].charts[0]
    assert not chart.y.is_log
    assert -100 < chart.y.low < chart.y.high < 100
