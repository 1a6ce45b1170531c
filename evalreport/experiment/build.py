"""The steps from raw tables to an experiment, in order."""

from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile

from evalreport.common import limits
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.errors import EvalReportError, NoPredictionsError
from evalreport.experiment.align import align
from evalreport.experiment.cohorts import cohort_of, sliceable
from evalreport.experiment.experiment import Experiment, Model, Split
from evalreport.experiment.gaps import without_missing, without_weightless
from evalreport.experiment.names import index_of, reference_and_candidate, run_names
from evalreport.experiment.reading import read_tables
from evalreport.experiment.side_columns import columns_named
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.classes import aliases_of
from evalreport.schema.entries import Entry, entries_of
from evalreport.schema.ids import declared_id
from evalreport.schema.recognise import has_truth
from evalreport.schema.roles import Columns
from evalreport.schema.task import refuse_stray_rows
from evalreport.sources.table import Loaded, Table
from evalreport.stats.run import Run
from evalreport.tasks.mistakes import RowNames


def build_experiment(
    tables: Sequence[Loaded], labels: Table | None, train: Table | None, gated: Collection[str], options: Options
) -> Experiment:
    entries, skipped = _entries(tables, labels, options)
    for entry in entries:
        refuse_stray_rows(entry, options.task)
    aligned = without_missing(without_weightless(align(entries, options), options.weight), options.drop_missing)
    entries, members = aligned.entries, aligned.members()
    names = run_names(entries, options.name)
    reference, candidate = reference_and_candidate(names, entries, aligned.cohorts, options)
    readings = read_tables(entries, reference, _thresholds(names, entries, options), train, options)
    cohorts = {
        head: cohort_of([entries[index] for index in indices], readings.truth_of(head), gated, options)
        for head, indices in members.items()
    }

    def model(index: int) -> Model:
        entry, head = entries[index], aligned.cohorts[index]
        peers = [entries[each] for each in members[head]]
        ids = next(filter(None, (declared_id(peer.table, options) for peer in peers)), None)
        shown = {column: columns_named([entry, *peers], column, "--show")[0] for column in options.show}
        return Model(
            name=names[index],
            source=entry.loaded.source,
            cohort=cohorts[head],
            runs={"": Run(cohorts[head].sample, readings.predictions[index])},
            row_names=RowNames(ids, entry.columns[-1].rows, shown),
            notes=[*readings.run_notes[index], *_weight_note(entry, options)],
            without_truth=entry.without_truth,
            without_prediction=entry.without_prediction,
        )

    return Experiment(
        task=readings.task,
        test_sets=[Split("", [model(index) for index in range(len(entries))])],
        reference=names[reference],
        candidate=None if candidate is None else names[candidate],
        notes=[*readings.notes, *filter(None, [aligned.note])],
        skipped=skipped,
        sliceable=sliceable(entries[reference], options),
        has_incumbent=bool(options.reference or options.require or options.history),
        training_labels=readings.training_labels,
    )


def _thresholds(names: list[str], entries: list[Entry], options: Options) -> list[float | None]:
    """For each run its own, or else the one given without a name."""
    own = {index_of(name, "--threshold", names, entries): cut for name, cut in options.threshold if name}
    cuts = (own.get(index, dict(options.threshold).get("")) for index in range(len(names)))
    return [None if cut == "tuned" else cut for cut in cuts]


def _entries(tables: Sequence[Loaded], labels: Table | None, options: Options) -> tuple[list[Entry], list[str]]:
    aliases = aliases_of(options)

    def attempt(loaded: Loaded) -> list[Entry] | NoPredictionsError:
        try:
            return entries_of(loaded, labels, options, aliases)
        except NoPredictionsError as error:
            if not loaded.optional:
                raise
            return error

    found = parallel_map(attempt, tables, threads_for(tables[0].table.length), "Reading")
    entries = [entry for each in found if isinstance(each, list) for entry in each]
    refused = {loaded: each for loaded, each in zip(tables, found, strict=True) if not isinstance(each, list)}
    if not entries:
        raise next(iter(refused.values()))
    if options.require and options.candidate is None:
        _refuse_skipped_candidate(tables, refused, options)
    if len(entries) > limits.RUNS:
        raise EvalReportError(f"There are {len(entries):,} runs; the limit is {limits.RUNS:,}.")
    return entries, [loaded.source.location for loaded in refused]


def _refuse_skipped_candidate(
    tables: Sequence[Loaded], refused: Mapping[Loaded, NoPredictionsError], options: Options
) -> None:
    """If the last file has a truth but cannot be read, a gate on the one before it would wrongly pass."""
    for loaded in takewhile(refused.__contains__, reversed(tables)):
        if has_truth(loaded.table, options):
            raise EvalReportError(f"{refused[loaded]} Or, if --require is to judge another run, use --candidate.")


def _weight_note(entry: Entry, options: Options) -> list[str]:
    unused = [] if options.weight else Columns.of(entry.table, options).usual(conventions.WEIGHT)
    return [f"Rows are not weighted; --weight {name} would do that." for name in unused]
