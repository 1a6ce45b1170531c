"""Parquet, as one file or as the parts of a data set. A column is read only when it is asked for."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from evalreport.common.formatting import numbers_by_value
from evalreport.errors import EvalReportError, empty
from evalreport.sources.arrow_types import is_any_text
from evalreport.sources.origin import Origin
from evalreport.sources.pandas_metadata import range_index, shown_name, with_pandas_type
from evalreport.sources.table import PREVIEW_ROWS, Table

FORMAT_KEY, FORMAT_VERSION = b"evalreport.format_version", 1
_PREVIEW_COLUMNS = 30  # a preview must stay cheap on a table of thousands of columns

is_parquet_part = re.compile(r"(part[-._]?\d+|data_\d+|[0-9a-f]{32}-\d+)([-._].*)?\.parquet").fullmatch

AnyPath = TypeVar("AnyPath", bound=PurePath)
ReadColumns = Callable[[list[str]], Any]  # gives an Arrow table or batch


def parquet_parts(folder: Path) -> list[Path]:
    """The parts of the data set that a folder holds, as Spark, Dask, DuckDB and Arrow write them; or nothing."""
    files = (*folder.glob("*.parquet"), *folder.glob("*=*/**/*.parquet"), folder / "_SUCCESS")
    return parts_among([path for path in files if path.is_file()], folder)


def parts_among(files: Collection[AnyPath], folder: AnyPath) -> list[AnyPath]:
    """Of the files below a folder, on a disk or in an object store."""

    def may_be_part(names: Sequence[str]) -> bool:
        return (
            names[-1].endswith(".parquet") and (len(names) == 1 or "=" in names[0]) and not any(map(_is_hidden, names))
        )

    found = sorted(path for path in files if may_be_part(path.relative_to(folder).parts))
    if not all(is_parquet_part(path.name) or path.parent != folder for path in found):
        return found if folder / "_SUCCESS" in files else []
    return sorted(found, key=lambda path: numbers_by_value(str(path)))


def _is_hidden(name: str) -> bool:
    return name.startswith(("_", ".")) and "=" not in name


def read_parquet(name: str, path: Path, in_memory: bool) -> Table:
    """Not by `pyarrow.dataset`, which imports pandas: that would double the time of a small report."""
    content = pa.py_buffer(path.read_bytes()) if in_memory else path
    with readable(name), pq.ParquetFile(content) as file:
        metadata, schema = file.metadata, file.schema_arrow

    def read(columns: list[str]) -> pa.Table:
        with pq.ParquetFile(content, metadata=metadata, pre_buffer=False) as file:
            return file.read(columns, use_threads=len(columns) > 1)

    def first_rows(columns: list[str]) -> pa.RecordBatch | None:
        with pq.ParquetFile(content, metadata=metadata) as file:
            return next(file.iter_batches(PREVIEW_ROWS, columns=columns), None)

    return _table(name, schema, [(schema, metadata.num_rows)], read, first_rows)


class Parts(NamedTuple):
    """A table in many files."""

    dataset: Any  # of `pyarrow.dataset`
    partition_keys: tuple[str, ...]
    is_in_written_order: bool
    stored: Sequence[tuple[pa.Schema, int]] = ()  # each file's own schema and row count, if they are known


def open_parts(name: str, paths: Sequence[PurePath], root: PurePath, store: Any = None) -> Parts:
    """Folders under `root` named `key=value` give their parts a column. `store` is an Arrow file system."""
    import pyarrow.dataset as ds

    with readable(name):
        files = [pq.read_metadata(str(path), filesystem=store) for path in paths]
        parts = [(file.schema.to_arrow_schema(), file.num_rows) for file in files]
    keys = [_partition_keys(path.relative_to(root)) for path in paths]
    columns = [{*schema.names, *of_part} for (schema, _), of_part in zip(parts, keys, strict=True)]
    if odd := next((path for path, each in zip(paths, columns, strict=True) if each != columns[0]), None):
        raise EvalReportError(f"{name}: {odd.name} has other columns than {paths[0].name}. Separate them.")
    filled = [(path, part) for path, part in zip(paths, parts, strict=True) if part[1]]
    if not filled:
        raise empty(name, "holds no rows")
    try:
        stored = pa.unify_schemas([schema for _, (schema, _) in filled], promote_options="permissive")
    except pa.ArrowException as error:
        raise EvalReportError(f"{name}: its parts disagree on a column's type. {error}") from None
    # As text, since Arrow would read the folder `store=007` as 7.
    from_folders = pa.schema([(key, pa.string()) for key in keys[0] if key not in stored.names])
    dataset = ds.dataset(
        [str(path) for path, _ in filled],
        pa.schema([*stored, *from_folders], stored.metadata),
        partitioning=ds.partitioning(from_folders, flavor="hive") if from_folders else None,
        partition_base_dir=str(root),
        filesystem=store,
    )
    return Parts(dataset, tuple(keys[0]), len({path.parent for path, _ in filled}) == 1, [part for _, part in filled])


def _partition_keys(path: PurePath) -> list[str]:
    return list(dict.fromkeys(unquote(folder.partition("=")[0]) for folder in path.parts[:-1] if "=" in folder))


def read_parts(name: str, parts: Parts, in_memory: bool) -> Table:
    import pyarrow.dataset as ds

    with readable(name):
        dataset = ds.dataset(parts.dataset.to_table()) if in_memory else parts.dataset
        stored = parts.stored or [(dataset.schema.remove_metadata(), dataset.count_rows())]

    def named(columns: list[str]) -> dict[str, Any]:
        return {column: ds.field(column) for column in columns}  # in a bare name, Arrow takes a dot for nesting

    table = _table(
        name,
        dataset.schema,
        stored,
        lambda columns: dataset.to_table(named(columns)),
        lambda columns: dataset.head(PREVIEW_ROWS, named(columns)),
    )
    return replace(table, partition_keys=parts.partition_keys, is_in_written_order=parts.is_in_written_order)


def _table(
    name: str, schema: pa.Schema, parts: Sequence[tuple[pa.Schema, int]], read: ReadColumns, first_rows: ReadColumns
) -> Table:
    check_format(name, schema)
    with readable(name):
        names = schema.names
    length = sum(rows for _, rows in parts)
    index = range_index(parts)
    fetched: dict[int, pa.ChunkedArray] = {}
    places: dict[str, list[int]] = {}
    for place, column in enumerate(names):
        places.setdefault(column, []).append(place)

    def fetch(columns: list[str]) -> None:
        with readable(name):
            table = read(columns)
            table.validate(full=True)  # a damaged page can decode to broken text or offsets
            if table.num_rows != length:
                raise ValueError(f"it should hold {length:,} rows, but holds {table.num_rows:,}")
            for column in columns:
                # A name that is there twice gives both columns.
                for place, found in zip(places[column], table.schema.get_all_field_indices(column), strict=True):
                    fetched[place] = with_pandas_type(schema.field(place), table.column(found))

    def prefetch(wanted: Collection[str]) -> None:
        if columns := [column for column, at in places.items() if column.strip() in wanted and at[0] not in fetched]:
            fetch(columns)

    def load(place: int) -> pa.ChunkedArray | pa.Array:
        if index and place == len(names):
            return index[1]
        if place not in fetched:
            fetch([names[place]])
        return fetched[place]

    def preview() -> dict[str, list[Any]]:
        with readable(name):
            texts = [field.name for field in schema if is_any_text(field.type)]
            rows = first_rows(texts[:_PREVIEW_COLUMNS]) if texts else None
            if rows is None:
                return {}
            rows.validate(full=True)
            return {column: cells for column, cells in rows.to_pydict().items() if shown_name(column)}

    shown = [*map(shown_name, names), *([index[0]] if index else [])]
    return Table.of(Origin(name), shown, load, length, preview=preview, prefetch=prefetch)


def check_format(name: str, schema: pa.Schema) -> None:
    version = (schema.metadata or {}).get(FORMAT_KEY, b"1").decode(errors="replace")
    if not version.isdecimal() or int(version) > FORMAT_VERSION:
        raise EvalReportError(f"{name} was logged by a newer evalreport (format {version}). Upgrade evalreport.")


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise EvalReportError(f"{name} cannot be read: {cause}. Copy or write it again.") from None
