"""The curves of all featured runs, on shared plots."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.formatting import number
from evalreport.render.blocks import Axis, Block, Chart, Section, Series
from evalreport.render.view import View, fitted_axis
from evalreport.results import Run

DIAGONAL = Series([0, 1], [0, 1], mark="guide")
CLOUD_POINTS = 900  # in all, on one plot


def _named(view: View, name: str, runs: Sequence[Run] | None = None) -> list[Series]:
    return view.lines(lambda run: run.curves.get(name), runs)


def summary_of(view: View, key: str) -> str:
    values = (f"{run.name} {view.number(key, run.metrics[key].value)}" for run in view.plotted)
    return f"{view.definitions[key].title}: {', '.join(values)}"


def _operating_points(view: View, x: str, y: str) -> list[Series]:
    points = [(run, run.metrics[x].value, run.metrics[y].value) for run in reversed(view.plotted)]
    return [
        Series([at_x], [at_y], view.tag(run), "points")
        for run, at_x, at_y in points
        if at_x is not None and at_y is not None
    ]


def _spread_chart(name: str, title: str, alt: str, x_label: str, series: list[Series]) -> Chart:
    x = fitted_axis(x_label, (x for each in series for x in each.x), 0.015)
    return Chart(
        name, title, alt, x, fitted_axis("Share of rows", [0, *(y for each in series for y in each.y)], 0.05), series
    )


def _binary(view: View) -> list[Block]:
    results = view.results
    share = results.class_shares.get(results.positive_label or "", 0.0)
    if not any(run.curves for run in view.plotted):
        return []
    charts = [
        Chart("precision_recall", "Precision against recall", summary_of(view, "average_precision"), Axis("Recall"), Axis("Precision"),
              [Series([0, 1], [share, share], mark="guide"), *_named(view, "precision_recall"), *_operating_points(view, "recall", "precision")]),
        Chart("roc", "ROC", summary_of(view, "roc_auc"), Axis("False positive rate"), Axis("Recall"),
              [DIAGONAL, *_named(view, "roc"), *_operating_points(view, "fpr", "recall")]),
        Chart("gain", "Gain", f"The share of the positives found among the highest scores; they are {number(share)} of all rows",
              Axis("Share of rows, highest scores first"), Axis("Recall"), [DIAGONAL, *_named(view, "gain")]),
    ]  # fmt: skip
    for kind, runs in view.by_scale().items():
        for side in ("positive", "negative"):
            title, series = f"Scores of the {side} rows", _named(view, f"{side}_scores", runs)
            charts.append(
                _spread_chart(
                    f"{side}_{kind}", title, f"How the {side} rows spread over the scores", kind.capitalize(), series
                )
            )
    return view.charts(charts)


def _multiclass(view: View) -> list[Block]:
    charts = []
    for place, label in enumerate(next((run.class_curves for run in view.plotted if run.class_curves), ())):
        share = view.results.class_shares[label]
        series = view.lines(lambda run: run.class_curves.get(label, {}).get("precision_recall"))  # noqa: B023
        areas = (
            f"{run.name} {view.cell('average_precision', run.classes[label].metrics).text}" for run in view.plotted
        )
        charts.append(Chart(f"class_{place + 1}", f"Class {label}", f"Average precision: {', '.join(areas)}", Axis("Recall"),
                            Axis("Precision"), [Series([0, 1], [share, share], mark="guide"), *series], size=(270, 220)))  # fmt: skip
    return view.charts(charts)


def _regression(view: View) -> list[Block]:
    def cloud(name: str) -> list[Series]:
        most = CLOUD_POINTS // max(len(view.plotted), 3)
        return [replace(each, x=each.x[:most], y=each.y[:most], mark="cloud") for each in _named(view, name)]

    fits, residuals = cloud("predicted_actual"), cloud("residuals")
    both = fitted_axis("Actual", (value for each in fits for value in (*each.x, *each.y)), 0.03)
    predicted = fitted_axis("Predicted", (x for each in residuals for x in each.x), 0.03)
    errors = fitted_axis("Predicted minus actual", [0, *(y for each in residuals for y in each.y)], 0.03)
    ends = [both.low, both.high]
    return view.charts([
        Chart("predicted_actual", "Predicted against actual", summary_of(view, "r2"), both, replace(both, label="Predicted"),
              [*fits, Series(ends, ends, mark="guide")]),
        Chart("residuals", "Errors against predictions", summary_of(view, "bias"), predicted, errors,
              [*residuals, Series([predicted.low, predicted.high], [0, 0], mark="guide")]),
        _spread_chart("errors", "Distribution of errors", summary_of(view, "mae"), errors.label, _named(view, "errors")),
    ])  # fmt: skip


_BY_TASK = {
    "binary": (_binary, "In the first three, higher is better and the dotted line is guessing; a dot is where a run's own labels fall."),
    "multiclass": (_multiclass, "The classes that the leader finds hardest, each against the rest; higher is better, and the dotted line is guessing."),
    "regression": (_regression, "The nearer the dotted line, the better; the dots are a sample of a few hundred rows."),
}  # fmt: skip


def section(view: View) -> Section:
    build, guide = _BY_TASK[view.results.task]
    blocks = build(view)
    return Section("curves", "Curves", guide, blocks and [*blocks, *view.left_out(view.plotted)])
