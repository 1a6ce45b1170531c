"""What each run saves, and what the top of its list holds."""

from evalreport.common.formatting import ABSENT, count, number, percent, span
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Section, Table, words
from evalreport.render.view import SIGNS, View
from evalreport.results.decisions import Capacity, Decile
from evalreport.results.report import RunResult
from evalreport.results.values import Comparison, find

PER_ROWS = 1000  # a cost per row is often a fraction of a cent


def _saving(comparison: Comparison | None) -> Cell:
    if comparison is None or comparison.difference is None:
        return Cell(ABSENT)
    saved, most, least = (
        None if each is None else -PER_ROWS * each for each in (comparison.difference, comparison.low, comparison.high)
    )
    verdict = comparison.verdict if comparison.verdict in SIGNS else ""
    return Cell(number(saved, unitless=False, signed=True), span(least, most, False, signed=True), verdict, saved)


def _savings(view: View) -> list[Block]:
    results = view.results
    if not (against_baseline := [each for each in results.baseline_comparisons if each.metric == "cost"]):
        return []
    rivals = {
        "doing nothing": (against_baseline, f"which {results.baseline(against_baseline[0].reference).description}")
    }
    if len(view.runs) > 1:
        rivals = {"the reference": (results.comparisons, view.tag(results.run(results.reference)).short), **rivals}

    def cells(run: RunResult) -> list[Cell]:
        cost = run.metrics["cost"].value
        own = Cell(ABSENT) if cost is None else Cell(number(PER_ROWS * cost, unitless=False), order=-cost)
        return [own, *(_saving(find(tests, run.name, "cost")) for tests, _ in rivals.values())]

    headings = [
        *words("Run"),
        Heading("Cost"),
        *(Heading(f"Saving against {name}", who) for name, (_, who) in rivals.items()),
    ]
    rows = [view.row(run, *cells(run)) for run in view.runs if run.comparable]
    return [Table(f"On every {PER_ROWS:,} rows", headings, rows, sortable=len(rows) > 1)]


def _deciles(view: View, run: RunResult, capacity: Capacity) -> Block:
    def row(place: int, each: Decile) -> Row:
        texts = (
            f"{10 * place} to {10 * place + 10}%",
            count(each.positives),
            f"{each.lift:.2f}",
            percent(each.recall, 1),
        )
        return Row(list(map(Cell, texts)))

    rows = [row(place, each) for place, each in enumerate(capacity.deciles)]
    headings = [*words("Rows, highest scores first"), Heading("Positives"), Heading("Lift"), Heading("Recall so far")]
    title = f"Lift by decile: {view.tag(run).short}"
    return Folded(title, [Table(title, headings, rows, shows_caption=False)], view.tag(run))


def _capacity(view: View) -> list[Block]:
    capacities = [(run, run.capacity) for run in view.runs if run.capacity]
    if not capacities:
        return []
    keys = view.shown("precision_at_top", "recall_at_top", "lift_at_top")
    rows = [
        view.row(
            run,
            Cell(str(capacity.threshold), f"flags {count(capacity.flagged)} rows", strong=True),
            *(view.cell(key, run.metrics, view.against_reference(run, key)) for key in keys),
        )
        for run, capacity in capacities
    ]
    headings = [*words("Run"), Heading("Threshold"), *(view.heading(key, with_direction=False) for key in keys)]
    table = Table(f"Acting on the top {capacities[0][1].top} of the rows", headings, rows, sortable=len(rows) > 1)
    return [table, *(_deciles(view, run, capacity) for run, capacity in capacities if run in view.held)]


def section(view: View) -> Section:
    guide = "What each run is worth in your own terms: the cost of its mistakes, or the rows that you can act on."
    return Section("worth", "What it is worth", guide, [*_savings(view), *_capacity(view)])
