"""A table as the runs that it holds, each with its truth and its model's output."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.options import Options
from evalreport.schema.categories import categories_of
from evalreport.schema.labels_file import Joined, join_labels
from evalreport.schema.outputs import Outputs, find_outputs, named_models
from evalreport.schema.roles import Columns, columns_of, require, spelled
from evalreport.schema.values import Values
from evalreport.sources.column import Column
from evalreport.sources.table import Loaded, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class RunTable(Outputs):
    """One run, before the task is known."""

    name: str
    loaded: Loaded
    table: Table
    truth: Values
    notes: tuple[str, ...]
    without_truth: int
    without_prediction: int

    def __len__(self) -> int:
        return self.table.length

    @property
    def columns(self) -> list[Column]:
        return [self.truth.column, *([self.predicted.column] if self.predicted else []), *self.score_columns]

    def take(self, rows: Array) -> Self:
        table = self.table.take(rows)
        moved = {column.cells: column for column in table.columns}

        def take(column: Column) -> Column:
            return moved.get(column.cells) or column.take(rows)

        return replace(
            self,
            table=table,
            truth=Values(take(self.truth.column), self.truth.keys),
            predicted=self.predicted and Values(take(self.predicted.column), self.predicted.keys),
            score=self.score and take(self.score),
            confidence=self.confidence and take(self.confidence),
            vector=self.vector and take(self.vector),
            class_scores={label: take(column) for label, column in self.class_scores.items()},
        )

    def gaps(self) -> list[tuple[Column, Array]]:
        """Each column of the model's output that is missing or infinite somewhere, with a mask of those rows."""
        gaps = []
        if self.predicted and self.predicted.missing is not None:
            gaps.append((self.predicted.column, self.predicted.missing))
        for column in self.score_columns:
            finite = np.isfinite(column.vectors() if column is self.vector else column.numbers()[None]).all(axis=0)
            if not finite.all():
                gaps.append((column, ~finite))
        return gaps

    def answering(self, rows: Array) -> Self:
        """Only these rows; the others count as lacking a prediction."""
        return replace(self.take(rows), without_prediction=self.without_prediction + len(self) - len(rows))


def entries_of(loaded: Loaded, labels: Table | None, options: Options, aliases: Mapping[str, str]) -> list[RunTable]:
    entries = []
    for stacked, table in _stacked_models(loaded.table, options.run_column).items():
        joined = join_labels(table, labels, options) if labels else _with_own_truth(table, options)
        truth = Values.read(joined.truth, aliases)
        for named in named_models(options):
            entry = RunTable(
                **vars(find_outputs(joined.columns, truth, named, joined.prediction, options, aliases)),
                name="/".join(filter(None, (stacked, named.model))) or loaded.name,
                loaded=loaded,
                table=joined.table,
                truth=truth,
                notes=(*table.notes, *joined.notes),
                without_truth=joined.without_truth,
                without_prediction=joined.without_prediction,
            )
            entries.append(_with_truth_only(entry))
    return entries


def _stacked_models(table: Table, run_column: str | None) -> dict[str, Table]:
    """In the order in which they first appear."""
    if run_column is None:
        return {"": table}
    models = categories_of(table[require(table, run_column, "--run-column")], limits.RUNS, "runs")
    return {name: table.take(rows) for name, rows in sorted(models.rows().items(), key=lambda item: item[1][0])}


def _with_own_truth(table: Table, options: Options) -> Joined:
    columns = Columns.of(table, options)
    has_output = columns.hint_at_predictions() or any(
        spelled(table.names, name) for name in options.pred + options.score
    )
    try:
        name = require(table, options.truth, "--truth") if options.truth else columns.claim_truth()
        if name is None:
            raise EvalReportError(
                f"{table.origin.name}: cannot tell which column holds the truth. {columns_of(table)} "
                "Name it with --truth, or give a file of true labels with --labels."
            )
    except EvalReportError as error:
        raise error if has_output else NoPredictionsError(error) from None
    return Joined(table, table[name], columns)


def _with_truth_only(entry: RunTable) -> RunTable:
    missing = entry.truth.missing
    if missing is None:
        return entry
    if missing.all():
        raise EvalReportError(
            f"{entry.table.origin.name}: the truth, column {quoted(entry.truth.column.name)}, is missing on every row. "
            "Name another column with --truth, or give a file of true labels with --labels."
        )
    return replace(entry.take(np.flatnonzero(~missing)), without_truth=entry.without_truth + int(missing.sum()))
