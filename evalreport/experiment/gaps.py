"""Rows that cannot be scored, left out of every run that shares them."""

from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError
from evalreport.experiment.align import Aligned
from evalreport.experiment.cohorts import weights_of
from evalreport.schema.entries import Entry
from evalreport.sources.column import Column


def without_weightless(aligned: Aligned, weight: str | None) -> Aligned:
    """A row of weight 0 counts for nothing, and would only make classes and levels that are empty."""
    if weight is None:
        return aligned
    entries = list(aligned.entries)
    for members in aligned.members().values():
        weights = weights_of([entries[index] for index in members], weight)
        if weights.all():
            continue
        note = f"Left out {np.count_nonzero(weights == 0):,} rows of weight 0."
        for index in members:
            entries[index] = replace(entries[index].take(np.flatnonzero(weights)), notes=(*entries[index].notes, note))
    return replace(aligned, entries=entries)


def without_missing(aligned: Aligned, drop: bool) -> Aligned:
    entries = list(aligned.entries)
    gaps = parallel_map(_gaps, entries, threads_for(len(entries[0])))
    for found in gaps:
        if found and not drop:
            column, missing = found[0]
            raise column.refuse(
                missing.argmax(),
                f"is not a usable prediction ({missing.sum():,} in all). Leaving rows out can flatter a model; "
                "--drop-missing drops them from every run",
            )
    for head, members in aligned.members().items():
        if masks := [missing for index in members for _, missing in gaps[index]]:
            kept = np.flatnonzero(~reduce(np.logical_or, masks))
            if not len(kept):
                raise EvalReportError(f"{entries[head].table.origin.name}: no row has a prediction from every run.")
            for index in members:
                entries[index] = entries[index].answering(kept)
    return replace(aligned, entries=entries)


def _gaps(entry: Entry) -> list[tuple[Column, Array]]:
    gaps: list[tuple[Column, Any]] = []
    if entry.predicted and entry.predicted.missing is not None:
        gaps.append((entry.predicted.column, entry.predicted.missing))
    for column in entry.score_columns:
        finite = np.isfinite(column.vectors() if column is entry.vector else column.numbers()[None]).all(axis=0)
        if not finite.all():
            gaps.append((column, ~finite))
    return gaps
