"""CSV and its relatives, as programs and people save them. Every line becomes a row, a note or an error."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from evalreport.common.arrays import Array
from evalreport.common.formatting import counted
from evalreport.errors import EvalReportError, empty, quoted
from evalreport.sources.column import Origin
from evalreport.sources.numbers import decimal_mark, to_numpy
from evalreport.sources.table import Table

IsKnownName = Callable[[str], bool]

_DELIMITERS = ",;\t|"
_HEAD_LINES = 50
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|average|mean):?", re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))  # a cell may hold a whole document


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escape: str | None = None

    def records(self, text: str, strict: bool = False) -> Iterator[tuple[int, int, list[str]]]:
        """The first and last line of each record, and its cells. Slow, so only for the head and for messages."""
        lines = (match[0] for match in re.finditer(r".*\n|.+", text))
        reader = csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote, escapechar=self.escape, strict=strict
        )
        last = 0
        try:
            for cells in reader:
                yield last + 1, reader.line_num, [cell.strip() for cell in cells]
                last = reader.line_num
        except csv.Error:
            raise _BrokenQuoteError(last + 1) from None


class _BrokenQuoteError(Exception):
    pass


def _without_space_before_quotes(text: str, delimiters: str) -> str:
    """The parsers see a quote only right after the delimiter."""
    gap = f'([{re.escape(delimiters)}]) +(?=")'
    return re.sub(f'("[^"]*")|{gap}', r"\1\2", text) if re.search(gap, text[:5_000]) else text


def sniff(text: str, is_known: IsKnownName) -> Dialect:
    first_line = text[:5_000].partition("\n")[0]
    # A plain header settles it, and the sniffer takes 0.2 s to import. Spaces separate only on such evidence.
    delimiter = "," if set(text[:5_000]) & set(_DELIMITERS) else " "
    if sum(map(is_known, first_line.split(delimiter))) > 1 and "\\" not in text[:50_000]:
        return Dialect(delimiter)
    import clevercsv

    lines = [line for line in text[:50_000].split("\n")[:_HEAD_LINES] if line.strip()]
    sample = "\n".join(lines[:-1] if len(text) > 50_000 and len(lines) > 1 else lines).replace("\0", "")
    sample = _without_space_before_quotes(sample, _DELIMITERS)
    found = clevercsv.Sniffer().sniff(sample, delimiters=list(_DELIMITERS)) if lines else None
    if found is None:
        return Dialect()
    # Apostrophes and slashes in labels can pass for quotes and escapes.
    quote = "'" if found.quotechar == "'" and sample.startswith("'") else '"'
    return Dialect(found.delimiter or "\x1f", quote, "\\" if found.escapechar == "\\" and '\\"' in sample else None)


def read_delimited(name: str, text: str, dialect: Dialect, is_known: IsKnownName) -> Table:
    try:
        return _table(name, _without_space_before_quotes(text, dialect.delimiter), dialect, is_known)
    except _BrokenQuoteError as line:
        raise EvalReportError(f"{name}, line {line}: a quote opens and is not closed properly. Mend it.") from None


def _table(name: str, text: str, dialect: Dialect, is_known: IsKnownName) -> Table:
    head = [record for record in islice(dialect.records(text), _HEAD_LINES) if any(record[2])]
    if not head:
        raise empty(name)
    position = _header_position([cells for _, _, cells in head], is_known)
    header_start, header_end, header = head[position]
    body = [cells for _, _, cells in head[position + 1 :]]
    if body and not any(any(cells[len(header) :]) for cells in body):
        header = header + [""] * (min(map(len, body)) - len(header))  # every row ends in a delimiter
    mark = decimal_mark([cells[:50] for cells in body], comma_is_usual=dialect.delimiter == ";")
    origin = Origin(name, is_text=True, decimal_mark=mark)

    is_list = len(header) == 1
    table = Table(origin, [], 0) if is_list and not body else _Body(origin, text, dialect, header, header_end).table()
    return replace(
        table,
        notes=(f"Skipped {counted(position, 'line')} above the header.",) if position else (),
        headerless=_Body(origin, text, dialect, ["value"], header_start - 1).table if is_list else None,
    )


def _header_position(rows: list[list[str]], is_known: IsKnownName) -> int:
    """The row with the most known column names; or else the first that is more than a title."""
    # pandas leaves the name of its index empty.
    filled = [sum(map(bool, cells)) + (len(cells) == 2 and not cells[0]) for cells in rows]
    candidates = [index for index, count in enumerate(filled) if count >= min(2, max(filled))]
    # A word that recurs is a label, even if it is `target`.
    seen = Counter(cell for index in candidates for cell in set(rows[index][:100]))
    return max(candidates, key=lambda index: sum(seen[cell] == 1 and is_known(cell) for cell in rows[index][:100]))


@dataclass(frozen=True)
class _Body:
    origin: Origin
    text: str
    dialect: Dialect
    header: list[str]
    start: int  # lines before the first row

    def table(self) -> Table:
        columns = self._parse()
        rows = np.flatnonzero(~self._blank(columns))
        if len(self.header) == 1 and len(rows):  # in a bare list, an empty line is a missing value
            rows = np.arange(rows[-1] + 1)
        if len(rows) < len(columns[0]):
            indices = pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows.astype(np.int64))])
            columns = [column.take(indices) for column in columns]
        if len(rows) + self.start < self.text.rstrip().count("\n") + 1 and self.dialect.quote in self.text:
            # Some cell may span lines. If a stray quote did that, it has swallowed rows.
            for _ in self.dialect.records(self.text, strict=True):
                pass
        self._refuse_other_than_data(columns)
        return Table.of(
            replace(self.origin, place=self._place),
            self.header,
            columns.__getitem__,
            len(rows),
            preview=lambda: {
                name: cells.slice(0, 500).to_pylist() for name, cells in zip(self.header, columns, strict=True)
            },
        )

    def _parse(self) -> list[pa.ChunkedArray]:
        names = [str(index) for index in range(len(self.header))]
        filler = f" \t{self.dialect.delimiter}{self.dialect.quote}"
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self.text.encode() + b"\n"),
                pyarrow.csv.ReadOptions(skip_rows=self.start, column_names=names, block_size=1 << 22),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter,
                    quote_char=self.dialect.quote,
                    escape_char=self.dialect.escape or False,
                    newlines_in_values=self.dialect.quote in self.text,
                    ignore_empty_lines=len(names) > 1,
                    invalid_row_handler=lambda row: "error" if row.text.strip(filler) else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid as error:
            raise self._ragged() or EvalReportError(f"{self.origin.name} cannot be read as a table: {error}") from None
        return list(table.columns)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        records = self.dialect.records(self.text)
        return (
            (line, cells) for line, _, cells in records if line > self.start and (any(cells) or len(self.header) == 1)
        )

    def _place(self, row: int) -> str:
        return next((f"line {line}" for line, _ in islice(self._records(), row, None)), f"row {row + 1}")

    def _ragged(self) -> EvalReportError | None:
        for line, cells in self._records():
            if cells and len(cells) != len(self.header):
                return EvalReportError(
                    f"{self.origin.name}, line {line}: {quoted(self.dialect.delimiter.join(cells))} has "
                    f"{counted(len(cells), 'field')}, but the header has {len(self.header)}. Mend or remove the line; "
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
                raise EvalReportError(
                    f"{self.origin.name}, {self._place(row)}: the header is repeated among the rows. Remove the line."
                )
        for column in columns:
            word = column[-1].as_py().strip()
            is_label = column is columns[0] or "total" in word.lower()  # elsewhere, `mean` may well be data
            if is_label and _TOTAL.fullmatch(word) and to_numpy(pc.match_substring(column, word)).sum() == 1:
                raise totals_row(f"{self.origin.name}, {self._place(len(column) - 1)}", quoted(word))


def totals_row(place: str, sign: str) -> EvalReportError:
    return EvalReportError(f"{place}: this looks like a totals row ({sign}), not a prediction. Remove it.")


def as_text(rows: list[list[object]]) -> str:
    """A sheet's cells as CSV in the default dialect, so that both are read by the same rules."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row] for row in rows
    )
    return text.getvalue()
