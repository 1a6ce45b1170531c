"""The binary task."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from evalreport.common.arrays import Array
from evalreport.errors import EvalReportError, quoted
from evalreport.options import OwnMetric
from evalreport.results.report import Measurements, RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.binary.costs import Costs
from evalreport.tasks.binary.cutting import cut_at
from evalreport.tasks.binary.details import with_details
from evalreport.tasks.binary.findings import CHECKS
from evalreport.tasks.binary.goals import goals_of
from evalreport.tasks.binary.metrics import METRICS, f_beta_metric
from evalreport.tasks.binary.thresholds import Tuner, can_be_tuned
from evalreport.tasks.binary.top import top_metrics
from evalreport.tasks.binary.worth import in_plain_counts
from evalreport.tasks.classification.baselines import class_dummies
from evalreport.tasks.classification.task import Classification
from evalreport.tasks.task import Context, Makeup

_SAME_FOR_EITHER_CLASS = frozenset(
    {"accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa", "roc_auc", "ks", "log_loss", "brier", "ece"}
)


class Binary(Classification):
    name = "binary"
    own_options = Classification.own_options | {
        "positive", "score_of", "threshold", "beta", "cost_fp", "cost_fn", "min_precision", "min_recall", "top",
    }  # fmt: skip
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        top = top_metrics(self.options.top) if self.options.top else []
        return [*METRICS, f_beta_metric(self.options.beta or 1.0), Costs.of(self.options).metric(), *top]

    def amount_columns(self) -> Sequence[str]:
        return Costs.of(self.options).columns

    def primary(self, sample: Sample) -> Sequence[str]:
        negatives, positives = sample.class_weights
        if not negatives or not positives:
            return "accuracy", "average_precision"
        costs = Costs.of(self.options)
        if costs.false_alarm != costs.miss:
            self._refuse_guessed_positive("--cost-fp and --cost-fn depend")
        # F1 and average precision saturate where positives are the majority.
        treats_both_alike = positives > negatives or self.classes.is_positive_guessed
        usual = ("roc_auc", "mcc", "balanced_accuracy") if treats_both_alike else ("average_precision", "f1")
        return ("cost", *usual) if self.options.given().keys() & {"cost_fp", "cost_fn"} else usual

    def needs_positive(self, key: str) -> bool:
        return key not in _SAME_FOR_EITHER_CLASS and key not in (own.name for own in self.options.own_metrics)

    def check_rule(self, key: str, rule: str) -> None:
        if self.needs_positive(key):
            self._refuse_guessed_positive(f"--require {quoted(rule)} depends")

    def _refuse_guessed_positive(self, subject: str) -> None:
        if self.classes.is_positive_guessed:
            choices = " or ".join(f"--positive {shlex.quote(name)}" for name in reversed(self.classes.names))
            raise EvalReportError(f"{subject} on which class is to be found, and neither is rare. Add {choices}.")

    def steady_metric(self, run: Run) -> str:
        return "roc_auc" if run.has("scores") else "balanced_accuracy"

    def compared_between_slices(self) -> Sequence[str]:
        return "selection_rate", "recall", "fpr", "precision"

    def is_constant(self, run: Run) -> bool:
        """A model whose scores vary is not to blame for our default threshold."""
        is_our_cut = run.prediction.threshold is not None and not self.options.threshold
        return len(set(run.extremes(lambda rows: rows.scores))) == 1 if is_our_cut else super().is_constant(run)

    def in_plain_counts(self, run: RunResult, results: Measurements) -> str:
        return in_plain_counts(run, results)

    def tuned(self, validation: Run, scorer: Scorer) -> Callable[[Run], Run] | None:
        tuner = Tuner(validation, Costs.of(self.options), scorer)
        best = tuner.best_cut(goals_of(self.options)[0]) if can_be_tuned(validation) else None
        return partial(cut_at, threshold=best.threshold) if best else None

    def watched(self) -> Sequence[str]:
        return "recall", "specificity", "roc_auc"

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        def prior(labels: Array, shares: Array) -> Prediction:
            return Prediction(labels, np.broadcast_to(shares[1], len(labels)), is_probability=True)

        sample = runs[0].sample
        constants = {"constant": self.constant_class() if self.options.constant else 1}
        if "cost" in self.primary(sample) and (training or sample).class_weights.argmax() == 1:
            constants["never"] = 0  # with costs, either class may be the cheaper one to say
        return class_dummies(sample, training or sample, self.classes.names, scorer, prior, constants)

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        detailed = with_details(result, context, self.classes.names, self.options)
        has_abstained = context.run.has("predictions") and context.run.confusion.counts.unanswered > 0
        return replace(detailed, unknown_labels=list(self.classes.abstentions) if has_abstained else [])

    def compared_in_details(self) -> Sequence[str]:
        return [key for goal in goals_of(self.options) for key in goal.compared]

    def makeup(self, sample: Sample) -> Makeup:
        return super().makeup(sample)._replace(positive_label=self.classes.names[1])

    def perfect_run(self, sample: Sample) -> Run:
        return Run(sample, Prediction(sample.truth, sample.truth.astype(float), is_probability=True))

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        if own.uses == "scores":  # they are the positive class's, so the truth must say which class that is
            return run.sample.truth.astype(int), run.scores
        return super().own_metric_arguments(own, run)
