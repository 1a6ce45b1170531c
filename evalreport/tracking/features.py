"""The columns of `--data` that models may be fed, typed as pandas would have read them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.sources.column import Column
from evalreport.sources.table import Table

_TEXT_GAPS = pa.array(["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "<NA>", "#N/A"])  # as in pandas
_TEXT_BOOLEANS = pa.array(["true", "false"])


@dataclass(frozen=True)
class Features:
    """The truth is not in it."""

    typed: pa.Table
    written: pa.Table  # the text of a text file's numbers
    truth: str | None
    never_inputs: frozenset[str]  # of a model that does not name its inputs
    perhaps_inputs: frozenset[str]


def features_of(data: Table, truth: str | None, options: Options) -> Features:
    names = [name for name in dict.fromkeys(data.names) if name != truth]
    data.prefetch(set(names))
    is_text = data.origin.is_text
    typed = {name: _parsed(data[name]) if is_text else data[name].cells.stored for name in names}
    written = {name: _text(data[name]) for name in names if is_text and data[name].cells.is_numeric}
    never = _column_names(options.id, options.weight, options.group, options.fold, options.split)
    perhaps = _column_names(*options.slice, *options.show, options.cost_fp, options.cost_fn)
    return Features(pa.table(typed), pa.table(written), truth, never, perhaps)


def _column_names(*values: object) -> frozenset[str]:
    """An option may be unset, and a cost may be a number."""
    return frozenset(value for value in values if isinstance(value, str))


def _text(column: Column) -> Any:
    text = column.cells.stored
    return pc.if_else(pc.is_in(text, _TEXT_GAPS.cast(text.type)), None, text) if "string" in str(text.type) else text


def _parsed(column: Column) -> Any:
    """A text file's column with the type that pandas gives it, which is what its model was trained on."""
    text = _text(column)
    if "string" not in str(text.type):
        return text
    lower = pc.utf8_lower(text)
    if pc.all(pc.is_in(lower.drop_null(), _TEXT_BOOLEANS.cast(text.type))).as_py():
        return pc.equal(lower, "true")
    if not column.cells.is_numeric:
        return text
    try:
        numbers = column.numbers()
    except EvalReportError:  # codes such as 12 and 7A
        return text
    is_whole = np.isfinite(numbers).all() and not pc.any(pc.match_substring_regex(text, "[.,eE]")).as_py()
    return pa.array(numbers.astype(np.int64) if is_whole else numbers, from_pandas=True)
