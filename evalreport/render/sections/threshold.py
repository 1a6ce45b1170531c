"""Operating points, the trade-off against the threshold, and the slider."""

from collections.abc import Sequence

from evalreport.formatting import ABSENT
from evalreport.render.blocks import (
    Axis,
    Block,
    Cell,
    Chart,
    Heading,
    Matrix,
    Row,
    Section,
    Series,
    Slider,
    Stop,
    Table,
    Text,
    Track,
)
from evalreport.render.sections.confusion import squares
from evalreport.render.view import View, fitted_axis
from evalreport.results import OperatingPoint, Run, Thresholds

GOALS = {
    "f1": "best F1",
    "fbeta": "best F-beta",
    "cost": "lowest cost",
    "min_precision": "best recall at precision {target:g}",
    "min_recall": "best precision at recall {target:g}",
}


def goal_of(point: OperatingPoint) -> str:
    return GOALS[point.goal].format(target=point.target)


def _point_row(view: View, run: Run, point: OperatingPoint, keys: Sequence[str]) -> Row:
    if point.tuned is None:
        cells = [Cell("out of reach"), *[Cell(ABSENT)] * len(keys)]
    else:
        tuned = point.tuned.metrics
        cells = [Cell(str(point.tuned.threshold), "" if run.threshold is None else f"now {run.threshold}", strong=True)]
        cells += [
            view.cell(key, point.cross_fitted)
            if key in point.cross_fitted
            else Cell(view.number(key, tuned[key]), "as tuned")
            for key in keys
        ]
    return Row([view.name_cell(run), Cell(goal_of(point)), *cells], view.tag(run))


def _chart(view: View, key: str, kind: str, runs: Sequence[Run]) -> Chart:
    series = []
    for run in reversed(runs):
        if run.thresholds:
            known = [(cut.threshold, value) for cut in run.thresholds.cuts if (value := cut.metrics[key]) is not None]
            series.append(Series([x for x, _ in known], [y for _, y in known], view.tag(run)))
            if (tuned := run.thresholds.points[0].tuned) and (value := tuned.metrics[key]) is not None:
                series.append(Series([tuned.threshold], [value], view.tag(run), "points"))
    title = view.definitions[key].title
    x = fitted_axis("Threshold", [*(x for each in series for x in each.x), *([0, 1] if kind == "probability" else [])])
    y = (
        Axis(title)
        if view.definitions[key].unitless
        else fitted_axis(title, [0, *(y for each in series for y in each.y)], 0.05)
    )
    return Chart(
        f"threshold_{key}_{kind}", title, f"{title} at each threshold; the table above gives the best", x, y, series
    )


def _track(view: View, run: Run, thresholds: Thresholds, keys: Sequence[str]) -> Track:
    grids = [squares(cut.counts, (0, 1), is_binary=True) for cut in thresholds.cuts]
    stops = [
        Stop(
            str(cut.threshold),
            [square for row in grid for square in row],
            [view.number(key, cut.metrics[key]) for key in keys],
        )
        for cut, grid in zip(thresholds.cuts, grids, strict=True)
    ]
    best = thresholds.points[0].tuned
    start = next(
        (at for at, cut in enumerate(thresholds.cuts) if best and cut.threshold == best.threshold),
        thresholds.current or 0,
    )
    return Track(Matrix(view.tag(run), "", list(view.results.class_rows), grids[start]), stops, start)


def section(view: View) -> Section:
    guide = "Rows that score the threshold or more are called positive; raising it trades recall for precision."
    swept = [(run, run.thresholds) for run in view.runs if run.thresholds]
    if not swept:
        return Section("threshold", "Threshold", guide, [])
    keys = ["precision", "recall", "f1", *(key for key in ("fbeta", "cost") if key in view.main)]
    headings = [Heading("Run", numeric=False), Heading("Goal", numeric=False), Heading("Threshold")]
    headings += [Heading(view.definitions[key].title, hint=view.definitions[key].meaning) for key in keys]
    rows = [_point_row(view, run, point, keys) for run, thresholds in swept for point in thresholds.points]
    blocks: list[Block] = [
        Table("Recommended thresholds", headings, rows, shows_caption=False),
        Text(
            "A threshold tuned on the test rows flatters itself, so the table shows what to expect on new rows: each fifth "
            "of the rows is judged at the threshold chosen on the others. Below, the figures are as tuned."
        ),
        *view.charts([_chart(view, key, kind, runs) for kind, runs in view.by_scale().items() for key in keys]),
    ]
    keys.insert(3, "fpr")
    if tracks := [_track(view, run, thresholds, keys) for run, thresholds in swept if run in view.plotted]:
        blocks.append(Slider([view.definitions[key].title for key in keys], tracks))
    return Section("threshold", "Threshold", guide, blocks)
