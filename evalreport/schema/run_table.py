"""One run's rows: its table, and the columns that its schema names."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.schema.evidence import Evidence
from evalreport.schema.ids import names_entities
from evalreport.schema.roles import require
from evalreport.schema.schema import Schema
from evalreport.schema.stray_rows import refuse_totals_row, refuse_word_among_numbers
from evalreport.schema.values import TargetValues
from evalreport.sources.column import Column
from evalreport.sources.table import LoadedTable, Table


@dataclass(frozen=True, eq=False, kw_only=True)
class RunTable:
    name: str
    loaded: LoadedTable
    table: Table  # with the columns of `--labels`
    schema: Schema
    truth: TargetValues  # what runs on the same rows agree on; a task that has no truth gives a constant
    outputs: Mapping[str, Column]  # those that the schema names
    predicted: TargetValues | None = None
    notes: tuple[str, ...] = ()
    without_truth: int = 0
    without_prediction: int = 0

    output_word: ClassVar[str] = "prediction"  # what a message calls one of its outputs

    @classmethod
    def joined(cls, seen: Evidence, schema: Schema) -> Self:
        """The rows that have a truth."""
        joined, truth = seen.join(), seen.truth
        outputs = {name: joined.columns.table[name] for name in schema.outputs}
        predicted = (seen.predicted or truth.alike(outputs[schema.prediction])) if schema.prediction else None
        run = cls(
            name=seen.name,
            loaded=seen.loaded,
            table=joined.table,
            schema=schema,
            truth=truth,
            outputs=outputs,
            predicted=predicted,
            notes=(*seen.table.notes, *joined.notes),
            without_truth=joined.without_truth,
            without_prediction=joined.without_prediction,
        ).with_truth_only()
        if not len(run):
            raise EvalReportError(
                f"{run.table.origin.name}: the truth, column {quoted(truth.column.name)}, is missing on every row. "
                "Name another column with --truth, or give a file of true labels with --labels."
            )
        if seen.options.task != "multiclass":
            refuse_word_among_numbers(run.truth, run.predicted, schema.scores.classes if schema.scores else ())
        refuse_totals_row(run.truth, run.predicted)
        return run

    @classmethod
    def by_schema(cls, schema: Schema, table: Table) -> Self:
        """Any rows of a table that holds its own truth, by a schema that is settled."""
        columns = {name: table[require(table, name, "the schema of the other rows")] for name in schema.columns}
        as_classes = schema.classes is not None

        def values(name: str) -> TargetValues:
            return TargetValues.read(columns[name], schema.spellings, as_classes)

        assert schema.truth
        return cls(
            name="",
            loaded=LoadedTable(table, "", Source(table.origin.name)),
            table=table,
            schema=schema,
            truth=values(schema.truth),
            outputs={name: columns[name] for name in schema.outputs},
            predicted=values(schema.prediction) if schema.prediction else None,
        )

    @classmethod
    def reconciled(cls, runs: Sequence["RunTable"], options: Options) -> list["RunTable"]:
        """The runs of one split, before they are aligned, with whatever each must take from the others."""
        return list(runs)

    def has_cases_of(self, other: "RunTable", has_ids: bool, options: Options) -> bool:
        """Of a run that has been matched with this one, and has the same truth."""
        return True

    def may_group_by(self, name: str) -> bool:
        """Whether rows that share a value in a column of this name belong together."""
        return names_entities(name)

    def __len__(self) -> int:
        return self.table.length

    @property
    def columns(self) -> list[Column]:
        return [self.truth.column, *self.outputs.values()]

    @property
    def score_columns(self) -> list[Column]:
        return [self.outputs[name] for name in self.schema.scores.columns] if self.schema.scores else []

    def score_arrays(self) -> list[Array]:
        """One for each column of scores, or for each position of a column of vectors."""
        return [scores for column in self.score_columns for scores in _arrays(column)]

    def read_as(self, schema: Schema) -> Self:
        """By another schema of the same columns, or of fewer."""
        outputs = {name: self.outputs[name] for name in schema.outputs}
        return replace(self, schema=schema, outputs=outputs, predicted=self.predicted if schema.prediction else None)

    def take(self, rows: Array) -> Self:
        table = self.table.take(rows)
        moved = {column.cells: column for column in table.columns}

        def take(column: Column) -> Column:
            return moved.get(column.cells) or column.take(rows)

        return replace(
            self,
            table=table,
            truth=replace(self.truth, column=take(self.truth.column)),
            predicted=self.predicted and replace(self.predicted, column=take(self.predicted.column)),
            outputs={name: take(column) for name, column in self.outputs.items()},
        )

    def with_truth_only(self) -> Self:
        if (missing := self.truth.missing) is None:
            return self
        return replace(self.take(np.flatnonzero(~missing)), without_truth=self.without_truth + int(missing.sum()))

    def answering(self, rows: Array) -> Self:
        """Only these rows; the others count as lacking a prediction."""
        return replace(self.take(rows), without_prediction=self.without_prediction + len(self) - len(rows))

    def without_missing_outputs(self, kept: Array, weights: Array | None) -> Self:
        """Only the rows for which every run has its outputs. The weights are of all rows."""
        return self.answering(kept)

    def missing_outputs(self) -> list[tuple[Column, Array]]:
        """Each column of the model's output that is missing or infinite somewhere, with a mask of those rows."""
        found = []
        if self.predicted and self.predicted.missing is not None:
            found.append((self.predicted.column, self.predicted.missing))
        for column in self.score_columns:
            if not (finite := np.isfinite(_arrays(column)).all(axis=0)).all():
                found.append((column, np.asarray(~finite)))
        return found


def _arrays(column: Column) -> Array:
    return column.vectors() if column.cells.is_vector else column.numbers()[None]
