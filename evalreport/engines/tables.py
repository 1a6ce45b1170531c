"""Some rows of a large table, as a table that the rest of the program can read."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.common.arrays import Array
from evalreport.engines.engine import LargeTable
from evalreport.engines.survey import Pilot
from evalreport.sources.memory import from_arrow
from evalreport.sources.origin import Origin
from evalreport.sources.pandas_metadata import shown_name, with_pandas_type
from evalreport.sources.table import Table


def table_of(title: str, names: Iterable[str], cells: pa.Table, places: Array, lacking: Callable[[str], Any]) -> Table:
    """With all the large table's columns. Messages count its rows. `lacking` gives a column that was not read."""
    stored = list(names)

    def load(index: int) -> Any:
        name = stored[index]
        return with_pandas_type(cells.field(name), cells[name]) if name in cells.column_names else lacking(name)

    origin = Origin(title, lambda row: f"row {places[row] + 1:,}")
    return Table.of(origin, list(map(shown_name, stored)), load, len(places))


def pilot_table(large: LargeTable, pilot: Pilot, wanted: set[str]) -> Table:
    """A column that the pilot lacks is made up from the first rows, and added to `wanted`."""

    def made_up(name: str) -> pa.ChunkedArray:
        wanted.add(name)
        return large.head[name].take(np.arange(len(pilot.places)) % large.head.num_rows)

    table = table_of(large.title, large.head.column_names, pilot.cells, pilot.places, made_up)
    return replace(table, preview=from_arrow(table.origin, large.head).preview, partition_keys=large.partition_keys)


def stored_name(names: Iterable[str], name: str) -> str:
    """Of the column that a table shows under this name, or that holds the field of this name."""
    shown = {shown_name(each).strip() or f"Unnamed: {place}": each for place, each in enumerate(names)}
    return shown.get(name) or next(stored for each, stored in shown.items() if name.startswith(f"{each}."))
