"""The checked input of a report: models, the sets of rows that they predicted, and their roles."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from evalreport.results.source import Source
from evalreport.schema.categories import Categories
from evalreport.sources.column import Column
from evalreport.stats.rows import Sample
from evalreport.stats.run import Need, Run
from evalreport.tasks.mistakes import RowNames
from evalreport.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Cohort:
    """A set of rows, with all that is known of them apart from any model. Models that can be compared share one."""

    sample: Sample
    slices: Mapping[str, Categories]
    folds: Categories | None
    dated: Collection[str] = ()  # the slice columns whose categories are periods, oldest first
    searchable: Mapping[str, Column] = field(default_factory=dict)  # for --slice auto: no roles, ids or free text
    group_column: str = ""
    duplicate_rows: int = 0


@dataclass(frozen=True, eq=False)
class Model:
    """One model on one split."""

    name: str
    source: Source
    cohort: Cohort
    runs: Mapping[str, Run]  # by seed, or one under ""; outside the test sets, each may have a sample of its own
    row_names: RowNames
    notes: list[str]
    without_truth: int = 0
    without_prediction: int = 0
    duplicate_rows: int = 0

    def has(self, need: Need) -> bool:
        return all(run.has(need) for run in self.runs.values())


@dataclass(frozen=True, eq=False)
class Split:
    """The models that have rows in this split, in the order given. Without splits there is one, named ""."""

    name: str
    models: list[Model]

    def model(self, name: str) -> Model | None:
        return next((model for model in self.models if model.name == name), None)


@dataclass(frozen=True)
class Experiment:
    task: Task
    test_sets: list[Split]  # each has every model
    reference: str
    candidate: str | None
    notes: list[str]
    skipped: list[str]
    sliceable: list[str]  # columns that --slice could take
    read_as: str = ""
    has_incumbent: bool = False  # the user said that the reference is the model in use
    training: Split | None = None
    validation: Split | None = None  # not if those rows are judged, for want of test rows
    training_labels: Sample | None = None  # what the baselines are fitted on: --train, or the training rows
