"""Where it fails: slices, folds, the worst errors, and the rows that each run mends and breaks."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from evalreport.formatting import ABSENT, count, in_sentence, number, series
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Section, Table
from evalreport.render.view import View
from evalreport.results import Part, Run, find

PartsOf = Callable[[Run], Mapping[str, Part]]


def _part_cell(view: View, run: Run, part: Part, key: str) -> Cell:
    return view.cell(key, part.metrics, find(part.comparisons, run.name, key))


def _name_cell(view: View, name: str, parts: Mapping[str, Part]) -> Cell:
    """`parts` is by run."""
    weak = [run for run, part in parts.items() if part.weak]
    if not weak:
        return Cell(name)
    metric = in_sentence(view.definitions[next(iter(parts[weak[0]].weak))])
    who = "" if len(parts) == 1 else ": all runs" if len(weak) == len(parts) else f": {series(weak, 2)}"
    return Cell(name, f"⚠ weak {metric}{who}", strong=True)


def _overview(view: View, caption: str, title: str, parts_of: PartsOf) -> Table:
    """The primary metric of every featured run; for a lone run, its main metrics."""
    if len(view.plotted) == 1:
        return _one_run(view, view.plotted[0], caption, title, parts_of)
    rows = []
    for name, first in parts_of(view.plotted[0]).items():
        parts = {run.name: parts_of(run)[name] for run in view.plotted}
        cells = [_part_cell(view, run, parts[run.name], view.primary) for run in view.plotted]
        rows.append(Row([_name_cell(view, name, parts), Cell(count(first.rows), order=first.rows), *cells]))
    headings = [
        Heading(title, numeric=False),
        Heading("Rows"),
        *(view.run_heading(run, view.role(run)) for run in view.plotted),
    ]
    return Table(f"{view.definitions[view.primary].title} {caption}", headings, rows, sortable=True)


def _one_run(view: View, run: Run, caption: str, title: str, parts_of: PartsOf) -> Table:
    is_compared = any(part.comparisons for part in parts_of(run).values())
    rows = []
    for name, part in parts_of(run).items():
        cells = [_part_cell(view, run, part, key) for key in view.main]
        cells[1:1] = [view.difference_cell(part.comparisons[0])] if is_compared else []
        rows.append(Row([_name_cell(view, name, {run.name: part}), Cell(count(part.rows), order=part.rows), *cells]))
    headings = [Heading(view.definitions[key].title, hint=view.definitions[key].meaning) for key in view.main]
    headings[1:1] = [Heading("Difference", "from the reference")] if is_compared else []
    return Table(
        f"{run.name} {caption}", [Heading(title, numeric=False), Heading("Rows"), *headings], rows, sortable=True
    )


def _with_details(view: View, overview: Table, caption: str, title: str, parts_of: PartsOf) -> list[Block]:
    if len(view.plotted) == 1:
        return [overview]
    return [
        overview,
        Folded(f"All main metrics {caption}", [_one_run(view, run, caption, title, parts_of) for run in view.plotted]),
    ]


def _slices(view: View, column: str) -> list[Block]:
    def parts_of(run: Run) -> Mapping[str, Part]:
        return run.slices[column]

    return _with_details(view, _overview(view, f"by {column}", column, parts_of), f"by {column}", column, parts_of)


def _folds(view: View) -> list[Block]:
    if not view.plotted[0].folds:
        return []
    overview = _overview(view, "by fold", "Fold", lambda run: run.folds)
    columns = [(run, key) for run in view.plotted for key in (view.main if len(view.plotted) == 1 else [view.primary])]

    def mean_cell(run: Run, key: str) -> Cell:
        spread = run.fold_spread.get(key)
        return (
            Cell(view.number(key, spread.mean), f"± {view.number(key, spread.deviation)}") if spread else Cell(ABSENT)
        )

    summary = [
        Row(
            [Cell("mean", "± standard deviation"), Cell(""), *(mean_cell(run, key) for run, key in columns)],
            is_aside=True,
        ),
        Row(
            [Cell("pooled"), Cell(count(view.plotted[0].rows)), *(view.cell(key, run.metrics) for run, key in columns)],
            is_aside=True,
        ),
    ]
    return _with_details(
        view, replace(overview, rows=[*overview.rows, *summary]), "by fold", "Fold", lambda run: run.folds
    )


def _changes(view: View) -> list[Block]:
    rows = [
        Row([view.name_cell(run), *(Cell(count(rows)) for rows in (each.mended, each.broken)),
             Cell(f"{each.mended - each.broken:+,}".replace("-", "−"))], view.tag(run))
        for run in view.runs
        if (each := run.changes)
    ]  # fmt: skip
    titles = ("Mends", "Breaks") if view.results.class_rows else ("Is nearer on", "Is farther on")
    headings = [Heading("Run", numeric=False), *map(Heading, titles), Heading("Net")]
    return [Table(f"Rows that change against {view.results.reference}", headings, rows)] if rows else []


def _mistakes(view: View, run: Run) -> Table:
    is_measured = not view.results.class_rows

    def value(shown: str | float | None) -> Cell:
        return Cell(shown if isinstance(shown, str) else number(shown, unitless=False))

    has_score = run.mistakes[0].score is not None
    score = "Error" if is_measured else "Confidence" if view.results.positive_label is None else "Score"
    headings = [
        Heading("Row", numeric=False),
        *(Heading(text, numeric=is_measured) for text in ("Actual", "Predicted")),
    ]
    headings += [*[Heading(score)] * has_score, *(Heading(title, numeric=False) for title in run.mistakes[0].shown)]
    rows = [
        Row([Cell(each.row), value(each.truth), value(each.predicted),
             *[Cell(number(each.score, not is_measured, signed=is_measured))] * has_score, *map(Cell, each.shown.values())])
        for each in run.mistakes
    ]  # fmt: skip
    return Table(f"{'Worst' if has_score else 'First'} errors of {run.name}", headings, rows, shows_caption=False)


def section(view: View) -> Section:
    blocks = [block for column in view.plotted[0].slices for block in _slices(view, column)]
    blocks += [*_folds(view), *_changes(view)]
    blocks += [
        Folded(table.caption, [table]) for run in view.featured if run.mistakes for table in [_mistakes(view, run)]
    ]
    guide = "A good average can hide a bad corner, so these are the rows to look at before shipping."
    return Section("failures", "Where it fails", guide, blocks and [*blocks, *view.left_out(view.featured)])
