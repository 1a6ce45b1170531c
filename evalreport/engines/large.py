"""A report on tables that are read in batches, from their opening to the note on how exact it is."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from evalreport.common.formatting import series
from evalreport.engines import checks
from evalreport.engines.batches import BatchReader
from evalreport.engines.engine import Batch, Engine, UnsupportedError
from evalreport.engines.experiment import Merger
from evalreport.engines.merged.questions import Address
from evalreport.engines.merged.ranking import LEVELS
from evalreport.engines.merged.rows import BUCKETS
from evalreport.engines.origins import Origins, Tracer, categories_in, splits_of
from evalreport.engines.passes import Passes, UnsteadyRowsError
from evalreport.engines.pilot import Assemble, Piloted, piloted
from evalreport.errors import EvalReportError, quoted
from evalreport.experiment.build import Assembled
from evalreport.experiment.experiment import Experiment
from evalreport.experiment.parts import SourcePart
from evalreport.options import Options
from evalreport.results.report import Results

ALL_LEVELS = 12 * LEVELS  # of all runs and classes, and again of all their slices: each takes about 200 bytes
FEWEST_LEVELS = 2**8
MOST_BUCKET_TOTALS = 2**27  # 1 GB on each thread or executor
_TOTALS_OF_A_CLASS, _OTHER_TOTALS = 5, 16  # in each bucket of each run and slice

Analyse = Callable[[Experiment], Results]


@dataclass(frozen=True)
class LargeReport:
    engine: Engine
    parts: Sequence[SourcePart]
    assemble: Assemble
    analyse: Analyse
    options: Options
    is_chosen: bool  # otherwise the memory engine takes over wherever its report would be the better one

    def made(self) -> tuple[Results, Experiment]:
        with closing(self.engine):
            try:
                return self._attempt()
            except UnsteadyRowsError:
                if not self.engine.hold_still():
                    raise
            return self._attempt()

    def _attempt(self) -> tuple[Results, Experiment]:
        pilot = piloted(self.engine, self.parts, self.assemble, self.options)
        assembled, name = pilot.assembled, self.engine.name
        checks.refuse_task(name, assembled.experiment)
        if pilot.is_whole:
            note = f"The {name} engine's sample held every row, so every value is exact."
            return _with_notes(self.analyse(assembled.experiment), [note], 0.0), assembled.experiment

        tracer = Tracer(self.engine, assembled, pilot.tables, pilot.pilots, pilot.key)
        origins = tracer.origins()
        shortfalls = list(_shortfalls(pilot, tracer))
        if shortfalls and not self.is_chosen:
            raise UnsupportedError(shortfalls[0])
        passes = Passes(self.engine, origins, _pilot_readers(tracer, origins), self._levels(assembled))

        def one_round() -> tuple[Results, Merger]:
            merger = Merger(assembled, passes)
            return self.analyse(merger.experiment()), merger

        def after_first_pass() -> None:
            checks.refuse_unlike_rows(assembled, passes)
            checks.refuse_misjudged_classes(assembled, Merger(assembled, passes).experiment())

        results, merger = passes.settled(one_round, after_first_pass)
        bounds = [bound for run in merger.runs.values() for bound in run.ranking_bounds()]
        notes = [_method(name, bounds), *(f"{each}." for each in shortfalls)]
        return _with_notes(results, notes, max((bound for _, bound in bounds), default=0.0)), assembled.experiment

    def _levels(self, assembled: Assembled) -> tuple[int, int]:
        """Of a run's grid and of a slice's: as many as fit in the memory allowed."""
        rankings = part_rankings = totals = 0
        for split in splits_of(assembled.experiment):
            for model in split.models:
                parts = sum(len(each.names) for _, each in categories_in(model.cohort, None))
                for run in model.runs.values():
                    ranked = len(np.atleast_2d(run.scores)) if run.has("scores") else 1
                    rankings, part_rankings = rankings + ranked, part_rankings + ranked * parts
                    totals += (1 + parts) * BUCKETS * (run.sample.class_count * _TOTALS_OF_A_CLASS + _OTHER_TOTALS)
        levels, part_levels = (min(LEVELS, ALL_LEVELS // max(each, 1)) for each in (rankings, part_rankings))
        if totals > MOST_BUCKET_TOTALS or min(levels, part_levels) < FEWEST_LEVELS:
            raise UnsupportedError(
                f"These runs, classes and slices together are more than the {self.engine.name} engine has memory for",
                "Ask for fewer at a time",
            )
        return levels, part_levels


def _pilot_readers(tracer: Tracer, origins: Origins) -> list[BatchReader]:
    """Each must find in the pilot just the rows that the pilot's own reading gave its run."""
    batches = [
        Batch({each: tracer.pilots[each].cells for each in tracer.beside(table)}, pilot.places)
        for table, pilot in enumerate(tracer.pilots)
    ]
    by_table = [BatchReader(origins, batch) for batch in batches]
    readers = [by_table[origin.table] for origin in origins.runs]
    for index, (run, reader) in enumerate(zip(tracer.assembled.runs, readers, strict=True)):
        try:
            rows = reader.rows(Address(index))
        except EvalReportError as error:  # the memory engine leaves out such rows, as of a class only in training
            raise UnsupportedError(str(error).rstrip(".")) from None
        if rows is None or not np.array_equal(rows.places, np.sort(tracer.places_of(run))):
            raise UnsupportedError(
                f"Which rows of {origins.title(index)} are judged depends on another table, and the "
                f"{tracer.engine.name} engine cannot join them",
                "Give each table its own split column",
            )
    return readers


def _shortfalls(pilot: Piloted, tracer: Tracer) -> Iterator[str]:
    """Where the report will be less than the memory engine's."""
    experiment, runs, readings, _, options = pilot.assembled
    models = [model for split in experiment.test_sets for model in split.models]
    rough = {name for model in models for name, each in categories_in(model.cohort, options.fold) if each.is_fitted}
    if rough:
        yield f"The slices of {series(sorted(map(quoted, rough)))} were chosen on a sample, and then filled exactly"
    if any(model.duplicate_rows for model in models):
        yield "The number of duplicate rows is estimated from a sample"
    if readings.training_labels is not None and options.train is None:
        yield "The baselines are fitted on a sample of the training rows"
    judged = [index for index, run in enumerate(runs) if run.part.split == experiment.test_sets[0].name]
    if not all(map(tracer.is_in_step, judged)):
        yield "The rows that each run fixes or breaks are not counted, since the runs are not read side by side"


def _method(engine: str, bounds: Sequence[tuple[bool, float]]) -> str:
    text = f"The {engine} engine read the rows in batches. Counts, means and medians are exact"
    of_runs, of_parts = ([bound for is_part, bound in bounds if is_part == wanted] for wanted in (False, True))
    if of_runs:
        text += f"; ranking metrics are within {_rounded_up(max(of_runs))} of their exact values"
        text += f", and in slices and folds within {_rounded_up(max(of_parts))}" if of_parts else ""
    return f"{text}. Intervals come from {BUCKETS:,} buckets of rows."


def _rounded_up(bound: float) -> str:
    if not bound:
        return "0"
    power = math.floor(math.log10(bound))
    return f"{math.ceil(bound / 10**power) * 10**power:.0e}".replace("e-0", "e-")


def _with_notes(results: Results, notes: Sequence[str], bound: float) -> Results:
    return structs.replace(results, inferred=[*results.inferred, *notes], ranking_bound=bound)
