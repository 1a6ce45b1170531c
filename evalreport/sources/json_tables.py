"""JSON as records, as columns or in the split form that MLflow logs, and JSON Lines."""

import json
import re
from typing import Any

from evalreport.errors import EvalReportError, NoPredictionsError, empty
from evalreport.sources.column import Origin
from evalreport.sources.memory import from_columns, to_arrow
from evalreport.sources.table import Table

_RECORD_THEN_ANOTHER = re.compile(r"\s*\{.*\}[ \t]*\n\s*\{")


def read_json(name: str, text: str) -> Table:
    if _RECORD_THEN_ANOTHER.match(text):  # Spark and Hugging Face name JSON Lines `.json`
        return read_json_lines(name, text)
    return _as_table(name, _decode(name, text))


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
        names, data = data.get("columns"), data["data"]
        if isinstance(names, list):
            for number, row in enumerate(data, 1):
                if not isinstance(row, list) or len(row) != len(names):
                    raise EvalReportError(f"{name}, row {number:,} has not one value for each of {len(names)} columns.")
            return from_columns(origin, names, list(zip(*data, strict=True)))
    if isinstance(data, list) and all(isinstance(record, dict) for record in data):
        names = list(dict.fromkeys(key for record in data for key in record))
        return Table.of(origin, names, lambda index: _field(data, names[index]), len(data))
    if isinstance(data, list):
        return from_columns(origin, ["value"], [data])
    if isinstance(data, dict) and data and all(isinstance(column, dict) for column in data.values()):
        index = list(dict.fromkeys(key for column in data.values() for key in column))  # pandas' default form
        return from_columns(origin, list(data), [list(map(column.get, index)) for column in data.values()])
    columns = {key: value for key, value in data.items() if isinstance(value, list)} if isinstance(data, dict) else {}
    if len({len(column) for column in columns.values()}) != 1:
        raise NoPredictionsError(f"{name} is not a table. Write a list of records, or lists of one length as columns.")
    return from_columns(origin, list(columns), list(columns.values()))


def _field(records: list[dict[str, Any]], key: str) -> Any:
    return to_arrow([record.get(key) for record in records])
