"""Where in the large tables each run's rows are, and what stands beside them, as the pilot's reading found it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from evalreport.common import limits
from evalreport.common.arrays import Array
from evalreport.engines.engine import Columns, Engine, UnsupportedError
from evalreport.engines.repeats import copy_lengths
from evalreport.engines.survey import Key, Pilot
from evalreport.engines.tables import stored_name
from evalreport.errors import quoted
from evalreport.experiment.build import Assembled
from evalreport.experiment.experiment import Cohort, Experiment, Model, Split
from evalreport.experiment.parts import PlacedRun, grouped
from evalreport.experiment.side_columns import unused_columns
from evalreport.experiment.split_column import split_columns
from evalreport.experiment.stacked import names_runs
from evalreport.schema.categories import Categories, Coder, name_of
from evalreport.schema.conventions import name_key
from evalreport.schema.roles import spelled
from evalreport.schema.schema import Schema
from evalreport.sources.arrow_types import holds_numbers
from evalreport.sources.table import Table


class Held(NamedTuple):
    """A column, and the table that holds it."""

    table: int
    name: str


@dataclass(frozen=True)
class RunOrigin:
    table: int
    schema: Schema
    cohort: tuple[int, ...]  # the runs on the same rows, this one among them
    split: tuple[Sequence[Held], str] | None  # the columns that say which rows are of which split, and its own
    named: Mapping[Held, str]  # the value of its rows in a column of stacked models or of seeds
    drops_missing: bool  # rows that any run of the cohort has no prediction for are left out
    key: Held | None  # without one, a row is known by its place
    group: Held | None
    weight: Held | None
    amounts: Mapping[str, Held]
    categories: Sequence[tuple[Held, Coder]]  # of the slices, and last of the folds
    ids: Held | None
    shown: Mapping[str, Held]
    may_stack: Sequence[Held]  # unused columns such as `model`, whose values may each hold all the cases
    copy_lengths: Sequence[int]  # at which its truth may begin anew

    def columns(self) -> Iterator[Held]:
        yield from (Held(self.table, name) for name in self.schema.columns)
        yield from filter(None, (self.key, self.group, self.weight, self.ids))
        yield from (*(self.split[0] if self.split else ()), *self.named, *self.may_stack)
        yield from (*self.amounts.values(), *self.shown.values(), *(held for held, _ in self.categories))


@dataclass(frozen=True)
class Origins:
    """Plain data, since every executor gets it."""

    titles: Sequence[str]  # of the tables
    stored: Sequence[Sequence[str]]  # their columns
    runs: Sequence[RunOrigin]
    as_text: Collection[str]  # ids that some table holds as text, so that all are hashed so

    def title(self, run: int) -> str:
        return self.titles[self.runs[run].table]

    def columns(self, runs: Iterable[int]) -> Columns:
        """With those of the other runs on the same rows."""
        wanted = {held for run in runs for each in self.runs[run].cohort for held in self.runs[each].columns()}
        return {
            table: sorted({stored_name(self.stored[table], held.name) for held in columns})
            for table, columns in grouped(sorted(wanted), lambda held: held.table).items()
        }


def splits_of(experiment: Experiment) -> list[Split]:
    return [*experiment.test_sets, *filter(None, [experiment.training, experiment.validation])]


def categories_in(cohort: Cohort, fold: str | None) -> list[tuple[str, Categories]]:
    """Each with the name of its column."""
    return [*cohort.slices.items(), *([(fold or "", cohort.folds)] if cohort.folds else [])]


@dataclass(frozen=True, eq=False)
class Tracer:
    """Follows each run of the pilot back to its large table."""

    engine: Engine
    assembled: Assembled
    tables: Sequence[Table]  # of the pilots
    pilots: Sequence[Pilot]
    key: Key | None

    def origins(self) -> Origins:
        predictions = self.assembled.readings.predictions
        models = {
            id(run.prediction): model
            for split in splits_of(self.assembled.experiment)
            for model in split.models
            for run in model.runs.values()
        }
        runs = [self._origin(index, models[id(prediction)]) for index, prediction in enumerate(predictions)]
        hashed = {held for run in runs for held in (run.key, run.group) if held}
        return Origins(
            [each.title for each in self.engine.tables],
            [each.head.column_names for each in self.engine.tables],
            runs,
            {name_key(held.name) for held in hashed if not holds_numbers(self._type_of(held))},
        )

    def _type_of(self, held: Held) -> Any:
        return self.tables[held.table][held.name].cells.data.type

    def table_of(self, run: PlacedRun) -> int:
        cells = run.run_table.table.columns[0].cells
        return next(index for index, table in enumerate(self.tables) if table.columns[0].cells is cells)

    def places_of(self, run: PlacedRun) -> Array:
        return run.run_table.table.columns[0].select(self.pilots[self.table_of(run)].places)

    def beside(self, table: int) -> list[int]:
        """This table first, and then those that have the same rows in each batch."""
        together = next(each for each in self.engine.side_by_side(range(len(self.tables))) if table in each)
        alike = (each for each in together if np.array_equal(self.pilots[each].places, self.pilots[table].places))
        return list(dict.fromkeys([table, *alike]))

    def _cohort(self, index: int) -> list[int]:
        rows = [(run.part.split, run.cohort) for run in self.assembled.runs]
        return [at for at, each in enumerate(rows) if each == rows[index]]

    def _is_in_order(self, index: int) -> bool:
        """Whether all the runs on its rows have each of them at the same place in their tables."""
        first, *others = (self.places_of(self.assembled.runs[at]) for at in self._cohort(index))
        return all(np.array_equal(places, first) for places in others)

    def is_in_step(self, index: int) -> bool:
        """Whether they also come in the same batches."""
        first, *others = (self.table_of(self.assembled.runs[at]) for at in self._cohort(index))
        return self._is_in_order(index) and set(others) <= set(self.beside(first))

    def _origin(self, index: int, model: Model) -> RunOrigin:
        runs, options, task = self.assembled.runs, self.assembled.options, self.assembled.experiment.task
        run, table = runs[index], self.table_of(runs[index])
        cohort, is_in_step = self._cohort(index), self.is_in_step(index)

        def held(name: str) -> Held:
            for each in self.beside(table) if is_in_step else [table]:
                if own := name if name in self.tables[each] else spelled(self.tables[each].names, name):
                    return Held(each, own)
            raise UnsupportedError(
                f"{self.engine.tables[table].title} lacks the column {quoted(name)}, and the {self.engine.name} "
                "engine cannot join it from another table",
                "Add it",
            )

        drops_missing = any(runs[at].run_table.without_prediction for at in cohort)
        if drops_missing and not is_in_step:
            raise UnsupportedError(
                f"--drop-missing needs the runs' rows side by side, which the {self.engine.name} engine has only in "
                "one table, or in files in the same order",
                "Drop those rows first",
            )
        own = {name: spelled(run.run_table.table.names, name) for name in (options.run_column, options.seed) if name}
        sample, ids = model.runs[run.part.seed].sample, model.row_names.ids
        is_grouped, is_whole_table = sample.groups is not None, len(run.run_table) == self.tables[table].length
        is_bare = is_whole_table and not (self.key or is_grouped or options.group or options.fold)
        return RunOrigin(
            table=table,
            schema=self.assembled.readings.schemas[index],
            cohort=tuple(cohort),
            split=self._split(run, table),
            named={Held(table, name): name_of(run.run_table.table[name], 0) for name in own.values() if name},
            drops_missing=drops_missing,
            key=self._key(run, self._is_in_order(index), is_grouped),
            group=held(model.cohort.group_column) if is_grouped else None,
            weight=held(options.weight) if options.weight else None,
            amounts={name: held(name) for name in task.amount_columns()},
            categories=[
                (held(name), cast(Coder, each.coder)) for name, each in categories_in(model.cohort, options.fold)
            ],
            ids=held(ids.name) if ids else None,
            shown={title: held(column.name) for title, column in model.row_names.shown.items()},
            may_stack=self._may_stack(run, table),
            copy_lengths=copy_lengths(self.pilots[table].rows, sample.truth) if is_bare else [],
        )

    def _split(self, run: PlacedRun, table: int) -> tuple[list[Held], str] | None:
        column = self.assembled.options.split
        is_whole_table = run.part.table.length == self.tables[table].length
        for each in self.beside(table) if column and not is_whole_table else ():
            if names := split_columns(self.tables[each], column):
                return [Held(each, name) for name in names], run.part.split
        return None

    def _key(self, run: PlacedRun, is_in_order: bool, is_grouped: bool) -> Held | None:
        """An id that repeats pairs the runs only if its rows are a group."""
        table = self.table_of(run)
        if self.key:
            hashes = run.run_table.table.columns[0].select(self.key.hashes(table, self.pilots[table].cells))
            if len(np.unique(hashes)) == len(hashes) or (is_grouped and not is_in_order):
                return Held(table, self.key.columns[table].strip())
        if is_in_order:
            return None
        raise UnsupportedError(
            f"The runs do not have their rows in the same places, and the {self.engine.name} engine can pair them "
            "only by one column that names each row",
            "Name it with --id",
        )

    def _may_stack(self, run: PlacedRun, table: int) -> list[Held]:
        """With an id, the pilot holds each of its cases under every value, and has shown whether they repeat."""
        names = [] if self.key else filter(names_runs, unused_columns(run.run_table, self.assembled.options))
        cells = [run.run_table.table[name].cells for name in names]
        return [
            Held(table, each.name) for each in cells if not each.is_vector and 1 < len(each.encoded[1]) <= limits.RUNS
        ]
