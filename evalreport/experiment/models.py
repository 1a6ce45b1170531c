"""The aligned runs of one split, once read, as models on their cohorts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from evalreport.common.parallel import parallel_map, threads_for
from evalreport.experiment.cohorts import cohort_of, with_slices_and_folds
from evalreport.experiment.experiment import Cohort, Model, Split
from evalreport.experiment.parts import PlacedRun, grouped
from evalreport.experiment.personal import is_personal
from evalreport.experiment.reading import Readings
from evalreport.experiment.side_columns import columns_named
from evalreport.options import AUTO, Options
from evalreport.schema.categories import natural_order
from evalreport.schema.ids import declared_id
from evalreport.schema.roles import spelled
from evalreport.schema.run_table import RunTable
from evalreport.sources.column import Column
from evalreport.stats.run import Run
from evalreport.tasks.mistakes import RowNames


@dataclass(frozen=True)
class Assembler:
    names: Sequence[str]
    readings: Readings
    places: Mapping[PlacedRun, int]  # of each run among the readings
    gated: Collection[str]  # the columns whose every slice a rule judges
    options: Options

    def split(self, name: str, runs: Sequence[PlacedRun], is_judged: bool) -> Split:
        members = grouped(runs, lambda run: run.cohort)
        run_tables = {key: [run.run_table for run in alike] for key, alike in members.items()}

        def cohort(key: int) -> Cohort:
            sample = self.readings.truth_of(self.places[members[key][0]])
            plain = cohort_of(members[key], sample, self.readings.task.amount_columns(), self.options)
            return with_slices_and_folds(plain, run_tables[key], self.gated, self.options) if is_judged else plain

        cohorts = dict(zip(members, parallel_map(cohort, members, threads_for(len(runs[0].run_table))), strict=True))
        ids = {key: self._printable_ids(run_tables[key]) if is_judged else None for key in members}

        def model(seeds: list[PlacedRun]) -> Model:
            first, run_table = seeds[0], seeds[0].run_table
            shown = self._shown([run_table, *run_tables[first.cohort]]) if is_judged else {}
            return Model(
                name=self.names[first.model],
                source=run_table.loaded.source,
                cohort=cohorts[first.cohort],
                runs={
                    run.part.seed: Run(cohorts[run.cohort].sample, self.readings.predictions[self.places[run]])
                    for run in seeds
                },
                row_names=RowNames(ids[first.cohort], run_table.columns[-1].rows, shown),
                notes=list(dict.fromkeys(note for run in seeds for note in self.readings.run_notes[self.places[run]])),
                without_truth=run_table.without_truth,
                without_prediction=run_table.without_prediction,
                duplicate_rows=cohorts[first.cohort].duplicate_rows,
            )

        by_seed = sorted(runs, key=lambda run: (run.model, natural_order(run.part.seed)))
        return Split(name, [model(seeds) for seeds in grouped(by_seed, lambda run: run.model).values()])

    def _shown(self, run_tables: Sequence[RunTable]) -> dict[str, Column]:
        """From the first of these that has the column. `--show` also names MLflow parameters, which are no columns."""
        sliced = {name: columns_named(run_tables, name, "--slice")[0] for name in self.options.slice if name != AUTO}
        return {name: column for name, column in sliced.items() if not is_personal(column)} | {
            name: columns_named(run_tables, name, "--show")[0]
            for name in self.options.show
            if any(spelled(run_table.table.names, name) for run_table in run_tables)
            or not any(name in run.run_table.loaded.source.parameters for run in self.places)
        }

    def _printable_ids(self, run_tables: Sequence[RunTable]) -> Column | None:
        ids = next(filter(None, (declared_id(run_table.table, self.options) for run_table in run_tables)), None)
        return ids if ids and (spelled(self.options.show, ids.name) or not is_personal(ids)) else None
