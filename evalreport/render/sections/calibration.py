"""The reliability plot."""

from evalreport.render.blocks import Axis, Chart, Section, Series
from evalreport.render.sections.curves import summary_of
from evalreport.render.sections.scorecard import table
from evalreport.render.view import View


def _chart(view: View, name: str, title: str, low: float, high: float) -> Chart:
    series = [Series([low, high], [low, high], mark="guide")]

    def inside(value: float) -> float:
        return min(max(value, low), high)

    for run in reversed(view.plotted):
        if bins := [each for each in run.calibration if low <= each.predicted <= high]:
            tag, x, y = view.tag(run), [each.predicted for each in bins], [each.observed for each in bins]
            ends = [inside(end) for each in bins for end in (each.low, each.high)]
            series += [
                Series([at for at in x for _ in range(2)], ends, tag, "bars"),
                Series(x, y, tag),
                Series(x, y, tag, "points"),
            ]
    said, seen = (
        ("Probability", "Share that is positive")
        if view.results.positive_label is not None
        else ("Confidence", "Share that is right")
    )
    return Chart(name, title, summary_of(view, "ece"), Axis(said, low, high), Axis(seen, low, high), series)


def section(view: View) -> Section:
    guide = "On the dotted line a probability means what it says; below it, the model claims too much."
    if not any(run.calibration for run in view.plotted):
        return Section("calibration", "Calibration", guide, [])
    keys = [key for key in ("ece", "brier", "log_loss") if view.definitions[key].shown]
    charts = view.charts([_chart(view, "calibration", "Observed against predicted", 0, 1)])
    return Section(
        "calibration", "Calibration", guide, [*charts, table(view, keys, "Calibration metrics", view.plotted)]
    )
