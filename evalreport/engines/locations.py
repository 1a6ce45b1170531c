"""Which engine a report's sources call for. Every report asks this, so it imports little and opens little."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evalreport.common import limits
from evalreport.experiment.gather import Gatherer
from evalreport.options import Options
from evalreport.sources.files import is_one_table, split_name
from evalreport.sources.parquet import parquet_parts
from evalreport.sources.table import LoadedTable

# Two runs of this many rows take the memory engine about 1 GB, which the stream engine never needs.
LARGE_ROWS = 20_000_000
TABLE = "table:"


def is_remote(source: object) -> bool:
    return isinstance(source, str) and bool(re.match("(s3|gs)://", source))


def title_of(location: object) -> str:
    """For messages and names. An address may hold keys before its bucket or in its query."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", str(location)) if is_remote(location) else str(location)


def is_in_spark(source: object) -> bool:
    """By its module's name, since pyspark takes a second to import and may be absent."""
    return source.startswith(TABLE) if isinstance(source, str) else type(source).__module__.startswith("pyspark.sql.")


def is_parquet(path: Path) -> bool:
    """Or Delta."""
    return is_one_table(path) if path.is_dir() else split_name(path.name)[1] == "parquet"


class FarGatherer(Gatherer):
    """For the memory engine: it also fetches whole tables from object stores and from Spark."""

    def open_one(self, source: Any, name: str) -> LoadedTable:
        if not (is_remote(source) or is_in_spark(source)):
            return super().open_one(source, name)
        from evalreport.engines.opening import fetched_whole

        return fetched_whole(source, name)


def engine_for(sources: Iterable[Any], options: Options) -> str:
    if options.engine:
        return options.engine
    tables = list(_tables_in(sources))
    if any(map(is_in_spark, tables)):
        return "spark"
    return "stream" if any(is_remote(table) or _is_large(table) for table in tables) else "memory"


def _tables_in(sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        if isinstance(source, Mapping | list | tuple):
            if len(source) <= limits.RUNS:  # anything longer is a column of values
                yield from _tables_in(source.values() if isinstance(source, Mapping) else source)
        else:
            yield source


def _is_large(source: object) -> bool:
    """Of a folder of runs, whether any is. What cannot be read is left for the reader to explain."""
    if not isinstance(source, str | os.PathLike):
        return False
    with suppress(OSError, ValueError, pa.ArrowException):
        path = Path(source)
        tables = filter(is_parquet, path.iterdir() if path.is_dir() and not is_one_table(path) else [path])
        return any(_rows_in(table) >= LARGE_ROWS for table in tables)
    return False


def _rows_in(table: Path) -> int:
    """A Delta table's earlier versions count too, which only makes it seem larger."""
    files = (parquet_parts(table) or table.rglob("part-*.parquet")) if table.is_dir() else [table]
    return sum(pq.read_metadata(file).num_rows for file in files)
