"""All that the report says of each model beyond the scorecard of its first test set."""

from collections.abc import Mapping

from msgspec.structs import replace

from evalreport.analysis.measure import Measured
from evalreport.analysis.splits import overfit_of, splits_of
from evalreport.analysis.trends import falls_over_time
from evalreport.common.limits import FEATURED_RUNS
from evalreport.common.parallel import parallel_map
from evalreport.experiment.experiment import Experiment, Model
from evalreport.results.report import RunResult
from evalreport.results.values import Part
from evalreport.stats.scorer import Scorer, as_metrics
from evalreport.tasks.task import Context


def detailed_runs(experiment: Experiment, test_sets: Mapping[str, Measured], scorer: Scorer) -> list[RunResult]:
    task, measured = experiment.task, next(iter(test_sets.values()))
    results, models = measured.results, {model.name: model for model in experiment.test_sets[0].models}
    seeds = {name: _each_seed(model, scorer) for name, model in models.items()}
    shown_seed = {name: _middle_seed(seeds[name], results.primary_metric) or "" for name in models}
    shown = {
        name: model.runs.get(shown_seed[name]) or next(iter(model.runs.values())) for name, model in models.items()
    }
    leaders = [shown[name] for name in results.ranking[:FEATURED_RUNS]]

    def with_details(result: RunResult) -> RunResult:
        name, run = result.name, shown[result.name]
        on_validation = experiment.validation.model(name) if experiment.validation else None
        context = Context(
            run=run,
            estimates=scorer.estimates(run, task.compared_in_details()) if seeds[name] else measured.estimates[name],
            row_names=models[name].row_names,
            reference=shown[results.reference] if result.comparable and name != results.reference else None,
            reference_names=models[results.reference].row_names,
            leaders=leaders,
            validation=on_validation.runs.get(shown_seed[name]) if on_validation else None,
            scorer=scorer,
            run_count=len(models),
        )
        return replace(
            task.with_details(result, context),
            seeds=seeds[name],
            shown_seed=shown_seed[name] or None,
            splits=splits_of(name, experiment, test_sets, scorer),
            overfit=overfit_of(name, experiment, measured, scorer),
            falls=falls_over_time(result, results, task.watched()),
        )

    return parallel_map(with_details, results.runs, scorer.threads_for(results.leader.rows), "Describing")


def _each_seed(model: Model, scorer: Scorer) -> dict[str, Part]:
    return {
        seed: Part(len(run.sample), as_metrics(scorer.estimates(run, with_interval=())))
        for seed, run in model.runs.items()
        if seed
    }


def _middle_seed(seeds: Mapping[str, Part], key: str) -> str | None:
    """Curves and matrices cannot be averaged, so they are of a typical seed."""
    ordered = sorted(seeds, key=lambda seed: seeds[seed].metrics[key].value or 0.0)
    return ordered[len(ordered) // 2] if ordered else None
