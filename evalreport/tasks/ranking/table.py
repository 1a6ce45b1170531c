"""One run as a table with a row for each judged query."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import AUTO, OFF, Options
from evalreport.schema import ids
from evalreport.schema.conventions import name_key
from evalreport.schema.evidence import Evidence
from evalreport.schema.roles import spelled
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.tasks.grading.tables import first_rows, new_column, no_truth
from evalreport.tasks.ranking.judgements import Matched, Rows, text_order, texts_of
from evalreport.tasks.ranking.metrics import Measure

_NAMES_RUNS = re.compile(r"(model|run|system|ranker|retriever)(name|id)?|seed")


@dataclass(frozen=True)
class RankingSchema(Schema):
    """Its columns are those of the source, which the table of queries no longer has."""

    query: str = ""
    document: str | None = None
    score: str = ""
    is_lowest_first: bool = False
    relevance: str = ""
    is_joined: bool = False  # the judgements stand in the run's own rows
    measures: tuple[Measure, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedTable(RunTable):
    schema: RankingSchema
    seen: Evidence
    matched: Matched

    @classmethod
    def of(cls, seen: Evidence, schema: RankingSchema, matched: Matched) -> Self:
        count, listed = matched.query_count, matched.listed_queries
        if listed.min() >= count:
            raise EvalReportError(
                f"{seen.table.origin.name}: none of its queries, such as {quoted(matched.run.queries.text(0))}, is "
                f"among the judged ones, such as {quoted(matched.judgements[0].queries.text(0))}. Check --labels."
            )
        names = texts_of([each.queries for each in matched.judgements])
        id_name = "id" if seen.options.id in (None, OFF) else seen.options.id
        id_column = new_column(id_name or "", seen.table.origin, names).take(first_rows(matched.judged_queries))
        columns = {id_column.name: id_column}
        if seen.labels:
            columns = dict(_of_queries(seen.labels, matched.judged_queries, count, schema, seen.options)) | columns
        # A run says nothing of the queries that it lacks.
        if seen.options.common_rows or np.bincount(listed, minlength=count)[:count].all():
            own = _of_queries(seen.table, listed, count, schema, seen.options)
            columns |= {name: column.take(np.arange(count)) for name, column in own if name not in columns}
        table = Table(seen.table.origin, [columns.pop(id_column.name), *columns.values()], count)
        run = cls(
            name=seen.name, loaded=seen.loaded, table=table, schema=schema, truth=no_truth(table), outputs={},
            without_truth=max(int(listed.max()) + 1 - count, 0), seen=seen, matched=matched,
        )  # fmt: skip
        return run._judged_only()

    def _judged_only(self) -> Self:
        """In the order of their names, so that no file's order of rows matters."""
        is_known = np.concatenate([~np.isnan(each.numbers) for each in self.matched.judgements])
        is_judged = np.bincount(self.matched.judged_queries, is_known) > 0
        order = np.argsort(text_order(self.table.columns[0], np.arange(len(self))))
        run = replace(self.take(order[is_judged[order]]), without_truth=self.without_truth + int((~is_judged).sum()))
        if self.seen.options.common_rows:
            return run.answering(np.flatnonzero(np.isin(run.queries, self.matched.listed_queries)))
        return run

    @property
    def queries(self) -> Array:
        """Each row's code among the judged queries."""
        return self.truth.column.select(np.arange(self.matched.query_count))

    def has_cases_of(self, other: RunTable, has_ids: bool, options: Options) -> bool:
        mine, theirs = ids.joint_codes([self.table.columns[0], other.table.columns[0]])
        return np.array_equal(mine, theirs)

    @classmethod
    def reconciled(cls, runs: Sequence[RunTable], options: Options) -> list[RunTable]:
        ranked = cls._pooled([run for run in runs if isinstance(run, RankedTable)], options)
        for name in _needed_columns(options):
            sources = [run.seen.table for run in ranked if spelled(run.seen.table.names, name)]
            if sources and not any(spelled(run.table.names, name) for run in ranked):
                raise EvalReportError(
                    f"{sources[0].origin.name} lacks some judged queries, so their {quoted(name)} is not known. Put "
                    "that column beside the judgements in --labels, or leave those queries out with --common-rows."
                )
        return [*ranked]

    @staticmethod
    def _pooled(ranked: list["RankedTable"], options: Options) -> list["RankedTable"]:
        """Joined tables share their judgements, or a run would gain by leaving out a hard query or a relevant document.

        Runs that mostly have other queries are other test sets. So is a run of a history whose judgements are newer.
        """
        if not all(run.schema.is_joined and (run.schema.document or not options.history) for run in ranked):
            return ranked
        first, *queries = ids.joint_codes([run.table.columns[0] for run in ranked])

        def is_alike(each: Array) -> bool:
            if options.history:
                return np.array_equal(each, first)
            return bool(np.isin(each, first).sum() > min(len(each), len(first)) / 2)

        pooled = [ranked[0], *(run for run, each in zip(ranked[1:], queries, strict=True) if is_alike(each))]
        judgements = [run.matched.judgements[0] for run in pooled]
        if all(each.equals(judgements[0]) for each in judgements[1:]):
            return ranked
        try:
            return [run._judged_by(judgements) if run in pooled else run for run in ranked]
        except EvalReportError:
            if options.history:
                return ranked
            raise

    def _judged_by(self, judgements: Sequence[Rows]) -> Self:
        matched = Matched(self.matched.run, judgements)
        _ = matched.lists  # which refuses judgements that disagree
        return replace(self.of(self.seen, self.schema, matched), notes=self.notes)


def _needed_columns(options: Options) -> list[str]:
    return [name for name in (*options.slice, options.weight, options.group, options.fold) if name]


def _of_queries(
    table: Table, queries: Array, count: int, schema: RankingSchema, options: Options
) -> Iterator[tuple[str, Column]]:
    """The columns that may be needed and that have one value for each query, with that value."""
    needed = set(map(name_key, _needed_columns(options)))
    shown, first = set(map(name_key, options.show)), first_rows(queries, count)
    for column in table.columns:
        name, key = column.name, name_key(column.name)
        may_stack = not schema.document and _NAMES_RUNS.fullmatch(key)
        may_describe = (AUTO in options.slice or ids.names_entities(name)) and name not in (
            schema.query,
            schema.document,
        )
        if key in shown and key not in needed:
            yield name, column.take(first)
        elif (key in needed or may_stack or may_describe) and not column.cells.is_vector:
            (codes,) = ids.joint_codes([column])
            varies = codes != codes[first][queries]
            if not varies.any():
                yield name, column.take(first)
            elif key in needed:
                problem = "differs from other rows of its query. Whole queries are scored, so each needs one value"
                raise column.refuse(varies.argmax(), problem)
            elif may_stack:
                problem = "differs within one query. Name this column with --run-column or --seed, or remove it"
                raise column.refuse(varies.argmax(), problem)
