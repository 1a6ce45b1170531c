"""The columns that rows are sliced by, and those that they could be."""

import re
from collections.abc import Collection, Sequence

from evalreport.common import limits
from evalreport.errors import EvalReportError
from evalreport.experiment.personal import has_personal_cell, is_named_personal, looks_personal
from evalreport.experiment.side_columns import agreed_column, unused_columns
from evalreport.options import AUTO, Options
from evalreport.schema import conventions, ids
from evalreport.schema.categories import SHOWN_SLICES, Categories, periods_of, slices_of
from evalreport.schema.conventions import name_key
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column
from evalreport.sources.numbers import is_missing, looks_numeric

# What is worked out from the truth and a prediction would be found as the weakest slice, and tell nothing.
_OUTCOME = re.compile(
    r"(is|abs|absolute|squared|log)?(correct|wrong|error|err|residual|resid|loss)|(label|class|target|true|truth)"
    r"(name|text|str|num|code|encoded)|(p|y)\d+"
)
_MEASURED_INDEX = re.compile(r"(?i)(?!row|sample|pred|true|class|label).+[\W_]index")  # such as `uv_index`
_GLANCE = 1000  # rows that show whether a column's texts repeat


def slices_by_column(
    run_tables: Sequence[RunTable], gated: Collection[str], options: Options
) -> tuple[dict[str, Categories], list[str]]:
    """With the names of the columns of dates. A rule judges every slice of the `gated` ones, so none is pooled."""
    names = [name for name in options.slice if name != AUTO]
    if len(names) > limits.SLICE_COLUMNS:
        raise EvalReportError(f"{len(names)} columns to --slice; the limit is {limits.SLICE_COLUMNS}.")
    slices, dated = {}, []
    for name in names:
        column = agreed_column(run_tables, name, "--slice")
        if (days := column.dates()) is not None:
            slices[name] = periods_of(days)
            dated.append(name)
        else:
            slices[name] = slices_of(column, None if name in gated else SHOWN_SLICES)
    return slices, dated


def searchable(run_tables: Sequence[RunTable], options: Options) -> dict[str, Column]:
    """For `--slice auto`: what describes the cases, from the first table that has it."""
    if AUTO not in options.slice:
        return {}
    outputs = {column.name for run_table in run_tables for column in run_table.columns}
    found: dict[str, Column] = {}
    seen = set(outputs)
    for run_table in run_tables:
        names = [name for name in unused_columns(run_table, options) if name not in seen and _may_describe_cases(name)]
        seen.update(names)
        run_table.table.prefetch(names)
        found |= {name: run_table.table[name] for name in names if _has_slices(run_table.table[name])}
    return found


def _may_describe_cases(name: str) -> bool:
    key = name_key(name)
    is_output = key in conventions.KNOWN_NAMES or conventions.SOUNDS_LIKE_OUTPUT.search(key) or _OUTCOME.fullmatch(key)
    is_id = ids.names_entities(name) or (ids.is_named_like_id(name) and not _MEASURED_INDEX.fullmatch(name))
    return not (is_output or is_id or is_named_personal(name))


def _has_slices(column: Column) -> bool:
    """Numbers and dates can be cut. Other text must repeat, which ids and free text do not."""
    cells = column.cells
    if cells.is_vector:
        return False
    if cells.is_numeric or cells.dates is not None:
        return True
    glance = cells.data.slice(0, _GLANCE).drop_null()
    return 2 * len(glance.unique()) <= len(glance) and not has_personal_cell(cells.encoded[1])


def sliceable(run_table: RunTable, options: Options) -> list[str]:
    """Unused columns of text whose first rows show a few values, each several times."""
    unused, found = set(unused_columns(run_table, options)) - set(options.show), []
    for name, cells in run_table.table.preview().items() if unused else ():
        if name in unused and not is_named_personal(name) and all(isinstance(cell, str | None) for cell in cells):
            distinct = [cell for cell in set(cells) if cell and not is_missing(cell)]
            is_few = 2 <= len(distinct) <= min(30, len(cells) // 5)
            if is_few and not all(map(looks_numeric, distinct)) and not any(map(looks_personal, distinct)):
                found.append(name)
    return found[:6]
