"""Reading one column as sets: lists, joined strings, or vectors of 0 and 1."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.schema.values import IGNORE_INDEX, is_whole, normalise, too_many_classes
from evalreport.sources import printed
from evalreport.sources.arrow_types import holds_numbers, holds_text, is_list
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import MISSING, NUMBER, any_fraction, looks_numeric, matches, may_hold, to_numpy
from evalreport.tasks.multilabel.separators import SEPARATORS, likeliest_separator, pieces_of, separator_of
from evalreport.tasks.multilabel.sets import Form, SetCells, empty_mask

_BRACKETED = r"(?s)\s*(?:\[.*\]|\(.*\)|\{.*\}|set\(\))\s*"
_BLANK = rf"\s*{MISSING}\s*"
# A stray repeat is a slip. With so many, the lists are sequences, such as a tag for each token.
_REPEATS_IN_SEQUENCES = 0.2
_FIRST_ROWS = 1_000  # enough to show what kind of items the lists hold
_IS_A_SEQUENCE = (
    "repeats a label, as many rows do, so it is a sequence and not a set. Entity spans are not supported: give one "
    "row for each token, with its sentence as --group"
)


def true_sets(column: Column, is_declared: bool) -> Column | None:
    """None if the cells are single values. `is_declared` says that the user named the task."""
    cells = column.cells
    if isinstance(cells, SetCells):
        return column
    if not (is_declared or _may_hold_sets(cells)):
        return None
    lists = _lists(cells)
    if lists is None:
        separator = _separator(cells) or (is_declared and likeliest_separator(_rows_by_cell(cells), ()))
        if not separator:
            _refuse_joined_sequences(cells)
        return Column(_joined(cells, separator), column.rows) if separator else None
    width = _width(lists)
    if width > 1 and (matrix := _matrix(cells, lists)):
        return Column(matrix, column.rows) if is_declared or not matrix.is_one_hot else None
    if width == 1 and not is_declared:
        return None
    found = _from_lists(cells, lists, "lists")
    are_numbers = all(map(looks_numeric, found.labels))
    if are_numbers and not is_declared and (width or not all(map(is_whole, found.labels))):  # several targets, or a box
        return None
    _refuse_sequences(found, lists)
    return Column(found, column.rows)


def predicted_sets(column: Column, labels: Collection[str]) -> Column | None:
    """In any of the forms, whichever the truth has. None if the cells are vectors of scores."""
    cells = column.cells
    if isinstance(cells, SetCells):
        return column
    lists = _lists(cells)
    if lists is None:
        return Column(_joined(cells, likeliest_separator(_rows_by_cell(cells), labels)), column.rows)
    if _width(lists) > 1:
        matrix = _matrix(cells, lists)
        # Beside many labels, `[0, 1]` on every row is a constant model's set.
        if matrix and (len(matrix.labels) > 2 or len(labels) <= 2):
            return Column(matrix, column.rows)
        if cells.is_vector and _holds_numbers(lists) and any_fraction(cells.vectors):
            return None
    return Column(_from_lists(cells, lists, "lists"), column.rows)


def _may_hold_sets(cells: Cells) -> bool:
    """Quick, since every table is asked."""
    data = cells.data
    if not holds_text(data.type):
        return is_list(data.type)
    marks = [mark.encode() for mark in (*SEPARATORS, "[", "(", "{")]
    if not may_hold(data, *marks):
        return False
    return not (cells.is_numeric and matches(data, f"{NUMBER}|{_BLANK}").all()) or _are_pairs_of_codes(cells)


def _are_pairs_of_codes(cells: Cells) -> bool:
    """`1,5` is a number, unless such cells vary at their end, always rise, and are made of codes that stand alone."""
    if not all(re.fullmatch(r"\d+(,\d+)?", cell) for cell in cells.head) or len(cells.encoded[1]) > limits.CLASSES:
        return False
    pieces = [pieces_of(cell, ",") for cell in _rows_by_cell(cells)]
    pairs, alone = [each for each in pieces if len(each) > 1], {each[0] for each in pieces if len(each) == 1}
    if not all(len(pair) == 2 and set(pair) <= alone and all(map(is_whole, pair)) for pair in pairs):
        return False
    return len({second for _, second in pairs}) > 1 and all(int(first) < int(second) for first, second in pairs)


def _text(cells: Cells) -> pa.ChunkedArray:
    return _as_text(cells.data)


def _as_text(data: pa.ChunkedArray) -> pa.ChunkedArray:
    text = data.cast(pa.large_string())
    return text.fill_null("") if text.null_count else text  # filling imports pandas


def _distinct(cells: Cells) -> tuple[Array, pa.ChunkedArray]:
    """Single labels are encoded anyway, so to look only at the distinct cells costs them next to nothing."""
    codes, distinct = cells.encoded
    return codes, _as_text(pa.chunked_array([distinct]))


def _lists(cells: Cells) -> pa.ChunkedArray | None:
    """Typed, or printed as a list, tuple or set, with or without quotes."""
    if cells.lists is not None:
        if _is_nested(cells.lists):
            raise cells.refuse(0, "is not a flat list of labels. Entity spans and boxes are not supported")
        return cells.lists
    if pa.types.is_nested(cells.data.type):
        raise cells.refuse(0, "is a record. Give a list of labels, or a column for each label")
    codes, distinct = _distinct(cells)
    is_bracketed, is_blank = (matches(distinct, pattern)[codes] for pattern in (_BRACKETED, _BLANK))
    if 2 * np.count_nonzero(is_bracketed) <= np.count_nonzero(~is_blank):
        return None
    if (stray := ~(is_bracketed | is_blank)).any():
        raise cells.refuse(int(stray.argmax()), "is not a list, as others are. Fix or remove it")
    squared = pc.replace_substring_regex(_text(cells), r"(?s)^\s*(?:set)?[\[({](.*)[\])}]\s*$", r"[\1]")
    if (lists := printed.as_lists(squared)) is not None and not _is_nested(lists):
        return lists
    if (nested := matches(squared, r"(?s)\[\s*[\[({].*")).any():
        raise cells.refuse(
            int(nested.argmax()), "is not a flat list of labels. Entity spans and boxes are not supported"
        )
    bare = pc.replace_substring_regex(squared, r"""(?s)^\[['"]?|['"]?\]$""", "")
    return pc.if_else(pa.array(is_bracketed), pc.split_pattern_regex(bare, r"""['"]?\s*,\s*['"]?"""), None)


def _is_nested(lists: pa.ChunkedArray) -> bool:
    """An item that mixes numbers and text, as a span does, has been kept as the text of a list or a record."""
    items = lists.type.value_type
    return pa.types.is_nested(items) or (
        holds_text(items) and bool(matches(pc.list_flatten(lists[:_FIRST_ROWS]), r"[\[({].*,.*[\])}]").any())
    )


def _lengths(lists: pa.ChunkedArray) -> Array:
    return to_numpy(pc.list_value_length(lists), 0)


def _width(lists: pa.ChunkedArray) -> int:
    """The length that all lists have, or 0."""
    shortest, longest = pc.min_max(pc.list_value_length(lists)).as_py().values()
    return int(shortest or 0) if shortest == longest else 0


def _holds_numbers(lists: pa.ChunkedArray) -> bool:
    items = lists.type.value_type
    return holds_numbers(items) or (holds_text(items) and bool(matches(pc.list_flatten(lists), NUMBER).any()))


def _matrix(cells: Cells, lists: pa.ChunkedArray) -> SetCells | None:
    """Of lists of one length, if all their items are 0 or 1."""
    items = pc.list_flatten(lists)
    if holds_text(items.type):
        if not matches(items, r"[01](\.0*)?|(?i:true|false)").all():
            return None
        flags = matches(items, r"[1tT].*")
    elif holds_numbers(items.type):
        numbers = to_numpy(items if not items.null_count else items.cast(pa.float64()))
        flags = numbers == 1
        if not (flags | (numbers == 0)).all():
            return None
    else:
        return None
    width, missing = _width(lists), to_numpy(lists.is_null())
    mask = empty_mask(width, len(lists), cells.origin.name)
    mask[:, ~missing if missing.any() else slice(None)] = flags.reshape(-1, width).T
    return SetCells(cells.name, cells, list(map(str, range(width))), mask, missing, "vectors")


def _rows_by_cell(cells: Cells) -> dict[str, int]:
    codes, distinct = _distinct(cells)
    return dict(zip(distinct.to_pylist(), np.bincount(codes).tolist(), strict=True))


def _separator(cells: Cells) -> str | None:
    return separator_of(_rows_by_cell(cells)) if holds_text(cells.data.type) else None


def _joined(cells: Cells, separator: str) -> SetCells:
    """An empty cell is the empty set. So is `NA` or `nan`, as R and pandas write one, unless it is joined to others."""
    text = _text(cells)
    if not matches(_distinct(cells)[1], rf"(?s)(.*\{separator})\s*NA\s*(\{separator}.*)?|\s*NA\s*\{separator}.*").any():
        text = pc.replace_substring_regex(text, f"^{_BLANK}$", "")
    return _from_lists(cells, pc.split_pattern(text, separator), "joined")


def _from_lists(cells: Cells, lists: pa.ChunkedArray, form: Form) -> SetCells:
    items = pc.dictionary_encode(pc.list_flatten(lists).combine_chunks(), null_encoding="encode")
    if len(items.dictionary) > limits.CLASSES:
        raise cells.refuse(0, too_many_classes(len(items.dictionary)))
    # An item that is nothing, or padding, goes to a last line of the mask, which is dropped.
    keys = ["" if item is None else normalise(item) for item in items.dictionary.to_pylist()]
    labels = sorted(set(keys) - {"", IGNORE_INDEX})
    positions = {label: position for position, label in enumerate(labels)}
    label_of_item = np.array([positions.get(key, len(labels)) for key in keys], int)[
        to_numpy(items.indices, dtype=np.dtype(int))
    ]
    mask = empty_mask(len(labels) + 1, len(lists), cells.origin.name)
    mask[label_of_item, np.repeat(np.arange(len(lists)), _lengths(lists))] = True
    return SetCells(cells.name, cells, labels, mask[:-1], to_numpy(lists.is_null()), form)


def _refuse_sequences(found: SetCells, lists: pa.ChunkedArray) -> None:
    lengths = _lengths(lists)
    repeats = (found.mask.sum(axis=0) < lengths) & (lengths > 1)
    if np.count_nonzero(repeats) > _REPEATS_IN_SEQUENCES * np.count_nonzero(lengths > 1):
        raise Cells(found.name, found.origin, lambda: lists).refuse(int(repeats.argmax()), _IS_A_SEQUENCE)


def _refuse_joined_sequences(cells: Cells) -> None:
    """As in `O B-PER O O`, a few tags make many cells of many lengths. The words of class names do not."""
    if not holds_text(cells.data.type):
        return
    sequences = [pieces_of(cell, " ") for cell in _rows_by_cell(cells)]
    repeats = np.array([len(set(tags)) < len(tags) for tags in sequences])
    tags, lengths = set().union(*sequences), set(map(len, sequences))
    if repeats.mean() > _REPEATS_IN_SEQUENCES and len(sequences) > len(tags) and len(lengths) > 2:
        row = int(repeats[cells.encoded[0]].argmax())
        raise cells.refuse(row, f"{_IS_A_SEQUENCE}. If each cell is one class, add --task multiclass")
