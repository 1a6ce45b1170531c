"""The report as one HTML file, with the data that its script reads."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, pairwise

from evalreport.common.formatting import printable
from evalreport.render.blocks import Axis, Chart, Coordinates, Tag, Track
from evalreport.render.figures import Plotter
from evalreport.render.sections import sections_of
from evalreport.render.sections.facts import findings_fact
from evalreport.render.sections.first_plots import first_plots
from evalreport.render.templating import Templates
from evalreport.render.view import View
from evalreport.results.report import Conclusion, Results

MOST_RUNS = 50  # whose details a page holds; at about 35 KB each it stays under 2 MB


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _stops(track: Track) -> str:
    """What the script needs to move the slider. Counts go as steps from the stop before, which take fewer digits."""

    def steps(counts: Sequence[float]) -> list[float]:
        return [round(after - before, 9) for before, after in pairwise([0, *counts])]

    return _compact(
        {
            "thresholds": track.thresholds,
            "steps": [steps(track.true_positives), steps(track.false_positives)],
            "totals": [track.positives, track.negatives],
            "texts": track.texts,
            "named": list(track.named.items()),
            "start": track.start,
        }
    )


def _readable(values: Coordinates, axis: Axis) -> list[float | str]:
    def reading(value: float | datetime) -> float | str:
        if isinstance(value, datetime):
            return value.date().isoformat()
        return axis.categories[round(value)] if axis.categories else float(f"{value:.{3 if abs(value) < 1 else 4}g}")

    return list(map(reading, values))


def _readings(chart: Chart, tag: Tag) -> str:
    """The values at each point of a run's lines. A threshold is never rounded, so that it gives that very point."""
    lines = [each for each in chart.series if each.tag is tag and each.mark == "line"]
    if not lines or chart.y is None:
        return ""
    x = [value for each in lines if each.x != each.at for value in _readable(each.x, chart.x)]
    y = [value for each in lines for value in _readable(each.y, chart.y)]
    return _compact([x, y, [threshold for each in lines for threshold in each.at]])


def _lede(conclusion: Conclusion) -> list[str]:
    """The sentences in pieces, of which every second is a run's name."""
    text = " ".join(conclusion.sentences)
    return [text[start:end] for start, end in pairwise([0, *chain(*conclusion.names), len(text)])]


def html_page(results: Results, templates: str | None) -> str:
    view = View(results, MOST_RUNS)
    return Templates("report.html", templates, lambda value: printable(value) if type(value) is str else value).render(
        view,
        sections=sections_of(view),
        lede=_lede(results.conclusion),
        first_plots=first_plots(view),
        warnings=findings_fact(view),
        tags=list(map(view.tag, view.runs)),
        choices=[(view.rank(run), view.tag(run)) for run in view.held] if len(view.held) > len(view.featured) else [],
        draw=Plotter().draw,
        readings=_readings,
        stops=_stops,
    )
