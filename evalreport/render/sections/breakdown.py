"""The runs' results on the parts of one column, such as slices or folds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from evalreport.common.formatting import ABSENT, count
from evalreport.render.blocks import Block, Cell, Folded, Heading, Row, Table, Text, words
from evalreport.render.view import ROUGH, View
from evalreport.results.report import RunResult
from evalreport.results.values import Part, find
from evalreport.results.wording import in_sentence


@dataclass(frozen=True)
class Breakdown:
    view: View
    column: str
    parts_of: Callable[[RunResult], Mapping[str, Part]]
    keys: Sequence[str]  # the first is shown for all runs side by side

    def overview(self) -> Table:
        """The first metric of every run; for a lone run, all the metrics."""
        view, runs, key = self.view, self.view.plotted, self.keys[0]
        if len(runs) == 1:
            return self._of_run(runs[0])
        rows = [
            self._row(name, part, [self._first_cell(run, self.parts_of(run).get(name)) for run in runs])
            for name, part in self.parts_of(runs[0]).items()
        ]
        table = self._table(view.definitions[key].title, list(map(view.run_heading, runs)), rows)
        return replace(table, follows_choice=True)

    def details(self) -> list[Block]:
        """What stands under the overview."""
        if len(self.view.plotted) == 1 or len(self.keys) == 1:
            return self._key_to_marks(self.keys)
        runs = [run for run in self.view.featured if run.comparable]
        tables = [*map(self._of_run, runs), *self._key_to_marks(self.keys), *self.view.left_out(runs)]
        return [*self._key_to_marks(self.keys[:1]), Folded(f"All main metrics by {self.column}", tables)]

    def _key_to_marks(self, keys: Sequence[str]) -> list[Block]:
        parts = (part for run in self.view.plotted for part in self.parts_of(run).values())
        is_rough = any(part.metrics[key].rough for part in parts for key in keys if key in part.metrics)
        return [Text(ROUGH)] if is_rough else []

    def _of_run(self, run: RunResult) -> Table:
        view, parts = self.view, self.parts_of(run)
        differences = {name: find(part.comparisons, run.name, self.keys[0]) for name, part in parts.items()}
        headings = [view.heading(key, with_direction=False) for key in self.keys]
        if is_compared := any(differences.values()):
            headings.insert(1, Heading("Difference", "from the reference"))
        rows = []
        for name, part in parts.items():
            cells = [self._first_cell(run, part), *(self._cell(run, part, key) for key in self.keys[1:])]
            if is_compared:
                cells.insert(1, view.difference_cell(found) if (found := differences[name]) else Cell(ABSENT))
            rows.append(self._row(name, part, cells))
        return self._table(view.tag(run).short, headings, rows)

    def _table(self, subject: str, headings: list[Heading], rows: list[Row]) -> Table:
        size = Heading(self.view.results.units.capitalize())
        return Table(f"{subject} by {self.column}", [*words(self.column), size, *headings], rows, True)

    def _cell(self, run: RunResult, part: Part, key: str) -> Cell:
        cell = self.view.cell(key, part.metrics, find(part.comparisons, run.name, key))
        return cell if self.view.is_featured(run) else replace(cell, hint="")  # hints would double a large page

    def _first_cell(self, run: RunResult, part: Part | None) -> Cell:
        """With each metric for which the part is weak, since it is seldom the one in the table."""
        if part is None:
            return Cell(ABSENT)
        view = self.view
        warnings = [
            f"weak {in_sentence(view.definitions[key])}: {view.cell(key, part.metrics).text} "
            f"(overall {view.number(key, overall)})"
            for key, overall in part.weak.items()
        ]
        return replace(self._cell(run, part, self.keys[0]), warnings=warnings)

    def _row(self, name: str, part: Part, cells: list[Cell]) -> Row:
        has_positives = part.positives is not None and self.view.results.positive_label is not None
        positives = f"{count(part.positives or 0)} positive" if has_positives else ""
        return Row([Cell(name), Cell(count(part.rows), positives, order=part.rows), *cells])
