"""What `--slice auto` found."""

from evalreport.common.formatting import count, span
from evalreport.render.blocks import Block, Cell, Heading, Row, Table, Text, words
from evalreport.render.view import View
from evalreport.results.decisions import FoundSlice

_METHOD = (
    "Half of the rows were searched, and each of these was confirmed on the others. The values are of all its rows."
)


def _row(view: View, found: FoundSlice) -> Row:
    definition, where = view.definitions[found.metric], [f"{column}: {value}" for column, value in found.where.items()]
    other = found.reference_value if found.against else found.overall
    return view.row(
        view.results.run(found.run),
        Cell(", and ".join(where), strong=True),
        Cell(count(found.rows)),
        Cell(definition.title),
        Cell(view.number(found.metric, found.value), span(found.low, found.high, definition.unitless)),
        Cell(view.number(found.metric, other)),
    )


def found_slices(view: View) -> list[Block]:
    found = view.results.found_slices
    if not found:
        was_searched = "auto" in view.results.options.get("--slice", "").split(", ")
        return [Text("A search of the other columns, alone and in pairs, found no weak slice.")] if was_searched else []

    def table(caption: str, beside: str, is_against: bool) -> list[Block]:
        rows = [_row(view, each) for each in found if bool(each.against) == is_against]
        size = Heading(view.results.units.capitalize())
        headings = [*words("Run", "Where"), size, *words("Metric"), Heading("There"), Heading(beside)]
        return [Table(caption, headings, rows)] if rows else []

    return [
        *table("The weak slices that cost most", "Overall", is_against=False),
        *table("Where it is worse than the reference", "The reference there", is_against=True),
        Text(_METHOD),
    ]
