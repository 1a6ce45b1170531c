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
    """The best value is strong, unless all are alike."""
    cells = [view.cell(key, run.metrics, view.against_reference(run, key)) for run in runs]
    orders = [cell.order if run.comparable else None for run, cell in zip(runs, cells, strict=True)]
    distinct = {order for order in orders if order is not None}
    if len(distinct) < 2:
        return cells
    return [replace(cell, strong=order == max(distinct)) for cell, order in zip(cells, orders, strict=True)]


def table(view: View, keys: Sequence[str], caption: str, runs: Sequence[RunResult]) -> Table:
    columns = [_column(view, runs, key) for key in keys]
    rows = [view.row(run, *cells) for run, *cells in zip(runs, *columns, strict=True)]
    for baseline in view.results.baselines:
        cells = [view.cell(key, baseline.metrics) for key in keys]
        if any(cell.order is not None for cell in cells):
            rows.append(Row([Cell(baseline.name, baseline.description), *cells], is_aside=True))
    headings = [*words("Run"), *map(view.heading, keys)]
    return Table(caption, headings, rows, len(runs) > 1, shows_caption=False, aside_title="Baselines: doing nothing")


def key_to_signs(view: View) -> str:
    if not any(each.verdict in SIGNS for each in view.results.comparisons):
        return ""
    return f"Against {view.results.reference}: ▲ better, ▼ worse, ≈ cannot be told apart."


def _remarks(view: View) -> list[Block]:
    sentences = [
        key_to_signs(view),
        f"The baselines learn only from the {_FITTED_ON[view.results.baselines_fitted_on]}.",
    ]
    if sentences[0]:
        sentences[0] += " The runs are compared row by row, so a lead can be clear even where intervals overlap."
    if any(value.rough for run in view.runs for value in run.metrics.values()):
        sentences.append(ROUGH)
    lacking: dict[tuple[str, str | None], list[str]] = {}
    for run in view.runs:
        for key in view.main:
            if run.metrics[key].value is None:
                lacking.setdefault((view.definitions[key].title, run.metrics[key].reason), []).append(run.name)
    undefined = [f"{title} is undefined for {series(runs)}: {reason}." for (title, reason), runs in lacking.items()]
    remark = Text(" ".join(sentences).strip())
    return [remark, Bullets(undefined)] if undefined else [remark]


def _other_metrics(view: View) -> list[Block]:
    keys = [key for key, each in view.definitions.items() if each.shown and key not in view.main]
    parts = math.ceil(len(keys) / MOST_COLUMNS)
    groups = (keys[part * len(keys) // parts : (part + 1) * len(keys) // parts] for part in range(parts))
    tables = [table(view, group, f"Other metrics, part {part}", view.runs) for part, group in enumerate(groups, 1)]
    return [Folded("All other metrics", tables)] if tables else []


def _test_row(view: View, test: Comparison) -> Row:
    verdict = Cell(test.verdict.replace("_", " "), verdict=test.verdict if test.verdict in SIGNS else "")
    cells = Cell(test.reference), view.difference_cell(test), Cell(p_value(test.p_value)), verdict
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
    note = Text(
        "Tests are paired on the same rows. Each p is adjusted for the others in its table, and the leader's for every "
        "pair of runs, since it was picked after looking. The intervals are not adjusted."
    )
    title = f"The tests behind the verdict: {view.definitions[view.primary].title}"
    return [Folded(title, [*tables, note])] if tables else []


def section(view: View) -> Section:
    guide = f"Best run first, each value with its {view.level} interval; a useful run beats the baselines."
    main = table(view, view.main, "Main metrics", view.runs)
    return Section("scorecard", "Scorecard", guide, [main, *_remarks(view), *_other_metrics(view), *_tests(view)])
