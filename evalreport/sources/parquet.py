"""Parquet files, alone or as the parts of one data set. A column is read only when it is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from evalreport.errors import EvalReportError
from evalreport.sources.column import Origin
from evalreport.sources.table import Table
from evalreport.work import side_by_side

FORMAT_KEY, FORMAT_VERSION = b"evalreport.format_version", 1


def read_parquet(name: str, paths: Sequence[Path], root: Path | None, in_memory: bool) -> Table:
    """Folders under `root` named `key=value` give their parts a column."""
    parts = [_Part(name, path, root, in_memory) for path in paths]
    names, length = parts[0].names, sum(part.metadata.num_rows for part in parts)
    for part in parts:
        if sorted(part.names) != sorted(names):
            raise EvalReportError(f"{name}: {part.path.name} has other columns than {paths[0].name}. Keep them apart.")
    parts = [part for part in parts if part.metadata.num_rows]

    def load(index: int) -> pa.ChunkedArray:
        columns = side_by_side(lambda part: part.read(names[index]), parts)
        try:
            return pa.concat_tables(columns, promote_options="permissive").column(0)
        except pa.ArrowException as error:
            raise EvalReportError(f"{name}: its parts disagree on a column's type. {error}") from None

    shown = ["" if name.startswith("__index_level_") else name for name in names]
    return Table.of(Origin(name), shown, load, length, preview=lambda: parts[0].preview())


class _Part:
    def __init__(self, name: str, path: Path, root: Path | None, in_memory: bool) -> None:
        self.name, self.path = name, path
        self.content = pa.py_buffer(path.read_bytes()) if in_memory else path
        with pq.ParquetFile(self.content) as file:
            self.metadata, self.schema = file.metadata, file.schema_arrow
        version = (self.schema.metadata or {}).get(FORMAT_KEY, b"1").decode()
        if not version.isdigit() or int(version) > FORMAT_VERSION:
            raise EvalReportError(f"{name} was logged by a newer evalreport (format {version}). Upgrade evalreport.")
        folders = path.relative_to(root).parts[:-1] if root else ()
        self.partition = dict(map(unquote, folder.split("=", 1)) for folder in folders)  # type: ignore[misc]
        self.names = [*self.schema.names, *(key for key in self.partition if key not in self.schema.names)]

    def read(self, column: str) -> pa.Table:
        if column not in self.schema.names:
            value = self.partition[column]
            cell = pa.scalar(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pa.string())
            return pa.table({column: pa.repeat(cell, self.metadata.num_rows)})
        try:
            with pq.ParquetFile(self.content, metadata=self.metadata, pre_buffer=False) as file:
                return file.read([column], use_threads=False).select([column])
        except (pa.ArrowException, OSError, KeyError) as error:
            raise EvalReportError(f"{self.name}: column {column!r} cannot be read ({error}). Write it again.") from None

    def preview(self) -> dict[str, list[Any]]:
        texts = [field.name for field in self.schema if "string" in str(field.type) and field.type.num_fields == 0]
        if not texts:
            return {}
        with pq.ParquetFile(self.content, metadata=self.metadata) as file:
            return dict(next(file.iter_batches(500, columns=texts[:30])).to_pydict())
