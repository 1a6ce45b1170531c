"""The summary and the progress bar. Rich minds NO_COLOR, pipes and the width of wide characters."""

import shlex
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from evalreport.common.formatting import one_line, series, short_names
from evalreport.common.parallel import progress
from evalreport.render.sections.facts import facts
from evalreport.render.sections.findings import alerts
from evalreport.render.sections.scorecard import key_to_signs
from evalreport.render.view import SIGNS, View
from evalreport.results.report import Results

WIDTH, NAME_WIDTH, MOST_RUNS = 80, 20, 12
MOST_METRICS, GAP = 4, 2  # beside the primary one, and the spaces between them
STYLES = {"better": "green", "worse": "red", "critical": "bold red", "warning": "yellow", "note": "dim"}
QUIET_SECONDS = 0.7


def _text(text: str, style: str = "") -> Text:
    """Never markup, and never an escape sequence."""
    return Text(one_line(text), style)


def _score_rows(view: View, keys: Sequence[str]) -> list[list[Text]]:
    runs = view.runs if len(view.runs) <= MOST_RUNS else view.featured
    short, rows = short_names((run.name for run in view.runs), NAME_WIDTH), []
    for run in runs:
        first = view.cell(view.primary, run.metrics, view.against_reference(run, view.primary))
        value = _text(f"{SIGNS.get(first.verdict, '')} {first.text}", STYLES.get(first.verdict, ""))
        rest = (_text(view.cell(key, run.metrics).text) for key in keys)
        rows.append([_text(short[run.name]), value, _text(first.detail, "dim"), *rest])
    if len(runs) < len(view.runs):
        rows.append(
            [_text(text, "dim") for text in (f"{len(view.runs) - len(runs)} more runs", "", "", *[""] * len(keys))]
        )
    for baseline in view.results.baselines:
        if baseline in (view.results.baselines[0], view.best_baseline()):
            primary, *others = (view.cell(key, baseline.metrics).text for key in (view.primary, *keys))
            rows.append([_text(text, "dim") for text in (baseline.name, primary, "baseline", *others)])
    return rows


def _scorecard(view: View) -> Table:
    """With as many of the main metrics as fit the line, each column as wide as its longest word."""
    # What decisions cost says more here than a second measure of ranking.
    keys = [key for key in view.main[1:] if key != "roc_auc"][:MOST_METRICS]
    while True:
        rows = _score_rows(view, keys)
        primary, *others = (view.definitions[key].title for key in (view.primary, *keys))
        titles = ["", primary, "interval", *others]
        widths = [
            max([*(min(cell_len(word), NAME_WIDTH) for word in title.split()), *(cell.cell_len for cell in cells)])
            for title, *cells in zip(titles, *rows, strict=True)
        ]
        if not keys or sum(widths) + GAP * (len(widths) - 1) <= WIDTH:
            break
        del keys[max(len(keys) - 2, 0)]  # the last stays longest: it is accuracy, which the baselines show up
    table = Table(box=None, pad_edge=False, header_style="dim")
    for title, width in zip(titles, widths, strict=True):
        table.add_column(_text(title), justify="right" if title else "left", width=width)
    for row in rows:
        table.add_row(*row)
    return table


def _notes(view: View) -> Table:
    notes = Table.grid(padding=(0, 2))
    notes.add_column(no_wrap=True)
    notes.add_column(overflow="fold")
    for outcome in view.results.rules:
        mark = _text("passed", "green") if outcome.passed else _text("FAILED", "bold red")
        notes.add_row(mark, _text(f"{outcome.rule}. {outcome.message}"))
    for alert in alerts(view):
        message = _text(" ".join(alert.messages)).append(f" [{alert.code}]", "dim")
        notes.add_row(_text(alert.severity, STYLES[alert.severity]), message)
    return notes


def summary(results: Results, sliceable: Sequence[str]) -> None:
    view, conclusion = View(results), results.conclusion
    paragraphs: list[list[RenderableType]] = [
        [_text(conclusion.headline, "bold"), _text(view.briefly(" ".join(conclusion.sentences)))],
        [_scorecard(view), *([_text(signs, "dim")] if (signs := key_to_signs(view)) else [])],
        [_text(f"{fact.title}: {fact.value} ({fact.detail})") for fact in facts(view)],
    ]
    if results.read_as:
        paragraphs[-1].insert(0, _text(f"Read as: {results.read_as}"))
    if (notes := _notes(view)).rows:
        paragraphs.append([notes])
    if sliceable and not results.leader.slices and "--slice" not in results.options:
        flags = [f"--slice {shlex.quote(name)}" for name in sliceable]
        paragraphs.append([_text(f"To see where it fails, try {series(flags, 6, 'or')}.", "dim")])

    console = Console(highlight=False, emoji=False)
    console.width = min(console.width, WIDTH)
    with console.capture() as printed:
        for paragraph in paragraphs:
            for each in (*paragraph, ""):
                console.print(each)
    print("\n".join(line.rstrip() for line in printed.get().splitlines()[:-1]))


@contextmanager
def showing_progress() -> Iterator[None]:
    """On a terminal's stderr, once the work has taken a moment."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False)
    task, started = bar.add_task(""), time.monotonic()

    def show(stage: str, done: int, total: int) -> None:
        bar.reset(task, description=stage, completed=done, total=total)
        if not bar.live.is_started and time.monotonic() - started > QUIET_SECONDS:
            stack.enter_context(bar)

    with ExitStack() as stack:
        stack.callback(progress.reset, progress.set(show))
        yield
