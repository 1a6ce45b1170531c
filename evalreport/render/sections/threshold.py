"""Operating points, the trade-off against the threshold, and the slider."""

from collections.abc import Sequence

from evalreport.common.formatting import ABSENT
from evalreport.render import blocks
from evalreport.render.blocks import Axis, Block, Cell, Chart, Heading, Row, Series, Stop, Track, words
from evalreport.render.sections.confusion import squares
from evalreport.render.view import View, fitted_axis
from evalreport.results.report import RunResult
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds

GUIDE = "Rows that score the threshold or more are called positive; raising it trades recall for precision."
CROSS_FITTING = (
    "A threshold tuned on the test rows flatters itself, so this table shows what to expect on new rows: each fifth of "
    "the rows is judged at the threshold chosen on the others. The plots and slider below are for these rows; "
    "a dot marks the threshold recommended first."
)
GOALS = {
    "f1": "best F1",
    "fbeta": "best F-beta",
    "cost": "lowest cost",
    "min_precision": "best recall at precision {target:g}",
    "min_recall": "best precision at recall {target:g}",
}


def goal_of(point: OperatingPoint) -> str:
    return GOALS[point.goal].format(target=point.target)


def _point_row(view: View, run: RunResult, point: OperatingPoint, keys: Sequence[str]) -> Row:
    if point.tuned is None:
        return view.row(run, Cell(goal_of(point)), Cell("out of reach"), *(Cell(ABSENT) for _ in keys))
    tuned = point.tuned
    threshold = Cell(str(tuned.threshold), "" if run.threshold is None else f"now {run.threshold}", strong=True)
    values = [
        view.cell(key, point.cross_fitted)
        if point.cross_fitted
        else Cell(view.number(key, tuned.metrics[key]), "as tuned")
        for key in keys
    ]
    return view.row(run, Cell(goal_of(point)), threshold, *values)


def _chart(view: View, key: str, kind: str, runs: Sequence[RunResult]) -> Chart:
    def through(cuts: Sequence[Cut | None]) -> tuple[list[float], list[float]]:
        known = {cut.threshold: value for cut in cuts if cut and (value := cut.metrics[key]) is not None}
        known = {at: value for at, value in known.items() if value <= ceiling or not ceiling}
        return list(known), list(known.values())

    series = []
    # Flagging every row can cost so much that the useful range would be a flat line.
    costs = [[cut.metrics["cost"] or 0.0 for cut in run.thresholds.cuts] for run in runs if run.thresholds]
    ceiling = 3 * max(map(min, costs), default=0.0) if key == "cost" else 0.0
    for run in reversed(runs):
        if run.thresholds:
            series.append(Series(*through(run.thresholds.cuts), view.tag(run)))
            series.append(Series(*through([run.thresholds.recommended.tuned]), view.tag(run), "points"))
    definition = view.definitions[key]
    x = fitted_axis("Threshold", [*(x for each in series for x in each.x), *([0, 1] if kind == "probability" else [])])
    y = Axis(definition.title)
    if not definition.unitless:
        y = fitted_axis(definition.title, [0, *(y for each in series for y in each.y)], 0.05)
    alt = f"{definition.title} at each threshold; a dot marks the recommended one"
    return Chart(f"threshold_{key}_{kind}", f"{definition.title} by threshold", alt, x, y, series)


def _track(view: View, run: RunResult, thresholds: Thresholds, keys: Sequence[str]) -> Track:
    grids = [squares(cut.counts, (0, 1), is_binary=True) for cut in thresholds.cuts]
    stops = [
        Stop(str(cut.threshold), [*grid[0], *grid[1]], [view.number(key, cut.metrics[key]) for key in keys])
        for cut, grid in zip(thresholds.cuts, grids, strict=True)
    ]
    best = thresholds.recommended.tuned
    start = [cut.threshold for cut in thresholds.cuts].index(best.threshold) if best else thresholds.current or 0
    return Track(blocks.Matrix(view.tag(run), "", list(view.results.class_rows), grids[start]), stops, start)


def section(view: View) -> blocks.Section:
    swept = [(run, run.thresholds) for run in view.runs if run.thresholds]
    if not swept:
        return blocks.Section("threshold", "Threshold", GUIDE, [])
    keys = [*(key for key in ("cost", "fbeta") if key in view.main), "precision", "recall", "f1"]
    headings = [*words("Run", "Goal"), Heading("Threshold"), *(view.heading(key, with_direction=False) for key in keys)]
    rows = [_point_row(view, run, point, keys) for run, thresholds in swept for point in thresholds.points]
    found: list[Block] = [
        blocks.Table("Recommended thresholds", headings, rows, shows_caption=False),
        blocks.Text(CROSS_FITTING),
        *view.charts([_chart(view, key, kind, runs) for kind, runs in view.by_scale().items() for key in keys]),
    ]
    keys.append("fpr")
    if tracks := [_track(view, run, thresholds, keys) for run, thresholds in swept if run in view.plotted]:
        found.append(blocks.Slider([view.definitions[key].title for key in keys], tracks))
    return blocks.Section("threshold", "Threshold", GUIDE, found)
