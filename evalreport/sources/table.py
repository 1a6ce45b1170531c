"""A raw table: named columns that are read when first needed."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError, empty, quoted
from evalreport.results.source import Source
from evalreport.sources.cells import Cells
from evalreport.sources.column import Column
from evalreport.sources.origin import Origin

PREVIEW_ROWS = 500  # enough to see that a column holds a few categories


def encodable(text: str) -> str:
    """JSON and file names can hold half of a surrogate pair, which no output could."""
    return text.encode(errors="backslashreplace").decode()


@dataclass(frozen=True, eq=False)
class Table:
    origin: Origin
    columns: Sequence[Column]
    length: int
    notes: tuple[str, ...] = ()  # what was left out in reading it
    # A text file of one column may have no header; this is the same file read so.
    headerless: Callable[[], "Table"] | None = None
    # Lines of nothing but delimiters are left out. Where empty cells mean something, this is the file with them.
    with_blank_rows: Callable[[], "Table"] | None = None
    # The first rows of the columns that hold text, without reading the rest.
    preview: Callable[[], dict[str, list[Any]]] = dict
    # Says that these columns will be needed, since reading them together can be much cheaper.
    prefetch: Callable[[Collection[str]], None] = lambda _: None
    # Columns with no name, as pandas writes its index. They are not in `columns` or `names`, but `table[name]` and
    # `name in table` know them as pandas does: `Unnamed: 0` is the first column.
    unnamed: Sequence[Column] = ()
    partition_keys: tuple[str, ...] = ()  # the columns by which a folder's files are divided
    is_in_written_order: bool = True  # partitions and Delta files lose it, so their rows cannot be joined by order
    layout: str | None = None  # `trec_run`, `trec_qrels` or `inspect`, where the file's form says what it is
    grades: tuple[str, ...] = ()  # columns that the source itself marks as grades, such as Inspect's scorers
    outputs: tuple[str, ...] = ()  # if known, the only columns that hold the output of a model

    @classmethod
    def of(cls, origin: Origin, names: Sequence[str], load: Callable[[int], Any], length: int, **rest: Any) -> Self:
        if not length:
            raise empty(origin.name, "holds no rows")
        named: list[Column] = []
        unnamed: list[Column] = []
        for index, name in enumerate(map(str.strip, names)):
            cells = Cells(encodable(name) or f"Unnamed: {index}", origin, partial(load, index))
            (named if name else unnamed).append(Column(cells))
        return cls(origin, named, length, unnamed=unnamed, **rest)

    @lazy
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @lazy
    def _by_name(self) -> dict[str, list[Column]]:
        by_name: dict[str, list[Column]] = {}
        for column in self.columns:
            by_name.setdefault(column.name, []).append(column)
        return {column.name: [column] for column in self.unnamed} | by_name

    def _find(self, name: str) -> list[Column]:
        """By its name, or as a field of a column of records: `doc.question`."""
        if name in self._by_name or "." not in name:
            return self._by_name.get(name, [])
        splits = [(name[:at], name[at + 1 :]) for at, character in enumerate(name) if character == "."]
        return [
            Column(field, column.rows)
            for outer, inner in splits
            for column in self._by_name.get(outer, [])
            if (field := _field(column.cells, inner))
        ]

    def __contains__(self, name: str) -> bool:
        return bool(self._find(name))

    def __getitem__(self, name: str) -> Column:
        if not (found := self._find(name)):
            raise KeyError(name)
        first, *others = found
        if any(not other.cells.data.equals(first.cells.data) for other in others):
            raise EvalReportError(f"{self.origin.name} has several columns named {quoted(name)}. Rename all but one.")
        return first

    def take(self, rows: Array) -> Self:
        # Columns share their selection, so a wide table does not hold one copy for each.
        selections = {id(column.rows): column for column in (*self.columns, *self.unnamed)}
        taken = {key: column.take(rows).rows for key, column in selections.items()}
        columns, unnamed = (
            [Column(column.cells, taken[id(column.rows)]) for column in each] for each in (self.columns, self.unnamed)
        )
        return replace(self, columns=columns, unnamed=unnamed, length=len(rows), with_blank_rows=None)


def _field(cells: Cells, path: str) -> Cells | None:
    if path in cells.fields:
        return cells.fields[path]
    outer, _, inner = path.partition(".")
    return _field(cells.fields[outer], inner) if outer in cells.fields else None


@dataclass(frozen=True, eq=False)
class LoadedTable:
    """A table with its provenance."""

    table: Table
    name: str
    source: Source
    qualifiers: tuple[str, ...] = ()  # what tells it from others of its name, shortest first
    paths: tuple[Path, ...] = ()
    optional: bool = False  # found in a folder or an experiment, so skipped if it holds no predictions
