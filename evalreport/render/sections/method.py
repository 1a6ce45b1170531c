"""Where the runs came from, what was inferred, and what the metrics mean."""

from collections.abc import Callable, Sequence

from evalreport.common.formatting import ABSENT, count, number, series, shortened
from evalreport.render.blocks import Block, Bullets, Cell, Folded, Heading, Row, Section, Table, Text, words
from evalreport.render.view import DIRECTIONS, View
from evalreport.results.report import RunResult
from evalreport.results.source import Source

MOST_COLUMNS, PARAMETER_LENGTH = 30, 120


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ABSENT
    return f"{count(seconds * 1e6)} µs" if seconds < 1e-3 else f"{count(seconds * 1e3)} ms"


def _sources(view: View) -> Table:
    is_timed = any(run.source.seconds_per_row is not None for run in view.runs)

    def row(run: RunResult) -> Row:
        source = run.source
        digest = Cell((source.sha256 or ABSENT)[:12], hint=source.sha256 or "")
        time = [Cell(_duration(source.seconds_per_row))] if is_timed else []
        location = Cell(source.location, link=source.link or "")
        return view.row(run, location, Cell(count(run.rows)), *time, digest, whole_name=True)

    size = Heading(view.results.units.capitalize())
    headings = [*words("Run", "Source"), size, *[Heading("Time a row")] * is_timed, Heading("SHA-256")]
    return Table("Sources", headings, [row(run) for run in view.runs], shows_caption=False)


def _by_run(view: View, caption: str, headings: Sequence[Heading], cell: Callable[[Source, str], Cell]) -> list[Block]:
    if len(headings) > MOST_COLUMNS:
        caption, headings = f"{caption} ({MOST_COLUMNS} of {len(headings)})", headings[:MOST_COLUMNS]
    tracked = [run for run in view.runs if run.source.run_id]
    rows = [view.row(run, *(cell(run.source, heading.text) for heading in headings)) for run in tracked]
    return [Table(caption, [*words("Run"), *headings], rows, sortable=headings[0].numeric)] if headings else []


def _parameter(source: Source, name: str) -> Cell:
    return Cell(shortened(source.parameters.get(name, ABSENT), PARAMETER_LENGTH))


def _logged_metric(source: Source, key: str) -> Cell:
    value = source.logged_metrics.get(key)
    is_count = value is not None and value.is_integer() and 0 <= value < 1e12
    return Cell(count(value or 0) if is_count else number(value, unitless=False), order=value)


def _tracked(view: View) -> list[Block]:
    sources = [run.source for run in view.runs if run.source.run_id]
    names = sorted({name for source in sources for name in source.parameters})
    differing = [name for name in names if len({source.parameters.get(name) for source in sources}) > 1]
    keys = sorted({key for source in sources for key in source.logged_metrics})
    has_hidden = any(source.parameters.get(name, "").startswith("hidden ") for source in sources for name in differing)
    return [
        *_by_run(view, "Parameters that differ", words(*differing), _parameter),
        *[Text("A hidden value might be a secret. Equal ones share a number, and --show NAME shows them.")]
        * has_hidden,
        *_by_run(view, "Other logged metrics", [Heading(key) for key in keys], _logged_metric),
    ]


def _notes(view: View) -> list[str]:
    """One that holds for every run stands once, unless the first screen says it."""
    results, runs_of = view.results, dict[str, list[str]]()
    for run in view.runs:
        for note in run.inferred:
            runs_of.setdefault(note, []).append(run.name)
    runs_of = {
        note: runs
        for note, runs in runs_of.items()
        if len(runs) < len(view.runs) or note.removeprefix("Read as ").rstrip(".") not in results.read_as
    }
    notes = [note if len(runs) == len(view.runs) else f"{series(runs)}: {note}" for note, runs in runs_of.items()]
    if results.skipped:
        notes.append(f"Skipped, with nothing to evaluate: {series(results.skipped, 30)}.")
    if results.options:
        notes.append(f"Options: {'; '.join(f'{flag} {value}'.strip() for flag, value in results.options.items())}")
    return [*results.inferred, *notes]


def _glossary(view: View) -> Folded:
    rows = [
        Row(
            [
                Cell(each.title, key),
                Cell(each.meaning),
                Cell(ABSENT if each.is_descriptive else DIRECTIONS[each.direction]),
            ]
        )
        for key, each in view.definitions.items()
        if each.shown
    ]
    return Folded("Glossary", [Table("Glossary", words("Metric", "Meaning", "Direction"), rows, shows_caption=False)])


def section(view: View) -> Section:
    has_seeds = any(len(run.seeds) > 1 for run in view.runs)
    training = "and, for models with several seeds, that" if has_seeds else "not that"
    scope = Text(
        f"The {view.level} intervals and the tests cover the luck of drawing these test rows, {training} of training "
        "again. The best of many runs tends to look a little better than it is."
    )
    sources: list[Block] = [_sources(view), *_tracked(view)]
    if len(view.runs) > len(view.featured):
        sources = [Folded("Where each run came from", sources)]
    blocks = [*sources, Bullets(_notes(view)), scope, _glossary(view)]
    return Section("method", "Method", "What was read, what was inferred, and how it was measured.", blocks)
