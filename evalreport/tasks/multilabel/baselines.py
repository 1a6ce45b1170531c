"""Giving every row the same labels, and guessing."""

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.formatting import series
from evalreport.errors import quoted
from evalreport.stats.counts import Counts, Totals
from evalreport.stats.estimate import Estimate, estimate, point
from evalreport.stats.metric import AnyMetric
from evalreport.stats.ranking import Steps
from evalreport.stats.rows import Prediction
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.multilabel.areas import averages_of
from evalreport.tasks.multilabel.metrics import COUNTS, RANKS
from evalreport.tasks.multilabel.rows import LabelSample


def label_dummies(
    sample: LabelSample, fitted: LabelSample, names: list[str], scorer: Scorer, constant: int | None
) -> list[Dummy]:
    """Each metric is best served by another fixed set, so there is one for each."""
    shares, positives = fitted.class_weights / fitted.weight, sample.class_weights
    negatives = (sample.weight - positives) * (sample.class_rows < len(sample))

    def dummy(name: str, description: str, chances: Array, run: Run | None) -> Dummy:
        """It treats all rows alike, so its counts and curves follow from the labels' sizes."""

        def value(metric: AnyMetric) -> Estimate:
            if metric.family is COUNTS:
                expected = Totals(positives * chances, positives * (1 - chances), negatives * chances)
                return point(metric, metric.formula(Counts(expected)))
            if run and run.has("scores") and metric.family is RANKS:
                all_tied = list(map(Steps, positives[:, None], negatives[:, None]))
                return point(metric, metric.formula(averages_of(all_tied)))
            return estimate(metric, run, None) if run else Estimate(None, "it has only counts")

        return Dummy(name, description, {key: value(metric) for key, metric in scorer.metrics.items()}, run)

    def for_every_row(by_label: Array) -> Array:
        return np.broadcast_to(by_label[:, None], sample.by_label.shape)

    def always(name: str, labels: Array) -> Dummy:
        said = series([quoted(names[label]) for label in np.flatnonzero(labels)], 3)
        description = "gives every label" if labels.all() else f"always says {said}" if said else "gives no label"
        return dummy(name, description, labels, Run(sample, Prediction(for_every_row(labels))))

    majority = shares > 0.5
    fixed = {
        "most_frequent": majority,
        **({} if constant is None else {"constant": np.arange(len(shares)) == constant}),
        "every_label": np.ones(len(shares), bool),
        "top_labels": _best_for_micro_f1(shares),
        "commonest_set": _commonest_set(fitted),
    }
    first_of_each_set = {labels.tobytes(): name for name, labels in reversed(fixed.items())}
    prior = Prediction(for_every_row(majority), for_every_row(shares), is_probability=True)
    return [
        *(always(name, labels) for name, labels in fixed.items() if name in first_of_each_set.values()),
        dummy("stratified", "guesses each label at its share", shares, None),
        dummy("prior", "gives every row the same scores", majority, Run(sample, prior)),
    ]


def _best_for_micro_f1(shares: Array) -> Array:
    ordered = np.sort(shares)[::-1]
    f1 = 2 * np.cumsum(ordered) / (np.arange(1, len(shares) + 1) + shares.sum())
    return np.asarray(shares >= ordered[f1.argmax()])


def _commonest_set(sample: LabelSample) -> Array:
    packed = np.ascontiguousarray(np.packbits(sample.truth, axis=1))
    _, first_row, set_of_row = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), True, True)
    return np.asarray(sample.truth[first_row[sample.tally(set_of_row, len(first_row)).argmax()]])
