"""What names the rows of each run, so that one case can be found in all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from evalreport.common.arrays import Array
from evalreport.experiment.parts import grouped
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.roles import spelled
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column

_FEWEST_TO_TELL = 10  # among fewer rows, any column may have no repeats


@dataclass(frozen=True)
class RowKeys:
    """For each run with ids: codes that do not repeat within it, and are equal for the same case in two runs."""

    codes: list[Array | None]
    columns: list[str]
    are_unique: bool = False  # the column itself does not repeat
    is_by_order: bool = False  # the ids repeat, so they can only confirm the order of the rows


def declared_codes(run_tables: Sequence[RunTable], options: Options) -> list[Array | None]:
    """Of each run's id column. A million ids of text take longer to match than to score, so it is done once."""
    declared = [ids.declared_id(run_table.table, options) for run_table in run_tables]
    codes = iter(ids.joint_codes(list(filter(None, declared))) if any(declared) else [])
    return [next(codes) if column else None for column in declared]


def row_keys(run_tables: Sequence[RunTable], id_codes: Sequence[Array | None], options: Options) -> RowKeys:
    declared = [ids.declared_id(run_table.table, options) for run_table in run_tables]
    is_settled = options.id or (all(declared) and not all(map(_counts_rows, filter(None, declared))))
    if not is_settled and len({id(run_table.table) for run_table in run_tables}) > 1:
        found = _by_other_columns(run_tables, options)
        if found:
            return found
    known = [codes for codes in id_codes if codes is not None]
    names = [declared[0].name] if declared[0] and all(declared) else []
    if _are_unique(known):
        return RowKeys(list(id_codes), names, are_unique=True)
    having = [run_table for run_table, column in zip(run_tables, declared, strict=True) if column]
    keys = iter(_made_unique(known, having, options.fold))
    return RowKeys([next(keys) if column else None for column in declared], names)


def _counts_rows(column: Column) -> bool:
    """An id that counts 0, 1, 2 or 1, 2, 3 is only the order of the rows, which other ids overrule."""
    if not column.cells.is_numeric or column.text(0) not in ("0", "1"):
        return False
    if not all(isinstance(cell, int) or str(cell).isdigit() for cell in column.cells.head):
        return False
    last = len(column.cells.data if column.rows is None else column.rows) - 1
    return all(column.text(row) == str(row + int(column.text(0))) for row in (last // 3, last // 2, last))


def _by_other_columns(run_tables: Sequence[RunTable], options: Options) -> RowKeys | None:
    taken = [column.name for run_table in run_tables for column in run_table.columns]
    taken += filter(None, (options.fold, options.run_column, options.seed, options.split, options.weight))
    shared = ids.shared_columns([run_table.table for run_table in run_tables], taken)
    named = {
        columns[0].name: ids.joint_codes(columns)
        for columns in shared
        if ids.names_cases(columns[0].name) and ids.may_be_ids(columns)
    }
    unique = {name: codes for name, codes in named.items() if _are_unique(codes)}
    # One that only counts the rows would hide what another shows.
    for name, codes in sorted(unique.items(), key=lambda item: (_are_equal(item[1]), not _overlap(item[1]))):
        return RowKeys(list(codes), [name], are_unique=True)
    for columns in _unnamed_ids(run_tables, shared):
        codes = ids.joint_codes(columns)
        if _are_unique(codes) and _overlap(codes) and _truths_agree(run_tables, codes):
            return RowKeys(list(codes), [columns[0].name])
    if indexed := _by_index(run_tables):
        return indexed
    # A column with one value in each run names the run.
    repeating = {name: codes for name, codes in named.items() if ids.names_entities(name) and any(map(np.ptp, codes))}
    if all(map(_are_equal, repeating.values())):
        return None
    together = reduce(_paired, repeating.values())
    if _are_unique(together):
        return RowKeys(list(together), list(repeating))
    keys = _paired(together, [np.arange(len(codes)) for codes in together])
    return RowKeys(list(keys), list(repeating), is_by_order=True)


def _unnamed_ids(run_tables: Sequence[RunTable], shared: list[list[Column]]) -> Iterator[list[Column]]:
    """A first column, or text that does not repeat, such as a prompt. It may align runs, but never parts them."""
    others = [columns for columns in shared if not ids.is_named_like_id(columns[0].name)]
    sources = grouped(run_tables, lambda run_table: run_table.table.preview).values()
    previews = [alike[0].table.preview() for alike in sources] if others else []
    for columns in others:
        heads = [[str(cell) for cell in preview.get(columns[0].name, ())] for preview in previews]
        is_first = all(
            run_table.table.names[0] == column.name for run_table, column in zip(run_tables, columns, strict=True)
        )
        is_distinct = all(len(set(head)) == len(head) >= _FEWEST_TO_TELL for head in heads)
        has_moved = any(head != heads[0] for head in heads) or len(set(map(len, run_tables))) > 1
        is_text = is_distinct and has_moved and not columns[0].cells.is_numeric
        if (is_first or is_text) and ids.may_be_ids(columns):
            yield columns


def _by_index(run_tables: Sequence[RunTable]) -> RowKeys | None:
    """pandas' index, saved without a name. It may have been reset, so it counts only if the truths bear it out."""
    columns = [column for run_table in run_tables for column in run_table.table.unnamed[:1]]
    if len(columns) < len(run_tables) or all(map(_counts_rows, columns)) or not ids.may_be_ids(columns):
        return None
    codes = ids.joint_codes(columns)
    if not _are_unique(codes) or _are_equal(codes) or not _are_equal(list(map(np.sort, codes))):
        return None
    return RowKeys(list(codes), [columns[0].name], are_unique=True) if _truths_agree(run_tables, codes) else None


def _truths_agree(run_tables: Sequence[RunTable], codes: Sequence[Array]) -> bool:
    """Wherever the codes do. A rank, a time or a latency can look like an id, but fails this."""
    for run_table, own in zip(run_tables[1:], codes[1:], strict=True):
        found = ids.positions(codes[0], own)
        shared = np.flatnonzero(found >= 0)
        if (
            len(shared)
            and run_tables[0].truth.take(shared).disagreement(run_table.truth.take(found[shared])) is not None
        ):
            return False
    return True


def _are_unique(codes: Sequence[Array]) -> bool:
    return all(ids.repeated(each) is None for each in codes)


def _are_equal(codes: Sequence[Array]) -> bool:
    return all(np.array_equal(each, codes[0]) for each in codes[1:])


def _overlap(codes: Sequence[Array]) -> bool:
    """Whether two runs have most of their values in common, as outputs of two models would not."""
    in_several = np.bincount(np.concatenate(codes)) > 1
    return any(in_several[each].mean() > 0.5 for each in codes)


def _made_unique(keys: list[Array], run_tables: Sequence[RunTable], fold: str | None) -> list[Array]:
    """Rows of one id are told apart by their fold, and then by their order."""
    names = [spelled(run_table.table.names, fold) if fold else None for run_table in run_tables]
    folds = [run_table.table[name] for run_table, name in zip(run_tables, names, strict=True) if name]
    if len(folds) == len(run_tables):
        keys = _paired(keys, ids.joint_codes(folds))
    return _paired(keys, [_occurrences(codes) for codes in keys])


def _paired(first: list[Array], second: list[Array]) -> list[Array]:
    codes = ids.pair_codes(np.concatenate(first), np.concatenate(second))
    return np.split(codes, np.cumsum([len(part) for part in first])[:-1])


def _occurrences(codes: Array) -> Array:
    order = np.argsort(codes, kind="stable")
    occurrences = np.empty(len(codes), np.int64)
    occurrences[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return occurrences
