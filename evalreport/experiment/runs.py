"""From parts to runs: each model's rows of each split, checked and aligned."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from evalreport.common import limits
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.common.words import TRAIN
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.experiment.align import align
from evalreport.experiment.dropped_rows import (
    has_no_predictions,
    without_missing,
    without_other_classes,
    without_weightless,
)
from evalreport.experiment.parts import PlacedRun, SourcePart, grouped
from evalreport.experiment.reading import run_tables_in
from evalreport.experiment.roles import refuse_skipped_candidate
from evalreport.experiment.row_keys import declared_codes, row_keys
from evalreport.experiment.seeds import refuse_unlike_seeds
from evalreport.experiment.splits import judged_splits
from evalreport.experiment.stacked import refuse_stacked
from evalreport.options import Options
from evalreport.schema.run_table import RunTable
from evalreport.sources.table import Table


def runs_of(parts: Sequence[SourcePart], options: Options) -> tuple[list[PlacedRun], list[str]]:
    """With the sources that were skipped, since they hold no predictions."""

    def attempt(part: SourcePart) -> list[RunTable] | NoPredictionsError:
        try:
            return run_tables_in(part.loaded, part.labels, options)
        except NoPredictionsError as error:
            if not part.loaded.optional:
                raise
            return error

    found = dict(zip(parts, parallel_map(attempt, parts, threads_for(parts[0].table.length), "Reading"), strict=True))
    refused = {part.loaded.source.location: each for part, each in found.items() if not isinstance(each, list)}
    models: dict[Hashable, int] = {}
    runs = [
        PlacedRun(part, run_table, models.setdefault((part.owner, run_table.name), len(models)))
        for part, run_tables in found.items()
        if isinstance(run_tables, list)
        for run_table in run_tables
    ]
    if not runs:
        raise next(iter(refused.values()))
    refuse_skipped_candidate([str(error) for error in refused.values()], options)
    if len(models) > limits.RUNS:
        raise EvalReportError(f"There are {len(models):,} runs; the limit is {limits.RUNS:,}.")
    return runs, list(refused)


@dataclass(frozen=True)
class AlignedSplits:
    runs: dict[str, list[PlacedRun]]  # by split, the judged ones first
    judged: list[str]
    notes: list[str]
    unpredicted_training: Table | None  # training rows that have only their truth


def aligned_splits(runs: Sequence[PlacedRun], names: Sequence[str], options: Options) -> AlignedSplits:
    runs = sorted(runs, key=lambda run: run.model)
    judged = judged_splits(list(dict.fromkeys(run.part.split for run in runs)), names[0])
    usable, notes = without_other_classes(runs, judged, options)
    unpredicted = [run for run in usable if run.part.split not in judged and has_no_predictions(run.run_table)]
    by_split = grouped(usable, lambda run: run.part.split)
    aligned = {}
    for split in dict.fromkeys([*judged, *by_split]):
        if members := [run for run in by_split[split] if run not in unpredicted]:
            if split in judged:
                _refuse_absent(split, members, runs, names)
            aligned[split], said = _aligned(members, options, split in judged)
            notes += said if split in judged else []
    training = next((run.run_table.table for run in unpredicted if run.part.split == TRAIN), None)
    return AlignedSplits(aligned, judged, list(dict.fromkeys(notes)), training)


def _aligned(runs: list[PlacedRun], options: Options, is_judged: bool) -> tuple[list[PlacedRun], list[str]]:
    run_tables = [run.run_table for run in runs]
    if len(set(map(type, run_tables))) == 1:  # runs of different tasks are refused when the task is chosen
        run_tables = run_tables[0].reconciled(run_tables, options)
        runs = [replace(run, run_table=run_table) for run, run_table in zip(runs, run_tables, strict=True)]
    id_codes = declared_codes(run_tables, options)
    if is_judged:
        for run_table, codes in zip(run_tables, id_codes, strict=True):
            refuse_stacked(run_table, codes, options)
    runs, notes = align(runs, row_keys(run_tables, id_codes, options), options, is_judged)
    refuse_unlike_seeds(runs, is_judged)
    return without_missing(without_weightless(runs, options.weight), options.drop_missing, options.weight), notes


def _refuse_absent(split: str, members: Sequence[PlacedRun], runs: Sequence[PlacedRun], names: Sequence[str]) -> None:
    present = {(run.model, run.part.seed) for run in members}
    for run in runs:
        if (run.model, run.part.seed) not in present:
            who = f"Seed {run.part.seed} of " if run.part.seed else "The run "
            raise EvalReportError(
                f"{who}{quoted(names[run.model])} ({run.part.loaded.source.location}) has no rows of "
                f"{quoted(split)}, on which the others are judged. Add its predictions for them, or leave it out."
            )
