"""CSV and its relatives, as programs and people save them. Every line becomes a row, a note or an error."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalreport.common.arrays import Array
from evalreport.common.formatting import counted
from evalreport.errors import EvalReportError, empty, quoted
from evalreport.sources.dialect import HEAD_LINES, Dialect, IsKnownName, without_space_before_quotes
from evalreport.sources.numbers import decimal_mark, from_numpy, looks_numeric, matches, may_hold, to_numpy
from evalreport.sources.origin import Origin
from evalreport.sources.table import PREVIEW_ROWS, Table

_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)
_FORMULA_ERROR = r"\s*#(?:REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|DATA!)\s*"  # #N/A is a missing value
_BLOCK = 1 << 22  # bytes that one thread parses at a time


def read_delimited(name: str, text: str, dialect: Dialect, is_known: IsKnownName) -> Table:
    """By the standard if the text keeps to it; else allowing for backslashes or spaces before quotes."""
    content = text.encode()
    has_quotes = dialect.quote in text
    if has_quotes and not dialect.is_well_quoted(content):
        escaping = replace(dialect, escapes="\\" + dialect.quote in text)
        if not (escaping.escapes and escaping.is_well_quoted(content)):
            text = without_space_before_quotes(text, dialect.delimiter)
            content = text.encode()
        if escaping.escapes and not dialect.is_well_quoted(content):
            dialect = escaping
    try:
        return _table(_Text(name, text, content, dialect), is_known)
    except _RaggedError:
        if dialect.escapes or "\\" + dialect.quote not in text:
            raise
    # "a\", b" breaks no rule of quoting, but has the right number of cells only if backslashes escape.
    return _table(_Text(name, text, content, replace(dialect, escapes=True)), is_known)


class _RaggedError(EvalReportError):
    pass


@dataclass(frozen=True)
class _Text:
    name: str
    text: str
    content: bytes  # the same, in UTF-8
    dialect: Dialect


def _table(source: _Text, is_known: IsKnownName) -> Table:
    name, dialect = source.name, source.dialect
    head = [record for record in islice(dialect.records(source.text), HEAD_LINES) if any(record.cells)]
    if not head:
        raise empty(name)
    position = _header_position([record.cells for record in head], is_known)
    header_start, header_end, header, _ = head[position]
    body = [record.cells for record in head[position + 1 :]]
    if body and not any(any(cells[len(header) :]) for cells in body):
        header = header + [""] * (min(map(len, body)) - len(header))  # every row ends in a delimiter
    mark = decimal_mark([cells[:50] for cells in body], comma_is_usual=dialect.delimiter == ";")
    origin = Origin(name, is_text=True, decimal_mark=mark)

    is_list = len(header) == 1
    below_header = _Body(origin, source.text, source.content, dialect, header, header_end, is_known)
    table = Table(origin, [], 0) if is_list and not body else below_header.table()
    return replace(
        table,
        notes=(f"Skipped {counted(position, 'line')} above the header.",) if position else (),
        headerless=replace(below_header, header=["value"], start=header_start - 1).table if is_list else None,
    )


def _header_position(rows: list[list[str]], is_known: IsKnownName) -> int:
    """The row with the most known column names; or else the first that is more than a title."""
    # pandas leaves the name of its index empty.
    filled = [sum(map(bool, cells)) + (len(cells) == 2 and not cells[0]) for cells in rows]
    is_full = [count >= min(2, max(filled)) for count in filled]
    # A word that recurs is a label, even if it is `target`.
    seen = Counter(cell for cells, full in zip(rows, is_full, strict=True) if full for cell in set(cells[:100]))

    def likeness(index: int) -> tuple[int, bool]:
        # A single name may be a title, unless columns with no name stand beside it, above the first row.
        may_be_header = is_full[index] or (index == 0 and len(rows[0]) > 1)
        known = sum(seen[cell] <= 1 and is_known(cell) for cell in rows[index][:100]) if may_be_header else 0
        return known, is_full[index]

    return max(range(len(rows)), key=likeness)


@dataclass(frozen=True)
class _Body:
    origin: Origin
    text: str
    content: bytes
    dialect: Dialect
    header: list[str]
    start: int  # lines before the first row
    is_known: IsKnownName
    keeps_blank_rows: bool = False

    def table(self) -> Table:
        columns = self._parse()
        rows = np.flatnonzero(~self._blank(columns) | self.keeps_blank_rows)
        if len(self.header) == 1 and len(rows):  # in a bare list, an empty line is a missing value
            rows = np.arange(rows[-1] + 1)
        has_blank_rows = len(rows) < len(columns[0])
        if has_blank_rows:
            columns = [column.take(from_numpy(rows)) for column in columns]
        if self.dialect.quote in self.text and len(rows) + self.start < self.text.rstrip().count("\n") + 1:
            self._refuse_stray_quote()  # some cell may span lines, and so have swallowed rows
        self._refuse_other_than_data(columns)
        self._refuse_formula_errors(columns)
        # A delimiter at the end of each line makes no column.
        names = list(self.header)
        while len(names) > 1 and not names[-1] and self._blank(columns[len(names) - 1 : len(names)]).all():
            names.pop()
        return Table.of(
            replace(self.origin, place=self._place),
            names,
            columns.__getitem__,
            len(rows),
            with_blank_rows=replace(self, keeps_blank_rows=True).table if has_blank_rows else None,
            preview=lambda: {
                name: cells.slice(0, PREVIEW_ROWS).to_pylist()
                for name, cells in zip(self.header, columns, strict=True)
                if name
            },
        )

    def _parse(self, block: int = _BLOCK) -> list[pa.ChunkedArray]:
        names = [str(index) for index in range(len(self.header))]
        filler = f" \t{self.dialect.delimiter}{self.dialect.quote}"
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self.content if self.content.endswith(b"\n") else self.content + b"\n"),
                pyarrow.csv.ReadOptions(skip_rows=self.start, column_names=names, block_size=block),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=self.dialect.quote,
                    escape_char="\\" if self.dialect.escapes else False,
                    newlines_in_values=self.dialect.quote in self.text,
                    ignore_empty_lines=len(names) > 1,
                    invalid_row_handler=lambda row: "error" if row.text.strip(filler) else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid as error:
            if "straddl" in str(error) and block <= len(self.content) < 2**31 - 2:  # a cell is longer than a block
                return self._parse(len(self.content) + 1)
            self._refuse_stray_quote()
            raise self._ragged() or EvalReportError(f"{self.origin.name} cannot be read as a table: {error}") from None
        return list(table.columns)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        for line, _, cells, _ in self.dialect.records(self.text):
            if line > self.start and (any(cells) or len(self.header) == 1 or (self.keeps_blank_rows and cells[1:])):
                yield line, cells

    def _refuse_stray_quote(self) -> None:
        if self.dialect.is_well_quoted(self.content):
            return
        for record in self.dialect.records(self.text):
            if not record.is_well_quoted and record.first_line > self.start:
                raise EvalReportError(
                    f"{self.origin.name}, line {record.first_line}: a quote opens and is not closed properly. Fix it."
                )

    def _refuse_formula_errors(self, columns: list[pa.ChunkedArray]) -> None:
        """Among numbers they are refused as any word is, but among labels `#REF!` would pass for one."""
        for name, column in zip(self.header, columns, strict=True) if "#" in self.text else ():
            if self.is_known(name) and may_hold(column, b"#") and (failed := matches(column, _FORMULA_ERROR)).any():
                row = int(failed.argmax())
                raise EvalReportError(
                    f"{self.origin.name}, {self._place(row)}: {quoted(column[row].as_py())} in column {quoted(name)} "
                    "is a spreadsheet's error, not a value. Fix the formula."
                )

    def _place(self, row: int) -> str:
        return next((f"line {line}" for line, _ in islice(self._records(), row, None)), f"row {row + 1}")

    def _ragged(self) -> EvalReportError | None:
        for line, cells in self._records():
            if cells and len(cells) != len(self.header):
                return _RaggedError(
                    f"{self.origin.name}, line {line}: {quoted(self.dialect.delimiter.join(cells))} has "
                    f"{counted(len(cells), 'field')}, but the header has {len(self.header)}. Fix or remove the line; "
                    "quote any text that holds the separator."
                )
        return None

    @staticmethod
    def _blank(columns: list[pa.ChunkedArray]) -> Array:
        blank = np.ones(len(columns[0]), bool)
        for column in columns:
            if blank.any():
                blank &= to_numpy(pc.binary_length(pc.utf8_trim_whitespace(column))) == 0
        return blank

    def _refuse_other_than_data(self, columns: list[pa.ChunkedArray]) -> None:
        if len(columns) == 1 or not len(columns[0]):
            return
        for row in np.flatnonzero(to_numpy(pc.starts_with(columns[-1], self.header[-1] or self.header[0])))[:20]:
            if [column[row].as_py().strip('\ufeff" \t') for column in columns] == self.header:
                is_data = all(map(looks_numeric, self.header))
                remedy = "If the file has no header, add one that names the columns" if is_data else "Remove the line"
                raise EvalReportError(
                    f"{self.origin.name}, {self._place(row)}: the header is repeated among the rows. {remedy}."
                )
        for column in columns:
            word = column[-1].as_py().strip()
            is_label = column is columns[0] or "total" in word.lower()  # elsewhere, `mean` may well be data
            if is_label and _TOTAL.fullmatch(word) and to_numpy(pc.match_substring(column, word)).sum() == 1:
                raise totals_row(f"{self.origin.name}, {self._place(len(column) - 1)}", quoted(word))


def totals_row(place: str, sign: str) -> EvalReportError:
    return EvalReportError(f"{place}: this looks like a totals row ({sign}), not a prediction. Remove it.")
