"""The curves of all featured runs, on shared plots."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalreport.render.blocks import Axis, Chart, Section, Series
from evalreport.render.view import DIAGONAL, View, fitted_axis
from evalreport.results.report import RunResult

RECALL, PRECISION = Axis("Recall"), Axis("Precision")
CLOUD_POINTS = 900  # in all, on one plot
ONE_PEAK = 0.8  # with this share of the rows in one bin, a linear scale would flatten the tail, where the mistakes are


def _named(view: View, name: str, runs: Sequence[RunResult] | None = None) -> list[Series]:
    return view.lines(lambda run: run.curves.get(name), runs)


def _level(height: float, x: Axis = RECALL) -> Series:
    return Series([x.low, x.high], [height, height], mark="guide")


def _own_labels(view: View, x: str, y: str) -> list[Series]:
    points = [(view.tag(run), run.metrics[x].value, run.metrics[y].value) for run in reversed(view.plotted)]
    return [Series([at], [up], tag, "points") for tag, at, up in points if at is not None and up is not None]


def _distribution(name: str, title: str, alt: str, x_label: str, series: list[Series]) -> Chart:
    x = fitted_axis(x_label, (x for each in series for x in each.x), 0.056)
    shares = [share for each in series for share in each.y if share]
    y = fitted_axis("Share of rows", [0, *shares], 0.05)
    if shares and max(shares) > ONE_PEAK and min(shares) < 0.01:
        y = Axis("Share of rows, log scale", 10.0 ** max(math.floor(math.log10(min(shares))), -5), 1, is_log=True)
    return Chart(name, title, alt, x, y, series)


def _binary(view: View) -> list[Chart]:
    if not any(run.curves for run in view.plotted):
        return []
    chance = _level(view.results.class_shares[view.results.positive_label or ""])
    trade_off = [chance, *_named(view, "precision_recall"), *_own_labels(view, "recall", "precision")]
    roc = [DIAGONAL, *_named(view, "roc"), *_own_labels(view, "fpr", "recall")]
    gain, flagged = [DIAGONAL, *_named(view, "gain")], Axis("Share of rows, highest scores first")
    areas = view.summary_of("average_precision")
    charts = [
        Chart("precision_recall", "Precision against recall", areas, RECALL, PRECISION, trade_off),
        Chart("roc", "ROC", view.summary_of("roc_auc"), Axis("False positive rate"), RECALL, roc),
        Chart("gain", "Gain", "The share of the positives found among the highest scores", flagged, RECALL, gain),
    ]
    for kind, runs in view.by_scale().items():
        for side in ("positive", "negative"):
            title, alt = f"Scores of the {side} rows", f"How the {side} rows spread over the scores"
            series = _named(view, f"{side}_scores", runs)
            charts.append(_distribution(f"{side}_{kind}", title, alt, kind.capitalize(), series))
    return charts


def _class_chart(view: View, name: str, label: str) -> Chart:
    series = view.lines(lambda run: run.class_curves.get(label, {}).get("precision_recall"))
    areas = (f"{run.name} {view.cell('average_precision', run.classes[label].metrics).text}" for run in view.plotted)
    alt, chance = f"Average precision: {', '.join(areas)}", _level(view.results.class_shares[label])
    return Chart(name, f"Class {label}", alt, RECALL, PRECISION, [chance, *series], size=(270, 220))


def _multiclass(view: View) -> list[Chart]:
    labels = next((list(run.class_curves) for run in view.plotted if run.class_curves), [])
    return [_class_chart(view, f"class_{place}", label) for place, label in enumerate(labels, 1)]


def _regression(view: View) -> list[Chart]:
    def cloud(name: str) -> list[Series]:
        most = CLOUD_POINTS // len(view.plotted)
        return [replace(each, x=each.x[:most], y=each.y[:most], mark="cloud") for each in _named(view, name)]

    fits, misses = cloud("predicted_actual"), cloud("residuals")
    actual = fitted_axis("Actual", (value for each in fits for value in (*each.x, *each.y)), 0.03)
    predicted = replace(actual, label="Predicted")
    error = fitted_axis("Predicted minus actual", [0, *(y for each in misses for y in each.y)], 0.03)
    fits.append(Series([actual.low, actual.high], [actual.low, actual.high], mark="guide"))
    misses.append(_level(0, predicted))
    return [
        Chart("predicted_actual", "Predicted against actual", view.summary_of("r2"), actual, predicted, fits),
        Chart("residuals", "Errors against predictions", view.summary_of("bias"), predicted, error, misses),
        _distribution("errors", "Distribution of errors", view.summary_of("mae"), error.label, _named(view, "errors")),
    ]


_CHARTS = {"binary": _binary, "multiclass": _multiclass, "regression": _regression}
_GUIDES = {
    "binary": "The higher a curve stays above the dotted line of guessing, the better; a dot marks a run's own labels.",
    "multiclass": "{which} against the rest, the leader's hardest first; the dotted line is guessing.",
    "regression": "The nearer the dotted line, the better; of many rows, the dots show a sample.",
}


def section(view: View) -> Section:
    results = view.results
    charts = _CHARTS[results.task](view)
    classes = len(results.class_rows)
    guide = _GUIDES[results.task].format(
        which="Each class" if len(charts) == classes else f"{len(charts)} of {classes:,} classes, each"
    )
    blocks = view.charts(charts)
    return Section("curves", "Curves", guide, blocks and [*blocks, *view.left_out(view.plotted)])
