"""The pieces of an experiment: one model's rows for one seed and one split, before and after their columns are read."""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Self, TypeVar

from evalreport.common.words import TRAIN, VALIDATION
from evalreport.errors import EvalReportError, quoted
from evalreport.options import Options, flag_of
from evalreport.schema.run_table import RunTable
from evalreport.sources.table import LoadedTable, Table

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

SEPARATORS = "_-. /"


def is_judged(split: str) -> bool:
    return split not in (TRAIN, VALIDATION)


def refuse_shared_column(options: Options) -> None:
    """Each of these divides the rows in its own way, so one column cannot serve two of them."""
    dividers = {name: getattr(options, name) for name in ("split", "seed", "run_column", "fold")}
    for first, second in combinations(dividers, 2):
        if dividers[first] and dividers[first] == dividers[second]:
            raise EvalReportError(
                f"{flag_of(first)} and {flag_of(second)} both name {quoted(dividers[first])}. Its values are either "
                "splits, seeds, models or folds: keep the option that says which."
            )


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """In the order of first appearance."""
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def cut_out(name: str, found: re.Match[str]) -> str:
    """`rf_seed3_test` without `seed3` is `rf_test`."""
    before, after = name[: found.start()].rstrip(SEPARATORS), name[found.end() :]
    return before + after if before else after.lstrip(SEPARATORS)


@dataclass(frozen=True, eq=False)
class SourcePart:
    """A source, or its rows of one seed or split, before its columns have roles."""

    loaded: LoadedTable
    owner: Hashable  # equal for the parts of one model
    seed: str = ""
    split: str = ""
    labels: Table | None = None  # the rows of --labels that it answers
    address: str = ""  # the MLflow address that it was given by
    is_reference: bool = False  # it joined the sources through --reference

    @property
    def table(self) -> Table:
        return self.loaded.table

    @property
    def folder(self) -> Path | None:
        return self.loaded.paths[0].absolute().parent if self.loaded.paths and not self.loaded.source.run_id else None

    @property
    def is_from_folder(self) -> bool:
        return self.loaded.optional and not self.loaded.source.run_id

    @property
    def is_from_experiment(self) -> bool:
        return self.loaded.optional and bool(self.loaded.source.run_id)

    def holding(self, table: Table) -> Self:
        return replace(self, loaded=replace(self.loaded, table=table))

    def named(self, name: str) -> Self:
        qualifiers = tuple(name.join(each.rsplit(self.loaded.name, 1)) for each in self.loaded.qualifiers)
        return replace(self, loaded=replace(self.loaded, name=name, qualifiers=qualifiers))


@dataclass(frozen=True, eq=False)
class PlacedRun:
    """A run's table with its place in the experiment: which model, seed and split it is, and whose rows it shares."""

    part: SourcePart
    run_table: RunTable
    model: int  # its place among the models
    unique_ids: str = ""  # a column that is known not to repeat, which need not be looked at again
    cohort: int = 0  # equal, within a split, for those on the same rows

    @property
    def origin_name(self) -> str:
        return self.run_table.table.origin.name
