"""The reliability plot."""

from evalreport.render.blocks import Axis, Block, Chart, Section, Series
from evalreport.render.sections.scorecard import table
from evalreport.render.view import DIAGONAL, View


def _chart(view: View) -> Chart:
    series = [DIAGONAL]
    for run in reversed(view.plotted):
        if bins := run.calibration:
            tag, x, y = view.tag(run), [each.predicted for each in bins], [each.observed for each in bins]
            ends = [end for each in bins for end in (each.low, each.high)]
            bars = Series([at for each in x for at in (each, each)], ends, tag, "bars")
            series += [bars, Series(x, y, tag), Series(x, y, tag, "points")]
    is_binary = view.results.is_binary
    said = Axis("Probability" if is_binary else "Confidence")
    seen = Axis("Share that is positive" if is_binary else "Share that is right")
    return Chart("calibration", "Observed against predicted", view.summary_of("ece"), said, seen, series)


def section(view: View) -> Section:
    blocks: list[Block] = []
    if any(run.calibration for run in view.plotted):
        keys = [key for key in ("ece", "brier", "log_loss") if view.definitions[key].shown]
        blocks = [*view.charts([_chart(view)]), table(view, keys, "Calibration metrics", view.plotted)]
    guide = "On the dotted line a probability means what it says; below it, the model claims too much."
    return Section("calibration", "Calibration", guide, blocks)
