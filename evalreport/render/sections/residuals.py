"""Predicted against actual amounts, and their errors: a panel for each run."""

from collections.abc import Callable
from dataclasses import replace

from evalreport.render.blocks import Axis, Chart, Folded, Guide, Section, Series
from evalreport.render.sections.bands import by_size
from evalreport.render.sections.curves import named, share_of_rows
from evalreport.render.view import View
from evalreport.results.details import Curve

PANEL = (340, 290)
FARTHEST = 3  # times the truth's range; a run that diverged past that would squeeze every panel into one dot
_Place = Callable[[float, float], tuple[float, float]]


def _panels(view: View, name: str, place: _Place) -> list[Series]:
    """Each run's density, and its worst rows where `place` puts their truth and prediction."""
    series = []
    for run in view.plotted:
        if curve := run.curves.get(name):
            worst = [
                place(each.truth, each.predicted)
                for each in run.mistakes
                if isinstance(each.truth, float) and isinstance(each.predicted, float)
            ]
            series.append(Series(curve.x, curve.y, view.tag(run), "density", shares=curve.shares))
            series.append(Series([x for x, _ in worst], [y for _, y in worst], view.tag(run), "crosses"))
    return series


def _bounded(axis: Axis, values: list[float], low: float, high: float) -> Axis:
    """The axis stops at an end that the values pass."""
    return replace(axis, low=low if min(values) < low else None, high=high if max(values) > high else None)


def _charts(view: View, fit: Curve) -> tuple[Chart, Chart]:
    fits = _panels(view, "predicted_actual", lambda truth, predicted: (truth, predicted))
    misses = _panels(view, "residuals", lambda truth, predicted: (predicted, predicted - truth))
    truths, predictions, errors = (
        [value for each in series for value in getattr(each, side)]
        for series, side in ((fits, "x"), (fits, "y"), (misses, "y"))
    )
    low, high = min(truths), max(truths)
    reach = FARTHEST * ((high - low) or abs(high) or 1)
    scale = ", log scale" if fit.is_log else ""
    # A logarithmic axis has no place for a prediction of zero or less, which therefore lies on its edge.
    lowest = low / FARTHEST if fit.is_log and low >= 0 else low - reach
    predicted = _bounded(Axis(f"Predicted{scale}", is_log=fit.is_log), predictions, lowest, high + reach)
    error = _bounded(Axis("Predicted minus actual"), errors or [0.0], -reach, reach)
    # Many points, since a straight line bends where a logarithmic axis turns linear.
    diagonal = sorted({*truths[:: len(truths) // 12 + 1], low, high})
    fits.insert(0, Series(diagonal, diagonal, mark="guide"))
    actual = Axis(f"Actual{scale}", is_log=fit.is_log)
    first = Chart("predicted_actual", "Predicted against actual", view.summary_of("r2"), actual, predicted, fits)
    second = Chart("residuals", "Errors against predictions", view.summary_of("bias"), predicted, error, misses)
    return replace(first, size=PANEL, in_panels=True), replace(second, guides=[Guide(y=0)], size=PANEL, in_panels=True)


def section(view: View) -> Section:
    guide = "The nearer the dotted line, the better."
    fit = next((run.curves["predicted_actual"] for run in view.plotted if "predicted_actual" in run.curves), None)
    if fit is None:
        return Section("errors", "Errors", guide, [])
    fits, misses = _charts(view, fit)
    spread, axis = named(view, "errors"), Axis("Predicted minus actual")
    histogram = Chart("errors", "Distribution of errors", view.summary_of("mae"), axis, share_of_rows(spread), spread)
    remark = "Deeper colour means more rows, and a × is one of the run's worst. What lies beyond a plot is on its edge."
    folded = Folded(
        "Errors against predictions, and their distribution", [*view.charts([misses]), *view.charts([histogram])]
    )
    return Section(
        "errors",
        "Errors",
        guide,
        [*view.charts([fits], remark), folded, *by_size(view), *view.which_seed(), *view.left_out(view.plotted)],
    )
