"""Runs that differ in their parameters: which ones mattered, and which runs are as good as the best."""

import math
from collections.abc import Sequence
from dataclasses import replace

from evalreport.common.formatting import ABSENT, counted, number, p_value, series
from evalreport.render.blocks import (
    Axis,
    Block,
    Cell,
    Chart,
    Charts,
    Folded,
    Heading,
    Section,
    Series,
    Table,
    Text,
    words,
)
from evalreport.render.view import View
from evalreport.results.experiments import Parameter, Sweep
from evalreport.results.report import RunResult

MOST_PARAMETERS, MOST_LOGGED = 6, 4  # with the name and the score, a table then still fits a page; Method has the rest
LOG_SCALE_FROM = 100  # the ratio of the largest value to the smallest, as learning rates have it
COST_WORDS = ("latency", "time", "second", "_ms", "size", "memory", "cost", "bytes")
GUIDE = "What the parameters did to the score. Among runs that cannot be told from the best, take the cheapest."


def _as_number(text: str | None) -> float | None:
    try:
        return value if math.isfinite(value := float(text or "")) else None
    except ValueError:
        return None


def _parameter_cell(text: str | None) -> Cell:
    value = _as_number(text)
    return Cell(text or ABSENT) if value is None else Cell(f"{value:.4g}", order=value, hint=text or "")


def _table(view: View, sweep: Sweep, runs: Sequence[RunResult], caption: str) -> Table:
    parameters = sweep.parameters[:MOST_PARAMETERS]
    logged = [
        key
        for key in dict.fromkeys(key for run in view.runs for key in run.source.logged_metrics)
        if len({run.source.logged_metrics.get(key) for run in view.runs}) > 1
    ]
    # What a run costs comes before the scores that its training logged.
    logged = sorted(logged, key=lambda key: not any(word in key.lower() for word in COST_WORDS))[:MOST_LOGGED]

    def cells(run: RunResult) -> list[Cell]:
        values = map(run.source.logged_metrics.get, logged)
        return [
            view.cell(view.primary, run.metrics),
            *(_parameter_cell(run.source.parameters.get(each.name)) for each in parameters),
            *(Cell(number(value, unitless=False), order=None if value is None else -value) for value in values),
        ]

    headings = [*words("Run"), view.heading(view.primary)]
    headings += [Heading(each.name, "parameter", numeric=each.is_numeric) for each in parameters]
    headings += [Heading(key, "logged") for key in logged]
    return Table(caption, headings, [view.row(run, *cells(run)) for run in runs], sortable=len(runs) > 1)


def _chart(view: View, sweep: Sweep, parameter: Parameter, place: int) -> Chart:
    runs = [run for run in view.runs if view.rank(run) and run.metrics[view.primary].value is not None]
    texts = [run.source.parameters.get(parameter.name, ABSENT) for run in runs]
    numbers = [value for value in map(_as_number, texts) if value is not None]
    if len(numbers) == len(texts):
        axis = Axis(parameter.name, is_log=min(numbers) > 0 and max(numbers) >= LOG_SCALE_FROM * min(numbers))
    else:
        categories = sorted(set(texts), key=lambda text: (_as_number(text) is None, _as_number(text), text))
        axis, numbers = Axis(parameter.name, categories=categories), [categories.index(text) for text in texts]

    def points(are_contenders: bool) -> Series:
        chosen = [
            (x, run) for x, run in zip(numbers, runs, strict=True) if (run.name in sweep.contenders) == are_contenders
        ]
        scores = [run.metrics[view.primary].value or 0.0 for _, run in chosen]
        return Series([x for x, _ in chosen], scores, mark="points" if are_contenders else "specks")

    title = f"{parameter.name} {'mattered' if parameter.mattered else 'is not shown to matter'}"
    metric = view.definitions[view.primary].title
    alt = f"{metric} of each run against its {parameter.name}"
    return Chart(f"sweep_{place}", title, alt, axis, Axis(metric), [points(False), points(True)], size=(270, 220))


def _which_mattered(sweep: Sweep) -> Text:
    def named(parameters: Sequence[Parameter]) -> str:
        return series([each.name for each in parameters], 8)

    mattered = [f"{each.name} (p {p_value(each.p_value)})" for each in sweep.parameters if each.mattered]
    sentences = [f"Beyond noise, {series(mattered, 8)} mattered." if mattered else "No parameter is shown to matter."]
    if unclear := [each for each in sweep.parameters if not each.mattered and each.p_value is not None and mattered]:
        sentences.append(f"No effect is shown for {named(unclear)}.")
    if untested := [each for each in sweep.parameters if each.p_value is None]:
        sentences.append(f"These runs cannot test {named(untested)}: they are too few, or parameters move together.")
    return Text(" ".join(sentences))


def section(view: View) -> Section:
    sweep = view.results.sweep
    if sweep is None:
        return Section("sweep", "Parameters", GUIDE, [])
    close = [run for run in view.runs if run.name in sweep.contenders]
    others = [run for run in view.runs if run.name not in sweep.contenders and run.comparable]
    caption = f"The best run, and {counted(len(close) - 1, 'other')} that cannot be told from it"
    charts = [_chart(view, sweep, each, place) for place, each in enumerate(sweep.parameters[:MOST_PARAMETERS], 1)]
    blocks: list[Block] = [
        _which_mattered(sweep),
        Charts(charts, remark="Each dot is a run; the large ones cannot be told from the best."),
        _table(view, sweep, close, caption if len(close) > 1 else "The best run, which is clear of all others"),
    ]
    if others:
        title = f"The {counted(len(others), 'run')} behind them"
        blocks.append(Folded(title, [replace(_table(view, sweep, others, title), shows_caption=False)]))
    return Section("sweep", "Parameters", GUIDE, blocks)
