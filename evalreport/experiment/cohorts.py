"""What the columns beside the predictions say of the rows: weights, amounts, groups, folds and slices."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.experiment.experiment import Cohort
from evalreport.experiment.groups import grouping_of
from evalreport.experiment.parts import PlacedRun
from evalreport.experiment.side_columns import agreed_column
from evalreport.experiment.slicing import searchable, slices_by_column
from evalreport.options import Options
from evalreport.schema.categories import categories_of
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column
from evalreport.stats.rows import Sample


def weights_in(column: Column) -> Array:
    weights = column.numbers().astype(float, copy=False)
    unusable = ~((weights >= 0) & np.isfinite(weights))
    if unusable.any() or not weights.any():
        raise column.refuse(unusable.argmax(), "is not a usable weight. --weight needs numbers from 0, not all 0")
    return weights


def weights_of(run_tables: Sequence[RunTable], name: str) -> Array:
    return weights_in(agreed_column(run_tables, name, "--weight"))


def _amounts_of(run_tables: Sequence[RunTable], name: str) -> Array:
    column = agreed_column(run_tables, name, "the cost of each row")
    amounts = column.numbers().astype(float, copy=False)
    if (unusable := ~((amounts >= 0) & np.isfinite(amounts))).any():
        raise column.refuse(unusable.argmax(), "is not a usable cost. Every row needs a number from 0")
    return amounts


def cohort_of(runs: Sequence[PlacedRun], sample: Sample, amounts: Collection[str], options: Options) -> Cohort:
    """Without slices or folds, which only the judged rows have."""
    run_tables = [run.run_table for run in runs]
    grouping = grouping_of(run_tables, runs[0].unique_ids, options)
    sample = replace(
        sample,
        weights=weights_of(run_tables, options.weight) if options.weight else None,
        groups=grouping.codes,
        amounts={name: _amounts_of(run_tables, name) for name in amounts},
    )
    return Cohort(sample, {}, None, group_column=grouping.column, duplicate_rows=grouping.duplicates)


def with_slices_and_folds(
    cohort: Cohort, run_tables: Sequence[RunTable], gated: Collection[str], options: Options
) -> Cohort:
    slices, dated = slices_by_column(run_tables, gated, options)
    fold = agreed_column(run_tables, options.fold, "--fold") if options.fold else None
    folds = categories_of(fold, limits.FOLDS, "folds") if fold else None
    found = {name: column for name, column in searchable(run_tables, options).items() if name != cohort.group_column}
    return replace(cohort, slices=slices, dated=dated, folds=folds, searchable=found)
