"""From a dataset to measurements: the scorecard, the comparisons and each run's details. Nothing is judged yet."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from evalreport.analysis import mistakes, standings
from evalreport.analysis.definitions import definitions_of, scorer_for
from evalreport.analysis.parts import Breakdown, breakdowns, fold_spread
from evalreport.analysis.rules import Rule
from evalreport.analysis.scorecard import Scored, score_and_compare
from evalreport.analysis.scorer import as_metrics
from evalreport.analysis.tasks import PLANS, Context
from evalreport.analysis.thresholds import goals_of
from evalreport.errors import EvalReportError
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.counts import Stakes
from evalreport.metrics.run import Run
from evalreport.options import Options
from evalreport.results import Baseline, Measurements, RunResult
from evalreport.work import side_by_side, threads_for


def measure(dataset: Dataset, rules: Sequence[Rule], options: Options) -> Measurements:
    plan, sample = PLANS[dataset.task], dataset.reference.cohort.sample
    scorer = scorer_for(dataset, rules, options)
    stakes = Stakes(*(1.0 if given is None else given for given in (options.beta, options.cost_fp, options.cost_fn)))
    runs = [Scored(source, Run(source.cohort.sample, source.prediction, stakes), {}) for source in dataset.runs]
    reference = runs[dataset.runs.index(dataset.reference)]
    comparable = [scored for scored in runs if scored.run.sample is sample]

    preferred = [options.metric] if options.metric else plan.primary(dataset)
    ruled_against_baseline = [rule.metric for rule in rules if rule.against == "baseline"]
    tested_later = {*preferred, *ruled_against_baseline, *(key for goal in goals_of(options) for key in goal.compared)}
    comparisons = score_and_compare(runs, reference, scorer, tested_later)
    _refuse_unclear_scores(runs)

    primary = standings.primary_metric(preferred, options.metric is not None, runs, scorer)
    ranked = standings.best_first(comparable, reference, scorer, primary)
    dummies = plan.dummies(dataset, scorer, stakes, options.constant)
    context = Context(dataset, scorer, options, ranked)
    compared_by_slice = list(dict.fromkeys([primary, *(rule.metric for rule in rules if rule.per)]))
    parts = breakdowns(runs, reference.name, scorer, compared_by_slice, plan.watched)

    def describe(scored: Scored) -> RunResult:
        earlier = runs[: runs.index(scored)]
        result = _described(scored, reference, earlier, parts[scored.name])
        if result.comparable and scored is not reference:
            result = replace(result, changes=mistakes.changes(scored.run, reference.run, dataset.task == "binary"))
        return plan.with_details(result, scored, context)

    present = {name: label for label, name in enumerate(context.class_names) if sample.class_rows[label]}
    return Measurements(
        task=dataset.task,
        positive_label=context.class_names[1] if dataset.task == "binary" else None,
        primary_metric=primary,
        reference=reference.name,
        candidate=dataset.candidate.name if dataset.candidate else None,
        level=options.level,
        ranking=[scored.name for scored in ranked],
        class_shares={name: float(sample.class_weights[label] / sample.weight) for name, label in present.items()},
        class_rows={name: int(sample.class_rows[label]) for name, label in present.items()},
        runs=side_by_side(describe, runs, threads_for(len(sample)), "Describing"),
        baselines=[Baseline(dummy.name, dummy.description, as_metrics(dummy.estimates)) for dummy in dummies],
        baselines_fitted_on="training labels" if dataset.train else "evaluated truth",
        comparisons=comparisons,
        baseline_comparisons=[
            each
            for key in dict.fromkeys([primary, *ruled_against_baseline])
            for each in standings.against_best_baseline(comparable, dummies, scorer, key)
        ],
        leader_comparisons=standings.leader_against_rest(ranked, comparisons, scorer, primary),
        definitions=definitions_of(scorer, runs, primary, rules, options),
    )


def _refuse_unclear_scores(runs: list[Scored]) -> None:
    for scored in runs:
        if scored.source.refusal_if_backwards and (auc := scored.estimates["roc_auc"].interval) and auc[1] < 0.5:
            raise EvalReportError(scored.source.refusal_if_backwards)


def _is_identical(first: Scored, second: Scored) -> bool:
    """The metrics are compared first, since that is cheaper than the rows and nearly always enough."""
    return (
        first.run.sample is second.run.sample
        and all(each.value == second.estimates[key].value for key, each in first.estimates.items())
        and first.run.prediction.equals(second.run.prediction)
    )


def _described(scored: Scored, reference: Scored, earlier: Iterable[Scored], parts: Breakdown) -> RunResult:
    """What a run's result holds whatever the task."""
    source, run = scored.source, scored.run
    decided = run.values if run.has("predictions") else run.scores
    return RunResult(
        name=source.name,
        rows=len(run.sample),
        comparable=run.sample is reference.run.sample,
        source=source.source,
        inferred=source.notes,
        rows_without_truth=source.without_truth,
        rows_without_prediction=source.without_prediction,
        metrics=as_metrics(scored.estimates),
        score_kind="probability" if run.has("probabilities") else "score" if run.has("scores") else None,
        identical_to=next((other.name for other in earlier if _is_identical(scored, other)), None),
        is_constant=bool(decided.min() == decided.max()),
        slices=parts.slices,
        folds=parts.folds,
        fold_spread=fold_spread(parts.folds.values()),
    )
