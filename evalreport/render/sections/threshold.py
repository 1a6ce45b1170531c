"""Operating points, the trade-off against the threshold, and the slider."""

from collections.abc import Sequence

from evalreport.common.formatting import ABSENT
from evalreport.render import blocks
from evalreport.render.blocks import Axis, Block, Cell, Chart, Heading, Mark, Row, Series, Tag, Track, words
from evalreport.render.sections.confusion import matrix
from evalreport.render.view import View, share_axis
from evalreport.results.details import Confusion
from evalreport.results.report import RunResult
from evalreport.results.thresholds import Cut, OperatingPoint, Thresholds

GUIDE = "Rows that score the threshold or more are called positive; raising it trades recall for precision."
HOW_CHOSEN = {
    "test": "A threshold tuned on the test rows looks better than it is, so this table shows what to expect on new "
    "rows: each fifth of the rows is judged at the threshold chosen on the others.",
    "validation": "A run with validation rows has its threshold chosen on those, and judged on the test rows.",
}
PLOTTED_CUTS = 60  # one for every five points of a plot's width
FROM_COUNTS = ("precision", "recall", "f1", "fpr")  # `report.js` works these out, which keeps a thousand stops light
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
    def through(cuts: Sequence[Cut | None], tag: Tag, mark: Mark) -> Series:
        known = {cut.threshold: value for cut in cuts if cut and (value := cut.metrics[key]) is not None}
        known = {at: value for at, value in known.items() if value <= ceiling or not ceiling}
        return Series(list(known), list(known.values()), tag, mark, at=list(known))

    series = []
    # Flagging every row can cost so much that the useful range would be a flat line.
    costs = [[cut.metrics[key] or 0.0 for cut in run.thresholds.cuts] for run in runs if run.thresholds]
    ceiling = 3 * max(map(min, costs), default=0.0) if key == "cost" else 0.0
    for run in reversed(runs):
        if run.thresholds:
            tuned, cuts = run.thresholds.recommended.tuned, run.thresholds.cuts
            plotted = [*cuts[:: len(cuts) // PLOTTED_CUTS + 1], cuts[-1], *([tuned] if tuned else [])]
            series.append(through(sorted(plotted, key=lambda cut: cut.threshold), view.tag(run), "line"))
            series.append(through([tuned], view.tag(run), "points"))
    definition = view.definitions[key]
    x = share_axis("Threshold") if kind == "probability" else Axis("Threshold")
    y = share_axis(definition.title) if definition.unitless else Axis(definition.title, 0)
    alt = f"{definition.title} at each threshold; a dot marks the recommended one"
    return Chart(f"threshold_{key}_{kind}", f"{definition.title} by threshold", alt, x, y, series)


def _track(view: View, run: RunResult, thresholds: Thresholds, keys: Sequence[str]) -> Track:
    """It starts where the scorecard stands, if a threshold gives the run's labels."""
    cuts = thresholds.cuts
    values = [cut.threshold for cut in cuts]
    named = {} if thresholds.current is None else {"in use": thresholds.current}
    for point in thresholds.points:
        if point.tuned and point.tuned.threshold in values:
            named[goal_of(point)] = values.index(point.tuned.threshold)
    negatives, positives = map(sum, cuts[0].counts)
    return Track(
        view.tag(run),
        values,
        true_positives=[cut.counts[1][1] for cut in cuts],
        false_positives=[cut.counts[0][1] for cut in cuts],
        positives=positives,
        negatives=negatives,
        texts={key: [view.number(key, cut.metrics[key]) for cut in cuts] for key in keys if key not in FROM_COUNTS},
        named=named,
        start=next(iter(named.values()), 0),
    )


def _slider(view: View, swept: Sequence[tuple[RunResult, Thresholds]], keys: Sequence[str]) -> blocks.Slider:
    tracks = [_track(view, run, thresholds, keys) for run, thresholds in swept]
    cut = swept[0][1].cuts[tracks[0].start]
    labels = sorted(view.results.class_rows, key=lambda label: label == view.results.positive_label)
    return blocks.Slider(
        tracks,
        titles={key: view.definitions[key].title for key in keys},
        values={key: view.number(key, cut.metrics[key]) for key in keys},
        matrix=matrix(view, tracks[0].tag, "", Confusion(labels, cut.counts), (0, 1)),
    )


def section(view: View) -> blocks.Section:
    swept = [(run, run.thresholds) for run in view.held if run.thresholds]
    if not swept:
        return blocks.Section("threshold", "Threshold", GUIDE, [])
    keys = [*(key for key in ("cost", "fbeta") if key in view.main), "precision", "recall", "f1"]
    headings = [*words("Run", "Goal"), Heading("Threshold"), *(view.heading(key, with_direction=False) for key in keys)]
    rows = [_point_row(view, run, point, keys) for run, thresholds in swept for point in thresholds.points]
    found: list[Block] = [
        blocks.Table("Recommended thresholds", headings, rows, shows_caption=False, follows_choice=True),
        blocks.Text(" ".join(dict.fromkeys(HOW_CHOSEN[thresholds.chosen_on] for _, thresholds in swept))),
        _slider(view, swept, [*keys, "fpr"]),
    ]
    charts = [_chart(view, key, kind, runs) for kind, runs in view.by_scale().items() for key in keys]
    if plots := view.charts(charts, "On these rows. A dot marks the threshold that is recommended first."):
        found.append(blocks.Folded("Each metric against the threshold", plots))
    return blocks.Section("threshold", "Threshold", GUIDE, [*found, *view.which_seed(), *view.left_out(view.held)])
