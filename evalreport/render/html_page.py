"""The report as one HTML file, with the data that its script reads."""

import json
from collections.abc import Sequence
from itertools import chain, pairwise

from markupsafe import Markup

from evalreport.common.formatting import printable
from evalreport.render import figures
from evalreport.render.blocks import Chart, Stop, Track
from evalreport.render.canvas import drawing
from evalreport.render.frame import Frame
from evalreport.render.sections import sections_of
from evalreport.render.sections.dot_plot import dot_plot
from evalreport.render.sections.facts import findings_fact
from evalreport.render.templating import render
from evalreport.render.view import View
from evalreport.results.report import Conclusion, Results


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _stops(track: Track) -> str:
    """What the script needs to move the slider."""

    def squares(stop: Stop) -> list[list[object]]:
        return [[each.text, each.share_text, round(each.share, 2)] for each in stop.squares]

    return _compact([[stop.threshold, squares(stop), stop.values] for stop in track.stops])


def _readings(chart: Chart) -> str:
    """What the script needs to read values off a chart."""

    def rounded(values: Sequence[float]) -> list[float]:
        return [float(f"{value:.4g}") for value in values]

    lines = [
        [each.tag.index, each.tag.name, rounded(each.x), rounded(each.y), rounded(each.at)]
        for each in chart.series
        if each.tag and each.mark == "line"
    ]
    frame = Frame(chart)
    box = [frame.left, chart.size[1] - frame.bottom, frame.right, chart.size[1] - frame.top]
    axes = [[axis.label, axis.low, axis.high, axis.is_log] for axis in (frame.x, frame.y)]
    return _compact({"box": box, "axes": axes, "lines": lines}) if lines else ""


def _lede(conclusion: Conclusion) -> list[str]:
    """The sentences in pieces, of which every second is a run's name."""
    text = " ".join(conclusion.sentences)
    return [text[start:end] for start, end in pairwise([0, *chain(*conclusion.names), len(text)])]


def html_page(results: Results, templates: str | None) -> str:
    view = View(results)
    with drawing():
        return render(
            "report.html",
            view,
            templates,
            lambda value: printable(value) if type(value) is str else value,
            sections=sections_of(view),
            lede=_lede(results.conclusion),
            dot_plot=dot_plot(view),
            warnings=findings_fact(results),
            svg=lambda chart: Markup(figures.inline_svg(chart)),
            readings=_readings,
            stops=_stops,
            tilts=figures.TILTS,
            dashes=[" ".join(map(str, dashes)) for dashes in figures.DASHES],
        )
