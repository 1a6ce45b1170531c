"""Always saying one class, and guessing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalreport.common.arrays import Array, code_type
from evalreport.errors import quoted
from evalreport.stats.counts import Counts
from evalreport.stats.estimate import Estimate, estimate, point
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run
from evalreport.stats.scorer import Scorer
from evalreport.tasks.baselines import Dummy
from evalreport.tasks.classification.metrics import COUNTS

# From the predicted labels and the classes' shares: the prediction that gives every row those shares as probabilities.
WithShares = Callable[[Array, Array], Prediction]


def class_dummies(
    sample: Sample,
    fitted: Sample,
    names: Sequence[str],
    scorer: Scorer,
    prior: WithShares | None,
    constants: Mapping[str, int],
) -> list[Dummy]:
    sample = sample.by_class
    if fitted.class_count > sample.class_count:
        sample = replace(sample, class_count=fitted.class_count)
    shares = fitted.class_weights / fitted.weight
    names = [*map(quoted, names), *["a class of the training rows"] * len(shares)]
    commonest = int(shares.argmax())

    def always(name: str, description: str, label: int, with_shares: WithShares | None = None) -> Dummy:
        def run_on(rows: Sample) -> Run:
            labels = np.broadcast_to(np.array(label, code_type(len(shares))), len(rows))
            return Run(rows, with_shares(labels, shares) if with_shares else Prediction(labels))

        # It treats all rows of a class alike, so one weighted row for each class stands for them.
        present = np.flatnonzero(sample.class_rows)
        summed, whole = run_on(Sample(present, len(shares), sample.class_weights[present])), run_on(sample)
        estimates = {
            key: estimate(metric, whole if metric.family.tells_rows_apart else summed, None)
            for key, metric in scorer.metrics.items()
        }
        return Dummy(name, description, estimates, whole)

    def guessing(name: str, description: str, chances: Array) -> Dummy:
        counts = Counts.of_guessing(sample.class_weights, chances)
        estimates = {
            key: point(metric, metric.formula(counts))
            if metric.family is COUNTS
            else Estimate(None, "it has only counts")
            for key, metric in scorer.metrics.items()
        }
        return Dummy(name, description, estimates, None)

    dummies = [
        always("most_frequent", f"always says {names[commonest]}", commonest),
        guessing("stratified", "guesses by the classes' shares", shares),
        guessing("uniform", "guesses every class equally often", (shares > 0) / np.count_nonzero(shares)),
        always("prior", "gives every row the same score", commonest, prior),
    ]
    return dummies + [always(name, f"always says {names[label]}", label) for name, label in constants.items()]
