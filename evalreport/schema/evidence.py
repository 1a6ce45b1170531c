"""What a layout may look at. Each part is worked out when first asked for, and may refuse the table then."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

from evalreport.common.lazy import lazy
from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.class_names import ClassColumns, ClassNames
from evalreport.schema.classes import spellings_of
from evalreport.schema.labels_file import Joined
from evalreport.schema.roles import FreeColumns, require
from evalreport.schema.values import TargetValues, read_truth
from evalreport.sources.table import LoadedTable, Table


class NamedModel(NamedTuple):
    """The columns that options name for one model."""

    pred: str | None
    score: str | None
    name: str = ""  # if the table has one column for each of several


def named_models(options: Options) -> list[NamedModel]:
    preds, scores = options.pred, options.score
    if sum(map(bool, (scores, options.proba, options.confidence))) > 1:
        raise EvalReportError("--score, --proba and --confidence each name a model's scores. Give one of them.")
    count = max(len(preds), len(scores))
    if count <= 1:
        return [NamedModel(preds[0] if preds else None, scores[0] if scores else None)]
    if preds and scores and len(preds) != len(scores):
        raise EvalReportError(f"{len(preds)} --pred and {len(scores)} --score: give one of each for every model.")
    columns = zip(preds or [None] * count, scores or [None] * count, preds or scores, strict=True)
    return [NamedModel(*each) for each in columns]


@dataclass(frozen=True, eq=False)
class Evidence:
    """About one run. A task with a way of its own to the truth uses the fields alone, and never calls `join`."""

    name: str
    loaded: LoadedTable
    table: Table  # the rows of this run
    labels: Table | None
    model: NamedModel
    options: Options
    join: Callable[[], Joined]  # the table beside its one column of truth

    @lazy
    def truth(self) -> TargetValues:
        options = self.options
        return read_truth(self.join().truth, spellings_of(options), options.task)

    @lazy
    def columns(self) -> FreeColumns:
        """Those that a usual name may still give a role. Beside a model that was named, they are another model's."""
        columns, model = self.join().columns, self.model
        if outputs := self.table.outputs:  # the rest are the model's features
            columns = FreeColumns(
                columns.table, [name for name in (*columns.free, *columns.reusable) if name in outputs], []
            )
        is_one_of_several = (
            model.name
            or (model.pred and columns.usual(conventions.PREDICTION))
            or (model.score and columns.usual(conventions.SCORE))
        )
        return FreeColumns(columns.table, [], []) if is_one_of_several else columns

    @lazy
    def prediction(self) -> str | None:
        if self.model.pred:
            return require(self.columns.table, self.model.pred, "--pred")
        return self.columns.prediction(self.truth.column.name) or self.join().prediction

    @lazy
    def predicted(self) -> TargetValues | None:
        """None also if the prediction is a vector of scores."""
        if self.prediction is None:
            return None
        column = self.columns.table[self.prediction]
        return None if column.cells.is_vector and not TargetValues.is_one_hot(column) else self.truth.alike(column)

    @lazy
    def may_have_scores(self) -> bool:
        """A regression has none, whatever its features are called."""
        truth, predicted = self.truth, self.predicted
        if self.options.task:
            return self.options.task != "regression"
        predicts_amounts = predicted and predicted.keys is None and len(truth.counts) > 2 and not truth.words
        return truth.keys is not None and not predicts_amounts

    @lazy
    def class_names(self) -> ClassNames:
        return ClassNames(self.truth.counts, self.truth.spellings)

    @lazy
    def _families(self) -> dict[str, ClassColumns]:
        return self.class_names.families(
            [name for name in (*self.columns.free, *self.columns.reusable) if name != self.prediction]
        )

    def families(self, has_affix: Callable[[str], object]) -> list[ClassColumns]:
        """The columns of numbers that are named after classes, in a family for each of these affixes."""
        found = [family for affix, family in self._families.items() if affix and has_affix(affix)]
        return [numeric for family in found if (numeric := self.numeric(family))]

    @property
    def bare_names(self) -> ClassColumns:
        return self._families[""]

    def numeric(self, family: ClassColumns) -> ClassColumns:
        table = self.columns.table
        table.prefetch(set(family.values()))
        return {label: name for label, name in family.items() if table[name].cells.is_numeric}

    def usual_score(self, names: Collection[str], role: str, flag: str) -> str | None:
        """A `confidence` of "high" or "low" is a feature."""
        columns = self.columns
        cells = (columns.table[name].cells for name in columns.usual(names))
        words = {each.name for each in cells if each.head and not each.is_numeric and not each.is_vector}
        return replace(columns, free=[name for name in columns.free if name not in words]).one_of(names, role, flag)
