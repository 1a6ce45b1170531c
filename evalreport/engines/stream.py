"""The embedded engine: Parquet and Delta, read in batches that the cores take in turn."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import reduce

import numpy as np
import pyarrow as pa

from evalreport.common.parallel import progress
from evalreport.engines.datasets import Dataset
from evalreport.engines.engine import HEAD_ROWS, Batch, Columns, Engine, Gather, LargeTable, rechunked
from evalreport.engines.merged.sums import Sums

MOST_THREADS = 16  # one thread reads for them all, and each holds a batch and its own sums


class Stream(Engine):
    name = "stream"

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self.datasets = datasets
        self.tables = [LargeTable(each.title, each.head(HEAD_ROWS), each.partition_keys) for each in datasets]

    def side_by_side(self, tables: Iterable[int]) -> list[list[int]]:
        by_length: dict[int, list[int]] = {}
        for table in tables:
            by_length.setdefault(self.datasets[table].rows, []).append(table)
        return list(by_length.values())

    def total(self, gather: Gather, columns: Columns, stage: str) -> Sums:
        """Each thread takes every so-manyth batch, so that sums round the same way every time."""
        sums = [Sums() for _ in range(min(pa.cpu_count(), MOST_THREADS))]
        running: deque[Future[None]] = deque()
        with ExitStack() as stack:
            threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in sums]
            for turn, batch in enumerate(self._batches(columns, stage)):
                running.append(
                    threads[turn % len(sums)].submit(copy_context().run, gather, batch, sums[turn % len(sums)])
                )
                if len(running) > len(sums):
                    running.popleft().result()
            for each in running:
                each.result()
        pa.default_memory_pool().release_unused()
        return reduce(Sums.merged, sums)

    def _batches(self, columns: Columns, stage: str) -> Iterator[Batch]:
        sets = self.side_by_side(columns)
        done, in_all = 0, sum(self.datasets[tables[0]].rows for tables in sets)
        for tables in sets:
            rows, start = self.batch_rows({table: columns[table] for table in tables}), 0
            readers = [rechunked(self.datasets[table].pieces(columns[table], rows), rows) for table in tables]
            for pieces in zip(*readers, strict=True):
                length = pieces[0].num_rows
                yield Batch(dict(zip(tables, pieces, strict=True)), np.arange(start, start + length))
                start, done = start + length, done + length
                progress.get()(stage, done, in_all)
