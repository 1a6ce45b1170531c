"""The steps from raw tables to an experiment, in order."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalreport.common.words import TRAIN, VALIDATION
from evalreport.experiment.dropped_rows import without_unlabelled_tests
from evalreport.experiment.experiment import Experiment
from evalreport.experiment.models import Assembler
from evalreport.experiment.names import Lineup
from evalreport.experiment.parts import PlacedRun, SourcePart, refuse_shared_column
from evalreport.experiment.read_as import read_as
from evalreport.experiment.reading import Readings, read_tables
from evalreport.experiment.roles import in_order_of_history, roles_of
from evalreport.experiment.runs import aligned_splits, runs_of
from evalreport.experiment.seeds import with_seeds
from evalreport.experiment.slicing import sliceable
from evalreport.experiment.split_column import split_column
from evalreport.experiment.split_names import joined_by_name
from evalreport.experiment.splits import with_splits
from evalreport.options import Options
from evalreport.sources.table import Table


class Assembled(NamedTuple):
    """An experiment with how it was read, by which an engine reads further rows."""

    experiment: Experiment
    runs: list[PlacedRun]  # in the order of the readings
    readings: Readings
    leading: int  # the place of the reference's first test set
    options: Options  # with the split column that was found


def build_experiment(
    parts: Sequence[SourcePart], labels: Table | None, train: Table | None, gated: Collection[str], options: Options
) -> Experiment:
    return assemble(parts, labels, train, gated, options).experiment


def assemble(
    parts: Sequence[SourcePart], labels: Table | None, train: Table | None, gated: Collection[str], options: Options
) -> Assembled:
    refuse_shared_column(options)
    column = split_column([*(part.table for part in parts), *filter(None, [labels])], options)
    parts = with_seeds(joined_by_name(in_order_of_history(parts, options), options), options.seed)
    parts = with_splits(parts, labels, column, options)
    options = replace(options, split=column)

    parts, withheld = without_unlabelled_tests(parts, options)
    found, skipped = runs_of(parts, options)
    lineup = Lineup(found, options.name)
    aligned = aligned_splits(found, lineup.names, options)
    runs = [run for members in aligned.runs.values() for run in members]
    roles = roles_of(lineup, aligned.runs[aligned.judged[0]], options)

    leading = next(place for place, run in enumerate(runs) if run.model == roles.reference)
    cuts = _thresholds(lineup, options)
    train = train or aligned.unpredicted_training
    readings = read_tables([run.run_table for run in runs], leading, [cuts[run.model] for run in runs], train, options)

    assembler = Assembler(lineup.names, readings, {run: place for place, run in enumerate(runs)}, gated, options)
    splits = {name: assembler.split(name, members, name in aligned.judged) for name, members in aligned.runs.items()}
    reference, training = lineup.names[roles.reference], splits.get(TRAIN)
    fitted_on = (training.model(reference) or training.models[0]).cohort.sample if training else None
    experiment = Experiment(
        task=readings.task,
        test_sets=[splits[name] for name in aligned.judged],
        reference=reference,
        candidate=None if roles.candidate is None else lineup.names[roles.candidate],
        notes=[*readings.notes, *withheld, *aligned.notes],
        skipped=skipped,
        sliceable=sliceable(runs[leading].run_table, options),
        has_incumbent=roles.has_incumbent,
        training=training,
        validation=None if VALIDATION in aligned.judged else splits.get(VALIDATION),
        training_labels=readings.training_labels or fitted_on,
    )
    line = read_as(experiment, runs[leading].run_table, readings.roles, options)
    return Assembled(replace(experiment, read_as=line), runs, readings, leading, options)


def _thresholds(lineup: Lineup, options: Options) -> list[float | None]:
    """For each model its own, or else the one given without a name."""
    own = {lineup.index_of(name, "--threshold"): cut for name, cut in options.threshold if name}
    cuts = (own.get(model, dict(options.threshold).get("")) for model in range(len(lineup.names)))
    return [None if cut == "tuned" else cut for cut in cuts]
