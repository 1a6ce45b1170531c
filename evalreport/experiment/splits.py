"""Dividing each run, and the labels beside it, into training rows, validation rows and test sets."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.common.words import TEST, TRAIN, VALIDATION
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.parts import SourcePart, grouped, is_judged
from evalreport.experiment.split_column import rows_by_split
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.sources.column import Column
from evalreport.sources.table import Table

_Matching = Callable[[Table, Table, Options], list[Column] | None]


@dataclass(frozen=True)
class _Division:
    """A table for each split."""

    tables: Mapping[str, Table]
    rows: Mapping[str, Array]  # where they stood in one table, if they did

    @classmethod
    def of(cls, table: Table, rows_of: Mapping[str, Array]) -> "_Division":
        def rows_named(split: str) -> Table:
            origin = replace(table.origin, name=f"{table.origin.name} ({split} rows)")
            return replace(table.take(rows_of[split]), origin=origin)

        return cls({split: rows_named(split) for split in rows_of}, rows_of)

    @property
    def judged(self) -> str:
        return next(filter(is_judged, self.tables), VALIDATION if VALIDATION in self.tables else TRAIN)

    def applied_to(self, whole: Table, options: Options, others: Sequence["_Division"] = ()) -> dict[str, Table]:
        """Divides a table that names no splits: by query, by id, or else by row order. What is left over is test rows.

        A query that this run lacks is in the split where the others have it.
        """
        of_all = [item for division in (self, *others) for item in division.tables.items()]
        rows_of = self._by(ids.matching_queries, of_all, whole, options)
        if (rows_of := rows_of or self._by(ids.matching_ids, self.tables.items(), whole, options)) is None:
            if whole.length != sum(map(len, self.rows.values())):
                return {self.judged: whole}
            rows_of = self.rows
        return {split: whole.take(rows) for split, rows in rows_of.items() if len(rows)}

    def _by(
        self, matching: _Matching, tables: Iterable[tuple[str, Table]], whole: Table, options: Options
    ) -> Mapping[str, Array] | None:
        members: dict[str, Array] = {}
        for split, table in tables:
            if columns := matching(table, whole, options):
                of_split, of_whole = ids.joint_codes(columns)
                members[split] = members.get(split, False) | np.isin(of_whole, of_split)
        claims = np.sum(list(members.values()), axis=0)
        if not members or claims.max() > 1:  # ids that start anew in each split tell nothing
            return None
        members[self.judged] = members.get(self.judged, False) | (claims == 0)
        return {split: np.flatnonzero(member) for split, member in members.items()}


def with_splits(
    parts: Sequence[SourcePart], labels: Table | None, column: str | None, options: Options
) -> list[SourcePart]:
    """One part for each split, each with its own rows of the labels. One table's split column serves all."""
    of_labels = _Division.of(labels, rows_by_split(labels, column)) if labels else _Division({}, {})
    of_each_run = grouped(parts, lambda part: (part.owner, part.seed)).values()
    runs = parallel_map(lambda run: _own_splits(run, column), of_each_run, threads_for(parts[0].table.length))
    leading = next((each for each in (of_labels, *(division for _, division in runs)) if each.tables), None)
    if leading is None:
        return [replace(part, labels=labels) for part in parts]

    divided = []
    for run, own in runs:
        labels_of = of_labels.tables
        if labels and not labels_of:
            others = [division for _, division in runs if division is not own]
            labels_of = (own if own.tables else leading).applied_to(labels, options, others)
        for part in run:
            tables = {part.split: part.table} if part.split else leading.applied_to(part.table, options)
            divided += [
                replace(part.holding(table), split=split, labels=labels_of.get(split, labels))
                for split, table in tables.items()
                if not labels or split in labels_of or is_judged(split)  # the labels may be of test rows only
            ]
    predicted = {part.split for part in divided if is_judged(part.split)}
    unanswered = [table for split, table in of_labels.tables.items() if is_judged(split) and split not in predicted]
    if predicted and unanswered and not options.drop_missing:
        raise EvalReportError(
            f"{unanswered[0].origin.name} have no predictions. Leaving a test set out can flatter a model; "
            "--drop-missing does so."
        )
    return divided


def _own_splits(run: list[SourcePart], column: str | None) -> tuple[list[SourcePart], _Division]:
    """A column overrules a file's name."""
    divided: list[SourcePart] = []
    rows_of: dict[str, Array] = {}
    for part in run:
        rows_of = rows_by_split(part.table, column)
        tables = _Division.of(part.table, rows_of).tables
        divided += [replace(part.holding(table), split=split) for split, table in tables.items()] or [part]
    return divided, _Division({part.split: part.table for part in divided if part.split}, rows_of)


def judged_splits(splits: Sequence[str], source: str) -> list[str]:
    """The test sets, the one called `test` first; or else the validation rows."""
    tests = sorted(filter(is_judged, splits), key=lambda split: split != TEST)
    if not tests and VALIDATION not in splits:
        raise EvalReportError(
            f"{quoted(source)} holds only training rows, on which a model that memorises them wins. Add test or "
            "validation rows, or judge these with --split none."
        )
    return tests or [VALIDATION]
