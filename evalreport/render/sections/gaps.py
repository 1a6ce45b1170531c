"""How far apart the slices of one column lie."""

from evalreport.common.formatting import ABSENT, number, span
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Table, Text, words
from evalreport.render.view import View
from evalreport.results.decisions import Gap
from evalreport.results.report import RunResult
from evalreport.results.values import Value

_KEY = "The gap is the highest slice's value minus the lowest's; the ratio is the lowest over the highest."


def _cell(value: Value, unitless: bool) -> Cell:
    if value.value is None:
        return Cell(ABSENT, hint=f"Undefined: {value.reason}")
    return Cell(number(value.value, unitless), span(value.low, value.high, unitless) + "†" * value.rough)


def _row(view: View, run: RunResult, column: str, key: str, gap: Gap) -> Row:
    definition = view.definitions[key]
    ends = (Cell(view.cell(key, run.slices[column][name].metrics).text, name) for name in (gap.lowest, gap.highest))
    return view.row(run, Cell(definition.title), *ends, _cell(gap.gap, definition.unitless), _cell(gap.ratio, True))


def gaps_between(view: View, column: str) -> list[Block]:
    rows = [_row(view, run, column, key, gap) for run in view.plotted for key, gap in run.gaps.get(column, {}).items()]
    headings = [*words("Run", "Metric"), *map(Heading, ("Lowest", "Highest", "Gap", "Ratio"))]
    title = f"Gaps and ratios by {column}"
    table = Table(title, headings, rows, shows_caption=False, follows_choice=True)
    return [Folded(title, [table, Text(_KEY)])] if rows and column not in view.results.dated else []
