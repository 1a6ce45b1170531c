"""From a dataset to results: the scorecard, the comparisons and each run's details. Nothing is judged yet."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import numpy as np

from evalreport import results
from evalreport.analysis import mistakes
from evalreport.analysis.baselines import Dummy, best_dummy
from evalreport.analysis.parts import Slicer, fold_spread
from evalreport.analysis.rules import Rule
from evalreport.analysis.scorecard import Scored, fill_scorecard
from evalreport.analysis.scorer import Scorer, as_metrics
from evalreport.analysis.tasks import PLANS, Context
from evalreport.analysis.thresholds import goals_of
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.catalog import metrics_of
from evalreport.metrics.counts import Stakes
from evalreport.metrics.own import declare
from evalreport.metrics.paired import holm
from evalreport.metrics.run import Run
from evalreport.options import Options
from evalreport.results import Baseline, Comparison, Conclusion, Definition, Results
from evalreport.version import VERSION
from evalreport.work import side_by_side, threads_for


def measure(dataset: Dataset, rules: Sequence[Rule], options: Options) -> Results:
    plan, sample = PLANS[dataset.task], dataset.reference.cohort.sample
    scorer, threads = _scorer(dataset, rules, options), threads_for(len(sample))
    stakes = Stakes(*(1.0 if given is None else given for given in (options.beta, options.cost_fp, options.cost_fn)))

    runs = [Scored(source, Run(source.cohort.sample, source.prediction, stakes), {}) for source in dataset.runs]
    reference = runs[dataset.runs.index(dataset.reference)]
    preferred = [options.metric] if options.metric else plan.primary(dataset)
    of_rules = [rule.metric for rule in rules if rule.against == "baseline"]
    kept = {*preferred, *of_rules, *(key for goal in goals_of(options) for key in goal.compared)}
    comparisons = fill_scorecard(runs, reference, scorer, kept)
    _refuse_unclear_scores(runs)

    comparable = [scored for scored in runs if scored.run.sample is sample]
    primary = _primary(preferred, options.metric, runs, scorer)
    ranked = _ranked(comparable, reference, scorer, primary)
    dummies = plan.dummies(dataset, scorer, stakes, options.constant)
    context = Context(dataset, scorer, options, ranked)
    parts = _parts(runs, context, list(dict.fromkeys([primary, *(rule.metric for rule in rules if rule.per)])))

    def describe(scored: Scored) -> results.Run:
        details = plan.details(scored, context) | parts[scored.name]
        return _described(scored, reference, runs[: runs.index(scored)], details)

    against_baseline = dict.fromkeys([primary, *of_rules])
    present = (
        {context.class_names[label]: label for label in np.flatnonzero(sample.class_rows)} if dataset.classes else {}
    )
    return Results(
        schema_version=results.SCHEMA_VERSION,
        created=_now(),
        version=VERSION,
        title=options.title,
        note=options.note,
        conclusion=Conclusion("", []),
        task=dataset.task,
        positive_label=context.class_names[1] if dataset.task == "binary" else None,
        primary_metric=primary,
        reference=reference.name,
        candidate=dataset.candidate.name if dataset.candidate else None,
        level=options.level,
        ranking=[scored.name for scored in ranked],
        rules=[],
        findings=[],
        class_shares={name: float(sample.class_weights[label] / sample.weight) for name, label in present.items()},
        class_rows={name: int(sample.class_rows[label]) for name, label in present.items()},
        runs=side_by_side(describe, runs, threads, "Describing"),
        baselines=[Baseline(dummy.name, dummy.description, as_metrics(dummy.estimates)) for dummy in dummies],
        baselines_fitted_on="training labels" if dataset.train else "evaluated truth",
        comparisons=comparisons,
        baseline_comparisons=[
            each for key in against_baseline for each in _against_best(comparable, dummies, scorer, key)
        ],
        leader_comparisons=_leader_against_rest(ranked, comparisons, scorer, primary),
        definitions=_definitions(scorer, runs, primary, rules, options),
        inferred=dataset.notes,
        skipped=dataset.skipped,
        options={},
    )


def _now() -> str:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    moment = datetime.fromtimestamp(int(epoch), UTC) if epoch.isdigit() else datetime.now(UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _scorer(dataset: Dataset, rules: Sequence[Rule], options: Options) -> Scorer:
    metrics = metrics_of(dataset.task)
    for own in options.own_metrics:
        if own.name in metrics:
            raise EvalReportError(f"There is a metric {quoted(own.name)} already. Give the own metric another name.")
        metrics[own.name] = declare(own, dataset.task, dataset.classes.typed() if dataset.classes else None)
    for key, asker in [
        (options.metric, "--metric"),
        *((rule.metric, f"--require {quoted(rule.text)}") for rule in rules),
    ]:
        if key is not None and key not in metrics:
            raise unknown(f"{asker}: {dataset.task} data has no metric", key, metrics)
    return Scorer(metrics, options.level)


def _primary(preferred: Sequence[str], chosen: str | None, runs: list[Scored], scorer: Scorer) -> str:
    def lacking(key: str) -> list[Scored]:
        return [scored for scored in runs if not scored.run.has(scorer.metrics[key].family.needs)]

    usable = [key for key in preferred if not lacking(key)]
    if not usable:
        key = preferred[-1]
        remedy = "Choose another metric" if chosen else "Give that run a --threshold, or the others their scores"
        raise EvalReportError(
            f"The primary metric must be one that every run has, but for {quoted(lacking(key)[0].name)} {key} is "
            f"undefined: {lacking(key)[0].estimates[key].reason}. {remedy}."
        )
    return next((key for key in usable if any(scored.estimates[key].value is not None for scored in runs)), usable[0])


def _ranked(runs: list[Scored], reference: Scored, scorer: Scorer, key: str) -> list[Scored]:
    """In a tie the reference keeps its place."""

    def standing(scored: Scored) -> tuple[float, bool]:
        value = scored.estimates[key].value
        return np.inf if value is None else -scorer.metrics[key].merit(value), scored is not reference

    return sorted(runs, key=standing)


def _refuse_unclear_scores(runs: list[Scored]) -> None:
    for scored in runs:
        if scored.source.refusal_if_backwards and (auc := scored.estimates["roc_auc"].interval) and auc[1] < 0.5:
            raise EvalReportError(scored.source.refusal_if_backwards)


def _leader_against_rest(ranked: list[Scored], made: list[Comparison], scorer: Scorer, key: str) -> list[Comparison]:
    """The leader was picked after looking, so every pair counts. Its test against the reference was planned."""
    leader, *rest = ((scored.name, scored.estimates[key]) for scored in ranked)
    tests = [scorer.test(key, leader, other) for other in rest]
    planned = {frozenset((each.run, each.reference)): each.p_value for each in made if each.metric == key}
    adjusted = holm([test.difference.p_value for test in tests], len(ranked) * len(rest) // 2)
    return [
        scorer.comparison(key, test, planned.get(frozenset((test.run, test.other)), p_value))
        for test, p_value in zip(tests, adjusted, strict=True)
    ]


def _against_best(runs: list[Scored], dummies: list[Dummy], scorer: Scorer, key: str) -> list[Comparison]:
    best = best_dummy(dummies, scorer, key)
    if best is None:
        return []
    base = best.name, best.paired(scorer, key)
    return scorer.judge(key, [scorer.test(key, (scored.name, scored.estimates[key]), base) for scored in runs])


def _parts(runs: list[Scored], context: Context, compared: list[str]) -> dict[str, dict[str, Any]]:
    """Each run's slices and folds, as fields of its result."""
    found: dict[str, dict[str, Any]] = {scored.name: {"slices": {}} for scored in runs}
    reference, watched = context.dataset.reference.name, PLANS[context.dataset.task].watched
    for cohort in dict.fromkeys(scored.source.cohort for scored in runs):
        members = [scored for scored in runs if scored.source.cohort is cohort]
        looks = sum(len(slices.names) for slices in cohort.slices.values()) * len(watched) * len(runs)
        for column, categories in cohort.slices.items():
            slicer = Slicer(context.scorer, members, reference, compared, watched, 1 - 0.05 / looks)
            for name, parts in slicer.parts(categories).items():
                found[name]["slices"][column] = parts
        if cohort.folds:
            for name, parts in Slicer(context.scorer, members, reference, compared[:1]).parts(cohort.folds).items():
                found[name] |= {"folds": parts, "fold_spread": fold_spread(parts.values())}
    return found


