"""Addresses and experiments to tables: predictions that were logged, or those of logged models."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import msgspec

from evalreport.common.parallel import parallel_map, progress
from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.options import Options
from evalreport.sources.files import Reader, split_name
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.artifacts import Downloader, how_to_get_predictions
from evalreport.tracking.models import Subject, resolve
from evalreport.tracking.parameters import shown_parameters
from evalreport.tracking.runs import experiment_runs, is_autologged_trial, refuse_stale_candidate, title_of
from evalreport.tracking.scoring import Scorer, subjects_with_models
from evalreport.tracking.session import Session, session
from evalreport.tracking.traces import is_genai_evaluation, load_traces
from evalreport.tracking.waiting import logger

DOWNLOADS = 8  # MLflow's connection pool holds ten


class Fetched(NamedTuple):
    by_address: dict[str, list[Loaded]]  # one table, or one for each split or model; none if its model failed
    of_experiment: list[Loaded]
    skipped: list[str]
    failed: list[str]  # for each model that could not be scored: its name, the cause and the remedy


@dataclass
class _Found:
    """What one address, or one run of the experiment, holds."""

    subject: Subject
    address: str = ""
    tables: list[Loaded] = field(default_factory=list)
    models: list[Subject] = field(default_factory=list)  # to be scored
    failures: list[tuple[Subject, str]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.tables or self.models)


def fetch(
    addresses: Sequence[str], reader: Reader, holds_predictions: Callable[[Table], bool], options: Options,
    data: Table | None = None, truth: str | None = None,
) -> Fetched:  # fmt: skip
    """With `data`, models are run on it. `truth` names the column that they must never see."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="evalreport-")))
        scorer = stack.enter_context(closing(Scorer(data, truth, options))) if data else None
        mlflow = stack.enter_context(session(options.tracking_uri))
        finder = _Finder(mlflow, Downloader(mlflow, reader, holds_predictions, folder), options, scorer is not None)
        named = parallel_map(finder.named, dict.fromkeys(addresses), DOWNLOADS, "Downloading")
        listed = finder.experiment(named)
        if scorer:
            _score([*named, *listed], lambda model: scorer.score(mlflow, model, folder))
    failed = _failures(named, listed, options)
    _hide_parameters([*named, *listed], options)
    return Fetched(
        {each.address: each.tables for each in named},
        [replace(loaded, optional=True) for each in listed for loaded in each.tables],
        [each.subject.title for each in listed if not each and not is_autologged_trial(each.subject.run)],
        failed,
    )


@dataclass(frozen=True)
class _Finder:
    mlflow: Session
    downloader: Downloader
    options: Options
    scores_models: bool

    def named(self, address: str) -> _Found:
        return replace(self._contents(resolve(self.mlflow, address)), address=address)

    def listed(self, run: Any) -> _Found:
        try:
            return self._contents(Subject(run))
        except NoPredictionsError:
            return _Found(Subject(run))

    def _contents(self, subject: Subject) -> _Found:
        subject = replace(subject, artifact=(subject.artifact or self.options.artifact or "").strip("/"))
        if self.scores_models and not split_name(subject.artifact)[1]:
            return _Found(subject, models=subjects_with_models(self.mlflow, subject))
        if not subject.model and not subject.artifact and is_genai_evaluation(subject.run):
            return _Found(subject, tables=[load_traces(self.mlflow, subject)])
        return _Found(subject, tables=self.downloader.load(subject))

    def experiment(self, named: Sequence[_Found]) -> list[_Found]:
        """Oldest first, and without what the addresses gave. Only runs that hold something count for --max-runs."""
        options, runs = self.options, experiment_runs(self.mlflow, self.options)
        given = {each.subject.run.info.run_id for each in named if each.subject.run and not each.subject.has_siblings}
        found: list[_Found] = []
        room = options.max_runs
        while batch := list(islice(runs, room)):
            others = [run for run in batch if run.info.run_id not in given]
            found += (contents := parallel_map(self.listed, others, DOWNLOADS, "Downloading"))
            room = room and room - len(batch) + sum(not each for each in contents)
        if options.experiment and not any(found) and (found or not given):
            raise self._nothing_in_experiment(has_runs=bool(found))
        found = [rest for each in reversed(found) if (rest := _without(named, each)) or not each]
        if any(found) and options.require and options.candidate is None:
            self._refuse_unclear_candidate(next(filter(None, reversed(found))))
        return found

    def _nothing_in_experiment(self, has_runs: bool) -> EvalReportError:
        name = quoted(self.options.experiment)
        if not has_runs:
            matching = " that match --filter" if self.options.filter else ""
            return EvalReportError(f"Experiment {name} has no finished runs{matching}.")
        if self.scores_models and not self.options.artifact:
            return EvalReportError(
                f"No run of experiment {name} has a logged model. Leave out --data to read logged predictions."
            )
        return EvalReportError(
            f"No run of experiment {name} has predictions. {how_to_get_predictions(self.options.artifact)}"
        )

    def _refuse_unclear_candidate(self, newest: _Found) -> None:
        run = newest.subject.run
        refuse_stale_candidate(self.mlflow, run, self.options, lambda other: bool(self.listed(other)))
        names = [each.name for each in newest.models] or [
            each.name for each in newest.tables if not each.name.endswith(("_train", "_val"))
        ]
        if len(names) > 1:
            raise EvalReportError(
                f"--require would judge {title_of(run)}, which has several models: {listing(names)}. "
                "Name one with --candidate."
            )


def _without(named: Sequence[_Found], found: _Found) -> _Found:
    """A run may have other models than the one that an address gave."""
    locations = {loaded.source.location for each in named for loaded in each.tables}
    addresses = {subject.model.address for each in named for subject in each.models if subject.model}
    return replace(
        found,
        tables=[loaded for loaded in found.tables if loaded.source.location not in locations],
        models=[subject for subject in found.models if subject.model and subject.model.address not in addresses],
    )


def _score(found: Sequence[_Found], score: Callable[[Subject], Loaded | str]) -> None:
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


def _failures(named: Sequence[_Found], listed: Sequence[_Found], options: Options) -> list[str]:
    """Raises if a model that failed has a role, which must not pass to another in silence."""
    listed = [each for each in listed if each]
    in_roles: list[_Found] = []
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
    if messages and not any(each.tables for each in [*named, *listed]):
        raise EvalReportError("\n".join(messages))
    for message in messages:
        logger.warning("%s", message)
    return messages


def _is_called(model: Subject, address: str, name: str | None) -> bool:
    run_id = model.run.info.run_id if model.run else ""
    is_run_id = name is not None and len(name) >= 8 and run_id.startswith(name.removeprefix("runs:/"))
    return is_run_id or name in (address, model.name, f"{model.name} ({run_id[:8]})")


def _hide_parameters(found: Sequence[_Found], options: Options) -> None:
    tables = [loaded for each in found for loaded in each.tables]
    shown = iter(shown_parameters([loaded.source.parameters for loaded in tables], options.show))
    for each in found:
        each.tables = [
            replace(loaded, source=msgspec.structs.replace(loaded.source, parameters=next(shown)))
            for loaded in each.tables
        ]
