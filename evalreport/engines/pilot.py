"""Reading the pilots as the memory engine reads whole tables. That settles the schemas, splits, groups and roles."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evalreport.engines.engine import Engine
from evalreport.engines.survey import Key, Pilot, completed, surveyed
from evalreport.engines.tables import pilot_table, stored_name
from evalreport.errors import EvalReportError
from evalreport.experiment.build import Assembled
from evalreport.experiment.groups import FEWEST_GROUPS
from evalreport.experiment.parts import SourcePart
from evalreport.experiment.side_columns import unused_columns
from evalreport.options import OFF, Options
from evalreport.schema import conventions, ids
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import spelled
from evalreport.sources.arrow_types import holds_numbers
from evalreport.sources.column import Column
from evalreport.sources.table import Table

# Sampling by an id takes all its rows. With more rows than this for each, the sample would hold too few cases.
_MOST_ROWS_OF_AN_ID = 100
_CLEARLY_MORE = 1.1  # the estimates of crowding are 2% off
_LEAST_DISTINCT = 1 / 3  # of the first rows, for a column that is only named like an id

Assemble = Callable[[Sequence[SourcePart], Options], Assembled]


class Piloted(NamedTuple):
    assembled: Assembled
    tables: list[Table]
    pilots: list[Pilot]
    key: Key | None

    @property
    def is_whole(self) -> bool:
        return all(len(pilot.places) == pilot.rows for pilot in self.pilots)


def piloted(engine: Engine, parts: Sequence[SourcePart], assemble: Assemble, options: Options) -> Piloted:
    """Only the columns that a reading looks at are surveyed. The first rows show which, nearly always."""
    wanted: list[set[str]] = [set() for _ in parts]

    def tables_of(pilots: Sequence[Pilot]) -> list[Table]:
        return [pilot_table(*each) for each in zip(engine.tables, pilots, wanted, strict=True)]

    def read(tables: Sequence[Table], group: str | None = options.group) -> Assembled:
        holding = [part.holding(table) for part, table in zip(parts, tables, strict=True)]
        return assemble(holding, replace(options, group=group))

    heads = tables_of([Pilot(pa.table({}), np.arange(each.head.num_rows), 0) for each in engine.tables])
    with suppress(EvalReportError):  # sorted rows may begin with only one class, or with no truth
        read(heads)
    keys = [*filter(None, [_query_key(engine, heads)]), _key_of(engine, heads, options), None]
    while True:
        key = keys[0]
        columns = {
            table: [name for name in each.head.column_names if name in wanted[table]] or each.head.column_names[:1]
            for table, each in enumerate(engine.tables)
        }
        pilots = surveyed(engine, columns, key, options)
        if key and not key.is_query and _holds_too_few_cases(pilots, key):
            keys.pop(0)
            continue
        if _may_lack_cases(engine, pilots, key, options):
            pilots = completed(engine, pilots, key)
        tables = tables_of(pilots)
        try:
            found = Piloted(read(tables), tables, pilots, key)
        except EvalReportError:
            if _has_all(pilots, wanted):
                raise
        if not _has_all(pilots, wanted):
            continue
        if key and key.is_query and found.assembled.experiment.task.adds_up and not found.is_whole:
            keys.pop(0)
            continue
        return found._replace(assembled=read(tables, group)) if (group := _coarser_group(found)) else found


def _coarser_group(found: Piloted) -> str | None:
    """Of several ids that repeat, the group leaves the fewest independent rows. A sample can mislead on that."""
    experiment, runs, _, leading, options = found.assembled
    chosen = experiment.test_sets[0].models[0].cohort.group_column
    run_table = runs[leading].run_table
    crowding = {name: size for pilot in found.pilots for name, size in pilot.crowding.items()}
    if options.group or chosen not in crowding:
        return None
    others = [
        name
        for name in unused_columns(run_table, options)
        if name in crowding and ids.may_be_ids([run_table.table[name]])
    ]
    enough = [name for name in others if len(run_table.table[name].cells.encoded[1]) >= FEWEST_GROUPS]
    coarsest = max(enough, key=crowding.__getitem__, default=chosen)
    return coarsest if crowding[coarsest] > _CLEARLY_MORE * crowding[chosen] else None


def _has_all(pilots: Sequence[Pilot], wanted: Sequence[set[str]]) -> bool:
    return all(names <= set(pilot.cells.column_names) for pilot, names in zip(pilots, wanted, strict=True))


def _key_of(engine: Engine, heads: Sequence[Table], options: Options) -> Key | None:
    """The id that all tables declare; or else, of the columns named like one, that with the most values."""
    if options.id == OFF:
        return None
    declared = [column for head in heads if (column := ids.declared_id(head, options))]
    choices = [declared] if len(declared) == len(heads) else []
    if not choices and not options.id:
        named = [[spelled(head.names, name) for head in heads] for name in heads[0].names if ids.names_cases(name)]
        shared = [[head[name or ""] for head, name in zip(heads, names, strict=True)] for names in named if all(names)]
        choices = sorted((each for each in shared if _distinct(each) >= _LEAST_DISTINCT), key=_distinct, reverse=True)
    if not choices or not _distinct(choices[0]):
        return None
    names = [
        stored_name(large.head.column_names, each.name) for large, each in zip(engine.tables, choices[0], strict=True)
    ]
    return Key(dict(enumerate(names)), as_text=not all(holds_numbers(each.cells.data.type) for each in choices[0]))


def _query_key(engine: Engine, heads: Sequence[Table]) -> Key | None:
    """Only a sample of whole queries shows whether their rows are ranked together, so that one is tried first."""
    names = [next((name for name in head.names if name_key(name) in conventions.QUERY), "") for head in heads]
    if not all(names) or not _distinct([head[name] for head, name in zip(heads, names, strict=True)]):
        return None
    stored = [stored_name(large.head.column_names, name) for large, name in zip(engine.tables, names, strict=True)]
    return Key(dict(enumerate(stored)), as_text=True, is_query=True)


def _distinct(columns: Sequence[Column]) -> float:
    """The least share of distinct cells."""
    if any(column.cells.is_vector or column.cells.has_fractions for column in columns):
        return 0.0
    return min(len(column.cells.encoded[1]) / len(column.cells.data) for column in columns)


def _holds_too_few_cases(pilots: Sequence[Pilot], key: Key) -> bool:
    def typical_rows(table: int) -> float:
        rows = np.unique(key.hashes(table, pilots[table].cells), return_counts=True)[1]
        return float(np.square(rows).sum() / rows.sum())

    sampled = (table for table, pilot in enumerate(pilots) if len(pilot.places) < pilot.rows)
    return any(typical_rows(table) > _MOST_ROWS_OF_AN_ID for table in sampled)


def _may_lack_cases(engine: Engine, pilots: Sequence[Pilot], key: Key | None, options: Options) -> bool:
    """A row that one run's pilot holds as a witness is not in another's, unless they were read side by side."""
    if all(len(pilot.places) == pilot.rows for pilot in pilots) or (key and key.is_query):
        return False
    if key is None:
        return len({pilot.rows for pilot in pilots}) < len(engine.side_by_side(range(len(pilots))))
    hashes = [key.hashes(table, pilot.cells) for table, pilot in enumerate(pilots)]
    is_stacked = options.run_column or options.seed or len(np.unique(hashes[0])) < len(hashes[0])
    return bool(is_stacked) or not all(np.array_equal(each, hashes[0]) for each in hashes)
