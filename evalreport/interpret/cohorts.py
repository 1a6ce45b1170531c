"""What the columns beside the predictions say of the rows: weights, groups, folds, slices and ids."""

from collections.abc import Collection
from functools import partial

import numpy as np

from evalreport import limits
from evalreport.errors import EvalReportError
from evalreport.interpret import ids
from evalreport.interpret.categories import SHOWN_SLICES, categories_of, dense_codes, slices_of
from evalreport.interpret.dataset import Cohort
from evalreport.interpret.entries import Entry
from evalreport.interpret.roles import named_columns
from evalreport.interpret.side_columns import agreed_column
from evalreport.options import Options
from evalreport.rows import Array, Sample
from evalreport.sources.column import Column
from evalreport.sources.numbers import is_missing, looks_numeric


def weights_in(column: Column) -> Array:
    weights = column.numbers().astype(float, copy=False)
    unusable = ~((weights >= 0) & np.isfinite(weights))
    if unusable.any() or not weights.any():
        raise column.refuse(unusable.argmax(), "is not a usable weight. --weight needs numbers from 0, not all 0")
    return weights


def weights_of(entries: list[Entry], name: str) -> Array:
    return weights_in(agreed_column(entries, name, "--weight"))


def cohort_of(entries: list[Entry], truth: Array, class_count: int, gated: Collection[str], options: Options) -> Cohort:
    """`gated` are the columns whose every slice a rule judges, so that none may be pooled."""
    column = partial(agreed_column, entries)
    if len(options.slice) > limits.SLICE_COLUMNS:
        raise EvalReportError(f"{len(options.slice)} columns to --slice; the limit is {limits.SLICE_COLUMNS}.")
    id_column = next(filter(None, (ids.declared_id(entry.table, options) for entry in entries)), None)
    groups = None
    if options.group:
        groups = _groups(column(options.group, "--group"))
    elif id_column and (options.fold or options.run_column):
        groups = _groups(id_column)
    if groups is not None and groups.max() + 1 == len(groups):
        groups = None
    weights = weights_of(entries, options.weight) if options.weight else None
    return Cohort(
        Sample(truth, class_count, weights, groups),
        {name: slices_of(column(name, "--slice"), None if name in gated else SHOWN_SLICES) for name in options.slice},
        categories_of(column(options.fold, "--fold"), limits.FOLDS, "folds") if options.fold else None,
        id_column,
    )


def _groups(column: Column) -> Array:
    """A row without a group stands alone."""
    (codes,) = ids.joint_codes([column])
    if len(alone := np.flatnonzero(column.gaps())):
        codes = codes.astype(np.int64)
        codes[alone] = codes.max() + 1 + np.arange(len(alone))
    return dense_codes(codes)


def sliceable(entry: Entry, options: Options) -> list[str]:
    """Unused columns of text whose first rows show a few values, each several times."""
    used = {*named_columns(options), *(column.name for column in entry.columns)}
    found = []
    for name, cells in entry.table.preview().items():
        if name and name not in used and all(isinstance(cell, str | None) for cell in cells):
            distinct = {cell for cell in cells if cell and not is_missing(cell)}
            if 2 <= len(distinct) <= min(30, len(cells) // 5) and not all(map(looks_numeric, distinct)):
                found.append(name)
    return found[:6]
