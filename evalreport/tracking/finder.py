"""What an address, or each run of an experiment, holds to be evaluated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from evalreport.common.parallel import parallel_map
from evalreport.errors import EvalReportError, NoPredictionsError, listing, quoted
from evalreport.options import Options
from evalreport.sources.files import split_name
from evalreport.sources.table import LoadedTable
from evalreport.tracking.artifacts import Downloader, how_to_get_predictions
from evalreport.tracking.models import Subject, resolve
from evalreport.tracking.runs import experiment_runs, refuse_stale_candidate, title_of
from evalreport.tracking.scoring import subjects_with_models
from evalreport.tracking.session import Session
from evalreport.tracking.splits import model_name
from evalreport.tracking.traces import is_genai_evaluation, load_traces

DOWNLOADS = 8  # MLflow's connection pool holds ten


@dataclass
class Found:
    """What one address, or one run of the experiment, holds."""

    subject: Subject
    address: str = ""
    tables: list[LoadedTable] = field(default_factory=list)
    models: list[Subject] = field(default_factory=list)  # to be scored
    failures: list[tuple[Subject, str]] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.tables or self.models or self.failures)

    def fail(self, subject: Subject, reason: str) -> None:
        self.failures.append((subject, f"Could not score {subject.title}: {reason}"))

    def leave_out(self, loaded: LoadedTable, reason: str) -> None:
        """With the other splits of its model."""
        by_address = {each.model.address: each for each in self.models if each.model}
        self.fail(by_address.get(loaded.source.location, self.subject), reason)
        splits = [] if self.models else [each for each in self.tables if model_name(each) == model_name(loaded)]
        self.tables = [each for each in self.tables if each not in (loaded, *splits)]


@dataclass(frozen=True)
class Finder:
    mlflow: Session
    downloader: Downloader
    options: Options
    scores_models: bool

    def named(self, address: str) -> Found:
        return replace(self._contents(resolve(self.mlflow, address)), address=address)

    def listed(self, run: Any) -> Found:
        try:
            return self._contents(Subject(run))
        except NoPredictionsError:
            return Found(Subject(run))

    def _contents(self, subject: Subject) -> Found:
        subject = replace(subject, artifact=(subject.artifact or self.options.artifact or "").strip("/"))
        if self.scores_models and not split_name(subject.artifact)[1]:
            return Found(subject, models=subjects_with_models(self.mlflow, subject))
        if not subject.model and not subject.artifact and is_genai_evaluation(subject.run):
            return Found(subject, tables=[load_traces(self.mlflow, subject)])
        return Found(subject, tables=self.downloader.load(subject))

    def experiment(self, named: Sequence[Found]) -> list[Found]:
        """Oldest first, and without what the addresses gave. Only runs that hold something count for --max-runs."""
        options, runs = self.options, experiment_runs(self.mlflow, self.options)
        given = {each.subject.run.info.run_id for each in named if each.subject.run and not each.subject.has_siblings}
        found: list[Found] = []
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

    def _refuse_unclear_candidate(self, newest: Found) -> None:
        run = newest.subject.run
        refuse_stale_candidate(self.mlflow, run, self.options, lambda other: bool(self.listed(other)))
        names = [each.name for each in newest.models]
        names += dict.fromkeys(map(model_name, newest.tables))
        if len(names) > 1:
            raise EvalReportError(
                f"--require would judge {title_of(run)}, which has several models: {listing(names)}. "
                "Name one with --candidate."
            )


def _without(named: Sequence[Found], found: Found) -> Found:
    """A run may have other models than the one that an address gave."""
    locations = {loaded.source.location for each in named for loaded in each.tables}
    addresses = {subject.model.address for each in named for subject in each.models if subject.model}
    return replace(
        found,
        tables=[loaded for loaded in found.tables if loaded.source.location not in locations],
        models=[subject for subject in found.models if subject.model and subject.model.address not in addresses],
    )
