"""TREC runs and relevance judgements. They have no header and no usual suffix, so their first lines tell them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from evalreport.errors import EvalReportError, quoted
from evalreport.sources.origin import Origin
from evalreport.sources.table import Table

HEAD_BYTES = 8_192  # about 150 lines: no other kind of file looks like TREC's for so long


class TrecForm(NamedTuple):
    layout: str
    fields: tuple[str, ...]
    value: str  # the field that holds a number
    line: re.Pattern[bytes]


_NUMBER = rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|inf|nan)"
_FORMS = (
    TrecForm(
        "trec_run",
        ("query_id", "Q0", "doc_id", "rank", "score", "tag"),
        "score",
        re.compile(rb"\s*(\S+)\s+(?:[Qq]?0|Q\d)\s+(\S+)\s+\d+(?:\.0)?\s+%b\s+\S+\s*" % _NUMBER),
    ),
    TrecForm(
        "trec_qrels",
        ("query_id", "iteration", "doc_id", "relevance"),
        "relevance",
        re.compile(rb"\s*(\S+)\s+[Qq]?\d+(?:\.\d)?\s+(\S+)\s+-?\d+(?:\.0)?\s*"),
    ),
)
_BOM = b"\xef\xbb\xbf"


def trec_form(start: bytes) -> TrecForm | None:
    """The form of a file that starts so. Most lines decide, so that a broken one is refused by its number."""
    lines = start[:HEAD_BYTES].removeprefix(_BOM).splitlines()[: -1 if len(start) >= HEAD_BYTES else None]
    lines = [line for line in lines if line.strip()]
    for form in _FORMS:
        if lines and form.line.fullmatch(lines[0]):
            # Four columns of zeros and ones fit the pattern too, but repeat their "query and document".
            pairs = {match.groups() for match in map(form.line.fullmatch, lines) if match}
            return form if 2 * len(pairs) >= len(lines) else None
    return None


def read_trec(name: str, content: bytes, form: TrecForm) -> Table:
    """Ids stay text. A run's ranks are left out, since trec_eval too goes by the scores alone."""
    content = content.removeprefix(_BOM)
    if b"\t" in content:
        content = content.replace(b"\t", b" ")
    table = None if b"  " in content[:HEAD_BYTES] else _parsed(content, form)
    if table is None:
        table = _parsed(_single_spaced(content), form)
    if table is None:
        raise _broken(name, content, form)
    return Table.of(Origin(name), table.column_names, table.column, table.num_rows, layout=form.layout)


def _parsed(content: bytes, form: TrecForm) -> pa.Table | None:
    """None unless single spaces separate the fields of every line."""
    types = {"query_id": pa.string(), "doc_id": pa.string(), form.value: pa.float64()}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content if content.endswith(b"\n") else content + b"\n"),
            pyarrow.csv.ReadOptions(column_names=form.fields, block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=" ", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        return None
    return None if any(column.null_count for column in table.columns) else table


def _single_spaced(content: bytes) -> bytes:
    """Keeps a space only between two fields. In NumPy, since a regex takes ten times as long."""
    text, space = np.frombuffer(b"\n" + content + b"\n", np.uint8), ord(" ")
    text = text[:-1][(text[:-1] != space) | (text[1:] > space)]
    return bytes(text[1:][(text[1:] != space) | (text[:-1] > space)].data)


def _broken(name: str, content: bytes, form: TrecForm) -> EvalReportError:
    for number, line in enumerate(content.splitlines(), 1):
        fields = line.split()
        is_whole = len(fields) == len(form.fields) and re.fullmatch(_NUMBER, fields[form.fields.index(form.value)])
        if fields and not is_whole:
            return EvalReportError(
                f"{name}, line {number}: {quoted(line.decode(errors='replace'))} is not in TREC's form "
                f"'{' '.join(form.fields)}', as the first line is. Fix or remove it."
            )
    return EvalReportError(f"{name} is not UTF-8 text. Name its encoding, as in --encoding cp1252.")
