"""Reading rankings."""

from collections.abc import Sequence

import numpy as np

from evalreport.options import Options
from evalreport.schema.run_table import RunTable
from evalreport.schema.schema import Schema
from evalreport.stats.rows import Prediction, Sample
from evalreport.tasks.ranking.layouts import LAYOUT
from evalreport.tasks.ranking.table import RankedTable, RankingSchema
from evalreport.tasks.ranking.task import RankedQueries, Ranking
from evalreport.tasks.reading import Reader


class RankingReader(Reader):
    layouts = (LAYOUT,)

    def settle(self, runs: Sequence[RunTable], thresholds: Sequence[float | None], options: Options) -> list[Schema]:
        return [run.schema for run in runs]

    def task(self, schema: Schema, options: Options) -> Ranking:
        assert isinstance(schema, RankingSchema)
        return Ranking(options, schema.measures, schema.is_joined)

    def truth(self, run: RunTable) -> Sample:
        return Sample(np.zeros(len(run), np.int8))

    def prediction(self, run: RunTable) -> Prediction:
        assert isinstance(run, RankedTable)
        lists, queries = run.matched.lists, run.queries
        values = np.stack([measure.of(lists)[queries] for measure in run.schema.measures])
        return RankedQueries(values, lists=lists, queries=queries)

    def roles(self, schema: Schema) -> list[str]:
        assert isinstance(schema, RankingSchema)
        documents = f"documents `{schema.document}`" if schema.document else "no document ids"
        order = f"ranked by `{schema.score}`, {'lowest' if schema.is_lowest_first else 'highest'} first"
        return [f"query ids `{schema.query}`", documents, f"relevance `{schema.relevance}`", order]
