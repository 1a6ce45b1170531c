"""Where the runs came from, what was inferred, and what the metrics mean."""

from evalreport.formatting import ABSENT, count, number, percent, series
from evalreport.render.blocks import Block, Bullets, Cell, Folded, Heading, Row, Section, Table, Text
from evalreport.render.view import DIRECTIONS, View

MOST_COLUMNS = 30


def _sources(view: View) -> Table:
    rows = [
        Row([view.name_cell(run), Cell(source.location, link=source.link or ""), Cell(count(run.rows)),
             Cell((source.sha256 or ABSENT)[:12], hint=source.sha256 or "")], view.tag(run))
        for run in view.runs
        for source in [run.source]
    ]  # fmt: skip
    headings = [Heading("Run", numeric=False), Heading("Source", numeric=False), Heading("Rows"), Heading("SHA-256")]
    return Table("Sources", headings, rows, shows_caption=False)


def _by_run(
    view: View, caption: str, cells: dict[str, dict[str, Cell]], names: list[str], numeric: bool
) -> list[Block]:
    if not names:
        return []
    if len(names) > MOST_COLUMNS:
        caption, names = f"{caption} ({MOST_COLUMNS} of {len(names)})", names[:MOST_COLUMNS]
    rows = [
        Row([view.name_cell(run), *(cells[run.name].get(name, Cell(ABSENT)) for name in names)], view.tag(run))
        for run in view.runs
        if run.source.run_id
    ]
    return [
        Table(
            caption, [Heading("Run", numeric=False), *(Heading(name, numeric=numeric) for name in names)], rows, numeric
        )
    ]


def _tracked(view: View) -> list[Block]:
    sources = {run.name: run.source for run in view.runs if run.source.run_id}
    names = sorted({name for source in sources.values() for name in source.parameters})
    differing = [name for name in names if len({source.parameters.get(name) for source in sources.values()}) > 1]
    parameters = {
        run: {name: Cell(value) for name, value in source.parameters.items()} for run, source in sources.items()
    }
    logged = {
        run: {key: Cell(count(value) if value.is_integer() and abs(value) < 1e9 else number(value, False), order=value)
              for key, value in source.logged_metrics.items()}
        for run, source in sources.items()
    }  # fmt: skip
    keys = sorted({key for cells in logged.values() for key in cells})
    return [
        *_by_run(view, "Parameters that differ", parameters, differing, False),
        *_by_run(view, "Other logged metrics", logged, keys, True),
    ]


def inferences(view: View) -> list[str]:
    """A note that holds for every run stands once."""
    runs_of: dict[str, list[str]] = {}
    for run in view.runs:
        for note in run.inferred:
            runs_of.setdefault(note, []).append(run.name)
    notes = [note if len(runs) == len(view.runs) else f"{series(runs)}: {note}" for note, runs in runs_of.items()]
    skipped = [f"Skipped, holding no predictions: {series(view.results.skipped, 30)}."] if view.results.skipped else []
    return [*view.results.inferred, *notes, *skipped]


def section(view: View) -> Section:
    results = view.results
    options = (
        [f"Options: {'; '.join(f'{flag} {value}' for flag, value in results.options.items())}"]
        if results.options
        else []
    )
    glossary = [
        Row([Cell(each.title, key), Cell(each.meaning), Cell(DIRECTIONS[each.direction])])
        for key, each in view.definitions.items()
        if each.shown
    ]
    headings = [Heading(text, numeric=False) for text in ("Metric", "Meaning", "Direction")]
    blocks: list[Block] = [
        _sources(view),
        *_tracked(view),
        Bullets([*inferences(view), *options]),
        Text(
            f"The {percent(results.level)} intervals and the tests come from a jackknife over the test rows. They cover the luck "
            "of drawing these rows, not that of training again. The best of many runs tends to look a little better than it is."
        ),
        Folded("Glossary", [Table("Glossary", headings, glossary, shows_caption=False)]),
    ]
    return Section("method", "Runs and method", "What was read, what was inferred, and how it was measured.", blocks)
