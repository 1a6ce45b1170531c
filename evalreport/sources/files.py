"""Paths to tables: which reader a file needs, and what a folder holds."""

import gzip
import hashlib
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from evalreport.common import limits
from evalreport.errors import EvalReportError, empty, nearest
from evalreport.results.source import Source
from evalreport.sources.delimited import read_delimited
from evalreport.sources.delta import is_delta, log_files, open_delta
from evalreport.sources.dialect import IsKnownName, sniff
from evalreport.sources.json_tables import read_json, read_json_lines
from evalreport.sources.memory import from_arrow
from evalreport.sources.npy import read_npy
from evalreport.sources.origin import Origin
from evalreport.sources.parquet import open_parts, parquet_parts, read_parquet, read_parts
from evalreport.sources.table import LoadedTable, Table, encodable
from evalreport.sources.trec import HEAD_BYTES, read_trec, trec_form
from evalreport.sources.workbook import read_workbook

FORMATS = {
    ".csv": "delimited", ".tsv": "delimited", ".tab": "delimited", ".txt": "delimited",
    ".json": "json", ".jsonl": "json_lines", ".ndjson": "json_lines",
    ".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather",
    ".xlsx": "workbook", ".xlsm": "workbook", ".npy": "array",
}  # fmt: skip
SCORECARD_START = b"name,kind,rows,"
is_spark_part = re.compile(r"part-\d{5}[-.]").match


def split_name(name: str) -> tuple[str, str | None]:
    """A file's stem, and its format if we read it."""
    path = Path(name[:-3] if name.lower().endswith(".gz") else name)
    return path.stem, FORMATS.get(path.suffix.lower())


def run_names(path: Path) -> tuple[str, tuple[str, ...]]:
    """A run's name, and longer ones that tell it from others of that name. The last is the file's own."""
    whole = Path(encodable(str(path.absolute())))
    stem, kind = split_name(whole.name)
    stem = stem if kind else whole.name.removesuffix(".gz")
    folders = whole.parent.parts[1:]
    return stem, (*("/".join([*folders[-depth:], stem]) for depth in (1, 2, 3)), whole.name)


def is_one_table(folder: Path) -> bool:
    """As opposed to a folder of runs."""
    return is_delta(folder) or bool(parquet_parts(folder))


def _is_gzipped(path: Path) -> bool:
    """By its first two bytes, since a TREC run may have any name. To look into a pipe would use them up."""
    if not path.is_file():
        return path.suffix.lower() == ".gz"
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _bytes(path: Path, count: int = -1) -> bytes:
    with gzip.open(path) if _is_gzipped(path) else path.open("rb") as file:
        return file.read(count)


