"""What a reader should know, judged from the measurements alone. A finding's code is its function's name."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple, get_args

from evalreport.formatting import count, counted, in_sentence, number, percent, series, with_interval
from evalreport.metrics.estimate import ROUGH_BELOW, wilson
from evalreport.results import CalibrationBin, Comparison, Finding, Measurements, RunResult, Severity, find
from evalreport.vocabulary import merit

Seen = Iterator[tuple[RunResult | None, str]]  # the run, if it concerns just one, and what was seen

SKEWED_BELOW = 0.2  # the rarest class's share, as a part of an even share


class Check(NamedTuple):
    severity: Severity
    advice: str
    look: Callable[[Measurements], Seen]


CHECKS: dict[str, Check] = {}


def finding(severity: Severity, advice: str) -> Callable[[Callable[[Measurements], Seen]], None]:
    def register(look: Callable[[Measurements], Seen]) -> None:
        CHECKS[look.__name__] = Check(severity, advice, look)

    return register


def findings_of(results: Measurements, ignored: Collection[str]) -> list[Finding]:
    found = [
        Finding(code, check.severity, run.name if run else None, message, check.advice)
        for code, check in CHECKS.items()
        if code not in ignored
        for run, message in check.look(results)
    ]
    return sorted(found, key=lambda each: get_args(Severity).index(each.severity))


def _value(run: RunResult, key: str) -> float | None:
    return run.metrics[key].value if key in run.metrics else None


def _told(results: Measurements, key: str, *values: float | None) -> str:
    """As in "recall is 0.400", or with two values "recall is 0.400, against 0.800"."""
    definition = results.definitions[key]
    return f"{in_sentence(definition)} is {', against '.join(number(value, definition.unitless) for value in values)}"


def _is_skewed(results: Measurements) -> bool:
    shares = results.class_shares.values()
    return bool(shares) and min(shares) * len(shares) <= SKEWED_BELOW + 1e-9


@finding("critical", "Do not ship it on this evidence: improve the model, or test it on more rows.")
def no_better_than_baseline(results: Measurements) -> Seen:
    key = results.primary_metric
    definition = results.definitions[key]
    for run in results.runs:
        comparison = find(results.baseline_comparisons, run.name, key)
        if comparison and comparison.verdict != "better" and comparison.difference is not None:
            baseline = results.baseline(comparison.reference)
            mine, guessed = (merit(each.metrics[key].value or 0.0, definition.direction) for each in (run, baseline))
            if comparison.verdict == "untested" and mine > guessed:
                continue
            relation = "is worse than" if comparison.verdict == "worse" else "is not shown to beat"
            yield run, (
                f"{run.name} {relation} a baseline that {baseline.description}: {in_sentence(definition)} "
                f"{with_interval(run.metrics[key], definition.unitless)} against "
                f"{number(baseline.metrics[key].value, definition.unitless)}."
            )  # fmt: skip


@finding("critical", "Check the threshold and the training; as it is, the model decides nothing.")
def constant_prediction(results: Measurements) -> Seen:
    for run in results.runs:
        if run.is_constant and run.rows > 1 and len(results.class_shares) != 1:
            yield run, f"{run.name} predicts the same for all {count(run.rows)} rows."


@finding("critical", "If the score belongs to the other class, say so with --score-of. It was not flipped.")
def inverted_scores(results: Measurements) -> Seen:
    for run in results.runs:
        auc = run.metrics.get("roc_auc")
        if auc and auc.high is not None and auc.high < 0.5:
            yield run, f"{run.name} ranks backwards: its ROC AUC is {with_interval(auc)}, and guessing gets 0.5."


@finding("critical", "Score all runs on one test set, or keep the ids they share with --common-rows.")
def different_rows(results: Measurements) -> Seen:
    reference = results.run(results.reference)
    for run in results.runs:
        if not run.comparable:
            yield run, (
                f"{run.name} was tested on other rows ({count(run.rows)}) than {reference.name} "
                f"({count(reference.rows)}), so it is neither compared nor ranked."
            )  # fmt: skip


@finding("warning", "Check that the truth did not leak into the features, and that these rows were not trained on.")
def too_good(results: Measurements) -> Seen:
    for run in results.runs:
        for key in ("roc_auc", "mcc", "r2"):
            value = _value(run, key) or 0.0
            if value >= 0.999 and run.rows >= 50 and not run.metrics[key].rough:
                yield run, f"{run.name} is all but perfect: its {_told(results, key, value)}."
                break


@finding("warning", "Judge these runs by the primary metric, not by accuracy.")
def accuracy_misleading(results: Measurements) -> Seen:
    comparable = (run for run in results.runs if run.comparable)
    scored = {run.name: value for run in comparable if (value := _value(run, "accuracy")) is not None}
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
    if lead and scored[best.name] > scored.get(leader.name, 1) and (lead.verdict == "better" or _is_skewed(results)):
        behind = f"its {_told(results, key, _value(best, key), _value(leader, key))} for {leader.name}"
        yield best, f"{best.name} has the best accuracy, {percent(scored[best.name])}, but {behind}."


@finding("warning", "Look at those rows, and consider more training data or features for them.")
def weak_slice(results: Measurements) -> Seen:
    for run in results.runs:
        weak = [
            f"{column} {name} ({_told(results, key, part.metrics[key].value, overall)} overall)"
            for column, parts in run.slices.items()
            for name, part in parts.items()
            for key, overall in list(part.weak.items())[:1]
        ]
        if weak:
            yield run, f"{run.name} is weak in {series(weak)}."


@finding("warning", "Decide whether the overall result is worth the loss there.")
def worse_in_slice(results: Measurements) -> Seen:
    key = results.primary_metric
    definition = results.definitions[key]
    for run in results.runs:
        overall = find(results.comparisons, run.name, key)
        worse = [
            f"{column} {name} ({number(each.difference, definition.unitless, signed=True)})"
            for column, parts in run.slices.items()
            for name, part in parts.items()
            if (each := find(part.comparisons, run.name, key)) and each.verdict == "worse"
        ]
        if worse and overall and overall.verdict != "worse":
            yield run, f"{run.name} has a worse {in_sentence(definition)} than {results.reference} in {series(worse)}."


@finding("warning", "Consider that threshold. To score the run at it, give it as --threshold NAME=X.")
def poor_threshold(results: Measurements) -> Seen:
    for run in results.runs:
        point = run.thresholds.recommended if run.thresholds else None
        if point and point.tuned and point.target is None and _is_worth_moving(results, run, point.against_current):
            key = point.against_current[0].metric
            expected = number(point.cross_fitted[key].value, results.definitions[key].unitless)
            now = _told(results, key, _value(run, key))
            yield run, f"For {run.name}, {now} as it stands, but about {expected} at threshold {point.tuned.threshold}."


def _is_worth_moving(results: Measurements, run: RunResult, against_current: list[Comparison]) -> bool:
    if not against_current:
        return False
    gain, *checks = against_current
    least = 0.03 if results.definitions[gain.metric].unitless else 0.1 * (_value(run, gain.metric) or 0)
    # Of a rare class, finding more is a real gain. Labels that are all alike have no MCC to test against.
    is_rare = _is_skewed(results) and results.class_shares[results.positive_label or ""] < 0.5
    is_borne_out = is_rare or all(each.verdict in ("better", "untested") for each in checks)
    return gain.verdict == "better" and abs(gain.difference or 0) >= least and is_borne_out


@finding("warning", "Recalibrate on held-out rows before anyone reads the scores as chances. Ranking is not affected.")
def miscalibrated(results: Measurements) -> Seen:
    for run in results.runs:
        excess = [each.share * _beyond_noise(each, len(run.calibration)) for each in run.calibration]
        happened = sum(each.share * each.observed for each in run.calibration)
        at_stake = min(happened, 1 - happened) if results.is_binary else 0.5
        if at_stake > 0 and sum(excess) > 0.05 * at_stake:
            worst = max(run.calibration, key=lambda each: _beyond_noise(each, len(run.calibration)))
            said, seen = percent(worst.predicted), percent(worst.observed)
            outcome = results.positive_label if results.is_binary else "right"
            yield run, f"Where {run.name} gives a chance of {said}, {seen} of the rows are {outcome}."


def _beyond_noise(each: CalibrationBin, bins: int) -> float:
    low, high = wilson(each.observed, each.support, 1 - 0.01 / bins)
    return max(low - each.predicted, each.predicted - high, 0)


@finding("warning", "Check the labels and the training data of these classes. In averages their precision counts as 0.")
def class_never_predicted(results: Measurements) -> Seen:
    for run in results.runs:
        if run.never_predicted and not run.is_constant:
            classes = counted(len(run.never_predicted), "class", "classes")
            yield run, f"{run.name} never predicts {classes}: {series(run.never_predicted)}."


@finding("warning", "Check for a misspelt label. Such predictions count as wrong, and averages leave the class out.")
def unknown_label(results: Measurements) -> Seen:
    for run in results.runs:
        if run.unknown_labels and not results.is_binary:
            yield run, f"{run.name} predicts {series(run.unknown_labels)}, which the truth never holds."


@finding("warning", "Check why. If those rows are not like the rest, the scores are too kind or too harsh.")
def rows_dropped(results: Measurements) -> Seen:
    for run in results.runs:
        causes = {"without a truth": run.rows_without_truth, "that not every run predicts": run.rows_without_prediction}
        if dropped := [f"{counted(rows, 'row')} {cause}" for cause, rows in causes.items() if rows]:
            yield run, f"{run.name} is scored on {counted(run.rows, 'row')}, leaving out {series(dropped)}."


@finding("warning", "Check that the same predictions were not given twice.")
def identical_runs(results: Measurements) -> Seen:
    for run in results.runs:
        if run.identical_to is not None:
            yield run, f"{run.name} and {run.identical_to} have the same predictions on every row."


@finding("warning", "Collect more such rows. Until then intervals are rough, and real differences go unnoticed.")
def few_positives(results: Measurements) -> Seen:
    if results.positive_label is not None:
        (negative,) = {*results.class_rows} - {results.positive_label} or {"negative"}
        label = min((results.positive_label, negative), key=lambda label: results.class_rows.get(label, 0))
        if (rows := results.class_rows.get(label, 0)) < ROUGH_BELOW:
            yield None, f"The test set holds {'only ' if rows else ''}{counted(rows, 'row')} of class {label}."


@finding("warning", "Correct the offset, or check whether the data has shifted since training.")
def biased_errors(results: Measurements) -> Seen:
    for run in results.runs:
        bias, rmse = run.metrics.get("bias"), _value(run, "rmse")
        if not bias or not bias.value or not rmse or run.rows < 10:
            continue
        # Half as wide again as the interval, since every run of every report is looked at.
        noise = 0 if bias.low is None else 1.5 * (bias.value - bias.low)
        if abs(bias.value) > max(noise, 0.1 * rmse):
            side = "high" if bias.value > 0 else "low"
            yield run, f"{run.name} predicts too {side} on average: its bias is {with_interval(bias, unitless=False)}."


@finding("warning", "Look at the largest errors. Prefer --metric mae: RMSE and R² are unsteady here.")
def heavy_tails(results: Measurements) -> Seen:
    for run in results.runs:
        if run.rows >= 50 and run.tail_share is not None and run.tail_share > 0.3:
            worst = counted(max(run.rows // 100, 1), "row")
            yield run, f"{percent(run.tail_share)} of the squared error of {run.name} comes from its worst {worst}."


@finding("note", "If the rarer class is the one to find, name it with --positive.")
def positive_is_majority(results: Measurements) -> Seen:
    if results.positive_label is not None and (share := results.class_shares.get(results.positive_label, 0)) > 0.6:
        majority = f"{percent(share)} of the rows are {results.positive_label}, the positive class"
        yield None, f"{majority}, so even a baseline gets a high F1 and average precision."


@finding("note", "Read every score beside its baseline.")
def skewed_classes(results: Measurements) -> Seen:
    if _is_skewed(results):
        shares = results.class_shares
        rarest, commonest = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
        yield None, (
            f"Only {percent(shares[rarest])} of the rows are of class {rarest}. Always saying {commonest} gets "
            f"{percent(shares[commonest])} accuracy."
        )  # fmt: skip
