"""The reliability plot."""

from dataclasses import replace

from evalreport.render.blocks import Block, Chart, Section, Series
from evalreport.render.sections.scorecard import table
from evalreport.render.view import DIAGONAL, View, share_axis


def _chart(view: View) -> Chart:
    series = [DIAGONAL]
    for run in reversed(view.plotted):
        if bins := run.calibration:
            tag, x, y = view.tag(run), [each.predicted for each in bins], [each.observed for each in bins]
            series += [Series(x, y, tag), Series(x, y, tag, "points", y_spans=[(each.low, each.high) for each in bins])]
    said, seen = "Confidence", "Share that is right"
    if view.results.positive_label is not None:
        said, seen = "Probability", "Share that is positive"
    alt = view.summary_of("ece")
    return Chart("calibration", "Observed against predicted", alt, share_axis(said), share_axis(seen), series)


def section(view: View) -> Section:
    blocks: list[Block] = []
    if any(run.calibration for run in view.plotted):
        remark = "On the dotted line a probability means what it says; below it, the model claims too much."
        blocks = view.charts([_chart(view)], remark)
        if keys := view.shown("ece", "brier", "log_loss"):
            blocks.append(replace(table(view, keys, "Calibration metrics", view.plotted), follows_choice=True))
    return Section("calibration", "Calibration", "Whether a probability can be taken at its word.", blocks)
