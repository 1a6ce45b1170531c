"""The first pass. It picks the pilot: few enough rows to read in memory, which read just as the whole table would.

Beside a random sample it holds a witness for all that a reading can turn on: the extremes, the gaps and the distinct
values of every column. So a stray class in the last partition meets the same check, and message, as in memory.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.engines.engine import HEAD_ROWS, Batch, Columns, Engine, UnsupportedError
from evalreport.engines.hashing import cell_hashes, mixed
from evalreport.engines.merged.rows import BUCKETS, buckets_of, signs_of
from evalreport.engines.merged.sums import Sums
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.stacked import names_runs
from evalreport.options import Options
from evalreport.schema.conventions import name_key
from evalreport.schema.ids import is_named_like_id, names_entities
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.numbers import from_numpy, to_numpy
from evalreport.sources.origin import Origin

SAMPLED_ROWS = 2**17  # they place a grid's levels well even for a class of one row in a thousand
SAMPLED_BYTES = 2**25
MOST_VALUES = limits.CLASSES  # of a column that gets a witness for each: no role takes more
_MOST_FRACTIONS = limits.FOLDS  # likewise, of numbers with fractions; more are scores or measurements
_ID_SHARE = 8  # each further id samples this many times fewer rows, by its own values, to show whether they repeat
_GAPS = 10_000  # of each column; a refusal counts them
_START_OF_BLOCK = 40  # rows that show whether two values of a column such as `model` are on the same cases
_MOST_GROWTH = 32  # of a pilot, when each of its ids brings all its rows


class Pilot(NamedTuple):
    cells: pa.Table
    places: Array
    rows: int  # of the whole table
    crowding: Mapping[str, float] = {}  # by column that names entities: the sum of the squares of their rows

    def take(self, rows: Array) -> "Pilot":
        return self._replace(cells=self.cells.take(rows), places=self.places[rows])


class Key(NamedTuple):
    """The column that names the rows in every table. Rows are sampled by it, so that all pilots hold the same cases."""

    columns: Mapping[int, str]  # by table
    as_text: bool
    is_query: bool = False

    def hashes(self, table: int, cells: pa.Table) -> Array:
        return cell_hashes(_cells(cells, self.columns[table]).data, self.as_text)


@dataclass(frozen=True)
class _Kept:
    """Of tables that are read side by side."""

    batch: Batch
    rows: int
    varied: frozenset[tuple[int, str]] = frozenset()  # the columns with too many values to keep one of each


@dataclass(frozen=True)
class Survey:
    key: Key | None
    sliced: Collection[str]  # by `name_key`, as is the next
    group: str
    size: int
    most_values: int

    def __call__(self, batch: Batch, sums: Sums) -> None:
        name = tuple(batch.tables)
        varied = sums[name].varied if name in sums else frozenset()
        sums.add(name, self._thinned(_Kept(batch, len(batch.places), varied)), self._joined)
        for table, cells in batch.tables.items():
            if len(entities := list(filter(names_entities, cells.column_names))) > 1:
                for column in entities:
                    _add_crowding(Column(_cells(cells, column)), batch.places, sums.part(table))

    def _joined(self, first: _Kept, second: _Kept) -> _Kept:
        places = np.concatenate([first.batch.places, second.batch.places])
        tables = {at: pa.concat_tables([cells, second.batch.tables[at]]) for at, cells in first.batch.tables.items()}
        joined = _taken(Batch(tables, places), np.argsort(places, kind="stable"))
        return self._thinned(_Kept(joined, first.rows + second.rows, first.varied | second.varied))

    def _thinned(self, kept: _Kept) -> _Kept:
        """What this keeps of two batches' rows is among what it keeps of each, so the pilot ignores partitions."""
        batch, varied = kept.batch, set(kept.varied)
        is_kept = batch.places < HEAD_ROWS
        if self.key is None:
            is_kept[_smallest(mixed(batch.places), self.size)] = True
        for table, cells in batch.tables.items():
            if self.key:
                is_kept[_smallest(self.key.hashes(table, cells), self.size)] = True
            for name in cells.column_names:
                try:
                    for rows in self._witnesses(table, _cells(cells, name), varied):
                        is_kept[rows] = True
                except EvalReportError:  # the column may have no role; if it has one, reading it says what is wrong
                    continue
        return _Kept(_taken(batch, np.flatnonzero(is_kept)), kept.rows, frozenset(varied))

    def _witnesses(self, table: int, cells: Cells, varied: set[tuple[int, str]]) -> Iterator[Array]:
        if cells.is_vector:
            vectors = cells.vectors
            yield from _extremes(vectors.min(axis=0), vectors.max(axis=0), vectors.sum(axis=0))
            return
        yield np.flatnonzero(to_numpy(cells.data.is_null()))[:_GAPS]
        if cells.is_numeric:
            yield from _extremes(cells.numbers)
            yield np.flatnonzero(np.floor(cells.numbers) < cells.numbers)[:1]
        if (table, cells.name) not in varied:
            codes = self._codes(cells)
            if codes is None:
                varied.add((table, cells.name))
            else:
                yield _first_of_each(codes, _START_OF_BLOCK if names_runs(cells.name) else 1)
        is_key = self.key and cells.name == self.key.columns[table]
        is_id = is_named_like_id(cells.name) or names_entities(cells.name) or name_key(cells.name) == self.group
        if (table, cells.name) in varied and is_id and not is_key:
            yield _smallest(cell_hashes(cells.data), self.size // _ID_SHARE)

    def _codes(self, cells: Cells) -> Array | None:
        """In the order of first appearance. None if there are more values than any role can take."""
        if name_key(cells.name) in self.sliced and cells.dates is not None:
            return to_numpy(pc.dictionary_encode(from_numpy(cells.dates.view(np.int64))).indices)
        most = min(self.most_values, _MOST_FRACTIONS) if cells.has_fractions else self.most_values
        if len(pc.unique(cells.data.slice(0, 2 * most))) > most:
            return None
        codes, distinct = cells.encoded
        return codes if len(distinct) <= most else None


def _cells(table: pa.Table, name: str) -> Cells:
    return Cells(name, Origin(""), lambda: table[name])


def _add_crowding(column: Column, places: Array, sums: Sums) -> None:
    if not column.cells.is_vector:
        hashes = np.where(column.missing(), ~mixed(places), cell_hashes(column.cells.data))
        sums.tally(column.name, buckets_of(hashes), BUCKETS, signs_of(hashes))


def _taken(batch: Batch, rows: Array) -> Batch:
    return Batch({table: cells.take(rows) for table, cells in batch.tables.items()}, batch.places[rows])


def _smallest(hashes: Array, count: int) -> Array:
    """Of equal ones, the first."""
    if len(hashes) <= count:
        return np.arange(len(hashes))
    cut = np.partition(hashes, count - 1)[count - 1]
    return np.concatenate([np.flatnonzero(hashes < cut), np.flatnonzero(hashes == cut)[:count]])[:count]


def _extremes(*columns: Array) -> Iterator[Array]:
    for numbers in columns:
        is_finite = np.isfinite(numbers)
        if is_finite.all():
            yield np.array([numbers.argmin(), numbers.argmax()])
            continue
        yield np.flatnonzero(~is_finite)[:_GAPS]
        yield np.array([np.where(is_finite, numbers, np.inf).argmin(), np.where(is_finite, numbers, -np.inf).argmax()])


def _first_of_each(codes: Array, count: int) -> Array:
    if count == 1 or codes.max() > limits.RUNS:
        return np.searchsorted(np.maximum.accumulate(codes), np.arange(int(codes.max()) + 1, dtype=codes.dtype))
    order = np.argsort(codes, kind="stable")
    return order[np.arange(len(codes)) - np.searchsorted(codes[order], codes[order]) < count]


def surveyed(engine: Engine, columns: Columns, key: Key | None, options: Options) -> list[Pilot]:
    widest = max(engine.row_bytes({table: names}) for table, names in columns.items())
    size = min(SAMPLED_ROWS, max(int(SAMPLED_BYTES / widest), _ID_SHARE))
    sums = engine.total(
        Survey(key, set(map(name_key, options.slice)), name_key(options.group or ""), size, MOST_VALUES),
        columns,
        "Sampling",
    )
    pilots = {}
    for tables in engine.side_by_side(columns):
        if tuple(tables) not in sums:
            raise EvalReportError(f"{engine.tables[tables[0]].title} had rows a moment ago, but now has none.")
        kept: _Kept = sums[tuple(tables)]
        for table, cells in kept.batch.tables.items():
            signed = sums.part(table)
            crowding = {name.strip(): float(np.square(signed[name]).sum()) for name in columns[table] if name in signed}
            pilots[table] = Pilot(cells, engine.row_numbers(table, kept.batch.places), kept.rows, crowding)
    if key and key.is_query:
        return [_whole_queries(pilots[table], key.hashes(table, pilots[table].cells), size) for table in columns]
    return [pilots[table] for table in columns]


def _whole_queries(pilot: Pilot, hashes: Array, size: int) -> Pilot:
    """Without the witnesses, which are single rows of other queries, and without the query that the sample cuts."""
    if len(hashes) == pilot.rows:
        return pilot
    is_whole = hashes < hashes[_smallest(hashes, size)].max()
    return pilot.take(np.flatnonzero(is_whole)) if is_whole.any() else pilot


def completed(engine: Engine, pilots: Sequence[Pilot], key: Key | None) -> list[Pilot]:
    """Every row, of any table, whose case some pilot holds. Otherwise runs would seem to be on other rows."""
    held = [key.hashes(table, pilot.cells) if key else mixed(pilot.places) for table, pilot in enumerate(pilots)]
    wanted = from_numpy(np.unique(np.concatenate(held)).view(np.int64))
    columns = {table: pilot.cells.column_names for table, pilot in enumerate(pilots)}
    sums = engine.total(partial(_fetch, key, wanted), columns, "Matching")
    found = [sums[table].take(np.argsort(sums[table].places)) for table in columns]
    return [pilot._replace(cells=each.cells, places=each.places) for pilot, each in zip(pilots, found, strict=True)]


def _fetch(key: Key | None, wanted: pa.Array, batch: Batch, sums: Sums) -> None:
    def joined(first: Pilot, second: Pilot) -> Pilot:
        if key and len(first.places) > _MOST_GROWTH * SAMPLED_ROWS:
            name = quoted(next(iter(key.columns.values())))
            raise UnsupportedError(
                f"Too many rows share each {name} to match the runs by it", "Name each row with --id"
            )
        return Pilot(pa.concat_tables([first.cells, second.cells]), np.append(first.places, second.places), 0)

    for table, cells in batch.tables.items():
        hashes = key.hashes(table, cells) if key else mixed(batch.places)
        rows = np.flatnonzero(to_numpy(pc.is_in(from_numpy(hashes.view(np.int64)), wanted)))
        sums.add(table, Pilot(cells, batch.places, 0).take(rows), joined)
