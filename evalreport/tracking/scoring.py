"""Logged models to tables: the columns of `--data`, and each model's output beside them."""

import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import pyarrow as pa

from evalreport.common.lazy import lazy
from evalreport.common.redaction import safe_to_send
from evalreport.errors import EvalReportError, NoPredictionsError, listing
from evalreport.options import Options
from evalreport.results.source import Source
from evalreport.sources.memory import from_arrow
from evalreport.sources.origin import Origin
from evalreport.sources.table import LoadedTable, Table
from evalreport.tracking import requirements
from evalreport.tracking.explanations import explained
from evalreport.tracking.features import Features, features_of
from evalreport.tracking.files import is_within
from evalreport.tracking.models import Subject, models_of
from evalreport.tracking.provenance import loaded_from
from evalreport.tracking.session import Session
from evalreport.tracking.waiting import logger
from evalreport.tracking.worker import ModelError, Output, Worker

# By default: time to import a deep-learning library and load a model, and for a small transformer on a CPU.
SECONDS_TO_LOAD, SECONDS_PER_ROW = 120, 0.01


class UnscoredError(EvalReportError):
    """Why one model has no table, and what to do. The others are still scored."""


def subjects_with_models(mlflow: Session, subject: Subject) -> list[Subject]:
    """The subject if it is a model; else each model of its run, or those at its artifact."""
    if subject.model:
        return [subject]
    models = models_of(mlflow, subject.run)
    chosen = [model for model in models if is_within(model.name, subject.artifact)]
    if not chosen:
        others = f" at {subject.artifact}. It has {listing([each.name for each in models])}" if models else ""
        raise NoPredictionsError(
            f"{subject.title} has no logged model{others}. Log one, as autolog() does, or name a file of its "
            "predictions, as in runs:/RUN_ID/predictions.csv."
        )
    return [replace(subject, model=model, artifact="", has_siblings=len(models) > 1) for model in chosen]


class Scorer:
    """Predicts the data with one model after another, so that each is timed alone."""

    def __init__(self, data: Table, truth: str | None, options: Options) -> None:
        self.data, self.truth, self.options = data, truth or options.truth, options
        self.worker = Worker()

    def close(self) -> None:
        self.worker.end()

    def score(self, mlflow: Session, subject: Subject, folder: Path) -> LoadedTable:
        """The model's table. Raises UnscoredError if it gives none."""
        assert subject.model
        place = subject.model.registered or subject.model.place
        own_folder = Path(mkdtemp(dir=folder))
        try:
            sizes = place.sizes(mlflow)
            if not any(Path(path).name == "MLmodel" for path in sizes):
                raise UnscoredError("its files are missing. Log it again, or check that its artifact store is mounted.")
            local = place.download(mlflow, sum(sizes.values()), own_folder)
        except EvalReportError:
            raise
        except Exception as error:  # its files may lie in a bucket of their own
            raise UnscoredError(safe_to_send(explained(error, mlflow.uri))) from None
        unmet = requirements.unmet(local)
        try:
            output = self._predict(local, subject.title, mlflow.opened)
        except ModelError as error:
            raise UnscoredError(
                f"{safe_to_send(error.cause)}.{'' if error.has_remedy else _remedy(subject, unmet)}"
            ) from None
        finally:
            shutil.rmtree(own_folder, ignore_errors=True)
        if unmet:
            note = f"{requirements.described(unmet)} It ran, but may predict differently with those."
            logger.warning("Scored %s. %s", subject.title, note)
            output = replace(output, notes=[*output.notes, note])
        source = Source(subject.model.address, seconds_per_row=output.seconds_per_row)
        return loaded_from(mlflow, subject, self._beside_data(output, subject.title), source)

    def _predict(self, local: Path, title: str, tracking_uri: str) -> Output:
        # Python imports a module once, so a model that brings modules would run another's of the same name.
        brings_code = any(path.parent != local for path in local.rglob("*.py"))
        if self.worker.has_ended or (brings_code and self.worker.is_used):
            self.worker.end()
            self.worker = Worker()
        seconds = self.options.model_timeout or SECONDS_TO_LOAD + SECONDS_PER_ROW * self.data.length
        try:
            return self.worker.predict(str(local), self._features, tracking_uri, title, seconds)
        finally:
            if brings_code:
                self.worker.end()

    @lazy
    def _features(self) -> Features:
        return features_of(self.data, self.truth, self.options)

    def _beside_data(self, output: Output, title: str) -> Table:
        """The data keeps its names, since options refer to them; an output with one of them is renamed."""
        origin = Origin(f"{title} on {self.data.origin.name}", self.data.origin.place)
        names = [self._unused(name) for name in output.columns]
        own = from_arrow(origin, pa.table(list(output.columns.values()), names=names))
        return replace(
            self.data,
            origin=replace(self.data.origin, name=origin.name),
            columns=[*self.data.columns, *own.columns],
            notes=(*self.data.notes, *output.notes),
            outputs=tuple(own.names),
            headerless=None,
        )

    def _unused(self, name: str) -> str:
        while name in self.data.names:
            name = f"_{name}"  # names are read without their punctuation, so it keeps its meaning
        return name


def _remedy(subject: Subject, unmet: dict[str, str]) -> str:
    assert subject.model
    if unmet:
        return f" {requirements.described(unmet)} Run `pip install {shlex.join(unmet)}` beside evalreport."
    return f" To see where, load it with mlflow.pyfunc.load_model({subject.model.address!r}) and predict the data."
