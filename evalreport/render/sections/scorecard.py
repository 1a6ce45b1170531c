"""Runs and baselines side by side: the main metrics, then the rest one click away."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.formatting import p_value, percent, series
from evalreport.render.blocks import Block, Bullets, Cell, Folded, Heading, Row, Section, Table, Text
from evalreport.render.view import SIGNS, View
from evalreport.results import Comparison, Run

MOST_COLUMNS = 6


def table(view: View, keys: Sequence[str], caption: str, runs: Sequence[Run] = ()) -> Table:
    def best(key: str) -> float | None:
        orders = [
            order for run in view.runs if run.comparable and (order := view.cell(key, run.metrics).order) is not None
        ]
        return max(orders) if len(set(orders)) > 1 else None

    tops = {key: best(key) for key in keys}
    rows = []
    for run in runs or view.runs:
        cells = [view.cell(key, run.metrics, view.against_reference(run, key)) for key in keys]
        cells = [
            replace(cell, strong=run.comparable and cell.order is not None and cell.order == tops[key])
            for key, cell in zip(keys, cells, strict=True)
        ]
        rows.append(Row([view.name_cell(run), *cells], view.tag(run)))
    for baseline in view.results.baselines:
        cells = [view.cell(key, baseline.metrics) for key in keys]
        if any(cell.order is not None for cell in cells):
            rows.append(Row([Cell(baseline.name, baseline.description), *cells], is_aside=True))
    headings = [Heading("Run", numeric=False), *map(view.heading, keys)]
    return Table(caption, headings, rows, sortable=len(view.runs) > 1, shows_caption=False)


def _differences(view: View, caption: str, comparisons: Sequence[Comparison]) -> list[Block]:
    headings = [
        Heading("Run", numeric=False),
        Heading("Against", numeric=False),
        Heading("Difference"),
        Heading("p"),
        Heading("Verdict", numeric=False),
    ]
    rows = [
        Row([view.name_cell(run), Cell(each.reference), view.difference_cell(each), Cell(p_value(each.p_value)),
             Cell(each.verdict.replace("_", " "), verdict=each.verdict if each.verdict in SIGNS else "")], view.tag(run))
        for each in comparisons
        if each.metric == view.primary
        for run in [view.results.run(each.run)]
    ]  # fmt: skip
    return [Table(caption, headings, rows)] if rows else []


def _undefined(view: View) -> list[str]:
    names: dict[tuple[str, str], list[str]] = {}
    for run in view.runs:
        for key in view.main:
            if run.metrics[key].value is None:
                names.setdefault((view.definitions[key].title, run.metrics[key].reason or ""), []).append(run.name)
    return [f"{title} is undefined for {series(runs)}: {reason}." for (title, reason), runs in names.items()]


def section(view: View) -> Section:
    results = view.results
    rest = [key for key, each in view.definitions.items() if each.shown and key not in view.main]
    count = -(-len(rest) // MOST_COLUMNS)
    groups = [rest[part * len(rest) // count : (part + 1) * len(rest) // count] for part in range(count)]
    key_to_signs = (
        [f"Against {results.reference}: ▲ better, ▼ worse, ≈ cannot be told apart."] if results.comparisons else []
    )
    if any(value.rough for run in view.runs for value in run.metrics.values()):
        key_to_signs.append("~ marks a rough interval, from fewer than 25 rows.")
    key_to_signs.append(f"The grey rows are dummies, fitted on the {results.baselines_fitted_on}.")

    blocks: list[Block] = [table(view, view.main, "Main metrics"), Text(" ".join(key_to_signs))]
    if undefined := _undefined(view):
        blocks.append(Bullets(undefined))
    if groups:
        blocks.append(
            Folded(
                "All other metrics",
                [table(view, keys, f"Other metrics, part {part}") for part, keys in enumerate(groups, 1)],
            )
        )
    tests = [
        *_differences(view, "Each run against the reference", results.comparisons),
        *_differences(view, "Each run against the best dummy", results.baseline_comparisons),
        *_differences(
            view, "The leader against the rest", results.leader_comparisons if len(results.ranking) > 2 else []
        ),
    ]
    if tests:
        note = Text(
            "Tests are paired on the same rows. Each p is adjusted for the other tests in its table; the intervals are not."
        )
        blocks.append(Folded(f"The tests behind the verdict: {view.definitions[view.primary].title}", [*tests, note]))
    guide = f"Best run first, each value with its {percent(results.level)} interval; a run is useful only where it beats the dummies."
    return Section("scorecard", "Scorecard", guide, blocks)
