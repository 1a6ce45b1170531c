"""JSON as records, as columns or in the split form that MLflow logs, and JSON Lines."""

import json
import re
from typing import Any

from evalreport.errors import EvalReportError, NoPredictionsError, empty
from evalreport.results.stored import SavedReportError, is_report, starts_like_a_report
from evalreport.sources.inspect_log import is_inspect_log, read_inspect_log
from evalreport.sources.memory import from_columns, to_arrow
from evalreport.sources.origin import Origin
from evalreport.sources.table import PREVIEW_ROWS, Table, encodable

_RECORD_THEN_ANOTHER = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")


def read_json(name: str, text: str) -> Table:
    if _RECORD_THEN_ANOTHER.match(text):  # Spark and Hugging Face name JSON Lines `.json`
        return read_json_lines(name, text)
    try:
        data = _decode(name, text)
    except EvalReportError:
        if starts_like_a_report(text):
            raise SavedReportError(name) from None
        raise
    if is_report(data):
        raise SavedReportError(name)
    return read_inspect_log(name, data) if is_inspect_log(data) else _as_table(name, data)


def read_json_lines(name: str, text: str) -> Table:
    # Lines keep their numbers, so one call decodes them all and still points at a fault.
    lines = [line and line + "," for line in map(str.strip, text.rstrip().split("\n"))]
    return _as_table(name, _decode(name, "[" + "\n".join(lines).removesuffix(",") + "]"))


def _decode(name: str, text: str) -> Any:
    if not text.strip():
        raise empty(name)
    try:
        return json.loads(text)
    except RecursionError:
        raise EvalReportError(f"{name} is nested too deeply to be a table.") from None
    except ValueError as error:
        raise EvalReportError(f"{name} is not valid JSON: {error}.") from None


def _as_table(name: str, data: Any) -> Table:
    origin = Origin(name)
    if isinstance(data, dict) and isinstance(data.get("data"), list):
        names, index, data = data.get("columns"), data.get("index"), data["data"]
        if isinstance(names, list):
            for number, row in enumerate(data, 1):
                if not isinstance(row, list) or len(row) != len(names):
                    raise EvalReportError(
                        f"{name}, row {number:,} does not have one value for each of {len(names)} columns."
                    )
            columns = list(zip(*data, strict=True)) or [()] * len(names)
            return _with_index(origin, names, columns, index if isinstance(index, list) else [])
    if isinstance(data, list) and all(isinstance(record, dict) for record in data):
        names = list(dict.fromkeys(key for record in data for key in record))
        return Table.of(
            origin, names, lambda index: _field(data, names[index]), len(data), preview=lambda: _preview(data)
        )
    if isinstance(data, list):
        return from_columns(origin, ["value"], [data])
    if isinstance(data, dict) and data and all(isinstance(column, dict) for column in data.values()):
        index = list(dict.fromkeys(key for column in data.values() for key in column))  # pandas' default form
        return _with_index(origin, list(data), [list(map(column.get, index)) for column in data.values()], index)
    lists = {key: value for key, value in data.items() if isinstance(value, list)} if isinstance(data, dict) else {}
    if len({len(column) for column in lists.values()}) != 1:
        raise NoPredictionsError(f"{name} is not a table. Write a list of records, or lists of one length as columns.")
    return from_columns(origin, list(lists), list(lists.values()))


def _with_index(origin: Origin, names: list[Any], columns: list[Any], index: list[Any]) -> Table:
    """pandas' index is a column with no name, unless it only counts the rows."""
    if all(str(key) == str(row) for row, key in enumerate(index)):
        return from_columns(origin, names, columns)
    return from_columns(origin, [*names, ""], [*columns, index])


def _preview(records: list[dict[str, Any]]) -> dict[str, list[Any]]:
    first = records[:PREVIEW_ROWS]
    keys = dict.fromkeys(key for record in first for key, value in record.items() if key and isinstance(value, str))
    return {encodable(key): _field(first, key).to_pylist() for key in keys}


def _field(records: list[dict[str, Any]], key: str) -> Any:
    return to_arrow([record.get(key) for record in records])
