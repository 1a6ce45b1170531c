"""What an engine is: it holds some tables, maps a function over their batches, and merges what that adds up."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.engines.merged.sums import Sums
from evalreport.errors import EvalReportError

# Long enough that the work for each batch is nothing beside the work for each row; a few dozen arrays of this length
# are alive on each thread.
BATCH_ROWS = 2**19
BATCH_BYTES = 2**25  # rows with a score for each of many classes are wide
HEAD_ROWS = 1_000  # they show which columns a report needs

Columns = Mapping[int, Sequence[str]]  # by table


class Batch(NamedTuple):
    """The same stretch of rows from one table, or from several that are read side by side."""

    tables: Mapping[int, pa.Table]
    places: Array  # where they stand in their tables


Gather = Callable[[Batch, Sums], None]


@dataclass(frozen=True, eq=False)
class LargeTable:
    title: str  # what messages call it
    head: pa.Table  # its first rows
    partition_keys: tuple[str, ...] = ()


class UnsupportedError(EvalReportError):
    """Something that only the memory engine can do. If no engine was asked for, that one takes over."""

    def __init__(self, what: str, remedy: str = "") -> None:
        super().__init__(f"{what}. {f'{remedy}, or use' if remedy else 'Use'} --engine memory.")


class Engine(ABC):
    name: ClassVar[str]
    tables: Sequence[LargeTable]

    @abstractmethod
    def total(self, gather: Gather, columns: Columns, stage: str) -> Sums:
        """One pass over these columns. `gather` may run on several threads or machines, each with sums of its own."""

    @abstractmethod
    def side_by_side(self, tables: Iterable[int]) -> list[list[int]]:
        """The sets of tables whose rows come in the same batches."""

    def row_numbers(self, table: int, places: Array) -> Array:
        """For places seen on the first pass, when an engine may not yet know where each partition starts."""
        return places

    def hold_still(self) -> bool:
        """Makes every later pass see the same rows in the same order, if there is anything left to try."""
        return False

    def close(self) -> None:  # noqa: B027
        """Frees what `hold_still` took."""

    def batch_rows(self, columns: Columns) -> int:
        return max(min(BATCH_ROWS, int(BATCH_BYTES / self.row_bytes(columns))), 1)

    def row_bytes(self, columns: Columns) -> float:
        heads = [self.tables[index].head.select(names) for index, names in columns.items()]
        return max(float(sum(head.nbytes / max(head.num_rows, 1) for head in heads)), 1.0)


def rechunked(pieces: Iterable[pa.Table], rows: int) -> Iterator[pa.Table]:
    """Tables of exactly so many rows, but for the last."""
    held: list[pa.Table] = []
    count = 0
    for piece in pieces:
        held.append(piece)
        count += piece.num_rows
        while count >= rows:
            joined = pa.concat_tables(held)
            yield joined.slice(0, rows)
            held, count = [joined.slice(rows)], count - rows
    if count:
        yield pa.concat_tables(held)
