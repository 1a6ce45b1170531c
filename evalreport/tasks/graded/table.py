"""One run's graded rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.options import Options
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column
from evalreport.sources.table import LoadedTable, Table
from evalreport.tasks.graded.grades import Grade, GradedSchema, grades_in
from evalreport.tasks.graded.pairing import answer_columns, are_same_cases, names_questions
from evalreport.tasks.grading.tables import no_truth


class LeftOut(NamedTuple):
    """The rows that some run has no grade for."""

    grades: dict[str, Array]
    shares: Array  # each one's, of the weight of all rows


@dataclass(frozen=True, eq=False, kw_only=True)
class GradedTable(RunTable):
    schema: GradedSchema
    left_out: LeftOut | None = None

    output_word = "grade"

    @classmethod
    def of(cls, name: str, loaded: LoadedTable, table: Table, schema: GradedSchema) -> Self:
        outputs = {column: table[column] for column in schema.others}
        return cls(name=name, loaded=loaded, table=table, schema=schema, truth=no_truth(table), outputs=outputs)

    @lazy
    def grades(self) -> dict[str, Array]:
        return {name: grades_in(column) for name, column in self.outputs.items()}

    @property
    def columns(self) -> list[Column]:
        """With the model's answers and its other grades, which neither name nor describe the cases."""
        other_grades = (self.table[name] for name in self.table.grades)
        return [self.truth.column, *answer_columns(self.table), *other_grades, *self.outputs.values()]

    def missing_outputs(self) -> list[tuple[Column, Array]]:
        masks = {name: ~np.isfinite(grades) for name, grades in self.grades.items()}
        return [(self.outputs[name], missing) for name, missing in masks.items() if missing.any()]

    def without_missing_outputs(self, kept: Array, weights: Array | None) -> Self:
        rows = np.delete(np.arange(len(self)), kept)
        shares = np.full(len(rows), 1 / len(self)) if weights is None else weights[rows] / weights.sum()
        left_out = LeftOut({name: grades[rows] for name, grades in self.grades.items()}, shares)
        return replace(self.answering(kept), left_out=left_out)

    def may_group_by(self, name: str) -> bool:
        """Several answers to one question are not independent."""
        return super().may_group_by(name) or names_questions(name)

    def has_cases_of(self, other: RunTable, has_ids: bool, options: Options) -> bool:
        return isinstance(other, GradedTable) and are_same_cases(self, other, has_ids, options)

    @classmethod
    def reconciled(cls, runs: Sequence[RunTable], options: Options) -> list[RunTable]:
        return [*with_shared_grades(runs)]


def with_shared_grades(runs: Sequence[RunTable]) -> list[GradedTable]:
    """Each run with the first one's grades, or those of them that all have. `--grade` has matched them already."""
    graded = [run for run in runs if isinstance(run, GradedTable)]
    by_key = [{name_key(grade.column): grade for grade in run.schema.grades} for run in graded]
    shared = [key for key in by_key[0] if all(key in each for each in by_key)]
    if not shared:
        each_has = "; ".join(f"{run.table.origin.name} has {listing(run.schema.others)}" for run in graded[:5])
        raise EvalReportError(f"These runs have no grade in common: {each_has}. Grade them with the same scorers.")
    for run, own in zip(graded, by_key, strict=True):
        for key in (key for key in shared if own[key].meaning != by_key[0][key].meaning):
            raise EvalReportError(
                f"{quoted(own[key].column)} is {own[key].meaning or 'a plain column'} in {run.table.origin.name}, but "
                f"{by_key[0][key].meaning or 'a plain column'} in {graded[0].table.origin.name}. Name a filter that "
                f"both have, as in --grade {own[key].column},NAME."
            )

    def narrowed(run: GradedTable, own: dict[str, Grade]) -> GradedTable:
        if list(own) == shared:
            return run
        lost = [grade.column for key, grade in own.items() if key not in shared]
        notes = (*run.notes, f"Not scored, since not every run has them: {listing(lost)}.") if lost else run.notes
        return replace(run.read_as(run.schema.of([own[key] for key in shared])), notes=notes)

    return list(map(narrowed, graded, by_key))
