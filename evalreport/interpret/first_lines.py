"""Whether the first line of a list of labels or predictions is its header or its first value."""

from evalreport.errors import EvalReportError, quoted
from evalreport.interpret import conventions
from evalreport.interpret.conventions import name_key
from evalreport.interpret.roles import named_columns
from evalreport.interpret.values import is_whole, normalise
from evalreport.options import Options
from evalreport.sources.column import Column
from evalreport.sources.numbers import looks_numeric
from evalreport.sources.table import Table


def settle_headers(table: Table, labels: Table, options: Options) -> tuple[Table, Table]:
    settled = _with_or_without_header(table, options)
    labels = settled_labels(labels, options, settled.length if settled else None)
    return settled or _with_or_without_header(table, options, labels.length) or table, labels


def _with_or_without_header(table: Table, options: Options, rows: int | None = None) -> Table | None:
    """A lone column's first line is a header, a value, or, if neither it nor the expected `rows` tell, None."""
    if table.headerless is None:
        return table
    bare = table.headerless()
    first = bare.columns[0].text(0)
    if _is_known(first, options) and table.length:
        return table if first not in table.columns[0].cells.head else bare
    if rows in (table.length, bare.length):
        return table if rows == table.length and not _is_value(first, table) else bare
    if _is_value(first, table):
        return bare
    return table if first == "0" else None


def _is_value(first: str, rest: Table) -> bool:
    if not rest.length:
        return True
    if first == "0":  # pandas' header for an unnamed column, unless the other lines are written alike
        return any(is_whole(cell.strip()) for cell in rest.columns[0].cells.head)
    return _is_among(first, rest.columns[0])


def _is_among(text: str, column: Column) -> bool:
    return looks_numeric(text) or normalise(text) in map(normalise, column.cells.encoded[1][:50_000].to_pylist())


def _is_known(name: str, options: Options) -> bool:
    return name_key(name) in conventions.KNOWN_NAMES | {"y"} | set(map(name_key, named_columns(options)))


def settled_labels(table: Table, options: Options, rows: int | None) -> Table:
    if settled := _with_or_without_header(table, options, rows):
        return settled
    if table.columns[0].cells.is_numeric:
        return table
    raise EvalReportError(
        f"{table.origin.name}, line 1: {quoted(table.names[0])} could be a header or a label. If it is a header, "
        "name it with --truth; if not, put the line y_true above it."
    )


def refuse_lost_header(column: Column, options: Options) -> None:
    """Without a header, the first row would be taken for one, and go unscored."""
    name, origin = column.name, column.cells.origin
    if origin.is_text and name != "0" and not _is_known(name, options) and _is_among(name, column):
        raise EvalReportError(
            f"{origin.name} seems to have no header: {quoted(name)} is like the values below it. "
            "Put a line of column names above them, such as id,label."
        )
