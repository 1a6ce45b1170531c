"""What the columns beside the predictions say of the rows: weights, groups, folds, slices and ids."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.experiment.experiment import Cohort
from evalreport.experiment.side_columns import agreed_column
from evalreport.options import Options
from evalreport.schema import ids
from evalreport.schema.categories import SHOWN_SLICES, categories_of, dense_codes, slices_of
from evalreport.schema.entries import Entry
from evalreport.schema.roles import named_columns
from evalreport.sources.column import Column
from evalreport.sources.numbers import is_missing, looks_numeric
from evalreport.stats.rows import Sample


def weights_in(column: Column) -> Array:
    weights = column.numbers().astype(float, copy=False)
    unusable = ~((weights >= 0) & np.isfinite(weights))
    if unusable.any() or not weights.any():
        raise column.refuse(unusable.argmax(), "is not a usable weight. --weight needs numbers from 0, not all 0")
    return weights


def weights_of(entries: list[Entry], name: str) -> Array:
    return weights_in(agreed_column(entries, name, "--weight"))


def cohort_of(entries: list[Entry], sample: Sample, gated: Collection[str], options: Options) -> Cohort:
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
        replace(sample, weights=weights, groups=groups),
        {name: slices_of(column(name, "--slice"), None if name in gated else SHOWN_SLICES) for name in options.slice},
        categories_of(column(options.fold, "--fold"), limits.FOLDS, "folds") if options.fold else None,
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
