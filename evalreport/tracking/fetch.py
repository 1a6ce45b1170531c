"""Addresses and experiments to tables: predictions that were logged, or those of logged models."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from evalreport.common.parallel import parallel_map, progress
from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.sources.files import Reader
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.artifacts import Downloader
from evalreport.tracking.finder import DOWNLOADS, Finder, Found
from evalreport.tracking.models import Subject
from evalreport.tracking.parameters import shown_parameters
from evalreport.tracking.runs import is_autologged_trial
from evalreport.tracking.scoring import Scorer
from evalreport.tracking.session import session
from evalreport.tracking.splits import SPLIT_ENDING, named_as_split
from evalreport.tracking.waiting import logger


class Fetched(NamedTuple):
    by_address: dict[str, list[Loaded]]  # one table, or one for each split or model; none if its model failed
    of_experiment: list[Loaded]
    skipped: list[str]
    failed: list[str]  # for each model that could not be scored: its name, the cause and the remedy


def fetch(
    addresses: Sequence[str], reader: Reader, holds_predictions: Callable[[Table], bool], options: Options,
    data: Table | None = None, truth: str | None = None,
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
    failed = _failures(named, listed, options)
    _name_lone_splits([*named, *listed])
    _hide_parameters([*named, *listed], options)
    return Fetched(
        {each.address: each.tables for each in named},
        [replace(loaded, optional=True) for each in listed for loaded in each.tables],
        [each.subject.title for each in listed if not each and not is_autologged_trial(each.subject.run)],
        failed,
    )


def _score(found: Sequence[Found], score: Callable[[Subject], Loaded | str]) -> None:
    work = [(each, model) for each in found for model in each.models]
    for done, (each, model) in enumerate(work):
        progress.get()(f"Predicting with {model.name}", done, len(work))
        outcome = score(model)
        if isinstance(outcome, str):
            each.failures.append((model, outcome))
        else:
            each.tables.append(outcome)
            microseconds = 1e6 * (outcome.source.seconds_per_row or 0)
            logger.info("Predicted with %s (%d of %d): %.2f µs a row.", model.name, done + 1, len(work), microseconds)


def _failures(named: Sequence[Found], listed: Sequence[Found], options: Options) -> list[str]:
    """Raises if a model that failed has a role, which must not pass to another in silence."""
    listed = [each for each in listed if each]
    in_roles: list[Found] = []
    if options.require and options.candidate is None:
        in_roles += [*named, *listed[-1:]]
    elif options.history and options.candidate is None:
        in_roles += [*named, *listed][-1:]
    if options.require and options.reference is None:
        in_roles += [*named, *listed][:1]
    for each in [*named, *listed]:
        for model, message in each.failures:
            is_named = any(_is_called(model, each.address, name) for name in (options.reference, options.candidate))
            if is_named or any(each is other for other in in_roles):
                raise EvalReportError(f"{message} It is the candidate or the reference, so nothing was judged.")
    messages = [message for each in [*named, *listed] for _, message in each.failures]
    if messages and options.name:
        raise EvalReportError(f"{messages[0]} Without it, --name would give its name to another run.")
    if messages and not any(each.tables for each in [*named, *listed]):
        raise EvalReportError("\n".join(messages))
    for message in messages:
        logger.warning("%s", message)
    return messages


def _is_called(model: Subject, address: str, name: str | None) -> bool:
    run_id = model.run.info.run_id if model.run else ""
    is_run_id = name is not None and len(name) >= 8 and run_id.startswith(name.removeprefix("runs:/"))
    return is_run_id or name in (address, model.name, f"{model.name} ({run_id[:8]})")


def _name_lone_splits(found: Sequence[Found]) -> None:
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
