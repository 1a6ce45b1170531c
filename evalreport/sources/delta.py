"""Delta tables. Their folders keep the files of earlier versions too, so only the log can say what to read."""

from pathlib import Path

import pyarrow as pa

from evalreport.errors import EvalReportError
from evalreport.sources.parquet import Parts

_LOG = "_delta_log"


def is_delta(folder: Path) -> bool:
    return (folder / _LOG).is_dir()


def log_files(folder: Path) -> list[Path]:
    """They name every file of every version, so they identify the table."""
    return sorted(path for path in (folder / _LOG).iterdir() if path.is_file())


def open_delta(name: str, folder: Path | str) -> Parts:
    """The newest version, in a folder or at the address of an object store."""
    try:
        import deltalake
    except ImportError:
        raise EvalReportError(
            f"{name} is a Delta table. To read it, install the extra: pip install 'evalreport[delta]'."
        ) from None
    import pyarrow.dataset as ds
    from pyarrow.fs import FileSystem, LocalFileSystem, SubTreeFileSystem

    root = str(folder.resolve()) if isinstance(folder, Path) else folder
    try:
        store, inside = (LocalFileSystem(), root) if isinstance(folder, Path) else FileSystem.from_uri(root)
        delta = deltalake.DeltaTable(root)
        if delta.protocol().min_reader_version > 1:
            # Deletion vectors and renamed columns: only deltalake's own engine applies them.
            query = deltalake.QueryBuilder().register("predictions", delta).execute("select * from predictions")
            dataset = ds.dataset(pa.table(query.read_all()))
        else:
            dataset = delta.to_pyarrow_dataset(filesystem=SubTreeFileSystem(inside, store))
        keys, files = delta.metadata().partition_columns, delta.file_uris()
    except Exception as error:  # deltalake raises the bare class too
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise EvalReportError(f"{name} cannot be read as a Delta table: {cause}. Save it as Parquet.") from None
    return Parts(dataset, tuple(keys), is_in_written_order=len(files) == 1)
