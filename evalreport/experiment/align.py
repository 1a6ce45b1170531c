"""Which runs are on the same rows, put in the same order."""

from dataclasses import dataclass

import numpy as np

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.entries import Entry
from evalreport.schema.roles import spelled
from evalreport.sources.column import Column


@dataclass(frozen=True)
class Aligned:
    entries: list[Entry]
    cohorts: list[int]  # for each entry, the index of the first one on its rows
    note: str | None

    def members(self) -> dict[int, list[int]]:
        """The indices of the entries on each set of rows, by that of the first."""
        return {
            head: [at for at, each in enumerate(self.cohorts) if each == head] for head in dict.fromkeys(self.cohorts)
        }


def align(entries: list[Entry], options: Options) -> Aligned:
    id_columns = _id_columns(entries, options)
    keys = _row_keys(entries, id_columns, options)
    # Each run was joined to the labels on its own, and may have lost other ids there.
    has_lost_ids = options.drop_missing and all(id_columns) and any(entry.without_prediction for entry in entries)
    if (options.common_rows or has_lost_ids) and len(entries) > 1:
        entries, keys = _common_rows(entries, keys)

    entries, cohorts = list(entries), []
    for index, (entry, key) in enumerate(zip(entries, keys, strict=True)):
        cohorts.append(index)
        for head in dict.fromkeys(cohorts[:index]):
            if matched := _in_order_of(entries[head], keys[head], entry, key):
                entries[index], cohorts[index] = matched, head
                break
    how = f"by {quoted(id_columns[0].name)}" if id_columns[0] and all(id_columns) else "by row order"
    note = f"Runs are aligned {how}." if len(set(cohorts)) < len(entries) else None
    return Aligned(entries, cohorts, note)


def _id_columns(entries: list[Entry], options: Options) -> list[Column | None]:
    tables = [entry.table for entry in entries]
    if len({id(table) for table in tables}) > 1:
        taken = [column.name for entry in entries for column in entry.columns]
        if shared := ids.ids_of_runs(tables, options, taken):
            return list(shared)
    return [ids.declared_id(table, options) for table in tables]


def _row_keys(entries: list[Entry], id_columns: list[Column | None], options: Options) -> list[Array | None]:
    """For runs with ids: codes that do not repeat within a run, and are equal for the same row of two runs."""
    having = [index for index, column in enumerate(id_columns) if column]
    columns = [column for column in id_columns if column]
    keys = ids.joint_codes(columns) if columns else []
    repeats = False
    for index, column, codes in zip(having, columns, keys, strict=True):
        if (row := ids.repeated(codes)) is None:
            continue
        repeats, truth = True, entries[index].truth
        if not (options.group or options.fold or options.run_column):
            raise column.refuse(
                row,
                "is repeated. If its rows belong together, say how with --group, --fold or --run-column; if another "
                "column names the rows, use --id",
            )
        if (row := truth.disagreement(truth.take(ids.positions(codes, codes)))) is not None:
            raise column.refuse(
                row,
                f"has two different truths. If it names groups of rows, use --group {column.name}; if it starts anew "
                "in each fold, rename or remove it",
            )
    if repeats:
        keys = _told_apart(keys, [entries[index] for index in having], options.fold)
    by_index = dict(zip(having, keys, strict=True))
    return [by_index.get(index) for index in range(len(entries))]


def _told_apart(keys: list[Array], entries: list[Entry], fold: str | None) -> list[Array]:
    """Rows of one id are told apart by their fold, and then by their order."""
    names = [spelled(entry.table.names, fold) if fold else None for entry in entries]
    folds = [entry.table[name] for entry, name in zip(entries, names, strict=True) if name]
    if len(folds) == len(entries):
        keys = _paired(keys, ids.joint_codes(folds))
    return _paired(keys, [_occurrences(codes) for codes in keys])


def _paired(first: list[Array], second: list[Array]) -> list[Array]:
    left, right = np.concatenate(first).astype(np.int64), np.concatenate(second)
    codes = np.unique(left * (int(right.max()) + 1) + right, return_inverse=True)[1]
    return np.split(codes, np.cumsum([len(part) for part in first])[:-1])


def _occurrences(codes: Array) -> Array:
    order = np.argsort(codes, kind="stable")
    occurrences = np.empty(len(codes), np.int64)
    occurrences[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return occurrences


def _common_rows(entries: list[Entry], keys: list[Array | None]) -> tuple[list[Entry], list[Array | None]]:
    known = [key for key in keys if key is not None]
    if len(known) < len(keys):
        without = next(entry for entry, key in zip(entries, keys, strict=True) if key is None)
        raise EvalReportError(f"{without.table.origin.name} has no id column, which --common-rows needs. Use --id.")
    is_common = np.bincount(np.concatenate(known)) == len(known)
    if not is_common.any():
        raise EvalReportError("No id occurs in every run, so --common-rows leaves nothing. Check --id.")
    kept = [np.flatnonzero(is_common[key]) for key in known]
    trimmed = [entry.answering(rows) for entry, rows in zip(entries, kept, strict=True)]
    return trimmed, [key[rows] for key, rows in zip(known, kept, strict=True)]


def _in_order_of(head: Entry, head_key: Array | None, entry: Entry, key: Array | None) -> Entry | None:
    if head_key is None or key is None:
        return entry if len(head) == len(entry) and head.truth.disagreement(entry.truth) is None else None
    mine, is_same_rows = head.truth, len(head) == len(entry)
    if not np.array_equal(head_key, key):
        found = ids.positions(head_key, key)
        if not (found >= 0).any():
            return None
        if not (found >= 0).all():
            mine, is_same_rows = mine.take(np.flatnonzero(found >= 0)), False
        entry = entry.take(found[found >= 0])
    if (row := mine.disagreement(entry.truth)) is not None:
        raise entry.truth.column.refuse(
            row,
            f"differs from {quoted(mine.column.text(row))}, the truth of the same id in "
            f"{mine.column.place(row)}. One id cannot have two truths: check the test sets, or --id",
        )
    return entry if is_same_rows else None
