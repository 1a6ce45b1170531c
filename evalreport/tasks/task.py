"""What the rest of the program asks of a task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from evalreport.common.arrays import Array
from evalreport.common.formatting import counted
from evalreport.options import Options, OwnMetric
from evalreport.results.grades import Ungraded
from evalreport.results.report import Measurements, RunResult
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
    reference_names: RowNames
    leaders: Sequence[Run]  # the best few, best first, whose plots share their axes
    validation: Run | None  # the same model on its validation rows
    scorer: Scorer
    run_count: int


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
    unit: ClassVar[str] = "row"  # what the report calls one case
    units: ClassVar[str] = "rows"
    own_options: ClassVar[frozenset[str]] = frozenset()  # those that it takes and some other task does not
    adds_up: ClassVar[bool] = False  # it reads its rows only through the methods of Run, so they may come in batches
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

    def steady_metric(self, run: Run) -> str:
        """One that can be compared between unlike rows, such as training and test rows. Each row has a part in it."""
        return self.watched()[0]

    def compared_between_slices(self) -> Sequence[str]:
        """The metrics whose widest gap between slices is reported unasked."""
        return self.watched()

    def needs_positive(self, key: str) -> bool:
        """Whether a metric depends on which class is the positive one."""
        return False

    def check_rule(self, key: str, rule: str) -> None:  # noqa: B027
        """Refuses a rule on this metric if what it would judge rests on a guess."""

    def is_constant(self, run: Run) -> bool:
        lowest, highest = run.extremes(lambda rows: rows.values if rows.has("predictions") else rows.scores)
        return lowest == highest

    def has_fine_output(self, run: Run) -> bool:
        """Whether two different models would never agree on every row by chance."""
        return run.has("scores")

    def in_plain_counts(self, run: RunResult, results: Measurements) -> str:
        """What choosing this run changes, as sentences that call it "it"."""
        if run.changes is None or run.seeds:
            return ""
        mended, broken = run.changes.mended, run.changes.broken
        return f"It does better than the reference on {counted(mended, 'row')}, and worse on {broken:,}."

    def tuned(self, validation: Run, scorer: Scorer) -> Callable[[Run], Run] | None:
        """For a task that takes `--threshold`: what cuts a model where these rows suggest, if they do."""
        return None

    def makeup(self, sample: Sample) -> Makeup:
        return Makeup()

    def ungraded(self, seeds: Collection[Run]) -> Ungraded | None:
        """What a model might have scored on the rows that were left out for want of a grade."""
        return None

    def perfect_run(self, sample: Sample) -> Run | None:
        """If some rows can make a metric undefined even for a model that is always right."""
        return None

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        return run.sample.truth, run.values
