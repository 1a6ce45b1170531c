"""Which columns join predictions to `--labels`.

No truth can show that row order is the wrong way to join them, so any column that could be an id counts.
"""

from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice, product

import numpy as np

from evalreport.options import OFF, Options
from evalreport.schema import ids
from evalreport.sources.column import Column
from evalreport.sources.table import Table

Pair = tuple[Column, Column]  # of the predictions, and of the labels

_TRIED = 5  # columns of each table that are paired under different names; ids stand early


def keys_for_labels(table: Table, labels: Table, options: Options, taken: Collection[str]) -> Pair | None:
    """None if the rows are to be joined by their order."""
    if options.id == OFF:
        return None
    mine, theirs = (_declared(each, options) for each in (table, labels))
    if mine and theirs and (ids.declared_id(labels, options) or _identify_rows((theirs, theirs))):
        return mine, theirs
    shared = _shared(table, labels, taken)
    names = {column.name for pair in shared for column in pair}
    table.prefetch(names)
    labels.prefetch(names)
    # Columns that are equal row by row neither change the order nor speak against it.
    telling = [pair for pair in shared if _is_named_like_id(pair[0]) or not _are_equal(pair)]
    named = _pairs(table, labels, _is_named_like_id)
    leading = {column for each in (table, labels) for column in each.columns[:_TRIED] if column.name not in taken}
    of_text = _pairs(table, labels, lambda column: column in leading and _is_unique_text(column))
    for pair in chain(telling, named, of_text):
        if _identify_rows(pair, may_repeat=_is_named_like_id(pair[1])):
            return pair
    if table.length == labels.length:
        for pair in telling:
            _refuse_other_order(*pair)
    return _indexes(table, labels)


def shared_key(table: Table, labels: Table) -> Pair | None:
    """A column of both that plainly names the rows, and so is not the truth."""
    plain = (pair for pair in _shared(table, labels, ()) if _is_named_like_id(pair[1]) or pair[1] is labels.columns[0])
    return next(filter(_identify_rows, plain), None)


def _declared(table: Table, options: Options) -> Column | None:
    name = ids.declared_name(table, options)
    return table[name] if name else None


def _shared(table: Table, labels: Table, taken: Collection[str]) -> list[Pair]:
    return [(mine, theirs) for mine, theirs in ids.shared_columns([table, labels], taken)]


def _pairs(table: Table, labels: Table, is_fit: Callable[[Column], bool]) -> Iterator[Pair]:
    yield from product(islice(filter(is_fit, table.columns), _TRIED), islice(filter(is_fit, labels.columns), _TRIED))


def _is_named_like_id(column: Column) -> bool:
    return ids.ends_like_id(column.name)


def _is_unique_text(column: Column) -> bool:
    """Such as file names. Numbers under different names may be anything."""
    cells = column.cells
    if cells.is_numeric or cells.is_vector or len(set(cells.head)) < len(cells.head):  # which spares a pass over all
        return False
    return len(cells.encoded[1]) == len(cells.data) >= 10


def _are_equal(pair: Pair) -> bool:
    mine, theirs = pair
    return mine.rows is None and theirs.rows is None and bool(mine.cells.stored.equals(theirs.cells.stored))


def _identify_rows(pair: Pair, may_repeat: bool = False) -> bool:
    """Whether they have values in common, and no repeats. Among the predictions, they `may_repeat`."""
    if not ids.may_be_ids(pair):
        return False
    mine, theirs = ids.joint_codes(pair)
    are_unique = ids.repeated(theirs) is None and (may_repeat or ids.repeated(mine) is None)
    return are_unique and bool(np.isin(theirs, mine).any())


def _refuse_other_order(first: Column, second: Column) -> None:
    """A column of both tables that holds the same values in another order, or other ids, shows that rows differ."""
    if first.cells.is_vector or second.cells.is_vector:
        return
    mine, theirs = ids.joint_codes([first, second])
    differs = mine != theirs
    if differs.any() and (_is_named_like_id(first) or np.array_equal(np.sort(mine), np.sort(theirs))):
        raise first.refuse(
            differs.argmax(),
            f"differs from that row of {second.cells.origin.name}, so the two cannot be joined by row order. Give "
            "both the same order, or name a column that tells the rows apart with --id. If their rows do stand in one "
            "order, add --id none",
        )


def _indexes(table: Table, labels: Table) -> Pair | None:
    """The nameless indexes that pandas and R write. One that only counts the rows may have been made afresh."""
    if not table.unnamed or not labels.unnamed or not _identify_rows(pair := (table.unnamed[0], labels.unnamed[0])):
        return None
    mine_counts, theirs_counts = map(_counts_rows, pair)
    if not mine_counts and (not theirs_counts or table.length < labels.length):
        return pair
    if table.length == labels.length:
        _refuse_other_order(*pair)
    return None


def _counts_rows(column: Column) -> bool:
    return column.cells.is_numeric and column.numbers()[0] in (0, 1) and bool((np.diff(column.numbers()) == 1).all())
