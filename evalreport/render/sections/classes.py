"""One table of every class: how each run does on it, what it is taken for, and examples."""

from collections.abc import Sequence
from dataclasses import replace

from evalreport.common.formatting import ABSENT, count, series, shortened
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Section, Table, Text, words
from evalreport.render.view import ROUGH, View
from evalreport.results.details import Mistake
from evalreport.results.report import RunResult
from evalreport.results.wording import with_interval

MOST_CELLS = 3_500  # classes times runs; at about 450 bytes each, the page stays under 2 MB
SEARCH_FROM = 13  # classes; fewer are seen at a glance
MOST_DOUBLES, EXAMPLE_LENGTH = 4, 120
ALSO_SHOWN = {
    "precision": "precision",
    "recall": "recall",
    "roc_auc": "ROC AUC",
    "average_precision": "average precision",
}


def _example(each: Mistake) -> str:
    texts = "".join(f"; {title}: {shortened(text, EXAMPLE_LENGTH)}" for title, text in each.shown.items())
    return f"e.g. {each.row}{'' if each.predicted is None else f' → {each.predicted}'}{texts}"


def _taken_for(run: RunResult, place: int | None) -> list[str]:
    """The class that it is most often taken for, and then the next few."""
    if run.confusion is None or place is None:
        return []
    named = [f"{run.confusion.labels[other]} ({count(rows)})" for other, rows in run.confusion.taken_for(place).items()]
    lines = [f"taken for {named[0]}"] if named else []
    return [*lines, f"and for {series(named[1:], MOST_DOUBLES)}"] if named[1:] else lines


def _cell(view: View, run: RunResult, label: str, place: int | None) -> Cell:
    """F1 and the commonest mistake, and folded whatever else is known of the class."""
    if (part := run.classes.get(label)) is None:
        return Cell(ABSENT)
    others = [f"{title} {with_interval(part.metrics[key])}" for key, title in ALSO_SHOWN.items() if key in part.metrics]
    examples = map(_example, run.examples.get(label, ()) if view.shows_rows else ())
    in_short = ", ".join(f"{key} {view.cell(key, part.metrics).text}" for key in ("precision", "recall"))
    lines = [*(_taken_for(run, place) or [in_short]), ", ".join(others), *examples]
    return replace(view.cell("f1", part.metrics), notes=lines[:1], more=lines[1:])


def _weakest_first(run: RunResult) -> list[str]:
    """A class that no row has comes last. Of equally weak ones, the larger comes first."""

    def strength(label: str) -> tuple[bool, float, int]:
        part = run.classes[label]
        return not part.rows, part.metrics["f1"].value or 0.0, -part.rows

    return sorted(run.classes, key=strength)


def _table(view: View, runs: Sequence[RunResult], labels: Sequence[str]) -> Table:
    places = [{label: at for at, label in enumerate(run.confusion.labels)} if run.confusion else {} for run in runs]
    rows = []
    for label in labels:
        size = runs[0].classes[label].rows
        cells = [_cell(view, run, label, place.get(label)) for run, place in zip(runs, places, strict=True)]
        rows.append(Row([Cell(label), Cell(count(size), order=size), *cells]))
    noun = view.class_words[0]
    headings = [
        *words(noun.capitalize()),
        Heading("Rows"),
        *(replace(view.run_heading(run), numeric=False) for run in runs),
    ]
    search = f"Find a {noun}" if len(labels) >= SEARCH_FROM else ""
    return Table(f"F1 of each {noun}", headings, rows, sortable=True, follows_choice=True, search=search)


def section(view: View) -> Section:
    blocks: list[Block] = []
    with_classes = [run for run in view.plotted if run.classes]
    # With a positive class, the scorecard and the matrix already say all of this.
    if with_classes and view.results.positive_label is None:
        labels = _weakest_first(with_classes[0])
        fitting = {run.name for run in view.foremost(max(MOST_CELLS // len(labels), 2))}
        runs = [run for run in with_classes if run.name in fitting or run is with_classes[0]]
        most = MOST_CELLS // len(runs)
        blocks = [_table(view, runs, labels[:most]), *view.which_seed(), *view.left_out(runs)]
        if len(labels) > most:
            blocks.append(Text(f"These are the weakest {most:,} of {len(labels):,} classes. The JSON report has all."))
        if any(part.metrics["f1"].rough for run in runs for part in run.classes.values()):
            blocks.append(Text(ROUGH))
    noun, plural = view.class_words
    return Section("classes", plural.capitalize(), f"Each {noun} against the rest, the leader's weakest first.", blocks)


def of_both_sides(view: View) -> list[Block]:
    """Where there is a positive class: each class's own metrics, for those who care for the negative one too."""
    keys = view.shown("precision", "recall", "f1")
    rows = [
        view.row(run, Cell(label), Cell(count(part.rows)), *(view.cell(key, part.metrics) for key in keys))
        for run in view.held
        for label, part in run.classes.items()
    ]
    if view.results.positive_label is None or not rows:
        return []
    headings = [*words("Run", "Class"), Heading("Rows"), *(Heading(view.definitions[key].title) for key in keys)]
    return [Folded("Each class", [Table("Each class", headings, rows, shows_caption=False, follows_choice=True)])]
