"""Where it fails: slices, folds, the worst errors, and the rows that each run mends and breaks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from evalreport.common.formatting import ABSENT, count, number, series
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Section, Table, Text, words
from evalreport.render.view import ROUGH, View
from evalreport.results.details import Changes, Mistake
from evalreport.results.report import RunResult
from evalreport.results.values import Part, find
from evalreport.results.wording import in_sentence


@dataclass(frozen=True)
class _Breakdown:
    """The runs' results, split by one column."""

    view: View
    column: str
    parts_of: Callable[[RunResult], Mapping[str, Part]]

    def overview(self) -> Table:
        """The primary metric of every featured run; for a lone run, its main metrics."""
        view, runs = self.view, self.view.plotted
        if len(runs) == 1:
            return self._of_run(runs[0])
        rows = []
        for name in self.parts_of(runs[0]):
            parts = {run.name: self.parts_of(run)[name] for run in runs}
            rows.append(self._row(name, parts, [self._cell(run, part, view.primary) for run, part in parts.items()]))
        headings = [Heading(run.name, view.role(run), tag=view.tag(run)) for run in runs]
        return self._table(view.definitions[view.primary].title, headings, rows)

    def details(self) -> list[Block]:
        """What stands under the overview."""
        view = self.view
        if len(view.plotted) == 1:
            return self._key_to_marks(view.main)
        tables = [*map(self._of_run, view.plotted), *self._key_to_marks(view.main)]
        return [*self._key_to_marks([view.primary]), Folded(f"All main metrics by {self.column}", tables)]

    def _key_to_marks(self, keys: Sequence[str]) -> list[Block]:
        parts = (part for run in self.view.plotted for part in self.parts_of(run).values())
        return [Text(ROUGH)] if any(part.metrics[key].rough for part in parts for key in keys) else []

    def _of_run(self, run: RunResult) -> Table:
        view, parts = self.view, self.parts_of(run)
        headings = [view.heading(key, with_direction=False) for key in view.main]
        if any(part.comparisons for part in parts.values()):
            headings.insert(1, Heading("Difference", "from the reference"))
        rows = []
        for name, part in parts.items():
            first, *rest = (self._cell(run.name, part, key) for key in view.main)
            difference = map(view.difference_cell, part.comparisons[:1])
            rows.append(self._row(name, {run.name: part}, [first, *difference, *rest]))
        return self._table(run.name, headings, rows)

    def _table(self, subject: str, headings: list[Heading], rows: list[Row]) -> Table:
        return Table(f"{subject} by {self.column}", [*words(self.column), Heading("Rows"), *headings], rows, True)

    def _cell(self, run: str, part: Part, key: str) -> Cell:
        return self.view.cell(key, part.metrics, find(part.comparisons, run, key))

    def _row(self, name: str, by_run: Mapping[str, Part], cells: list[Cell]) -> Row:
        weak, warning = [run for run, part in by_run.items() if part.weak], ""
        if weak:
            keys = dict.fromkeys(next(iter(by_run[run].weak)) for run in weak)
            warning = f"⚠ weak {series([in_sentence(self.view.definitions[key]) for key in keys], joint='or')}"
            if len(by_run) > 1:
                warning += ": all runs" if len(weak) == len(by_run) else f": {series(weak, 2)}"
        part = next(iter(by_run.values()))
        positives = f"{count(part.positives or 0)} positive" if self.view.results.is_binary else ""
        return Row([Cell(name, warning, strong=bool(weak)), Cell(count(part.rows), positives, order=part.rows), *cells])


def _slices(view: View, column: str) -> list[Block]:
    breakdown = _Breakdown(view, column, lambda run: run.slices[column])
    return [breakdown.overview(), *breakdown.details()]


def _folds(view: View) -> list[Block]:
    if not view.plotted[0].folds:
        return []
    columns = [(run, key) for run in view.plotted for key in (view.main if len(view.plotted) == 1 else [view.primary])]

    def mean(run: RunResult, key: str) -> Cell:
        if spread := run.fold_spread.get(key):
            return Cell(view.number(key, spread.mean), f"± {view.number(key, spread.deviation)}")
        return Cell(ABSENT)

    means = [Cell("mean", "± standard deviation"), Cell(""), *(mean(run, key) for run, key in columns)]
    pooled = [Cell("pooled"), Cell(count(view.plotted[0].rows)), *(view.cell(key, run.metrics) for run, key in columns)]
    breakdown = _Breakdown(view, "fold", lambda run: run.folds)
    overview = breakdown.overview()
    rows = [*overview.rows, Row(means, is_aside=True), Row(pooled, is_aside=True)]
    return [replace(overview, rows=rows), *breakdown.details()]


def _changes(view: View) -> list[Block]:
    def cells(each: Changes) -> list[Cell]:
        counts = [each.mended, each.broken]
        if each.positives_mended is not None and each.positives_broken is not None:
            positives = [each.positives_mended, each.positives_broken]
            counts = [*positives, each.mended - positives[0], each.broken - positives[1]]
        return [Cell(count(rows)) for rows in counts]

    titles = {
        "binary": ("Misses mended", "New misses", "False alarms mended", "New false alarms"),
        "multiclass": ("Mends", "Breaks"),
        "regression": ("Is nearer on", "Is farther on"),
    }[view.results.task]
    rows = [view.row(run, *cells(run.changes)) for run in view.runs if run.changes]
    caption = f"Rows that change against {view.results.reference}"
    return [Table(caption, [*words("Run"), *map(Heading, titles)], rows)] if rows else []


def _mistakes(view: View, run: RunResult) -> Folded:
    is_measured, has_score = not view.results.class_rows, run.mistakes[0].score is not None

    def row(each: Mistake) -> Row:
        texts = [value if isinstance(value, str) else number(value, False) for value in (each.truth, each.predicted)]
        if has_score:
            texts.append(number(each.score, not is_measured, signed=is_measured))
        return Row([Cell(text) for text in (each.row, *texts, *each.shown.values())])

    headings = [*words("Row"), Heading("Actual", numeric=is_measured), Heading("Predicted", numeric=is_measured)]
    if has_score:
        of_classes = "Score" if view.results.is_binary else "Confidence"
        headings.append(Heading("Error" if is_measured else of_classes))
    headings += words(*run.mistakes[0].shown)
    caption = f"{'Worst' if has_score else 'First'} errors of {run.name}"
    return Folded(caption, [Table(caption, headings, [row(each) for each in run.mistakes], shows_caption=False)])


def section(view: View) -> Section:
    blocks = [block for column in view.plotted[0].slices for block in _slices(view, column)]
    blocks += _folds(view)
    blocks += [*_changes(view), *(_mistakes(view, run) for run in view.featured if run.mistakes)]
    guide = "A good average can hide a bad corner, so these are the rows to look at before shipping."
    return Section("failures", "Where it fails", guide, blocks and [*blocks, *view.left_out(view.featured)])
