"""The metrics of one report: the task's and the user's own, and which of them its reader sees."""

import math
from collections.abc import Sequence
from functools import partial

from evalreport.analysis.rules import Rule
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.experiment.experiment import Model
from evalreport.results.values import Definition
from evalreport.stats.own import declare
from evalreport.stats.scorer import Scorer
from evalreport.tasks.task import Task


def scorer_for(task: Task, rules: Sequence[Rule]) -> Scorer:
    options, metrics = task.options, {metric.key: metric for metric in task.metrics()}
    for own in options.own_metrics:
        if own.name in metrics:
            raise EvalReportError(f"There is a metric {quoted(own.name)} already. Give your metric another name.")
        metrics[own.name] = declare(own, partial(task.own_metric_arguments, own))
    askers = {options.metric: "--metric"} | {rule.metric: f"--require {quoted(rule.text)}" for rule in rules}
    for key, asker in askers.items():
        if key is not None and key not in metrics:
            raise unknown(f"{asker}: {task.name} data has no metric", key, metrics)
    if options.metric and metrics[options.metric].is_descriptive:
        raise EvalReportError(f"--metric {options.metric} cannot rank runs: neither more nor less of it is better.")
    for rule in rules:
        rule.refuse_slips(metrics[rule.metric].direction, metrics[rule.metric].bounds)
        task.check_rule(rule.metric, rule.text)
    return Scorer(metrics, options.level)


def definitions_of(
    task: Task, scorer: Scorer, models: Sequence[Model], primary: str, rules: Sequence[Rule]
) -> dict[str, Definition]:
    """The primary metric comes first."""
    asked = {primary, *(rule.metric for rule in rules)}
    given = task.options.given().keys()
    asked |= {key for key, metric in scorer.metrics.items() if given & metric.shown_with}
    definitions = {}
    for key in dict.fromkeys([primary, *scorer.metrics]):
        metric = scorer.metrics[key]
        is_available = not metric.shown_with and any(model.has(metric.family.needs) for model in models)
        definitions[key] = Definition(
            title=metric.title,
            meaning=metric.meaning,
            direction=metric.direction,
            unitless=math.isfinite(metric.bounds[1]),
            is_bounded=metric.is_bounded,
            needs_threshold=metric.family.needs == "predictions",
            main=key in asked or (metric.main and is_available),
            shown=key in asked or is_available,
            needs_positive=task.needs_positive(key),
            is_descriptive=metric.is_descriptive,
        )
    return definitions
