"""How a delimited text separates and quotes its cells."""

import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.lazy import lazy
from evalreport.sources.numbers import looks_numeric

IsKnownName = Callable[[str], bool]

HEAD_LINES = 50  # room for any title above a header, and for enough rows to show the marks in use
_SAMPLE = 50_000  # characters; the sniffer's time grows faster than its input
_DELIMITERS = ",;\t|"


class Record(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]
    is_well_quoted: bool


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    quote: str = '"'
    escapes: bool = False  # a quote within quotes is written \" as by Spark, and not only doubled

    @lazy
    def _quoted(self) -> str:
        plain, special = (rf"[^{self.quote}\\]*", r"|\\.") if self.escapes else (f"[^{self.quote}]*", "")
        return f"{self.quote}{plain}(?:(?:{self.quote * 2}{special}){plain})*{self.quote}"

    @lazy
    def _separator(self) -> str:
        return rf"\x{ord(self.delimiter):02x}"

    @lazy
    def _well_quoted_cell(self) -> str:
        ends = rf"{self._separator}\n"
        return rf"(?:{self._quoted} *| *(?:[^{ends} {self.quote}][^{ends}]*)?)"

    def is_well_quoted(self, content: bytes) -> bool:
        """Whether quotes open and close only at the ends of cells. One pass of Arrow's regex engine."""
        cell = self._well_quoted_cell
        whole = pa.chunked_array([_as_one_cell(content)])
        return bool(pc.match_substring_regex(whole, rf"(?s)^(?:{cell}[{self._separator}\n])*{cell}$")[0].as_py())

    def records(self, text: str) -> Iterator[Record]:
        """Slow, so only for the head and for messages. The `csv` module would do, but for its limit on the length
        of a cell, which can be lifted only for the whole process."""
        start, line = 0, 1
        while start < len(text):
            end = found if (found := text.find("\n", start)) >= 0 else len(text)
            if self.quote in text[start:end]:
                cells, end, is_well_quoted = self._quoted_record(text, start)
            else:
                cells, is_well_quoted = text[start:end].split(self.delimiter), True
            last_line = line + text.count("\n", start, end)
            yield Record(line, last_line, [cell.strip() for cell in cells], is_well_quoted)
            start, line = end + 1, last_line + 1

    def _quoted_record(self, text: str, start: int) -> tuple[list[str], int, bool]:
        """Its cells, where it ends, and whether it is well quoted."""
        cell = re.compile(rf"({self._quoted})?([^{self._separator}\n]*)({self._separator})?", re.DOTALL)
        cells, is_well_quoted = [], True
        for match in cell.finditer(text, start):
            quoted, rest, separator = match.groups("")
            cells.append(self._unquoted(quoted) + rest)
            is_well_quoted &= not rest.strip() if quoted else not rest.startswith(self.quote)
            if not separator:
                break
        return cells, match.end(), is_well_quoted

    def _unquoted(self, cell: str) -> str:
        inside = cell[1:-1].replace(self.quote * 2, self.quote)
        return re.sub(r"\\(.)", r"\1", inside) if self.escapes else inside


def _as_one_cell(content: bytes) -> pa.Array:
    offsets = pa.py_buffer((0).to_bytes(8, sys.byteorder) + len(content).to_bytes(8, sys.byteorder))
    return pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(content)])


def without_space_before_quotes(text: str, delimiters: str) -> str:
    """The parsers see a quote only right after the delimiter."""
    return re.sub(f'("[^"]*")|([{re.escape(delimiters)}]) +(?=")', r"\1\2", text)


def sniff(text: str, is_known: IsKnownName) -> Dialect:
    """The delimiter and the quote. Whether backslashes escape is for the whole text to say."""
    sample = text[:_SAMPLE]
    # A plain header settles it, and the sniffer takes 0.2 s to import. Spaces separate only on such evidence.
    delimiter = "," if set(sample[:5_000]) & set(_DELIMITERS) else " "
    if sum(map(is_known, sample.partition("\n")[0].split(delimiter)[:1_000])) > 1:
        return Dialect(delimiter)
    even = [each for each in map(Dialect, _DELIMITERS) if each.delimiter in sample and _gives_a_table(each, text)]
    if len(even) == 1 and not sample.startswith("'"):
        return even[0]
    import clevercsv

    lines = [line for line in sample.split("\n")[:HEAD_LINES] if line.strip()]
    sample = "\n".join(lines[:-1] if len(text) > _SAMPLE and len(lines) > 1 else lines).replace("\0", "")
    sample = without_space_before_quotes(sample, _DELIMITERS)
    found = clevercsv.Sniffer().sniff(sample, delimiters=list(_DELIMITERS)) if lines else None
    if found is None:
        return Dialect()
    marks = {line.count(found.delimiter or "\x1f") for line in lines[len(lines) // 2 :]}
    is_one_name = is_known(lines[0]) and not set(lines[0]) & set(_DELIMITERS)
    if (
        is_one_name and 0 in marks and len(marks) > 1
    ):  # one column, some of whose cells hold the mark, as `joy|fear` does
        return Dialect("\x1f")
    # Apostrophes in labels can pass for quotes.
    return Dialect(found.delimiter or "\x1f", "'" if found.quotechar == "'" and sample.startswith("'") else '"')


def _gives_a_table(dialect: Dialect, text: str) -> bool:
    """Whether the first line is several names, and the next lines have as many cells."""
    records = dialect.records(text)
    header = next(records).cells
    if len(header) < 2 or any(map(looks_numeric, header)):
        return False
    return all(len(record.cells) == len(header) for record in islice(records, HEAD_LINES) if any(record.cells))
