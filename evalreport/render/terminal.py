"""The summary and the progress bar. Rich minds NO_COLOR, pipes and the width of wide characters."""

import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalreport.formatting import printable, series
from evalreport.render.sections.findings import alerts
from evalreport.render.sections.verdict import facts
from evalreport.render.view import SIGNS, View, shortened
from evalreport.results import Results, find
from evalreport.work import progress

WIDTH, MOST_RUNS = 80, 12
STYLES = {"better": "green", "worse": "red", "critical": "bold red", "warning": "yellow", "note": "dim"}
QUIET_SECONDS = 0.7


def _text(text: str, style: str = "") -> Text:
    """Never markup, and never an escape sequence."""
    return Text(" ".join(printable(text).split()), style)


def _scorecard(view: View) -> Table:
    others = [key for key in view.main[1:] if key != "roc_auc"]
    keys = others[:2] + others[-1:] if len(others) > 3 else others
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(no_wrap=True)
    for heading in (view.primary, "interval", *keys):
        table.add_column(_text(heading), justify="right", overflow="fold")
    runs = view.runs if len(view.runs) <= MOST_RUNS else view.featured
    for run in runs:
        first = view.cell(view.primary, run.metrics, view.against_reference(run, view.primary))
        value = _text(f"{SIGNS.get(first.verdict, '')} {first.text}", STYLES.get(first.verdict, ""))
        rest = (view.cell(key, run.metrics).text for key in keys)
        table.add_row(_text(shortened(run.name, 18)), value, _text(first.detail, "dim"), *rest)
    if len(runs) < len(view.runs):
        table.add_row(f"{len(view.runs) - len(runs)} more runs", style="dim")
    best = find(view.results.baseline_comparisons, view.runs[0].name, view.primary)
    for baseline in view.results.baselines:
        if baseline is view.results.baselines[0] or (best and baseline.name == best.reference):
            first_text, *rest_texts = (view.cell(key, baseline.metrics).text for key in (view.primary, *keys))
            table.add_row(f"({baseline.name})", first_text, "", *rest_texts, style="dim")
    return table


def summary(results: Results, sliceable: Sequence[str]) -> None:
    view, console = View(results), Console(highlight=False, emoji=False)
    console.width = min(console.width, WIDTH)
    console.print(_text(results.conclusion.headline, "bold"), _text(" ".join(results.conclusion.sentences)), sep="\n")
    notes = Table.grid(padding=(0, 2))
    notes.add_column(no_wrap=True)
    notes.add_column(overflow="fold")
    for outcome in results.rules:
        mark = _text("passed", "green") if outcome.passed else _text("FAILED", "bold red")
        notes.add_row(mark, _text(f"{outcome.rule}. {outcome.message}"))
    for alert in alerts(view):
        notes.add_row(
            _text(alert.severity, STYLES[alert.severity]), _text(f"{' '.join(alert.messages)} [{alert.code}]")
        )
    console.print()
    console.print(_scorecard(view))
    if results.comparisons:
        console.print(_text(f"Against {results.reference}: ▲ better, ▼ worse, ≈ cannot be told apart.", "dim"))
    console.print()
    for fact in facts(view)[:-1]:
        console.print(_text(f"{fact.title}: {fact.value}{f' ({fact.detail})' * bool(fact.detail)}"))
    if notes.rows:
        console.print()
        console.print(notes)
    if sliceable and not results.leader.slices:
        console.print()
        flags = [f"--slice {shlex.quote(name)}" for name in sliceable]
        console.print(_text(f"To see where it fails, try {series(flags, 6, 'or')}.", "dim"))


@contextmanager
def showing_progress() -> Iterator[None]:
    """On a terminal's stderr, once the work has taken a moment."""
    started, stream = time.monotonic(), sys.stderr
    bars: list[Any] = []
    with ExitStack() as stack:

        def show(stage: str, done: int, total: int) -> None:
            if not bars and time.monotonic() - started > QUIET_SECONDS:
                from rich.progress import Progress

                bar = Progress(
                    console=Console(file=stream), transient=True, redirect_stdout=False, redirect_stderr=False
                )
                bars.extend([stack.enter_context(bar), bar.add_task(stage)])
            if bars:
                bars[0].update(bars[1], description=stage, completed=done, total=total)

        if stream.isatty():
            stack.callback(progress.reset, progress.set(show))
        yield
