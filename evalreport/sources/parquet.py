"""Parquet files, alone or as the parts of one data set. A column is read only when it is asked for."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from evalreport.common.parallel import parallel_map
from evalreport.errors import EvalReportError
from evalreport.sources.column import Origin
from evalreport.sources.table import Table

FORMAT_KEY, FORMAT_VERSION = b"evalreport.format_version", 1


def read_parquet(name: str, paths: Sequence[Path], root: Path | None, in_memory: bool) -> Table:
    """Folders under `root` named `key=value` give their parts a column."""
    parts = [_Part(name, path, root, in_memory) for path in paths]
    names, length = parts[0].names, sum(part.metadata.num_rows for part in parts)
    for part in parts:
        if sorted(part.names) != sorted(names):
            raise EvalReportError(f"{name}: {part.path.name} has other columns than {paths[0].name}. Keep them apart.")
    parts = [part for part in parts if part.metadata.num_rows]

    fetched: dict[str, pa.ChunkedArray] = {}

    def prefetch(wanted: Collection[str]) -> None:
        columns = [column for column in names if column.strip() in wanted and column not in fetched]
        tables = parallel_map(lambda part: part.read(columns), parts)
        try:
            joined = pa.concat_tables(tables, promote_options="permissive")
        except pa.ArrowException as error:
            raise EvalReportError(f"{name}: its parts disagree on a column's type. {error}") from None
        fetched.update(zip(joined.column_names, joined.columns, strict=True))

    def load(index: int) -> pa.ChunkedArray:
        if names[index] not in fetched:
            prefetch([names[index].strip()])
        return fetched[names[index]]

    shown = ["" if name.startswith("__index_level_") else name for name in names]
    return Table.of(Origin(name), shown, load, length, preview=lambda: parts[0].preview(), prefetch=prefetch)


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
        self.partition = {unquote(key): unquote(value) for key, _, value in (each.partition("=") for each in folders)}
        self.names = list(dict.fromkeys([*self.schema.names, *self.partition]))

    def read(self, columns: Sequence[str]) -> pa.Table:
        stored = set(self.schema.names)
        try:
            with pq.ParquetFile(self.content, metadata=self.metadata, pre_buffer=False) as file:
                table = file.read([column for column in columns if column in stored], use_threads=len(columns) > 1)
        except (pa.ArrowException, OSError) as error:
            raise EvalReportError(f"{self.name} cannot be read ({error}). Write it again.") from None
        for index, field in enumerate(table.schema):
            if (field.metadata or {}).get(b"ARROW:extension:name", b"").startswith(b"pandas."):
                import pandas as pd  # until then Arrow knows a month only as its number

                content = self.content if isinstance(self.content, Path) else pa.BufferReader(self.content)
                typed = pd.read_parquet(content, columns=[field.name]).reset_index()[field.name]
                table = table.set_column(index, field.name, pa.array(typed))
        for column in set(columns) - stored:
            value = None if self.partition[column] == "__HIVE_DEFAULT_PARTITION__" else self.partition[column]
            table = table.append_column(column, pa.repeat(pa.scalar(value, pa.string()), self.metadata.num_rows))
        return table.select(columns)

    def preview(self) -> dict[str, list[Any]]:
        texts = [field.name for field in self.schema if "string" in str(field.type) and field.type.num_fields == 0]
        if not texts:
            return {}
        with pq.ParquetFile(self.content, metadata=self.metadata) as file:
            return dict(next(file.iter_batches(500, columns=texts[:30])).to_pydict())
