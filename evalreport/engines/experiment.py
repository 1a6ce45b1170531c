"""The pilot's experiment, with merged runs of all the rows in place of the pilot's own."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from evalreport.engines.merged.questions import Address
from evalreport.engines.merged.run import MergedRun
from evalreport.engines.merged.sample import ABSENT, MergedSample
from evalreport.engines.origins import categories_in
from evalreport.engines.passes import Passes
from evalreport.experiment.build import Assembled
from evalreport.experiment.dropped_rows import weightless_note
from evalreport.experiment.experiment import Cohort, Experiment, Model, Split
from evalreport.experiment.read_as import read_as
from evalreport.schema.categories import Categories
from evalreport.stats.run import Run


@dataclass(frozen=True, eq=False, kw_only=True)
class MergedCategories(Categories):
    sample: MergedSample
    column: int

    def rows(self) -> dict[str, Any]:
        """In place of each category's rows, the address by which a merged sample or run finds them."""
        parts = {name: (self.column, code) for code, name in enumerate(self.names)}
        return {name: part for name, part in parts.items() if len(self.sample.take(part))}


@dataclass(frozen=True, eq=False)
class Merger:
    """One is made for each round of the analysis, so that no summary outlives the guesses that it may rest on."""

    assembled: Assembled
    passes: Passes
    runs: dict[int, MergedRun] = field(default_factory=dict)
    _samples: dict[Hashable, MergedSample] = field(default_factory=dict)
    _cohorts: dict[MergedSample, Cohort] = field(default_factory=dict)

    def experiment(self) -> Experiment:
        pilot, runs, readings, leading, options = self.assembled
        merged = replace(
            pilot,
            test_sets=list(map(self._split, pilot.test_sets)),
            training=pilot.training and self._split(pilot.training),
            validation=pilot.validation and self._split(pilot.validation),
        )
        if merged.training and readings.training_labels is None:
            fitted_on = merged.training.model(merged.reference) or merged.training.models[0]
            merged = replace(merged, training_labels=fitted_on.cohort.sample)
        return replace(merged, read_as=read_as(merged, runs[leading].run_table, readings.roles, options))

    def _split(self, split: Split) -> Split:
        return replace(split, models=list(map(self._model, split.models)))

    def _model(self, model: Model) -> Model:
        runs = {seed: self._run(run) for seed, run in model.runs.items()}
        first = next(iter(runs.values()))
        merged = replace(model, cohort=self._cohort(model.cohort, first.sample), runs=runs)
        if first.address.run not in self.passes.checks:
            return merged
        without_truth, weightless, without_prediction = self.passes.checks[first.address.run]["left out"].tolist()
        of_pilot = self.passes.pilot_left_out(first.address.run)[1]
        return replace(
            merged,
            notes=[weightless_note(weightless) if note == weightless_note(of_pilot) else note for note in model.notes],
            without_truth=without_truth,
            without_prediction=without_prediction,
            duplicate_rows=round(model.duplicate_rows * len(first.sample) / len(model.cohort.sample)),
        )

    def _run(self, pilot: Run) -> MergedRun:
        """Runs that the pilot shows on the same rows are parted if their checks then differ."""
        index = next(at for at, each in enumerate(self.assembled.readings.predictions) if each is pilot.prediction)
        checks = self.passes.checks.get(index)
        rows = pilot.sample, checks["rows"].tobytes() if checks else None
        make = partial(MergedRun, self.passes, Address(index))
        if rows in self._samples:
            self.runs[index] = make(self._samples[rows])
        else:
            self._samples[rows] = MergedSample(pilot.sample, pilot.sample.class_count, make)
            self.runs[index] = self._samples[rows].holder
        return self.runs[index]

    def _cohort(self, pilot: Cohort, sample: MergedSample) -> Cohort:
        if sample not in self._cohorts:
            merged = [
                MergedCategories(each.names, ABSENT, sample=sample, column=column)
                for column, (_, each) in enumerate(categories_in(pilot, self.assembled.options.fold))
            ]
            slices, folds = dict(zip(pilot.slices, merged, strict=False)), merged[-1] if pilot.folds else None
            self._cohorts[sample] = replace(pilot, sample=sample, slices=slices, folds=folds)
        return self._cohorts[sample]
