"""From an experiment to measurements: the scorecard, the comparisons and each run's details. Nothing is judged yet."""

from collections.abc import Sequence

from evalreport.analysis import standings
from evalreport.analysis.definitions import definitions_of, scorer_for
from evalreport.analysis.parts import breakdowns, fold_spread
from evalreport.analysis.rules import Rule
from evalreport.analysis.scorecard import scorecard_of
from evalreport.common.limits import FEATURED_RUNS
from evalreport.common.parallel import parallel_map, threads_for
from evalreport.experiment.experiment import Experiment, Model
from evalreport.options import Options
from evalreport.results.report import Baseline, Measurements, RunResult
from evalreport.stats.estimate import Estimate
from evalreport.stats.scorer import as_metrics
from evalreport.tasks.task import Context


def measure(experiment: Experiment, rules: Sequence[Rule], options: Options) -> Measurements:
    task, models = experiment.task, experiment.test_sets[0].models
    by_name = {model.name: model for model in models}
    reference, scorer = by_name[experiment.reference], scorer_for(task, rules, options)
    sample = reference.cohort.sample
    comparable = [model for model in models if model.cohort is reference.cohort]

    preferred = [options.metric] if options.metric else task.primary(sample)
    usable = standings.usable_metrics(preferred, options.metric is not None, models, scorer)
    ruled_against_baseline = [rule.metric for rule in rules if rule.against == "baseline"]
    paired_later = {*usable, *ruled_against_baseline, *task.compared_in_details()}
    estimates, comparisons = scorecard_of(models, reference, scorer, paired_later)

    def of_comparable(key: str) -> dict[str, Estimate]:
        return {model.name: estimates[model.name][key] for model in comparable}

    primary = standings.primary_metric(usable, estimates)
    ranked = standings.best_first(of_comparable(primary), reference.name, scorer, primary)
    dummies = task.baselines([model.runs[""] for model in comparable], experiment.training_labels, scorer)
    compared_by_slice = list(dict.fromkeys([primary, *(rule.metric for rule in rules if rule.per)]))
    parts = breakdowns(models, estimates, reference.name, scorer, compared_by_slice, task)
    leaders = [by_name[name].runs[""] for name in list(ranked)[:FEATURED_RUNS]]

    def is_identical(first: Model, second: Model) -> bool:
        """The metrics are compared first, since that is cheaper than the rows and nearly always enough."""
        return (
            first.cohort is second.cohort
            and all(each.value == estimates[second.name][key].value for key, each in estimates[first.name].items())
            and first.runs[""].prediction.equals(second.runs[""].prediction)
        )

    def describe(model: Model) -> RunResult:
        run, earlier = model.runs[""], models[: models.index(model)]
        decided = run.values if run.has("predictions") else run.scores
        result = RunResult(
            name=model.name,
            rows=len(run.sample),
            comparable=model in comparable,
            source=model.source,
            inferred=model.notes,
            rows_without_truth=model.without_truth,
            rows_without_prediction=model.without_prediction,
            metrics=as_metrics(estimates[model.name]),
            score_kind="probability" if run.has("probabilities") else "score" if run.has("scores") else None,
            identical_to=next((other.name for other in earlier if is_identical(model, other)), None),
            is_constant=bool(decided.min() == decided.max()),
            slices=parts[model.name].slices,
            folds=parts[model.name].folds,
            fold_spread=fold_spread(parts[model.name].folds.values()),
        )
        against = reference.runs[""] if result.comparable and model is not reference else None
        context = Context(run, estimates[model.name], model.row_names, against, leaders, None, scorer)
        return task.with_details(result, context)

    makeup = task.makeup(sample)
    return Measurements(
        task=task.name,
        positive_label=makeup.positive_label,
        primary_metric=primary,
        reference=reference.name,
        candidate=experiment.candidate,
        level=options.level,
        ranking=list(ranked),
        class_shares=dict(makeup.class_shares),
        class_rows=dict(makeup.class_rows),
        runs=parallel_map(describe, models, threads_for(len(sample)), "Describing"),
        baselines=[Baseline(dummy.name, dummy.description, as_metrics(dummy.estimates)) for dummy in dummies],
        baselines_fitted_on="training labels" if experiment.training_labels else "evaluated truth",
        comparisons=comparisons,
        baseline_comparisons=[
            each
            for key in dict.fromkeys([primary, *ruled_against_baseline])
            for each in standings.against_best_baseline(of_comparable(key), dummies, scorer, key)
        ],
        leader_comparisons=standings.leader_against_rest(ranked, comparisons, scorer, primary),
        definitions=definitions_of(scorer, models, primary, rules, options),
    )
