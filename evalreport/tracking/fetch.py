"""Addresses and experiments to tables, downloaded side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from evalreport.common.parallel import parallel_map
from evalreport.errors import EvalReportError, NoPredictionsError, quoted
from evalreport.options import Options
from evalreport.sources.files import Reader
from evalreport.sources.table import Loaded, Table
from evalreport.tracking.artifacts import Downloader, how_to_log
from evalreport.tracking.runs import experiment_runs, refuse_stale_candidate, resolve, title_of
from evalreport.tracking.session import session

DOWNLOADS = 8  # MLflow's connection pool holds ten


class Fetched(NamedTuple):
    by_address: dict[str, Loaded]
    of_experiment: list[Loaded]
    skipped: list[str]


def fetch(
    addresses: Sequence[str], reader: Reader, holds_predictions: Callable[[Table], bool], options: Options
) -> Fetched:
    with session(options.tracking_uri) as mlflow, TemporaryDirectory(prefix="evalreport-") as folder:
        downloader = Downloader(mlflow, reader, holds_predictions, Path(folder))

        def named(address: str) -> Loaded:
            run, artifact = resolve(mlflow, address)
            return downloader.load(run, artifact or options.artifact)

        def listed(run: Any) -> Loaded | None:
            try:
                return replace(downloader.load(run, options.artifact), optional=True)
            except NoPredictionsError:
                return None

        by_address = dict(zip(addresses, parallel_map(named, addresses, DOWNLOADS, "Downloading"), strict=True))
        given = {loaded.source.run_id for loaded in by_address.values()}
        runs = [run for run in experiment_runs(mlflow, options) if run.info.run_id not in given]
        found = parallel_map(listed, runs, DOWNLOADS, "Downloading")
        if any(found) and options.require and options.candidate is None:
            judged = next(run for run, loaded in zip(runs[::-1], found[::-1], strict=True) if loaded)
            refuse_stale_candidate(mlflow, judged, options, has_predictions=lambda run: bool(listed(run)))
    if runs and not any(found):
        raise EvalReportError(
            f"No run of experiment {quoted(options.experiment)} has predictions. {how_to_log(options.artifact)}"
        )
    skipped = [title_of(run) for run, loaded in zip(runs, found, strict=True) if loaded is None]
    return Fetched(by_address, [loaded for loaded in found if loaded], skipped)
