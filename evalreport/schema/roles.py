"""Which column is the truth, the prediction and the score: by option, or else by its usual name."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

from evalreport.errors import EvalReportError, listing, nearest, quoted
from evalreport.options import AUTO, OFF, Options
from evalreport.schema import conventions
from evalreport.schema.conventions import name_key
from evalreport.sources.table import Table


def graded_columns(options: Options) -> list[str]:
    return [re.sub(r":(lower|higher)$", "", grade) for grade in options.grade]


def named_columns(options: Options) -> list[str]:
    """Every column that an option names."""
    roles = (options.truth, *options.pred, *options.score, options.confidence, options.weight)
    of_rows = (options.fold, options.run_column, options.seed, options.query)
    switchable = (name for name in (options.id, options.group, options.split) if name != OFF)
    grades = graded_columns(options)
    slices = (name for name in options.slice if name != AUTO)
    named = (*roles, *of_rows, *switchable, *grades, options.cost_fp, options.cost_fn, *slices, *options.show)
    return [name for name in named if isinstance(name, str)]


def known_names(options: Options) -> frozenset[str]:
    """The keys of the names that mark a header: the usual ones, and those that options give."""
    return conventions.KNOWN_NAMES | set(map(name_key, named_columns(options)))


def spelled(names: Collection[str], name: str) -> str | None:
    """The column that a name means, if just one does: exactly, or else in any case or spacing."""
    if name in names:
        return name
    alike = [each for each in names if name_key(each) == name_key(name) != ""]
    return alike[0] if len(alike) == 1 else None


def require(table: Table, name: str, flag: str) -> str:
    if (found := name if name in table else spelled(table.names, name)) is None:
        raise no_such_column(table, name, flag)
    return found


def no_such_column(table: Table, name: str, flag: str) -> EvalReportError:
    return EvalReportError(
        f"{table.origin.name} has no column {quoted(name)} for {flag}.{nearest(name, table.names)} {columns_of(table)}"
    )


def no_column_for(role: str, table: Table, remedy: str) -> str:
    return f"{table.origin.name}: cannot tell which column holds {role}. {columns_of(table)} {remedy}."


def columns_of(table: Table) -> str:
    return f"Its columns are {listing([*table.names, *(column.name for column in table.unnamed)], 25)}."


@dataclass(frozen=True)
class FreeColumns:
    """The columns of a table that have no role yet."""

    table: Table
    free: list[str]
    reusable: list[str]  # named only to be sliced or shown, so they may take a role that no free column does

    @classmethod
    def of(cls, table: Table, options: Options) -> Self:
        named, reusable = (
            {spelled(table.names, name) for name in names}
            for names in (named_columns(options), (*options.slice, *options.show))
        )
        names = dict.fromkeys(table.names)
        return cls(table, [name for name in names if name not in named], [name for name in names if name in reusable])

    def usual(self, names: Collection[str]) -> list[str]:
        return [name for name in self.free if name_key(name) in names]

    def without(self, *names: str) -> Self:
        return replace(self, free=[name for name in self.free if name not in names])

    def one_of(self, names: Collection[str], role: str, flag: str) -> str | None:
        """The one column with one of these names. Two that differ are for the user to choose from."""
        found = self.usual(names) or [name for name in self.reusable if name_key(name) in names]
        found = [name for name in found if name_key(name) in conventions.UNMISTAKABLE] or found
        if any(not self.table[name].cells.data.equals(self.table[found[0]].cells.data) for name in found[1:]):
            raise EvalReportError(
                f"{self.table.origin.name}: any of {listing(found)} could be the {role}. Name it with {flag}."
            )
        return found[0] if found else None

    def truth(self) -> str | None:
        tiers = (conventions.TRUTH, conventions.LOOSE_TRUTH)
        return next(filter(None, (self.one_of(names, "truth", "--truth") for names in tiers)), None)

    def prediction(self, truth: str) -> str | None:
        stem = name_key(truth).removeprefix("true").removeprefix("actual").removesuffix("true").removesuffix("actual")
        after_truth = [name for affix in conventions.PREDICTION_AFFIXES for name in (stem + affix, affix + stem)]
        tiers = (conventions.PREDICTION, after_truth)
        return next(filter(None, (self.one_of(names, "prediction", "--pred") for names in tiers)), None)

    def hint_at_predictions(self) -> bool:
        """Whether any name sounds like a model's output."""
        return any(conventions.SOUNDS_LIKE_OUTPUT.search(name_key(name)) for name in self.table.names)
