"""Row by row: wins, ties and losses, how the scores spread, quality against cost, and the rows that changed most."""

from collections.abc import Sequence

from evalreport.common.formatting import count
from evalreport.render.blocks import Axis, Block, Cell, Chart, Folded, Heading, Row, Section, Series, Table, Text, words
from evalreport.render.sections.curves import share_of_rows
from evalreport.render.view import DIRECTIONS, View
from evalreport.results.grades import ChangedRow, Grades
from evalreport.results.report import RunResult
from evalreport.results.wording import in_sentence

OPEN_SPREADS = 3  # one row of plots; the rest fold
MOST_COSTS = 2  # time and money


def _outcomes(view: View, units: str) -> list[Block]:
    rows = [
        view.row(run, Cell(key), *(Cell(count(n)) for n in (each.wins, each.ties, each.losses)))
        for run in view.held
        for key in view.main
        if run.grades and (each := run.grades.outcomes.get(key))
    ]
    caption = f"{units.capitalize()} won, tied and lost against {view.briefly(view.results.reference)}"
    headings = [*words("Run", "Metric"), *map(Heading, ("Wins", "Ties", "Losses"))]
    return [Table(caption, headings, rows, follows_choice=True)] if rows else []


def _axis(view: View, key: str) -> Axis:
    return Axis(f"{view.definitions[key].title}, {DIRECTIONS[view.definitions[key].direction]}")


def _spread(view: View, place: int, key: str, units: str) -> Chart:
    lines = view.lines(lambda run: run.grades.spreads.get(key) if run.grades else None)
    height = share_of_rows(lines)
    height = Axis(height.label.replace("rows", units), height.low, height.high, height.is_log)
    scores = Axis(f"{key}, {DIRECTIONS[view.definitions[key].direction]}")
    return Chart(f"spread_{place}", f"Distribution of {key}", view.summary_of(key), scores, height, lines)


def _trade_offs(view: View, keys: Sequence[str]) -> list[Chart]:
    """The first metric of which more is better, against those of which less is."""
    qualities, costs = ([key for key in keys if view.definitions[key].direction == way] for way in ("higher", "lower"))

    def point(run: RunResult, cost: str, quality: str) -> Series:
        x, y = run.metrics[cost], run.metrics[quality]
        spans = [(x.low, x.high)], [(y.low, y.high)]
        return Series([x.value or 0.0], [y.value or 0.0], view.tag(run), "points", *spans)

    return [
        Chart(
            f"trade_off_{place}",
            f"{view.definitions[quality].title} against {in_sentence(view.definitions[cost])}",
            f"{view.summary_of(quality)}. {view.summary_of(cost)}",
            _axis(view, cost),
            _axis(view, quality),
            [point(run, cost, quality) for run in reversed(view.plotted)],
        )
        for quality in qualities[: len(view.plotted) > 1]
        for place, cost in enumerate(costs[:MOST_COSTS], 1)
    ]


def _changed(view: View, run: RunResult, caption: str, grades: Grades, changed: Sequence[ChangedRow]) -> Table:
    """A column that is the same in both runs, such as the question, stands once; the others, side by side."""
    names = view.tag(view.results.run(view.results.reference)).short, view.tag(run).short
    rows = []
    for each in changed:
        differing = [column for column, text in each.shown.items() if each.reference_shown.get(column, text) != text]
        sides = ((each.reference_value, each.reference_shown), (each.value, each.shown))
        cells = (
            Cell(view.number(grades.metric, value), notes=[f"{column}: {shown[column]}" for column in differing])
            for value, shown in sides
        )
        same = [(column, text) for column, text in each.shown.items() if column not in differing]
        rows.append(Row([Cell(each.row), *cells], beneath=same))
    return Table(caption, words(grades.unit.capitalize(), *names), rows)


def _changed_most(view: View, run: RunResult, grades: Grades) -> list[Block]:
    sides = {f"Losses in {grades.metric}": grades.falls, f"Wins in {grades.metric}": grades.rises}
    blocks: list[Block] = [_changed(view, run, caption, grades, rows) for caption, rows in sides.items() if rows]
    if blocks and view.results.runs[0].retrieval is None and "--show" not in view.results.options:
        blocks.append(Text("To read both runs' cells here, name their column with --show."))
    heading = f"The {grades.units} that changed most in {view.tag(run).short}"
    return [Folded(heading, blocks, view.tag(run))] if blocks else []


def section(view: View) -> Section:
    guide = "A mean can rise while many single cases get worse, so look at the losses too."
    grades = view.plotted[0].grades
    if grades is None:
        return Section("grades", "", guide, [])
    keys = [key for key in view.main if key in grades.spreads]
    # Two scores, such as pass and fail, have no distribution beyond their mean.
    varied = [key for key in keys if len(grades.spreads[key].x) > 2]
    charts = [*_trade_offs(view, keys), *(_spread(view, at, key, grades.units) for at, key in enumerate(varied, 1))]
    blocks = [*_outcomes(view, grades.units), *view.charts(charts[:OPEN_SPREADS])]
    if rest := view.charts(charts[OPEN_SPREADS:]):
        blocks.append(Folded("The other distributions", rest))
    for run in view.held if view.shows_rows else ():
        blocks += _changed_most(view, run, run.grades) if run.grades else []
    title = f"{grades.unit.capitalize()} by {grades.unit}"
    return Section("grades", title, guide, blocks and [*blocks, *view.left_out(view.held)])
