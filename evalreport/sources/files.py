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
from evalreport.common.formatting import numbers_by_value
from evalreport.errors import EvalReportError, NoPredictionsError, empty, listing, nearest, unknown
from evalreport.results.source import Source
from evalreport.sources.column import Origin
from evalreport.sources.delimited import Dialect, IsKnownName, as_text, read_delimited, sniff
from evalreport.sources.json_tables import read_json, read_json_lines
from evalreport.sources.memory import from_arrow
from evalreport.sources.parquet import read_parquet
from evalreport.sources.table import Loaded, Table

FORMATS = {
    ".csv": "delimited", ".tsv": "delimited", ".tab": "delimited", ".txt": "delimited",
    ".json": "json", ".jsonl": "json_lines", ".ndjson": "json_lines",
    ".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather",
    ".xlsx": "workbook", ".xlsm": "workbook",
}  # fmt: skip
SCORECARD_START = b"name,kind,rows,"
is_parquet_part = re.compile(r"(part[-._]?\d+|data_\d+|[0-9a-f]{32}-\d+)([-._].*)?\.parquet").fullmatch
is_spark_part = re.compile(r"part-\d{5}[-.]").match


def split_name(name: str) -> tuple[str, str | None]:
    """A file's stem, and its format if we read it."""
    path = Path(name[:-3] if name.lower().endswith(".gz") else name)
    return path.stem, FORMATS.get(path.suffix.lower())


def is_saved_report(path: Path) -> bool:
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    content = path.read_bytes()
    if b'"schema_version"' not in content:  # far quicker than the patterns, on a large table
        return False
    # Predictions may carry a version too, but they come in lists or many records, and with no conclusion.
    is_one_record = b"[" not in content and content.count(b'"schema_version"') == 1
    is_versioned = re.match(rb'(?s)[^\[{]*\{.*?"schema_version"\s*:\s*\d', content) is not None
    return is_versioned and (is_one_record or re.search(rb'"conclusion"\s*:\s*\{', content) is not None)


def is_own_output(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(SCORECARD_START)) == SCORECARD_START or is_saved_report(path)


def parquet_parts(folder: Path) -> list[Path]:
    """The parts of the data set that a folder holds, as Spark, Dask, DuckDB and Arrow write them; or nothing."""
    found = sorted(
        path
        for path in (*folder.glob("*.parquet"), *folder.glob("*=*/**/*.parquet"))
        if path.is_file() and not path.name.startswith(("_", "."))
    )
    if not all(is_parquet_part(path.name) or path.parent != folder for path in found):
        return found if (folder / "_SUCCESS").exists() else []
    return sorted(found, key=lambda path: numbers_by_value(str(path)))


@dataclass(frozen=True)
class Reader:
    is_known: IsKnownName  # column names that mark the header
    encoding: str | None = None
    sheet: str | None = None
    detached: bool = False  # the file will be gone before its columns are asked for

    def read(self, path: Path, name: str | None = None) -> Loaded:
        """One file, or one folder of Parquet parts. `name` is what messages call it."""
        name = name or str(path)
        try:
            parts = parquet_parts(path) if path.is_dir() else []
            table = read_parquet(name, parts, path, self.detached) if parts else self._table(path, name)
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
        except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
            cause = getattr(error, "strerror", None) or str(error).rstrip(".")
            raise EvalReportError(f"{name} cannot be read: {cause}. Check that it is whole and of its kind.") from None
        whole = path.absolute()
        stem = split_name(whole.name)[0] if split_name(whole.name)[1] else whole.name
        folders = whole.parent.parts[1:]
        qualifiers = (*("/".join([*folders[-depth:], stem]) for depth in (1, 2, 3)), whole.name)
        return Loaded(table, stem, Source(whole.name, digest), qualifiers, (path, *parts))

    def _table(self, path: Path, name: str) -> Table:
        kind = split_name(path.name)[1]
        if not path.stat().st_size and path.is_file():
            raise empty(name)
        match kind:
            case "parquet":
                return read_parquet(name, [path], None, self.detached)
            case "feather":
                with pa.OSFile(str(path)) as file:
                    return from_arrow(Origin(name), pa.ipc.open_file(file).read_all())
            case "workbook":
                return self._workbook(path, name)
            case "json":
                if is_saved_report(path):
                    raise NoPredictionsError(f"{name} is a saved report. Give it alone, to render it again.")
                return read_json(name, self._text(path, name))
            case "json_lines":
                return read_json_lines(name, self._text(path, name))
            case "delimited":
                text = self._text(path, name)
                return read_delimited(name, text, sniff(text, self.is_known), self.is_known)
        raise EvalReportError(f"{name} is not a kind of file that evalreport reads. Save it as {', '.join(FORMATS)}.")

    def _text(self, path: Path, name: str) -> str:
        opener = gzip.open if path.suffix.lower() == ".gz" else open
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

    def _workbook(self, path: Path, name: str) -> Table:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            with CalamineWorkbook.from_path(path) as book:
                if self.sheet is not None and self.sheet not in book.sheet_names:
                    raise unknown(f"{name} has no sheet", self.sheet, book.sheet_names)
                titles = [self.sheet] if self.sheet else book.sheet_names
                sheets = {
                    title: book.get_sheet_by_name(title, load_merged_cells=False).to_python(skip_empty_area=False)
                    for title in titles
                }
        except CalamineError as error:
            raise EvalReportError(f"{name} cannot be read as a workbook: {error}. Save it again as .xlsx.") from None
        filled = [title for title, rows in sheets.items() if rows] or titles[:1]
        with_header = [
            title for title in filled if any(self.is_known(str(cell)) for row in sheets[title][:50] for cell in row)
        ]
        title, *others = with_header or filled
        if others:
            raise EvalReportError(f"{name} has several sheets: {listing([title, *others])}. Choose one with --sheet.")
        return read_delimited(name, as_text([list(row) for row in sheets[title]]), Dialect(), self.is_known)


def folder_contents(folder: Path, apart: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """What in a folder may hold predictions, and what cannot. Files given to other options are `apart`."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    if len(entries) > 20 * limits.RUNS:
        raise EvalReportError(f"{folder} holds {len(entries):,} files; the limit is {limits.RUNS:,} runs.")

    def may_hold_predictions(path: Path) -> bool:
        if any(other.exists() and path.exists() and path.samefile(other) for other in apart):
            return False
        if not path.is_file():
            return path.is_dir() and bool(parquet_parts(path))
        is_prose = path.suffix.lower() == ".txt" and (not apart or path.stem.lower() in ("readme", "notes"))
        return split_name(path.name)[1] is not None and not is_prose and not is_own_output(path)

    wanted = [path for path in entries if may_hold_predictions(path)]
    if not wanted:
        raise EvalReportError(f"{folder} holds no prediction files. They end in {', '.join(FORMATS)}.")
    if len(wanted) > 1 and all(map(is_spark_part, (path.name for path in wanted))):
        raise EvalReportError(f"{folder} holds the parts of one table, not runs. Write it as Parquet, or as one part.")
    return wanted, [path for path in entries if path not in wanted]


def _digest(paths: Sequence[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()
