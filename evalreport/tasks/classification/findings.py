"""Findings about classes, however many there are."""

from evalreport.common.formatting import percent, series
from evalreport.results.details import CalibrationBin
from evalreport.results.report import Measurements
from evalreport.stats.intervals import wilson
from evalreport.tasks.checks import Checks, Seen, stated, value_of

SKEWED_BELOW = 0.2  # the rarest class's share, as a part of an even share

CHECKS = Checks()


def is_skewed(results: Measurements) -> bool:
    shares = results.class_shares.values()
    return bool(shares) and min(shares) * len(shares) <= SKEWED_BELOW + 1e-9


@CHECKS.finding("warning", "Judge these runs by the primary metric, not by accuracy.")
def accuracy_misleading(results: Measurements) -> Seen:
    comparable = (run for run in results.runs if run.comparable)
    scored = {run.name: value for run in comparable if (value := value_of(run, "accuracy")) is not None}
    if not scored or len(results.class_shares) < 2:
        return
    majority = results.baseline("most_frequent")
    guess = majority.metrics["accuracy"].value or 0.0
    for name, accuracy in scored.items():
        if accuracy <= guess + 1e-12:
            baseline = f"a baseline that {majority.description} gets {percent(guess)}"
            yield results.run(name), f"{name} has {percent(accuracy)} accuracy, but {baseline}."
    best, leader, key = results.run(max(scored, key=scored.__getitem__)), results.leader, results.primary_metric
    lead = next((each for each in results.leader_comparisons if each.reference == best.name), None)
    if lead and scored[best.name] > scored.get(leader.name, 1) and (lead.verdict == "better" or is_skewed(results)):
        behind = f"its {stated(results, key, value_of(best, key), value_of(leader, key))} for {leader.name}"
        yield best, f"{best.name} has the best accuracy, {percent(scored[best.name])}, but {behind}."


@CHECKS.finding(
    "warning", "Recalibrate on held-out rows before anyone reads the scores as chances. Ranking is not affected."
)
def miscalibrated(results: Measurements) -> Seen:
    for run in results.runs:
        excess = [each.share * _beyond_noise(each, len(run.calibration)) for each in run.calibration]
        happened = sum(each.share * each.observed for each in run.calibration)
        at_stake = min(happened, 1 - happened) if results.positive_label else 0.5
        if at_stake > 0 and sum(excess) > 0.05 * at_stake:
            worst = max(run.calibration, key=lambda each: _beyond_noise(each, len(run.calibration)))
            said, seen = percent(worst.predicted), percent(worst.observed)
            outcome = results.positive_label if results.positive_label else "right"
            yield run, f"Where {run.name} gives a chance of {said}, {seen} of the rows are {outcome}."


def _beyond_noise(each: CalibrationBin, bins: int) -> float:
    low, high = wilson(each.observed, each.support, 1 - 0.01 / bins)
    return max(low - each.predicted, each.predicted - high, 0)


@CHECKS.finding(
    "warning", "Check the labels and the training data of these classes. In averages their precision counts as 0."
)
def class_never_predicted(results: Measurements) -> Seen:
    for run in results.runs:
        if run.never_predicted and not run.is_constant:
            noun = "class" if len(run.never_predicted) == 1 else "classes"
            yield run, f"{run.name} never predicts the {noun} {series(run.never_predicted)}."


@CHECKS.finding(
    "warning", "Check for a misspelt label. Such predictions count as wrong, and averages leave the class out."
)
def unknown_label(results: Measurements) -> Seen:
    for run in results.runs:
        if run.unknown_labels:
            yield run, f"{run.name} predicts {series(run.unknown_labels)}, which the truth never holds."


@CHECKS.finding("note", "Read every score beside its baseline.")
def skewed_classes(results: Measurements) -> Seen:
    if is_skewed(results):
        shares = results.class_shares
        rarest, commonest = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        yield None, (
            f"Only {percent(shares[rarest])} of the rows are of class {rarest}. Always saying {commonest} gets "
            f"{percent(shares[commonest])} accuracy."
        )  # fmt: skip
