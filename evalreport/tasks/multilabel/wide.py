"""A column for each label, as in `joy_true`, `joy_pred` and `joy_score`, gathered into one column of sets."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, listing, quoted
from evalreport.schema import conventions
from evalreport.schema.class_names import ClassColumns, ClassNames
from evalreport.schema.classes import usual_pair
from evalreport.schema.evidence import Evidence
from evalreport.schema.roles import FreeColumns
from evalreport.schema.values import TargetValues, is_whole, normalise
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import from_numpy, to_numpy
from evalreport.sources.table import Table
from evalreport.tasks.multilabel.sets import SetCells, empty_mask

_TRUE = "y_true true truth true_label ground_truth actual gold gt label labels target y"
_PREDICTED = "y_pred pred preds predicted prediction pred_label predicted_label y_hat"
_SCORED = "y_score y_prob y_proba pred_proba pred_prob proba prob probs probability score scores logit logits p"


def _forms(affixes: str) -> tuple[re.Pattern[str], ...]:
    longest_first = "|".join(sorted(affixes.replace("_", r"[\W_]").split(), key=len, reverse=True))
    return (
        re.compile(rf"(?is)(?P<affix>{longest_first})(?:[\W_]|(?=\d))(?P<label>.+)"),
        re.compile(rf"(?is)(?P<label>.+?)[\W_](?P<affix>{longest_first})"),
    )


_TRUE_FORMS, _PREDICTED_FORMS, _SCORED_FORMS = map(_forms, (_TRUE, _PREDICTED, _SCORED))


class Wide(NamedTuple):
    """By label. The truth's columns are in `--labels`, if that is given."""

    truth: ClassColumns
    predicted: ClassColumns
    scores: ClassColumns


def _families(names: Iterable[str], forms: Iterable[re.Pattern[str]]) -> list[ClassColumns]:
    families: dict[tuple[int, str], ClassColumns] = {}
    for place, form in enumerate(forms):
        for match in filter(None, map(form.fullmatch, names)):
            families.setdefault((place, match["affix"].lower()), {})[normalise(match["label"])] = match[0]
    return list(families.values())


def _bare(names: Iterable[str]) -> ClassColumns:
    return {normalise(name): name for name in names if conventions.name_key(name) not in conventions.ID}


def _best(families: Iterable[ClassColumns], labels: Collection[str]) -> ClassColumns:
    """The columns of these labels, from the family that has most of them, and at least two."""
    known = ({label: name for label, name in family.items() if label in labels} for family in families)
    return max((family for family in known if len(family) > 1), key=len, default={})


def outputs_for(seen: Evidence, labels: Collection[str], taken: Collection[str]) -> tuple[ClassColumns, ClassColumns]:
    """The columns of predictions and of scores that are named after these labels."""
    table, pattern = seen.table, seen.options.proba
    names = [name for name in FreeColumns.of(table, seen.options).free if name not in taken]
    predicted = _best(_families(names, _PREDICTED_FORMS), labels)
    if pattern:
        scores = _best([ClassNames(labels, {}).matching(pattern, names)], labels)
    else:
        scores = _best(_families(names, _SCORED_FORMS), labels)
    if not (predicted or scores) and seen.labels:  # as in a submission
        predicted = _best([_bare(names)], labels)
    table.prefetch({*predicted.values(), *scores.values()})
    if any(table[name].cells.has_fractions for name in predicted.values()):
        return {}, scores or predicted
    return predicted, scores


def with_kin(seen: Evidence, family: ClassColumns) -> ClassColumns:
    """With the columns that are named alike, for labels that no row has. Their false alarms must count too."""
    free = FreeColumns.of(seen.table, seen.options).free
    for alike in _families(free, (*_PREDICTED_FORMS, *_SCORED_FORMS)) if family else ():
        if family.items() <= alike.items():
            return {label: name for label, name in alike.items() if seen.table[name].cells.is_numeric} | family
    return family


def wide_columns(seen: Evidence) -> Wide | None:
    """A table that has one column of truth is read by that, whatever else it holds."""
    holder, options = seen.labels or seen.table, seen.options
    columns = FreeColumns.of(holder, options)
    if options.truth or seen.model.pred or seen.model.score or len(columns.free) < 2:
        return None
    if columns.usual(conventions.TRUTH + conventions.LOOSE_TRUTH):
        return None
    for family in sorted(_families(columns.free, _TRUE_FORMS), key=len, reverse=True):
        predicted, scores = outputs_for(seen, family, () if seen.labels else family.values())
        if (predicted or scores) and 2 * len(_flags_among(holder, family)) > len(family):
            return Wide(family, predicted, scores)
    # A bare name counts only beside an output of that name, since features are bare too.
    bare = _bare(columns.free)
    predicted, scores = outputs_for(seen, bare, ())
    family = _flags_among(holder, {label: bare[label] for label in predicted or scores})
    if len(family) < 2:
        return None
    if seen.labels:  # a submission must answer every label
        refuse_partial(seen.table, predicted or scores, _flags_among(holder, bare))
    return Wide(family, *outputs_for(seen, family, ()))