@dataclass(frozen=True)
class FileReader:
    is_known: IsKnownName  # column names that mark the header
    encoding: str | None = None
    sheet: str | None = None
    detached: bool = False  # the file will be gone before its columns are asked for

    def read(self, path: Path, name: str | None = None) -> LoadedTable:
        """One file, or a folder that is one table. `name` is what messages call it."""
        name = encodable(name or str(path))
        try:
            if is_delta(path):
                table, parts = read_parts(name, open_delta(name, path), self.detached), log_files(path)
            elif parts := parquet_parts(path) if path.is_dir() else []:
                table = read_parts(name, open_parts(name, parts, path), self.detached)
            else:
                table = self._table(path, name)
            digest = _digest(parts or [path])
        except FileNotFoundError:
            if re.fullmatch("[0-9a-f]{32}", name):
                raise EvalReportError(
                    f"{name}: no such file or folder. For an MLflow run, write runs:/{name}."
                ) from None
            beside = [each.name for each in path.parent.glob("*")]
            raise EvalReportError(
                f"{name}: no such file or folder.{nearest(path.name, beside)} Check the path."
            ) from None
        except (OSError, EOFError, UnicodeError, zlib.error, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise EvalReportError(f"{name} cannot be read: {cause}. Check that it is whole and of its kind.") from None
        stem, qualifiers = run_names(path)
        return LoadedTable(table, stem, Source(qualifiers[-1], digest), qualifiers, (path, *parts))

    def _table(self, path: Path, name: str) -> Table:
        kind = split_name(path.name)[1]
        if not path.stat().st_size and path.is_file():
            raise empty(name)
        match kind:
            case "parquet":
                return read_parquet(name, path, self.detached)
            case "feather":
                return _read_feather(name, path)
            case "workbook":
                return read_workbook(name, path, self.sheet, self.is_known)
            case "array":
                return read_npy(name, path)
            case "json":
                return read_json(name, self._text(path, name))
            case "json_lines":
                return read_json_lines(name, self._text(path, name))
        recoded = self._text(path, name).encode() if self.encoding else None
        if form := trec_form(recoded or _bytes(path, HEAD_BYTES)):
            return read_trec(name, recoded or _bytes(path), form)
        if kind == "delimited":
            text = recoded.decode() if recoded else self._text(path, name)
            return read_delimited(name, text, sniff(text, self.is_known), self.is_known)
        if path.suffix.lower() == ".eval":
            raise EvalReportError(f"{name} is Inspect's binary log. Make it JSON with: inspect log convert --to json.")
        raise EvalReportError(f"{name} is not a kind of file that evalreport reads. Save it as {', '.join(FORMATS)}.")

    def _text(self, path: Path, name: str) -> str:
        opener = gzip.open if _is_gzipped(path) else open
        try:
            with opener(path, "rt", encoding=self.encoding or "utf-8") as file:
                return str(file.read()).removeprefix("\ufeff")
        except LookupError:
            raise EvalReportError(
                f"--encoding {self.encoding} is not a known encoding. Try cp1252 or utf-16."
            ) from None
        except UnicodeError as error:
            raise EvalReportError(
                f"{name} is not {self.encoding or 'UTF-8'} text ({error}). "
                "Name its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from None


def _read_feather(name: str, path: Path) -> Table:
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_file(file).read_all()
    table.validate(full=True)  # Arrow trusts a file's offsets, and a damaged one would crash the process
    return from_arrow(Origin(name), table)


def folder_contents(folder: Path, apart: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """What in a folder may hold predictions, and what cannot. Files given to other options are `apart`."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    if len(entries) > 20 * limits.RUNS:
        raise EvalReportError(f"{folder} holds {len(entries):,} files; the limit is {limits.RUNS:,} runs.")

    def may_hold_predictions(path: Path) -> bool:
        if any(other.exists() and path.exists() and path.samefile(other) for other in apart):
            return False
        if not path.is_file():
            return path.is_dir() and is_one_table(path)
        start, suffix = _start_or_nothing(path), path.suffix.lower()
        if form := trec_form(start):
            return form.layout == "trec_run"
        # These have no truth of their own, so without labels they are notes, weights or the like.
        is_other = suffix in (".txt", ".npy") and (not apart or path.stem.lower() in ("readme", "notes"))
        return split_name(path.name)[1] is not None and not is_other and not start.startswith(SCORECARD_START)

    wanted = [path for path in entries if may_hold_predictions(path)]
    if not wanted:
        raise EvalReportError(f"{folder} holds no prediction files. They end in {', '.join(FORMATS)}.")
    if len(wanted) > 1 and all(map(is_spark_part, (path.name for path in wanted))):
        raise EvalReportError(f"{folder} holds the parts of one table, not runs. Write it as Parquet, or as one part.")
    return wanted, [path for path in entries if path not in wanted]


def _start_or_nothing(path: Path) -> bytes:
    """Any error is raised when the file is read, if it ever is."""
    try:
        return _bytes(path, HEAD_BYTES)
    except (OSError, EOFError, zlib.error):
        return b""


def _digest(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
