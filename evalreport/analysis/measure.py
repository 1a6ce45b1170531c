"""One test set's measurements: the scorecard, the ranking, the comparisons and the slices. Nothing is judged yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evalreport.analysis import standings
from evalreport.analysis.definitions import definitions_of
from evalreport.analysis.gaps import gaps_of
from evalreport.analysis.parts import Slicer, fold_spread
from evalreport.analysis.rules import Rule
from evalreport.analysis.scorecard import scorecard_of
from evalreport.experiment.experiment import Experiment, Model, Split
from evalreport.results.report import Baseline, Measurements, RunResult
from evalreport.stats.estimate import Estimate
from evalreport.stats.scorer import Estimates, Scorer, as_metrics


@dataclass(frozen=True)
class Measured:
    results: Measurements
    estimates: Mapping[str, Estimates]  # by model


def measure(
    experiment: Experiment, test_set: Split, scorer: Scorer, rules: Sequence[Rule], metric: str | None
) -> Measured:
    """Without a `metric` to rank by, the task chooses."""
    task, models, reference = experiment.task, test_set.models, test_set.model(experiment.reference)
    assert reference
    sample = reference.cohort.sample
    comparable = [model for model in models if model.cohort is reference.cohort]

    usable = _usable_metrics(experiment, comparable, scorer, metric)
    ruled_against_baseline = [rule.metric for rule in rules if rule.against == "baseline"]
    paired_later = {*usable, *ruled_against_baseline, *task.compared_in_details()}
    estimates, comparisons = scorecard_of(models, reference, scorer, paired_later)

    def estimates_of(key: str) -> dict[str, Estimate]:
        needs = scorer.metrics[key].family.needs
        return {model.name: estimates[model.name][key] for model in comparable if model.has(needs)}

    primary = standings.first_defined(usable, estimates.values())
    ranked = standings.best_first(estimates_of(primary), reference.name, scorer, primary)
    leader, unranked = next(iter(ranked)), [model.name for model in comparable if model.name not in ranked]
    runs = [run for model in comparable for run in model.runs.values()]
    dummies = task.baselines(runs, experiment.training_labels, scorer)

    ruled_by_slice = [rule.metric for rule in rules if rule.per]
    with_gaps = list(dict.fromkeys([*task.compared_between_slices(), *(rule.metric for rule in rules if rule.between)]))
    slicer = Slicer(task, scorer, estimates, reference.name, list(dict.fromkeys([primary, *ruled_by_slice])), with_gaps)
    slices, folds = slicer.slices(models), slicer.folds(models)

    def result_of(model: Model) -> RunResult:
        earlier = models[: models.index(model)]
        has_scores, has_probabilities = model.has("scores"), model.has("probabilities")
        return RunResult(
            name=model.name,
            rows=len(model.cohort.sample),
            comparable=model in comparable,
            source=model.source,
            inferred=model.notes,
            rows_without_truth=model.without_truth,
            rows_without_prediction=model.without_prediction,
            duplicate_rows=model.duplicate_rows,
            ungraded=task.ungraded(model.runs.values()),
            metrics=as_metrics(estimates[model.name]),
            score_kind="probability" if has_probabilities else "score" if has_scores else None,
            identical_to=next((other.name for other in earlier if _is_identical(model, other, estimates)), None),
            is_constant=all(map(task.is_constant, model.runs.values())),
            has_fine_output=all(map(task.has_fine_output, model.runs.values())),
            slices=slices[model.name],
            gaps={column: gaps_of(parts, with_gaps, scorer) for column, parts in slices[model.name].items()},
            folds=folds[model.name],
            fold_spread=fold_spread(folds[model.name].values()),
        )

    makeup = task.makeup(sample)
    results = Measurements(
        task=task.name,
        positive_label=makeup.positive_label,
        primary_metric=primary,
        reference=reference.name,
        candidate=experiment.candidate,
        level=scorer.level,
        ranking=list(ranked),
        class_shares=dict(makeup.class_shares),
        class_rows=dict(makeup.class_rows),
        runs=[result_of(model) for model in models],
        baselines=[Baseline(dummy.name, dummy.description, as_metrics(dummy.estimates)) for dummy in dummies],
        baselines_fitted_on="training labels" if experiment.training_labels else "evaluated truth",
        comparisons=comparisons,
        baseline_comparisons=[
            each
            for key in dict.fromkeys([primary, *ruled_against_baseline])
            for each in standings.against_best_baseline(estimates_of(key), dummies, scorer, key)
        ],
        leader_comparisons=standings.leader_against_rest(ranked, comparisons, scorer, primary),
        unranked_comparisons=standings.unranked_against_leader(unranked, leader, usable, estimates, scorer),
        definitions=definitions_of(task, scorer, models, primary, rules),
        dated=list(reference.cohort.dated),
    )
    return Measured(results, estimates)


def _usable_metrics(experiment: Experiment, comparable: list[Model], scorer: Scorer, metric: str | None) -> list[str]:
    """Where there is a decision to make, both sides of it must have the metric."""
    sides = [experiment.reference, experiment.candidate or ""] if experiment.has_incumbent else []
    if metric:
        return standings.usable_metrics([metric], comparable, sides, scorer, "Choose another with --metric")
    preferred = experiment.task.primary(comparable[0].cohort.sample)
    remedy = "Give that run a --threshold, or the others their scores"
    return standings.usable_metrics(preferred, comparable, sides, scorer, remedy)


def _is_identical(first: Model, second: Model, estimates: Mapping[str, Estimates]) -> bool:
    """The metrics are compared first, since that is cheaper than the rows and nearly always enough."""
    return (
        first.cohort is second.cohort
        and first.runs.keys() == second.runs.keys()
        and all(each.value == estimates[second.name][key].value for key, each in estimates[first.name].items())
        and all(run.predicts_like(second.runs[seed]) for seed, run in first.runs.items())
    )
