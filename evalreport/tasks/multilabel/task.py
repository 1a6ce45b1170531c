"""The multilabel task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from evalreport.common.arrays import Array
from evalreport.common.formatting import counted
from evalreport.options import OwnMetric
from evalreport.results.report import Measurements, RunResult
from evalreport.stats.metric import AnyMetric
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.classification.task import Classification
from evalreport.tasks.multilabel.baselines import label_dummies
from evalreport.tasks.multilabel.details import with_details
from evalreport.tasks.multilabel.findings import CHECKS, weakest_of
from evalreport.tasks.multilabel.metrics import METRICS
from evalreport.tasks.multilabel.rows import label_sample
from evalreport.tasks.multilabel.thresholds import best_thresholds, cut_at
from evalreport.tasks.task import Context


@dataclass(frozen=True)
class Multilabel(Classification):
    name = "multilabel"
    own_options = frozenset({"class_names", "proba", "score", "threshold"})
    adds_up = False
    checks = CHECKS

    def metrics(self) -> Sequence[AnyMetric]:
        return METRICS

    def primary(self, sample: Sample) -> Sequence[str]:
        return ("f1_macro", "average_precision_macro") if sample.class_rows.any() else ("hamming_loss",)

    def watched(self) -> Sequence[str]:
        """F1 and the Hamming loss would blame a slice for having few or many labels."""
        return "recall_micro", "false_labels"

    def steady_metric(self, run: Run) -> str:
        return "f1_micro" if run.has("predictions") else "roc_auc_weighted"

    def baselines(self, runs: Sequence[Run], training: Sample | None, scorer: Scorer) -> list[Dummy]:
        sample, names = label_sample(runs[0].sample), self.classes.names
        constant = self.constant_class() if self.options.constant else None
        return label_dummies(sample, label_sample(training or sample), names, scorer, constant)

    def with_details(self, result: RunResult, context: Context) -> RunResult:
        return with_details(result, context, self.classes.names)

    def is_constant(self, run: Run) -> bool:
        """A model whose scores vary is not to blame for our default threshold."""
        is_our_cut = run.prediction.threshold is not None and not self.options.threshold
        decided = run.values if run.has("predictions") and not is_our_cut else run.scores
        return all(label.min() == label.max() for label in decided)

    def in_plain_counts(self, run: RunResult, results: Measurements) -> str:
        sentences = []
        if run.changes and not run.seeds:
            fewer, more = counted(run.changes.mended, "row"), run.changes.broken
            sentences.append(f"It gets fewer labels wrong than the reference on {fewer}, and more on {more:,}.")
        if not run.seeds and (weakest := weakest_of(run)):
            sentences.append(f"Its weakest label is {weakest}.")
        return " ".join(sentences)

    def tuned(self, validation: Run, scorer: Scorer) -> Callable[[Run], Run] | None:
        thresholds = best_thresholds(validation)
        return partial(cut_at, thresholds) if thresholds else None

    def perfect_run(self, sample: Sample) -> Run:
        truth = label_sample(sample).by_label
        return Run(sample, Prediction(truth, truth.astype("float32"), is_probability=True))

    def own_metric_arguments(self, own: OwnMetric, run: Run) -> tuple[Array, Array]:
        """Matrices of rows by labels, as scikit-learn takes them."""
        return run.sample.truth.astype(int), run.scores.T if own.uses == "scores" else run.values.T.astype(int)
