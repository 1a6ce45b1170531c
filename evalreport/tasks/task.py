"""What the rest of the program asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from evalreport.common.arrays import Array
from evalreport.options import Options, OwnMetric
from evalreport.results.report import RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Estimates, Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.checks import Checks
from evalreport.tasks.mistakes import RowNames


@dataclass(frozen=True)
class Context:
    """What the details of one run may depend on."""

    run: Run
    estimates: Estimates
    row_names: RowNames
    reference: Run | None  # if it is another run on the same rows
    leaders: Sequence[Run]  # the best few, best first, whose plots share their axes
    validation: Run | None  # the same model on its validation rows
    scorer: Scorer


class Makeup(NamedTuple):
    """What the test rows hold, as the report states it."""

    positive_label: str | None = None
    class_shares: Mapping[str, float] = {}
    class_rows: Mapping[str, int] = {}


@dataclass(frozen=True)
class Task(ABC):
    """A task as one report has it: with its options, and whatever else its tables said, such as their classes."""

    options: Options

    name: ClassVar[str]
    own_options: ClassVar[frozenset[str]] = frozenset()  # those that it takes and some other task does not
    checks: ClassVar[Checks] = Checks()  # its own findings

    @abstractmethod
    def metrics(self) -> Sequence[AnyMetric]: ...

    @abstractmethod
    def primary(self, sample: Sample) -> Sequence[str]:
        """The metrics that could rank the runs, in order of preference."""

    @abstractmethod
    def watched(self) -> Sequence[str]:
        """A slice is weak by these. They must not depend on its share of positives, or on how much its truth varies."""

    @abstractmethod
    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        """What doing nothing scores on the rows of these runs."""

    @abstractmethod
    def with_details(self, result: RunResult, context: Context) -> RunResult:
        """With its curves, worst rows and whatever else only this task has."""

    def amount_columns(self) -> Sequence[str]:
        """Columns of numbers that its metrics read from `Sample.amounts`."""
        return ()

    def compared_in_details(self) -> Sequence[str]:
        """The metrics whose estimates `with_details` tests against others, row by row."""
        return ()

    def makeup(self, sample: Sample) -> Makeup:
        return Makeup()

    def perfect_run(self, sample: Sample) -> Run | None:
        """If some rows can make a metric undefined even for a model that is always right."""
        return None

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        return run.sample.truth, run.values
