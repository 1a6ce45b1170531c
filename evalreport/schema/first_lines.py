"""Whether the first line of a list of labels or predictions is its header or its first value."""

from dataclasses import replace

from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import known_names
from evalreport.schema.values import is_whole, normalise
from evalreport.sources.column import Column
from evalreport.sources.numbers import looks_numeric
from evalreport.sources.table import Table

_PANDAS_HEADER = "0"  # what pandas writes above a column that has no name


def settle_headers(table: Table, labels: Table, options: Options) -> tuple[Table, Table]:
    settled = _with_or_without_header(table, options)
    labels = settled_labels(labels, options, settled.length if settled else None)
    return settled or _with_or_without_header(table, options, labels.length) or table, labels


def _with_or_without_header(table: Table, options: Options, rows: int | None = None) -> Table | None:
    """Of a file of one column. None if neither its first line nor the expected number of `rows` settles it."""
    if table.headerless is None:
        return table
    bare = replace(table.headerless(), notes=("The first line is read as a value, not as a header.",))
    first = bare.columns[0].text(0)
    if _is_known(first, options) and table.length:
        return table if first not in table.columns[0].cells.head else bare
    if rows in (table.length, bare.length):
        return table if rows == table.length and not _is_value(first, table) else bare
    if _is_value(first, table):
        return bare
    return table if first == _PANDAS_HEADER and not _has_whole_numbers(table.columns[0]) else None


def _is_value(first: str, rest: Table) -> bool:
    if not rest.length:
        return True
    column = rest.columns[0]
    if first == _PANDAS_HEADER:  # above classes 1 and 2, it must not become a third
        return _has_whole_numbers(column) and _recurs(first, column)
    return _is_among(first, column)


def _has_whole_numbers(column: Column) -> bool:
    return any(is_whole(cell.strip()) for cell in column.cells.head)


def _is_among(text: str, column: Column) -> bool:
    return looks_numeric(text) or _recurs(text, column)


def _recurs(text: str, column: Column) -> bool:
    return normalise(text) in map(normalise, column.cells.encoded[1][:50_000].to_pylist())


def _is_known(name: str, options: Options) -> bool:
    return name_key(name) in known_names(options) | {"y"}


def settled_labels(table: Table, options: Options, rows: int | None) -> Table:
    if settled := _with_or_without_header(table, options, rows):
        return settled
    if table.columns[0].cells.is_numeric and table.names[0] != _PANDAS_HEADER:
        return table
    raise EvalReportError(
        f"{table.origin.name}, line 1: {quoted(table.names[0])} could be a header or a label. If it is a header, "
        "name it with --truth; if not, put the line y_true above it."
    )


def refuse_lost_header(column: Column, options: Options) -> None:
    """Without a header, the first row would be taken for one, and go unscored."""
    name, origin = column.name, column.cells.origin
    if origin.is_text and name != _PANDAS_HEADER and not _is_known(name, options) and _is_among(name, column):
        raise EvalReportError(
            f"{origin.name} seems to have no header: {quoted(name)} is like the values below it. "
            "Put a line of column names above them, such as id,label."
        )
