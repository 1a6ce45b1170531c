"""Tables with no id that hold each case several times, as stacked models do. Only a pass over all rows shows it.

These are the signs of `experiment/stacked.py`, as sums of hashes.
"""

from collections.abc import Iterator

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.engines.engine import HEAD_ROWS, Engine
from evalreport.engines.hashing import mixed
from evalreport.engines.merged.sums import Sums
from evalreport.engines.survey import surveyed
from evalreport.engines.tables import pilot_table
from evalreport.experiment.stacked import FEWEST_ROWS, REPETITION, is_irregular
from evalreport.options import Options
from evalreport.schema.categories import categories_of
from evalreport.schema.conventions import name_key
from evalreport.sources.column import Column

_START_OF_COPY = 2**16  # rows that are compared: enough to hold some of even a very rare class


def add_blocks(column: Column, truths: Array, sums: Sums) -> None:
    for value, rows in categories_of(column, limits.RUNS, "runs").rows().items():
        sums.add(value, np.array([len(rows), truths[rows].sum()], np.uint64))


def are_blocks_alike(sums: Sums) -> bool:
    """Every value of the column has equally many rows, and some have the same truths."""
    rows, truths = np.array(sums.values()).T
    return len(np.unique(rows)) == 1 and rows[0] >= FEWEST_ROWS and len(np.unique(truths)) < len(truths)


def _divisors(rows: int) -> list[int]:
    return [copies for copies in range(2, limits.RUNS + 1) if rows % copies == 0]


def copy_lengths(rows: int, sampled_truth: Array) -> list[int]:
    """To be tried. A list that is there six times is also there twice, so prime numbers of copies are enough."""
    head = sampled_truth[:HEAD_ROWS]
    if not is_irregular(head if np.count_nonzero(np.diff(head)) >= FEWEST_ROWS else sampled_truth):
        return []
    divisors = _divisors(rows)
    return [rows // each for each in divisors if all(each % other for other in divisors if other < each)]


def add_copies(length: int, places: Array, truths: Array, sums: Sums) -> None:
    first, last = divmod(int(places[0]), length), divmod(int(places[-1]), length)
    if first[0] < last[0] or first[1] < _START_OF_COPY:
        copy, within = np.divmod(places, length)
        rows = np.flatnonzero(within < _START_OF_COPY)
        short_hashes = mixed(within[rows].view(np.uint64) ^ truths[rows]) >> np.uint64(32)  # their sums stay exact
        sums.tally(length, copy[rows], limits.RUNS, short_hashes)


def are_copies_alike(sums: Sums) -> bool:
    return any(len(np.unique(totals[totals > 0])) == 1 < np.count_nonzero(totals) for totals in sums.values())


def columns_between_copies(engine: Engine, table: int, unused: list[str], options: Options) -> Iterator[str]:
    """Those that change only between equal stretches of the table. They take a pass of their own."""
    large = engine.tables[table]
    (pilot,) = surveyed(engine, {table: large.head.column_names}, None, options)
    sampled = pilot_table(large, pilot, set())
    for name in unused:
        if not sampled[name].cells.is_vector and not REPETITION.fullmatch(name_key(name)):
            codes = sampled[name].cells.encoded[0]
            # A value's first row is a witness, so the pilot shows exactly where each begins.
            starts = pilot.places[np.unique(codes, return_index=True)[1]]
            lengths = (pilot.rows // copies for copies in _divisors(pilot.rows))
            if len(starts) > 1 and any(_fills_copies(codes, starts, pilot.places, length) for length in lengths):
                yield name


def _fills_copies(codes: Array, starts: Array, places: Array, length: int) -> bool:
    return not (starts % length).any() and not np.diff(codes)[np.diff(places // length) == 0].any()