def with_matrix_named(seen: Evidence) -> Evidence:
    """A bare matrix, as in a `.npy` file, takes its labels from the other table's columns, in their order."""
    if not seen.labels or seen.options.truth:
        return seen
    if (names := _names_for(seen.table, seen.labels, seen)) and len(_flags_among(seen.labels, names)) == len(names):
        return replace(seen, table=_spread(seen.table, names))
    if (names := _names_for(seen.labels, seen.table, seen)) and not TargetValues.is_one_hot(seen.labels.columns[0]):
        return replace(seen, labels=_spread(seen.labels, names))
    return seen


def _names_for(matrix: Table, named: Table, seen: Evidence) -> ClassColumns:
    if len(matrix.columns) > 1 or len(names := _bare(FreeColumns.of(named, seen.options).free)) < 2:
        return {}
    cells = matrix.columns[0].cells
    if not pa.types.is_fixed_size_list(cells.data.type) or cells.data.type.list_size != len(names):
        return {}
    return dict(sorted(names.items(), key=lambda item: int(item[0]))) if all(map(is_whole, names)) else names


def _spread(matrix: Table, names: ClassColumns) -> Table:
    (column,) = matrix.columns
    loads = (partial(from_numpy, numbers) for numbers in column.cells.vectors)
    cells = (Cells(name, matrix.origin, load) for name, load in zip(names.values(), loads, strict=True))
    return replace(matrix, columns=[Column(each, column.rows) for each in cells])


def _flags_among(table: Table, family: ClassColumns) -> ClassColumns:
    table.prefetch(set(family.values()))
    return {label: name for label, name in family.items() if _is_meant_as_flags(table[name])}


def _is_meant_as_flags(column: Column) -> bool:
    """Also with some -1 or 0.5 for "unsure": that is refused by its row, where to pass over the label would flatter."""
    if _flags(column) is not None:
        return True
    if not column.cells.is_numeric or column.cells.is_vector:
        return False
    numbers = column.numbers()
    return not (numbers > 1).any() and 2 * np.count_nonzero(np.isin(numbers, (0, 1))) > np.isfinite(numbers).sum()


def _flags(column: Column) -> Array | None:
    """For all its cells: 1 or 0, or -1 where one is missing. None unless it holds only such a pair as yes and no."""
    cells = column.cells
    if pa.types.is_integer(cells.data.type) and not cells.data.null_count:  # the usual case, and much quicker
        codes = to_numpy(cells.data)
        if 0 <= codes.min() <= codes.max() <= 1:
            return codes
    if cells.is_vector or cells.has_fractions or len(cells.encoded[1]) > 10:  # a few spellings of each
        return None
    values = TargetValues.read(Column(cells), {})
    pair = usual_pair([key for key in values.keys or () if key])
    return values.codes({label: code for code, label in enumerate(pair)}) if pair else None


def gathered(table: Table, family: ClassColumns) -> Column:
    labels, names = sorted(family), list(family.values())  # as the report orders them, which saves a copy
    columns, first = [table[family[label]] for label in labels], table[names[0]]
    mask = empty_mask(len(columns), len(first.cells.data), table.origin.name)
    missing = np.zeros(mask.shape[1], bool)
    for place, column in enumerate(columns):
        if (flags := _flags(column)) is None:
            row = _first_odd_row(column)
            raise column.refuse(row, "is neither 0 nor 1, as the cells of a label's column must be. Fix or remove it")
        mask[place] = flags == 1
        missing |= flags < 0
    name = f"{first.name} … {names[-1]}"
    return Column(SetCells(name, first.cells, labels, mask, missing, "columns"), first.rows)


def _first_odd_row(column: Column) -> int:
    rows = len(column.cells.data if column.rows is None else column.rows)
    return next((row for row in range(rows) if normalise(column.text(row)) not in ("0", "1", "")), 0)


def in_place_of(table: Table, family: ClassColumns, *columns: Column) -> Table:
    dropped = set(family.values())
    return replace(table, columns=[*(column for column in table.columns if column.name not in dropped), *columns])


def refuse_partial(table: Table, family: ClassColumns, labels: Iterable[str]) -> None:
    if family and (absent := [label for label in labels if label not in family]):
        raise EvalReportError(
            f"{table.origin.name} has columns such as {quoted(next(iter(family.values())))}, but none for "
            f"{listing(absent)}. Leaving labels out can flatter a model: add them, or remove those labels' truth. "
            "If a column is not a label, name it with --slice or --show."
        )
