"""Runs and baselines side by side: the main metrics, then the rest one click away."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalreport.common.formatting import p_value, series
from evalreport.render.blocks import Block, Bullets, Cell, Folded, Heading, Row, Section, Table, Text, words
from evalreport.render.view import ROUGH, SIGNS, View
from evalreport.results.report import RunResult
from evalreport.results.values import Comparison

MOST_COLUMNS = 6
_FITTED_ON = {"training labels": "training labels", "evaluated truth": "truth of these test rows"}


def _column(view: View, runs: Sequence[RunResult], key: str) -> list[Cell]:
    """The best value is strong, unless all are alike or the metric has no better side."""
    cells = [view.cell(key, run.metrics, view.against_reference(run, key)) for run in runs]
    orders = [cell.order if run.comparable else None for run, cell in zip(runs, cells, strict=True)]
    distinct = {order for order in orders if order is not None}
    if len(distinct) < 2 or view.definitions[key].is_descriptive:
        return cells
    return [replace(cell, strong=order == max(distinct)) for cell, order in zip(cells, orders, strict=True)]


def _threshold_of(run: RunResult) -> str:
    if run.threshold is not None:
        return f"threshold {run.threshold}"
    return "its own labels" if run.thresholds and run.confusion else ""


def _run_row(view: View, run: RunResult, cells: Sequence[Cell], keys: Sequence[str]) -> Row:
    """With the run's rank and, where a metric depends on it, its threshold."""
    row = view.row(run, *cells, whole_name=keys == view.main)
    threshold = _threshold_of(run) if any(view.definitions[key].needs_threshold for key in keys) else ""
    detail = ", ".join(filter(None, (view.role(run), threshold)))
    name = replace(
        row.cells[0],
        detail=detail,
        rank=view.rank(run) if len(view.runs) > 2 and len(view.results.ranking) > 1 else None,
    )
    return replace(row, cells=[name, *cells])


def table(view: View, keys: Sequence[str], caption: str, runs: Sequence[RunResult]) -> Table:
    columns = [_column(view, runs, key) for key in keys]
    rows = [_run_row(view, run, cells, keys) for run, *cells in zip(runs, *columns, strict=True)]
    for baseline in view.results.baselines:
        cells = [view.cell(key, baseline.metrics) for key in keys]
        if any(cell.order is not None for cell in cells):
            rows.append(Row([Cell(baseline.name, baseline.description), *cells], is_aside=True))
    headings = [*words("Run"), *map(view.heading, keys)]
    return Table(caption, headings, rows, len(runs) > 1, shows_caption=False, aside_title="Baselines: doing nothing")


def brief_table(view: View, runs: Sequence[RunResult]) -> Table:
    """For a comment: an interval for the primary metric alone, and only the best baseline."""
    whole, best = table(view, view.main, "Main metrics", runs), view.best_baseline()
    rows = [
        replace(row, cells=[*row.cells[:2], *(replace(cell, detail="") for cell in row.cells[2:])])
        for row in whole.rows
        if not row.is_aside or (best and row.cells[0].text == best.name)
    ]
    return replace(whole, rows=rows)


def key_to_signs(view: View) -> str:
    if not any(each.verdict in SIGNS for each in view.results.comparisons):
        return ""
    return f"Against {view.briefly(view.results.reference)}: ▲ better, ▼ worse, ≈ cannot be told apart."


def _remarks(view: View) -> list[Block]:
    sentences = []
    if signs := key_to_signs(view):
        one_by_one = f"{view.results.unit} by {view.results.unit}"
        sentences += [
            signs,
            f"The runs are compared {one_by_one}, so a lead can be clear even where intervals overlap.",
        ]
    if view.results.baselines:
        sentences.append(f"The baselines learn only from the {_FITTED_ON[view.results.baselines_fitted_on]}.")
    if any(value.rough for run in view.runs for value in run.metrics.values()):
        sentences.append(ROUGH)
    lacking: dict[tuple[str, str | None], list[str]] = {}
    for run in view.runs:
        for key in view.main:
            if key in run.metrics and run.metrics[key].value is None:
                lacking.setdefault((view.definitions[key].title, run.metrics[key].reason), []).append(run.name)
    undefined = [f"{title} is undefined for {series(runs)}: {reason}." for (title, reason), runs in lacking.items()]
    remarks: list[Block] = [Text(" ".join(sentences))] if sentences else []
    return [*remarks, Bullets(undefined)] if undefined else remarks


def _other_metrics(view: View) -> list[Block]:
    keys = [key for key, each in view.definitions.items() if each.shown and key not in view.main]
    parts = math.ceil(len(keys) / MOST_COLUMNS)
    groups = (keys[part * len(keys) // parts : (part + 1) * len(keys) // parts] for part in range(parts))
    tables = [table(view, group, f"Other metrics, part {part}", view.runs) for part, group in enumerate(groups, 1)]
    return [Folded("All other metrics", tables)] if tables else []


def _test_row(view: View, test: Comparison, metric: str = "") -> Row:
    verdict = Cell(test.verdict.replace("_", " "), verdict=test.verdict if test.verdict in SIGNS else "")
    cells = Cell(view.briefly(test.reference), metric), view.difference_cell(test), Cell(p_value(test.p_value)), verdict
    return view.row(view.results.run(test.run), *cells)


def _tests(view: View) -> list[Block]:
    results = view.results
    headings = [*words("Run", "Against"), Heading("Difference"), Heading("p"), *words("Verdict")]
    families = {
        "Each run against the reference": results.comparisons,
        "Each run against the best baseline": results.baseline_comparisons,
        "The leader against the rest": [
            test for test in results.leader_comparisons if results.reference not in (test.run, test.reference)
        ],
    }
    tables = [
        Table(caption, headings, rows)
        for caption, tests in families.items()
        if (rows := [_test_row(view, test) for test in tests if test.metric == view.primary])
    ]
    if unranked := [
        _test_row(view, test, view.definitions[test.metric].title) for test in results.unranked_comparisons
    ]:
        tables.append(Table("Runs that lack this metric, on one that they share with the leader", headings, unranked))
    note = Text(
        "Tests are paired on the same rows. Each p is adjusted for the others in its table, and the leader's for every "
        "pair of runs, since it was picked after looking. The intervals are not adjusted."
    )
    title = f"The tests behind the verdict: {view.definitions[view.primary].title}"
    return [Folded(title, [*tables, note])] if tables else []


def section(view: View) -> Section:
    order = "Best run first, each" if len(view.results.ranking) > 1 else "Each"
    guide = f"{order} value with its {view.level} interval."
    main = table(view, view.main, "Main metrics", view.runs)
    return Section("scorecard", "Scorecard", guide, [main, *_remarks(view), *_other_metrics(view), *_tests(view)])
