"""The Python interface. It only wires the steps together."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from evalreport.analysis.analyse import analyse, checked_rules
from evalreport.analysis.rules import Rule
from evalreport.engines.locations import FarGatherer, engine_for
from evalreport.errors import EvalReportError
from evalreport.experiment.build import assemble, build_experiment
from evalreport.experiment.gather import release_tables
from evalreport.experiment.wanted import is_path
from evalreport.options import DELIVERY, Options, flag_of, parse_options
from evalreport.report import Report
from evalreport.results.stored import SavedReportError, read_results
from evalreport.sources.prediction_table import predictions

__all__ = ["Report", "evaluate", "load", "log_predictions", "predictions"]


def evaluate(*sources: Any, **options: Any) -> Report:
    """Score and compare runs.

    A source is a path, an MLflow address, a table, or a mapping of names to any of those. Options are those of the
    command, with underscores for dashes and lists for what is repeatable.
    """
    return build_report(sources, parse_options(options)).deliver()


def load(path: str | os.PathLike[str], **options: Any) -> Report:
    """Open a saved report. Options may retitle or restyle it."""
    return _saved(Path(path), parse_options(options)).deliver()


def log_predictions(
    y_true: Any, y_pred: Any = None, y_score: Any = None, *, classes: Any = None,
    artifact_file: str = "predictions.parquet", run_id: str | None = None, **columns: Any,
) -> None:  # fmt: skip
    """Log the table of `predictions` to the active MLflow run, or to `run_id`, exact to the bit."""
    from evalreport.tracking.publish import log_table

    log_table(predictions(y_true, y_pred, y_score, classes=classes, **columns), artifact_file, run_id)


def build_report(sources: Sequence[Any], options: Options) -> Report:
    try:
        return _evaluated(sources, options)
    except SavedReportError as error:  # only decoding a JSON file tells, and a large table must not be read twice
        is_alone = len(sources) == 1 and is_path(sources[0]) and not options.experiment
        if not is_alone or error.name != str(Path(sources[0])):
            raise
    return _saved(Path(sources[0]), options)


def _evaluated(sources: Sequence[Any], options: Options) -> Report:
    rules = checked_rules(options)
    options = replace(options, slice=tuple(dict.fromkeys([*options.slice, *_gated(rules)])))
    engine = engine_for(sources, options)
    if engine != "memory":
        from evalreport.engines.engine import UnsupportedError

        is_chosen = bool(options.engine) or engine == "spark"
        try:
            return _in_batches(engine, is_chosen, sources, rules, options)
        except UnsupportedError:
            if is_chosen:
                raise
    return _in_memory(sources, rules, options)


def _gated(rules: Sequence[Rule]) -> list[str]:
    return [rule.per for rule in rules if rule.per]


def _in_memory(sources: Sequence[Any], rules: Sequence[Rule], options: Options) -> Report:
    gathered = FarGatherer(options)
    labels, train = gathered.beside(options.labels, "labels"), gathered.beside(options.train, "train")
    experiment = build_experiment(gathered.runs(sources, labels), labels, train, _gated(rules), options)
    release_tables()
    results = analyse(replace(experiment, skipped=[*gathered.skipped, *experiment.skipped]), rules, options)
    results = msgspec.structs.replace(results, failed=gathered.failed)
    return Report(results, options, gathered.paths, experiment.sliceable)


def _in_batches(
    engine: str, is_chosen: bool, sources: Sequence[Any], rules: Sequence[Rule], options: Options
) -> Report:
    from evalreport.engines.large import LargeReport
    from evalreport.engines.opening import LargeGatherer

    gathered = LargeGatherer(engine, options)
    parts, opened = gathered.opened(sources)
    train = gathered.beside(options.train, "train")
    results, experiment = LargeReport(
        opened,
        parts,
        lambda pilots, read_with: assemble(pilots, None, train, _gated(rules), read_with),
        lambda each: analyse(replace(each, skipped=[*gathered.skipped, *each.skipped]), rules, options),
        options,
        is_chosen,
    ).made()
    return Report(results, options, gathered.paths, experiment.sliceable)


def _saved(path: Path, options: Options) -> Report:
    if refused := options.given().keys() - DELIVERY:
        raise EvalReportError(
            f"{flag_of(min(refused))} needs the predictions, but {path} is a saved report. Give those instead."
        )
    results = read_results(path)
    results = msgspec.structs.replace(results, title=options.title or results.title, note=options.note or results.note)
    return Report(results, options, [path], loaded_from=path)
