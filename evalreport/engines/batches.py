"""Reading one batch of the large tables as each run's rows. Every choice was made on the pilot."""

import weakref
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.engines.engine import Batch, UnsupportedError
from evalreport.engines.hashing import cell_hashes, mixed, number_bits
from evalreport.engines.merged.questions import Address
from evalreport.engines.merged.rows import Rows
from evalreport.engines.merged.sums import Sums
from evalreport.engines.origins import Held, Origins, RunOrigin
from evalreport.engines.repeats import add_blocks, add_copies
from evalreport.engines.tables import table_of
from evalreport.errors import quoted
from evalreport.experiment.split_column import rows_by_split
from evalreport.schema.categories import Categories, categories_of
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.tasks import read_rows, reader_of
from evalreport.tasks.mistakes import RowNames


class _Read(NamedTuple):
    rows: Rows | None
    kept: Array | None  # where they stand in the batch, unless they are all of it
    left_out: tuple[int, int, int]  # without a truth, of weight 0, and without a prediction


class BatchReader:
    """It keeps what it has read, since runs share their columns and a pass asks each run many questions."""

    def __init__(self, origins: Origins, batch: Batch) -> None:
        self.origins, self.batch = origins, batch
        self.tables = {
            table: table_of(origins.titles[table], origins.stored[table], cells, batch.places, cells.column)
            for table, cells in batch.tables.items()
        }
        self._reads: dict[int, _Read] = {}
        self._hashes: dict[Held, Array] = {}
        self._codes: dict[tuple[int, int], Array] = {}
        self._parts: dict[tuple[int, int], dict[str, Array]] = {}
        self._splits: dict[Held, dict[str, Array]] = {}

    def holds(self, run: int) -> bool:
        return self.origins.runs[run].table in self.tables

    def rows(self, address: Address) -> Rows | None:
        """None if the batch has none of them."""
        rows = self._read(address.run).rows
        if rows and address.part:
            some = self._rows_by_code(address.run, address.part[0]).get(str(address.part[1]))
            rows = None if some is None else rows.take(some)
        for change in address.changes:
            rows = change(rows) if rows and len(rows.sample) else None
        return rows if rows and len(rows.sample) else None

    def left_out(self, run: int) -> tuple[int, int, int]:
        return self._read(run).left_out

    def check(self, run: int, sums: Sums, in_full: bool) -> None:
        """Sums of hashes, equal for two runs if they are on the same rows with the same truths."""
        origin, (rows, kept, left_out) = self.origins.runs[run], self._read(run)
        sums.add("left out", np.array(left_out))
        if rows is None:
            return
        truths = mixed(number_bits(rows.sample.truth))
        with_truths = rows.keys * (truths | np.uint64(1))
        sums.add("rows", np.array([rows.keys.sum(), with_truths.sum(), len(truths)], np.uint64))
        if not in_full:
            return
        beside = [rows.units] if origin.group else []
        beside += [each for each in (rows.sample.weights, *rows.sample.amounts.values()) if each is not None]
        beside += [self._category_codes(run, column) for column in range(len(origin.categories))]
        sums.add("beside", np.array([mixed(rows.keys ^ mixed(number_bits(each))).sum() for each in beside], np.uint64))
        for held in origin.may_stack:
            add_blocks(self._column(held, kept), truths, sums.part(held))
        for length in origin.copy_lengths:
            add_copies(length, rows.places, truths, sums.part("copies"))

    def _column(self, held: Held, rows: Array | None = None) -> Column:
        column = self.tables[held.table][held.name]
        return column if rows is None else column.take(rows)

    def _table(self, origin: RunOrigin, rows: Array | None) -> Table:
        return self.tables[origin.table] if rows is None else self.tables[origin.table].take(rows)

    def _run_table(self, origin: RunOrigin, rows: Array | None) -> RunTable:
        return reader_of(origin.schema.task or "").run_table(origin.schema, self._table(origin, rows))

    def _read(self, run: int) -> _Read:
        if run not in self._reads:
            self._reads[run] = self._read_anew(self.origins.runs[run])
        return self._reads[run]

    def _read_anew(self, origin: RunOrigin) -> _Read:
        kept, left_out = self._usable(origin, self._selected(origin))
        if kept is not None and not len(kept):
            return _Read(None, kept, left_out)
        run, sample, prediction = read_rows(origin.schema, self._table(origin, kept))
        kept = run.table.columns[0].rows

        def numbers(held: Held) -> Array:
            return self._column(held, kept).numbers().astype(float, copy=False)

        places = self.batch.places if kept is None else self.batch.places[kept]
        keys = self._hashed(origin.key, kept)
        units = keys
        if origin.group:  # a row without a group stands alone
            units = np.where(self._column(origin.group, kept).missing(), ~keys, self._hashed(origin.group, kept))
        shown = {title: self._column(held, kept) for title, held in origin.shown.items()}
        amounts = {name: numbers(held) for name, held in origin.amounts.items()}
        rows = Rows(
            replace(sample, weights=numbers(origin.weight) if origin.weight else None, amounts=amounts),
            prediction,
            keys=keys,
            places=places,
            units=units,
            names=RowNames(origin.ids and self._column(origin.ids, kept), places, shown),
            beside=partial(_beside, weakref.proxy(self), keys),
        )
        return _Read(rows, kept, left_out)

    def _selected(self, origin: RunOrigin) -> Array | None:
        """The rows of its split, its model and its seed."""
        none, rows = np.zeros(0, np.intp), None
        if origin.split:
            (held, *_), split = origin.split
            if held not in self._splits:
                self._splits[held] = rows_by_split(self.tables[held.table], held.name)
            rows = self._splits[held].get(split, none)
        for held, value in origin.named.items():
            values = categories_of(self._column(held, rows), limits.RUNS, "runs")
            matching = np.flatnonzero(values.codes == values.names.index(value)) if value in values.names else none
            rows = matching if rows is None else rows[matching]
        return rows

    def _usable(self, origin: RunOrigin, rows: Array | None) -> tuple[Array | None, tuple[int, int, int]]:
        if rows is not None and not len(rows):
            return rows, (0, 0, 0)
        run = self._run_table(origin, rows).with_truth_only()
        rows, is_kept = run.table.columns[0].rows, np.ones(len(run), bool)
        if origin.weight:
            is_kept = self._column(origin.weight, rows).numbers() != 0
        weighty = int(np.count_nonzero(is_kept))
        for other in (self.origins.runs[each] for each in origin.cohort if origin.drops_missing and len(run)):
            for _, missing in self._run_table(other, rows).missing_outputs():
                is_kept &= ~missing
        if not is_kept.all():
            rows = np.flatnonzero(is_kept) if rows is None else rows[is_kept]
        return rows, (run.without_truth, len(run) - weighty, weighty - int(np.count_nonzero(is_kept)))

    @lazy
    def _place_hashes(self) -> Array:
        return mixed(self.batch.places)

    def _hashed(self, held: Held | None, rows: Array | None) -> Array:
        if held and held not in self._hashes:
            cells = self._column(held).cells.data
            same = (hashes for other, hashes in self._hashes.items() if self._column(other).cells.data.equals(cells))
            found = next(same, None)
            self._hashes[held] = (
                cell_hashes(cells, name_key(held.name) in self.origins.as_text) if found is None else found
            )
        hashes = self._hashes[held] if held else self._place_hashes
        return hashes if rows is None else hashes[rows]

    def _category_codes(self, run: int, column: int) -> Array:
        if (run, column) not in self._codes:
            held, coder = self.origins.runs[run].categories[column]
            cells = self._column(held, self._read(run).kept)
            self._codes[run, column] = codes = coder(cells)
            if codes.min() < 0:
                row = int(codes.argmin())
                raise UnsupportedError(
                    f"{cells.place(row)}: {quoted(cells.text(row))} in column {quoted(held.name)} lies in a period "
                    "with too few rows to be in the sample by which periods are named",
                    "Slice by a column of periods",
                )
        return self._codes[run, column]

    def _rows_by_code(self, run: int, column: int) -> dict[str, Array]:
        if (run, column) not in self._parts:
            codes = self._category_codes(run, column)
            self._parts[run, column] = Categories(list(map(str, range(int(codes.max()) + 1))), codes).rows()
        return self._parts[run, column]


def _beside(reader: BatchReader, keys: Array, other: Address) -> Rows | None:
    """The reader is held weakly: in a cycle with its rows, each batch would stay until the collector ran."""
    rows = reader.rows(other) if reader.holds(other.run) else None
    return rows if rows and np.array_equal(rows.keys, keys) else None
