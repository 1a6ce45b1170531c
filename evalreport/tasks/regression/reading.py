"""Reading measurements."""

from collections.abc import Sequence

from evalreport.common.arrays import Array
from evalreport.options import Options
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.schema.values import TargetValues
from evalreport.sources.column import Column
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.reading import Reader
from evalreport.tasks.regression.task import Regression


class RegressionReader(Reader):
    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        for run in runs:
            if run.predicted is None:
                raise run.score_columns[0].cells.refuse_column(
                    "is read as a score. If it is the prediction, use --pred"
                )
        return [run.schema for run in runs]

    def truth(self, run: RunTable) -> Sample:
        return Sample(run.truth.numbers, 0)

    def task(self, schema: Schema, options: Options) -> Regression:
        return Regression(options)

    def prediction(self, run: RunTable) -> Prediction:
        assert run.predicted
        return Prediction(run.predicted.numbers)

    def training_truth(self, column: Column, schema: Schema) -> tuple[Sample, Array | None]:
        values = TargetValues.read(column, schema.spellings)
        return Sample(values.numbers, 0), values.missing
