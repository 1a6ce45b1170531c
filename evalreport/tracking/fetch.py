"""Addresses and experiments to tables: predictions that were logged, or those of logged models."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from evalreport.common.parallel import parallel_map, progress
from evalreport.common.redaction import safe_to_send
from evalreport.options import Options
from evalreport.sources.files import FileReader
from evalreport.sources.table import LoadedTable, Table
from evalreport.tracking.artifacts import Downloader
from evalreport.tracking.finder import DOWNLOADS, Finder, Found
from evalreport.tracking.left_out import reported_failures
from evalreport.tracking.models import Subject
from evalreport.tracking.parameters import shown_parameters
from evalreport.tracking.provenance import dated
from evalreport.tracking.runs import is_autologged_trial
from evalreport.tracking.scoring import Scorer, UnscoredError
from evalreport.tracking.session import session
from evalreport.tracking.splits import SPLIT_ENDING, named_as_split
from evalreport.tracking.waiting import logger

FindFaults = Callable[[Sequence[LoadedTable]], Mapping[LoadedTable, str]]  # the tables that cannot be judged, and why


class Fetched(NamedTuple):
    by_address: dict[str, list[LoadedTable]]  # one table, or one for each split or model; none if its model failed
    of_experiment: list[LoadedTable]
    skipped: list[str]
    failed: list[str]  # for each model that could not be scored: its name, the cause and the remedy


def fetch(
    addresses: Sequence[str], reader: FileReader, holds_predictions: Callable[[Table], bool], options: Options,
    data: Table | None = None, truth: str | None = None, faults_of: FindFaults = lambda _: {},
) -> Fetched:  # fmt: skip
    """With `data`, models are run on it. `truth` names the column that they must never see."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="evalreport-")))
        scorer = stack.enter_context(closing(Scorer(data, truth, options))) if data else None
        mlflow = stack.enter_context(session(options.tracking_uri))
        finder = Finder(mlflow, Downloader(mlflow, reader, holds_predictions, folder), options, scorer is not None)
        named = parallel_map(finder.named, dict.fromkeys(addresses), DOWNLOADS, "Downloading")
        listed = finder.experiment(named)
        if scorer:
            _score([*named, *listed], lambda model: scorer.score(mlflow, model, folder))
    _leave_out_faulty(named, listed, faults_of)
    failed = reported_failures(named, [each for each in listed if each], options)
    _name_single_splits([*named, *listed])
    _hide_parameters([*named, *listed], options)
    of_experiment = [loaded for each in listed for loaded in each.tables]
    return Fetched(
        {each.address: each.tables for each in named},
        [replace(dated(loaded) if options.history else loaded, optional=True) for loaded in of_experiment],
        [each.subject.title for each in listed if not each and not is_autologged_trial(each.subject.run)],
        failed,
    )


def _score(found: Sequence[Found], score: Callable[[Subject], LoadedTable]) -> None:
    work = [(each, model) for each in found for model in each.models]
    for done, (each, model) in enumerate(work):
        progress.get()(f"Predicting with {model.name}", done, len(work))
        try:
            loaded = score(model)
        except UnscoredError as error:
            each.fail(model, str(error))
            continue
        each.tables.append(loaded)
        microseconds = 1e6 * (loaded.source.seconds_per_row or 0)
        logger.info("Predicted with %s (%d of %d): %.2f µs a row.", model.name, done + 1, len(work), microseconds)


def _leave_out_faulty(named: Sequence[Found], listed: Sequence[Found], faults_of: FindFaults) -> None:
    """A table that was asked for by its address is refused instead, as a file is. Training rows need no predictions."""
    tables = [loaded for each in named if each.models for loaded in each.tables]
    tables += [loaded for each in listed for loaded in each.tables if each.models or _holds_test_predictions(loaded)]
    faults = faults_of(tables)
    for each in [*named, *listed]:
        for loaded in [loaded for loaded in each.tables if loaded in faults]:
            each.leave_out(loaded, safe_to_send(faults[loaded]))


def _holds_test_predictions(loaded: LoadedTable) -> bool:
    return not loaded.table.grades and not loaded.name.endswith(("_train", "_val"))


def _name_single_splits(found: Sequence[Found]) -> None:
    if any(len(each.tables) > 1 and SPLIT_ENDING.search(each.tables[0].name) for each in found):
        for each in found:
            each.tables = [loaded if each.models else named_as_split(loaded) for loaded in each.tables]


def _hide_parameters(found: Sequence[Found], options: Options) -> None:
    tables = [loaded for each in found for loaded in each.tables]
    shown = iter(shown_parameters([loaded.source.parameters for loaded in tables], options.show))
    for each in found:
        each.tables = [
            replace(loaded, source=msgspec.structs.replace(loaded.source, parameters=next(shown)))
            for loaded in each.tables
        ]
