"""A model on its training and validation rows, beside its test rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from evalreport.analysis.measure import Measured
from evalreport.analysis.parts import is_much_worse
from evalreport.errors import EvalReportError, quoted, unknown
from evalreport.experiment.experiment import Experiment, Model, Split
from evalreport.results.experiments import Fall
from evalreport.results.values import Part
from evalreport.stats.estimate import Estimate, holding
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer, as_metrics


def splits_of(name: str, experiment: Experiment, test_sets: Mapping[str, Measured], scorer: Scorer) -> dict[str, Part]:
    """Nothing, if the rows are not split."""
    definitions, parts = next(iter(test_sets.values())).results.definitions, {}
    for title, split in (("train", experiment.training), ("validation", experiment.validation)):
        if split and (model := split.model(name)):
            estimates = {key: _estimate(model, key, scorer, definitions[key].main) for key in scorer.metrics}
            parts[title] = Part(len(next(iter(model.runs.values())).sample), as_metrics(estimates))
    for title, measured in test_sets.items():
        if title or parts:
            result = measured.results.run(name)
            parts[title or "test"] = Part(result.rows, result.metrics)
    return parts


def _estimate(model: Model, key: str, scorer: Scorer, with_interval: bool = True) -> Estimate:
    """Seeds may each have drawn their own training rows. Their mean then gets the interval of a typical one."""
    seeds = list(model.runs.values())
    if all(run.sample is seeds[0].sample for run in seeds):
        return scorer.estimate(key, seeds, with_interval)
    mean, one = scorer.estimate(key, seeds, with_interval=False), scorer.estimate(key, seeds[:1], with_interval)
    if mean.value is None or one.value is None or one.interval is None:
        return mean
    low, high = (end - one.value + mean.value for end in one.interval)
    return replace(mean, interval=holding(mean.value, (low, high), scorer.metrics[key].bounds), support=one.support)


def overfit_of(name: str, experiment: Experiment, measured: Measured, scorer: Scorer) -> Fall | None:
    """It must show on the validation rows too, if there are any: a fall on test rows alone is a shift in the data."""
    trained = experiment.training.model(name) if experiment.training else None
    if trained is None:
        return None
    # Training rows are often resampled, so the metric must not depend on the classes' shares.
    key = experiment.task.steady_metric(next(iter(trained.runs.values())))
    scorer = replace(scorer, level=1 - (1 - scorer.level) / len(measured.results.runs))
    unseen = [
        model for split in (experiment.validation, experiment.test_sets[0]) if split and (model := split.model(name))
    ]
    seen, *others = (_estimate(model, key, scorer) for model in (trained, *unseen))
    for other in others:
        (comparison,) = scorer.judge(key, [scorer.test_unpaired(key, (name, other), ("train", seen))])
        if comparison.verdict != "worse" or not is_much_worse(scorer.metrics[key], other.value, seen.value):
            return None
    assert seen.value is not None and others[-1].value is not None
    return Fall(key, seen.value, others[-1].value)


def with_tuned_thresholds(experiment: Experiment, scorer: Scorer) -> Experiment:
    """For `--threshold tuned`: each model and seed is cut, in every split, where its validation rows suggest."""
    task, given = experiment.task, dict(experiment.task.options.threshold)
    names = [model.name for model in experiment.test_sets[0].models]
    for name in (name for name, cut in given.items() if name and cut == "tuned" and name not in names):
        raise unknown("--threshold: there is no run", name, names)

    def tuned(name: str) -> dict[str, Callable[[Run], Run]]:
        validation = experiment.validation.model(name) if experiment.validation else None
        if validation is None:
            raise EvalReportError(
                f"--threshold tuned chooses on validation rows and judges on test rows, but {quoted(name)} does not "
                "have both. Mark them with --split, or give a number."
            )
        cutters = {seed: cutter for seed, run in validation.runs.items() if (cutter := task.tuned(run, scorer))}
        if len(cutters) < len(validation.runs):
            raise EvalReportError(
                f"--threshold tuned: no threshold meets the goal on the validation rows of {quoted(name)}. It needs "
                "scores and both classes there, and a target that it can reach."
            )
        return cutters

    cutters = {name: tuned(name) for name in names if given.get(name, given.get("")) == "tuned"}

    def cut(model: Model) -> Model:
        if model.name not in cutters:
            return model
        if missing := model.runs.keys() - cutters[model.name].keys():
            raise EvalReportError(f"--threshold tuned: seed {min(missing)} of {model.name} has no validation rows.")
        runs = {seed: cutters[model.name][seed](run) for seed, run in model.runs.items()}
        return replace(model, runs=runs, notes=[*model.notes, "Its threshold was tuned on the validation rows."])

    def cut_split(split: Split) -> Split:
        return replace(split, models=list(map(cut, split.models)))

    return replace(
        experiment,
        test_sets=list(map(cut_split, experiment.test_sets)),
        training=experiment.training and cut_split(experiment.training),
        validation=experiment.validation and cut_split(experiment.validation),
    )
