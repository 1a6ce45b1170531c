"""The column that says which split a row is in: finding it, and reading it."""

import re
from collections.abc import Sequence

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.common.words import SPLIT_WORD, TEST, TRAIN, VALIDATION
from evalreport.experiment.split_names import split_meant, split_named
from evalreport.options import OFF, Options
from evalreport.schema.categories import MISSING, Categories, categories_of
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import no_such_column, spelled
from evalreport.sources.column import Column
from evalreport.sources.table import Table

_COLUMN = re.compile(r"(data|dataset|ml)?(split|set|subset|partition|phase)(name|type)?|dataset")
_FLAG = re.compile(r"i[sn](?P<word>train|training|val|validation|test|holdout)(set)?")
_MOST_SPLITS_BY_WORDS = 8  # values of a column that is a split by its words alone; among more, these are just words
_YES, _NO = {"1", "true", "yes", "t", "y"}, {"0", "false", "no", "f", "n"}


def split_column(tables: Sequence[Table], options: Options) -> str | None:
    """The one that `--split` names, or else the first that says so by its name and its words, or by its words alone."""
    if options.split:
        if options.split != OFF and not any(spelled(table.names, options.split) for table in tables):
            raise no_such_column(tables[0], options.split, "--split")
        return None if options.split == OFF else options.split
    roles = (options.truth, options.id, options.group, options.fold, options.run_column, options.seed, *options.pred)
    taken = {name_key(name) for name in roles if name}
    for table in tables:
        free = [name for name in table.names if name_key(name) not in taken]
        for name in free:
            if _FLAG.fullmatch(name_key(name)) and _as_flag(table[name]) is not None:
                return name
            if _COLUMN.fullmatch(name_key(name)) and _speaks_of_splits(_distinct_values(table[name])):
                return name
        for name, cells in table.preview().items():
            if name in free and _may_name_splits(cells) and _are_splits(_distinct_values(table[name])):
                return name
    return None


def _may_name_splits(first_cells: Sequence[object]) -> bool:
    """Spares reading the whole of every column of text."""
    distinct = {cell for cell in first_cells if isinstance(cell, str)}
    return len(distinct) <= _MOST_SPLITS_BY_WORDS and any(len(cell) < 40 and split_meant(cell) for cell in distinct)


def _are_splits(values: list[str]) -> bool:
    """`train`, `test` and `abroad` are; `train`, `bus` and `car` are not."""
    meanings = set(map(split_meant, values))
    return len(values) <= _MOST_SPLITS_BY_WORDS and TRAIN in meanings and bool(meanings & {VALIDATION, TEST})


def _speaks_of_splits(values: list[str]) -> bool:
    return any(split_meant(value) or (len(values) > 1 and SPLIT_WORD.search(value)) for value in values)


def _distinct_values(column: Column) -> list[str]:
    if column.cells.is_vector or len(distinct := column.cells.encoded[1]) > limits.FOLDS:
        return []
    return list(map(str, distinct.to_pylist()))


def _as_flag(column: Column) -> Array | None:
    if column.cells.is_vector or len(column.cells.encoded[1]) > len(_YES | _NO):
        return None
    values = categories_of(column, limits.FOLDS, "splits")
    words = [name.casefold() for name in values.names]
    return np.array([word in _YES for word in words])[values.codes] if set(words) <= _YES | _NO else None


def _flagged(table: Table, name: str) -> Categories | None:
    """By `is_train`, and whichever of `is_val` and `is_test` stand beside it."""
    words = {each: found["word"] for each in table.names if (found := _FLAG.fullmatch(name_key(each)))}
    words.setdefault(name, name_key(name).removeprefix("is"))  # such as `is_valid`, which counts only when named
    flags = {
        split: flag
        for each, word in words.items()
        if (split := split_meant(word)) and (flag := _as_flag(table[each])) is not None
    }
    if split_meant(words[name]) not in flags:
        return None
    splits = [TRAIN, VALIDATION, TEST]
    rest = TEST if TRAIN in flags else TRAIN
    return Categories(splits, np.select(list(flags.values()), list(map(splits.index, flags)), splits.index(rest)))


def split_columns(table: Table, column: str | None) -> list[str]:
    """Those that `rows_by_split` reads, this one first."""
    name = spelled(table.names, column) if column else None
    flags = [each for each in table.names if name and _FLAG.fullmatch(name_key(each))]
    return list(dict.fromkeys([name, *flags])) if name else []


def rows_by_split(table: Table, column: str | None) -> dict[str, Array]:
    """In the order of first appearance; empty if the table lacks the column."""
    if column is None or (name := spelled(table.names, column)) is None:
        return {}
    values = _flagged(table, name) or categories_of(table[name], limits.FOLDS, "splits")
    rows_of = values.renamed(list(map(split_named, values.names))).rows()
    if MISSING in rows_of:
        raise table[name].refuse(rows_of[MISSING][0], "names no split. Fill it in, or pool all rows with --split none")
    return dict(sorted(rows_of.items(), key=lambda item: item[1][0]))
