"""The Spark engine. It uses only DataFrame calls, so it works through Spark Connect too."""

import io
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.common.parallel import progress
from evalreport.engines.engine import HEAD_ROWS, Batch, Columns, Engine, Gather, LargeTable, rechunked
from evalreport.engines.locations import TABLE, is_remote
from evalreport.engines.merged.sums import Sums
from evalreport.errors import EvalReportError
from evalreport.schema.ids import is_named_like_id
from evalreport.sources.delta import is_delta

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# Executors merge this many partitions' sums into one, so that 10,000 partitions send the driver 157.
FAN_IN = 64
FEW_PARTITIONS = 4  # the driver merges so few sooner than Spark starts another stage
_PARTITION_BITS = 33  # until a partition's start is known, places count as `monotonically_increasing_id` does
_LONGEST_SCORES = 5_000  # the engine has no memory for more classes, so a longer vector holds features
_PACKED = "partition long, sums binary"


@contextmanager
def spark_errors(title: str) -> Iterator[None]:
    try:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
    except ImportError:
        raise EvalReportError("The spark engine needs pyspark: pip install 'evalreport[spark]'.") from None
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if "No module named" in str(error):
            missing = str(error).partition("No module named")[2].split()[0]
            raise EvalReportError(
                f"{title}: Spark's Python workers lack the module {missing}. Install evalreport in their Python, or "
                "name one that has it with PYSPARK_PYTHON."
            ) from error
        cause = " ".join(str(error).partition("JVM stacktrace")[0].split())
        raise EvalReportError(f"{title}: Spark failed: {cause[:500]}") from error


def session() -> "SparkSession":
    """The active one, or the one that spark-submit or SPARK_REMOTE describes, or else a local one."""
    from pyspark.sql import SparkSession

    if active := SparkSession.getActiveSession():
        return active
    spark = SparkSession.builder.appName("evalreport").getOrCreate()
    is_local = spark.conf.get("spark.master", "").startswith("local") and "SPARK_REMOTE" not in os.environ
    if is_local and "PYSPARK_PYTHON" not in os.environ:  # or its workers would run whichever python3 the path has
        spark.sparkContext.pythonExec = sys.executable
    return spark


def collected(title: str, source: Any) -> pa.Table:
    with spark_errors(title):
        return _frame_of(source).toArrow()


def _frame_of(source: Any) -> "DataFrame":
    if not isinstance(source, str | os.PathLike):
        return _with_plain_arrays(source)
    location = os.fspath(source)
    if location.startswith(TABLE):
        return _with_plain_arrays(session().table(location.removeprefix(TABLE)))
    if is_remote(location):
        return _with_plain_arrays(session().read.parquet(location))
    path = Path(location).absolute()
    return _with_plain_arrays(session().read.load(str(path), format="delta" if is_delta(path) else "parquet"))


class Spark(Engine):
    name = "spark"

    def __init__(self, sources: Sequence[tuple[str, Any]]) -> None:
        self._frames: list[DataFrame] = []
        self.tables: list[LargeTable] = []
        for title, source in sources:
            with spark_errors(title):
                self._frames.append(_frame_of(source))
                self.tables.append(LargeTable(title, self._frames[-1].limit(HEAD_ROWS).toArrow()))
        self._starts: dict[int, dict[int, int]] = {}  # by table and partition
        self._held: list[DataFrame] = []

    def side_by_side(self, tables: Iterable[int]) -> list[list[int]]:
        return [[table] for table in tables]

    def total(self, gather: Gather, columns: Columns, stage: str) -> Sums:
        total = Sums()
        for done, (table, names) in enumerate(columns.items()):
            progress.get()(stage, done, len(columns))
            with spark_errors(self.tables[table].title):
                total.merged(self._total(gather, table, names))
        progress.get()(stage, len(columns), len(columns))
        return total

    def _total(self, gather: Gather, table: int, names: Sequence[str]) -> Sums:
        from pyspark.sql.functions import col, floor

        work = partial(_gathered, gather, table, self.batch_rows({table: names}), self._starts.get(table, {}))
        packed = self._frames[table].select(*map(_escaped, names)).mapInArrow(work, _PACKED)
        if table in self._starts and len(self._starts[table]) <= FEW_PARTITIONS:
            found = _unpacked(row.sums for row in packed.collect())
        else:
            merged = packed.repartition(floor(col("partition") / FAN_IN)).mapInArrow(_merged, _PACKED)
            found = _unpacked(row.sums for row in merged.toLocalIterator())
        if "refusal" in found:
            raise EvalReportError(found["refusal"][1])
        sizes = dict(sorted(found["sizes"].items())) if "sizes" in found else {}
        self._starts.setdefault(table, dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False)))
        return found.part("gathered")

    def row_numbers(self, table: int, places: Array) -> Array:
        partitions, within = np.divmod(places, 2**_PARTITION_BITS)
        starts = self._starts[table]
        return np.asarray(np.array(list(starts.values()))[np.searchsorted(list(starts), partitions)] + within)

    def hold_still(self) -> bool:
        """After a shuffle or a random sample, each pass over a DataFrame may see other rows, or another order."""
        if self._held:
            return False
        with spark_errors("Caching"):
            self._held = [frame.persist() for frame in self._frames if not _is_cached(frame)]
        self._starts.clear()
        return bool(self._held)

    def close(self) -> None:
        for frame in self._held:
            frame.unpersist()


