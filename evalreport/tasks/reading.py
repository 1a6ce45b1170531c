"""What a task must say so that its tables can be read."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.schema.layouts import Layout
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.task import Task


class Reader(ABC):
    """Every choice is made in `settle`. `truth` and `prediction` only follow the run's schema, on whatever rows."""

    # Tried before the common ones. Each names its task in the schema, and may build the run's table in its own way.
    layouts: Sequence[Layout] = ()

    @abstractmethod
    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        """Each run's schema, with all that its layout left open. The first run is the reference's test rows."""

    @abstractmethod
    def task(self, schema: Schema, options: Options) -> Task: ...

    @abstractmethod
    def truth(self, run: RunTable) -> Sample:
        """Without weights or groups."""

    @abstractmethod
    def prediction(self, run: RunTable) -> Prediction: ...

    def run_table(self, schema: Schema, table: Table) -> RunTable:
        """Any rows of a table, by the settled schema of the whole."""
        return RunTable.by_schema(schema, table)

    def training_truth(self, column: Column, schema: Schema) -> tuple[Sample, Array | None]:
        """The labels that `--train` gives, and a mask of those that are missing, if any are."""
        raise EvalReportError(f"--train does not apply to {schema.task} data. Leave it out.")

    def roles(self, schema: Schema) -> list[str]:
        """For the "Read as" line."""
        scores = schema.scores
        roles = {"truth": [schema.truth], "prediction": [schema.prediction]}
        if scores:
            roles[{"single": "score", "per_class": "scores"}.get(scores.form, scores.form)] = list(scores.columns)
        return [f"{role} {names_of(named)}" for role, names in roles.items() if (named := list(filter(None, names)))]


def names_of(columns: Sequence[str]) -> str:
    shown = [f"`{name}`" for name in columns]
    return " and ".join(shown) if len(shown) <= 2 else f"{shown[0]} and {len(shown) - 1:,} more"
