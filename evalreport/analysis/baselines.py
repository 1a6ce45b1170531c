"""What doing nothing scores: deterministic dummies, fitted on the training labels or else on the truth."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from evalreport.analysis.scorer import Estimates, Scorer
from evalreport.errors import EvalReportError, quoted
from evalreport.formatting import number
from evalreport.interpret.dataset import Dataset
from evalreport.metrics.catalog import CATALOG, COUNTS
from evalreport.metrics.counts import Counts, Stakes
from evalreport.metrics.estimate import Estimate, estimate, point
from evalreport.metrics.quantiles import Quantiles
from evalreport.metrics.run import Run
from evalreport.rows import Array, Prediction, Sample, code_type
from evalreport.work import side_by_side, threads_for


@dataclass(frozen=True)
class Dummy:
    name: str
    description: str
    estimates: Estimates
    run: Run | None  # a random guess has expected counts, but no rows

    def paired(self, scorer: Scorer, key: str) -> Estimate:
        """With each row's influence where there are rows, so that a comparison with it is paired."""
        found = estimate(scorer.metrics[key], self.run, scorer.level) if self.run else self.estimates[key]
        return replace(found, is_dummy=True)


def class_dummies(dataset: Dataset, scorer: Scorer, stakes: Stakes, constant: str | None) -> list[Dummy]:
    assert dataset.classes
    sample = dataset.reference.cohort.sample
    fitted = dataset.train or sample
    if fitted.class_count > sample.class_count:
        sample = replace(sample, class_count=fitted.class_count)
    shares = fitted.class_weights / fitted.weight
    names = [*map(quoted, dataset.classes.names), *["a class of the training rows"] * len(shares)]
    commonest = int(shares.argmax())
    has_scores = any(run.prediction.scores is not None for run in dataset.runs)

    def always(name: str, description: str, label: int, probabilities: Array | None = None) -> Dummy:
        def run_on(rows: Sample) -> Run:
            labels = np.broadcast_to(np.array(label, code_type(len(shares))), len(rows))
            if probabilities is None:
                return Run(rows, Prediction(labels), stakes)
            if dataset.task == "binary":
                return Run(rows, Prediction(labels, np.broadcast_to(shares[1], len(rows)), True), stakes)
            scores = np.broadcast_to(probabilities[:, None], (len(shares), len(rows)))
            return Run(rows, Prediction(labels, scores, True, confidence=scores[label]), stakes)

        # It treats all rows of a class alike, so one weighted row for each class stands for them.
        present = np.flatnonzero(sample.class_rows)
        summed, whole = run_on(Sample(present, len(shares), sample.class_weights[present])), run_on(sample)
        estimates = {
            key: estimate(metric, summed if metric in CATALOG else whole, None)
            for key, metric in scorer.metrics.items()
        }
        return Dummy(name, description, estimates, whole)

    def guessing(name: str, description: str, chances: Array) -> Dummy:
        counts = Counts.of_guessing(sample.class_weights, chances, stakes)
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
        # Scores for thousands of classes would be costly, and no run could be compared with them.
        always(
            "prior",
            "gives every row the same score",
            commonest,
            shares if has_scores or len(shares) <= 100 else None,
        ),
    ]
    if constant is not None or dataset.task == "binary":
        label = 1 if constant is None else dataset.classes.position_of(constant, "--constant")
        dummies.append(always("constant", f"always says {names[label]}", label))
    return dummies


def regression_dummies(dataset: Dataset, scorer: Scorer, stakes: Stakes, constant: str | None) -> list[Dummy]:
    sample = dataset.reference.cohort.sample
    fitted = dataset.train or sample
    guesses = {"mean": fitted.mean(fitted.truth), "median": Quantiles(fitted, fitted.truth).at(0.5)}
    if constant is not None:
        guesses["constant"] = _finite(constant)

    def always(name: str) -> Dummy:
        prediction = Prediction(np.broadcast_to(guesses[name], len(sample)))
        # A run keeps its errors once they are read, so the one that is scored is not the one that is kept.
        estimates = scorer.estimates(Run(sample, prediction, stakes), with_interval=())
        if abs(estimates["bias"].value or 0) < 1e-12 * (estimates["mae"].value or 0):  # what rounding leaves of a zero
            estimates = {**estimates, "bias": Estimate(0.0)}
        return Dummy(
            name, f"always says {number(guesses[name], unitless=False)}", estimates, Run(sample, prediction, stakes)
        )

    return side_by_side(always, guesses, threads_for(len(sample)))


def _finite(constant: str) -> float:
    with suppress(ValueError):
        if abs(float(constant)) < 1e150:  # its square must be finite too
            return float(constant)
    raise EvalReportError(f"--constant takes a number for regression, not {quoted(constant)}.")


def best_dummy(dummies: list[Dummy], scorer: Scorer, key: str) -> Dummy | None:
    """Of those that tie but for rounding, the first."""
    metric = scorer.metrics[key]
    merits = [(dummy, metric.merit(value)) for dummy in dummies if (value := dummy.estimates[key].value) is not None]
    if not merits:
        return None
    best = max(merit for _, merit in merits)
    rounding = 1e-12 * (1 if metric.is_bounded else abs(best))
    return next(dummy for dummy, merit in merits if merit >= best - rounding)