def _described(scored: Scored, reference: Scored, earlier: Iterable[Scored], details: Mapping[str, Any]) -> results.Run:
    source, run = scored.source, scored.run
    metrics = as_metrics(scored.estimates)
    is_comparable = run.sample is reference.run.sample
    alike = (
        other.name
        for other in earlier
        if other.run.sample is run.sample
        and all(other.estimates[key].value == each.value for key, each in metrics.items())
        and other.run.prediction.equals(run.prediction)
    )
    decided = run.values if run.has("predictions") else run.scores
    return results.Run(
        name=source.name,
        rows=len(run.sample),
        comparable=is_comparable,
        source=source.source,
        inferred=source.notes,
        rows_without_truth=source.without_truth,
        rows_without_prediction=source.without_prediction,
        metrics=metrics,
        score_kind="probability" if run.has("probabilities") else "score" if run.has("scores") else None,
        identical_to=next(alike, None),
        is_constant=bool(decided.min() == decided.max()),
        changes=mistakes.changes(run, reference.run) if is_comparable and scored is not reference else None,
        **details,
    )


def _definitions(
    scorer: Scorer, runs: list[Scored], primary: str, rules: Sequence[Rule], options: Options
) -> dict[str, Definition]:
    """The primary metric comes first."""
    # These only repeat F1 and the error rate, unless their options are given.
    settings = {"fbeta": [options.beta], "cost": [options.cost_fp, options.cost_fn]}
    asked = {primary, *(rule.metric for rule in rules)}
    asked |= {key for key, values in settings.items() if any(value is not None for value in values)}
    definitions = {}
    for key in dict.fromkeys([primary, *scorer.metrics]):
        metric = scorer.metrics[key]
        is_available = key not in settings and any(scored.run.has(metric.family.needs) for scored in runs)
        definitions[key] = Definition(
            title=metric.title,
            meaning=metric.meaning,
            direction=metric.direction,
            unitless=math.isfinite(metric.bounds[1]),
            is_bounded=metric.is_bounded,
            needs_threshold=metric.family.needs == "predictions",
            main=key in asked or (metric.main and is_available),
            shown=key in asked or is_available,
        )
    return definitions
