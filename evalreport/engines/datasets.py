"""Parquet files, folders of them and Delta tables, on a disk or in an object store, read a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Self

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow import fs

from evalreport.engines.engine import UnsupportedError
from evalreport.engines.locations import is_remote, title_of
from evalreport.errors import EvalReportError, empty, listing
from evalreport.sources.delta import is_delta, open_delta
from evalreport.sources.parquet import Parts, check_format, open_parts, parquet_parts, parts_among, readable

_READ_AHEAD = 2**24  # bytes of all columns together; without a limit Arrow reads a whole row group, however long


@dataclass(frozen=True)
class Dataset:
    title: str
    files: Any  # of `pyarrow.dataset`
    partition_keys: tuple[str, ...]
    rows: int

    @classmethod
    def at(cls, location: str) -> Self:
        title = title_of(location)
        with readable(title):
            parts = _remote_parts(title, location) if is_remote(location) else _local_parts(location)
            rows = parts.dataset.count_rows()
        check_format(title, parts.dataset.schema)
        if not rows:
            raise empty(title, "holds no rows")
        return cls(title, parts.dataset, parts.partition_keys, rows)

    def head(self, rows: int) -> pa.Table:
        return next(self.pieces(self.files.schema.names, rows))

    def whole(self) -> pa.Table:
        with readable(self.title):
            return self.files.to_table()

    def pieces(self, columns: Sequence[str], rows: int) -> Iterator[pa.Table]:
        """In order, each of at most so many rows. Arrow's own scanner would read ahead without bound."""
        if not isinstance(self.files, ds.FileSystemDataset):
            raise UnsupportedError(
                f"{self.title} has deletion vectors or renamed columns, which the stream engine cannot apply",
                "Read it with Spark",
            )
        schema, read_ahead = pa.schema(map(self.files.schema.field, columns)), _READ_AHEAD // len(columns)
        with readable(self.title):
            for fragment in self.files.get_fragments():
                of_folder = ds.get_partition_keys(fragment.partition_expression)
                with (
                    fragment.open() as source,
                    pq.ParquetFile(source, buffer_size=read_ahead, pre_buffer=False) as file,
                ):
                    stored = [name for name in columns if name in file.schema_arrow.names]
                    for piece in file.iter_batches(rows, columns=stored):
                        piece.validate(full=True)  # a damaged page can decode to broken text or offsets
                        cells = [
                            piece[field.name].cast(field.type)
                            if field.name in stored
                            else pa.repeat(pa.scalar(of_folder.get(field.name), field.type), piece.num_rows)
                            for field in schema
                        ]
                        yield pa.table(cells, schema=schema)


def _local_parts(location: str) -> Parts:
    path = Path(location)
    if is_delta(path):
        return open_delta(location, path)
    if path.is_dir():
        return open_parts(location, parquet_parts(path), path)
    return Parts(ds.dataset(path, format="parquet"), (), is_in_written_order=True)


def _remote_parts(title: str, location: str) -> Parts:
    """Credentials, region and endpoint come from where Arrow's file systems look for them."""
    store, root = fs.FileSystem.from_uri(location)
    kind = store.get_file_info(root).type
    if kind == fs.FileType.NotFound:
        raise EvalReportError(f"{title}: no such file or folder. Check the address, and the right to list it.")
    if kind == fs.FileType.File:
        return Parts(ds.dataset(root, format="parquet", filesystem=store), (), is_in_written_order=True)
    if store.get_file_info(f"{root}/_delta_log").type == fs.FileType.Directory:
        return open_delta(title, location)
    found = [PurePosixPath(each.path) for each in store.get_file_info(fs.FileSelector(root, recursive=True))]
    if parts := parts_among(found, PurePosixPath(root)):
        return open_parts(title, parts, PurePosixPath(root), store)
    names = sorted(path.name for path in found if str(path.parent) == root)
    raise EvalReportError(
        f"{title} is not one Parquet or Delta table: it holds {listing(names, 6) or 'nothing'}. Give the address "
        "of each run's table."
    )
