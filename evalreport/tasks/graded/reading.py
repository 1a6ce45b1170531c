"""Reading graded rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalreport.options import Options
from evalreport.results.grades import Ungraded
from evalreport.results.source import Source
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.sources.table import LoadedTable, Table
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.graded.grades import GradedSchema
from evalreport.tasks.graded.layouts import LAYOUT
from evalreport.tasks.graded.table import GradedTable, LeftOut, with_shared_grades
from evalreport.tasks.graded.task import Graded, GradedRows
from evalreport.tasks.reading import Reader, names_of


class GradedReader(Reader):
    layouts = (LAYOUT,)

    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        graded = with_shared_grades(runs)
        by_grade = zip(*(run.grades.values() for run in graded), strict=True)
        scaled = [grade.on_scale_of(values) for grade, values in zip(graded[0].schema.grades, by_grade, strict=True)]
        return [replace(run.schema, grades=tuple(scaled)) for run in graded]

    def task(self, schema: Schema, options: Options) -> Graded:
        assert isinstance(schema, GradedSchema)
        return Graded(options, schema.grades)

    def run_table(self, schema: Schema, table: Table) -> RunTable:
        assert isinstance(schema, GradedSchema)
        return GradedTable.of("", LoadedTable(table, "", Source(table.origin.name)), table, schema)

    def truth(self, run: RunTable) -> Sample:
        return Sample(np.zeros(len(run), np.int8))

    def prediction(self, run: RunTable) -> Prediction:
        assert isinstance(run, GradedTable)
        ungraded = run.left_out and _ungraded(run.left_out, run.schema)
        return GradedRows(np.stack(list(run.grades.values())), ungraded=ungraded)

    def roles(self, schema: Schema) -> list[str]:
        assert isinstance(schema, GradedSchema)
        sides = {
            side: [each.column for each in schema.grades if each.direction == side] for side in ("higher", "lower")
        }
        listed = ", ".join(f"{names_of(names)} ({side} is better)" for side, names in sides.items() if names)
        return [f"grades {listed}"]


def _ungraded(left_out: LeftOut, schema: GradedSchema) -> Ungraded:
    """Where another run lacks a row's grade, this one's is known."""
    values = [left_out.grades[name] for name in schema.others]
    means = {
        grade.column: [
            float(np.average(np.where(np.isfinite(grades), grades, end), weights=left_out.shares))
            for end in grade.extremes
        ]
        for grade, grades in zip(schema.grades, values, strict=True)
    }
    return Ungraded(int(np.count_nonzero(~np.isfinite(values).all(axis=0))), float(left_out.shares.sum()), means)