def _is_cached(frame: "DataFrame") -> bool:
    """Asks Spark, since `is_cached` knows only of this Python object."""
    return bool(frame.storageLevel.useMemory or frame.storageLevel.useDisk)


def _escaped(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _with_plain_arrays(frame: "DataFrame") -> "DataFrame":
    """MLlib's vectors, dense or sparse, as lists of numbers. Images and long vectors of features are left out."""
    from pyspark.ml.functions import vector_to_array
    from pyspark.sql.functions import col, size, when
    from pyspark.sql.types import BinaryType

    vectors = {field.name: col(_escaped(field.name)) for field in frame.schema if _is_vector(field.dataType)}
    blobs = [field.name for field in frame.schema if isinstance(field.dataType, BinaryType)]
    frame = frame.drop(*(name for name in blobs if not is_named_like_id(name)))
    if not vectors:
        return frame
    frame = frame.withColumns({name: when(each.isNotNull(), vector_to_array(each)) for name, each in vectors.items()})
    lengths = frame.select(*(size(_escaped(name)) for name in vectors)).first() or ()
    return frame.drop(
        *(name for name, length in zip(vectors, lengths, strict=False) if (length or 0) > _LONGEST_SCORES)
    )


def _is_vector(kind: Any) -> bool:
    return type(kind).__name__ == "VectorUDT"  # pyspark.ml and pyspark.mllib each have one


def _gathered(
    gather: Gather, table: int, batch_rows: int, starts: dict[int, int], pieces: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Runs on an executor. Bad data is sent back as a message, since Spark would try the task again in vain."""
    from pyspark import TaskContext

    context = TaskContext.get()
    assert context is not None
    partition, found, rows = context.partitionId(), Sums(), 0
    start = starts.get(partition, partition << _PARTITION_BITS)
    for batch in rechunked((pa.Table.from_batches([piece]) for piece in pieces), batch_rows):
        try:
            if "refusal" not in found:
                gather(Batch({table: batch}, np.arange(batch.num_rows) + (start + rows)), found.part("gathered"))
        except EvalReportError as error:
            found.add("refusal", (partition, str(error)), min)
        rows += batch.num_rows
    if rows:
        found.add("sizes", {partition: rows}, _joined)
        yield _packed(partition, found)


def _joined(first: dict[int, int], second: dict[int, int]) -> dict[int, int]:
    return first | second


def _merged(pieces: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    found = _unpacked(cell.as_py() for piece in pieces for cell in piece["sums"])
    if "sizes" in found:
        yield _packed(0, found)


def _packed(partition: int, sums: Sums) -> pa.RecordBatch:
    from pyspark import cloudpickle

    dumps: Callable[[Any], bytes] = cloudpickle.dumps
    packed = pa.BufferOutputStream()
    with pa.CompressedOutputStream(packed, "zstd") as stream:
        stream.write(dumps(sums))
    return pa.record_batch({"partition": [partition], "sums": [packed.getvalue().to_pybytes()]})


def _unpacked(packs: Iterable[bytes]) -> Sums:
    total = Sums()
    for pack in packs:
        total.merged(pickle.load(io.BufferedReader(pa.CompressedInputStream(pa.BufferReader(pack), "zstd"))))
    return total
