"""The verdict in plain sentences: which run, whether its lead is more than noise, and whether it beats a baseline."""

from itertools import accumulate

from evalreport.common.formatting import counted, number, series, shortened
from evalreport.results.report import Conclusion, Measurements
from evalreport.results.values import Comparison, find
from evalreport.results.wording import in_sentence, with_interval

# Stands on both sides of a run's name while the sentences are put together, since a run may be called `best` or `it`.
_MARK = "\ufdd0"
_NOISE = {"better": "and more than noise", "untested": "and cannot be tested"}


def conclusion_of(results: Measurements, passed: bool) -> Conclusion:
    leader, key = results.leader, results.primary_metric
    definition = results.definitions[key]
    metric, value = in_sentence(definition), leader.metrics[key]
    if value.value is None:
        return Conclusion(
            f"These rows give no {metric}", [f"It is undefined: {value.reason}. Choose another with --metric."]
        )

    shown = with_interval(value, definition.unitless)
    is_tied = any(each.difference == 0 for each in results.leader_comparisons)
    first = f"{_marked(leader.name)} scores {shown} in {metric}."
    if results.leader_comparisons:
        first = f"{_marked(leader.name)} {'shares' if is_tied else 'has'} the best {metric}, {shown}."
    rivals: dict[str, str] = {each.reference: each.verdict for each in results.leader_comparisons}
    baseline = find(results.baseline_comparisons, leader.name, key)
    sentences = [first, _against_others(results, rivals), _against_baseline(results, baseline)]
    if apart := [_marked(run.name) for run in results.runs if not run.comparable]:
        sentences.append(f"{series(apart)} cannot be compared, being tested on other rows.")
    headline = _headline(results, rivals, baseline)
    if not passed:
        failing = "it" if results.candidate == leader.name else shortened(results.candidate or "", 28)
        headline += f"; {failing} fails the gate"
    sentences = list(filter(None, sentences))
    ends = list(accumulate(map(len, " ".join(sentences).split(_MARK))))
    names = [[start, end] for start, end in zip(ends[::2], ends[1::2], strict=False)]
    return Conclusion(headline, [sentence.replace(_MARK, "") for sentence in sentences], names)


def _marked(name: str) -> str:
    return _MARK + name.replace(_MARK, "") + _MARK


def _headline(results: Measurements, rivals: dict[str, str], baseline: Comparison | None) -> str:
    def brief(*names: str) -> list[str]:
        return [shortened(name, 28) for name in names]

    (name,) = brief(results.leader.name)
    if baseline and baseline.verdict in ("worse", "inconclusive"):
        verdicts = [each.verdict for each in results.baseline_comparisons if each.metric == baseline.metric]
        if rivals and "better" not in verdicts:
            return "No run is shown to beat doing nothing"
        return f"{name} is {'worse than' if baseline.verdict == 'worse' else 'not shown to beat'} doing nothing"
    if not rivals:
        is_better = baseline and baseline.verdict == "better"
        return f"{name} beats doing nothing" if is_better else f"{name} is scored, but cannot be tested"
    if tied := [each.reference for each in results.leader_comparisons if each.difference == 0]:
        return f"{series([name, *brief(*tied)], 3)} are level"
    if close := [other for other, verdict in rivals.items() if verdict == "inconclusive"]:
        return f"{name} leads, but cannot be told from {series(brief(*close), 2, 'or')}"
    if all(verdict == "better" for verdict in rivals.values()):
        return f"{name} is best, by more than noise"
    return f"{name} leads, but its lead is untested"


def _against_others(results: Measurements, rivals: dict[str, str]) -> str:
    if not rivals:
        return ""
    leader, definition = results.leader, results.definitions[results.primary_metric]
    others = {_marked(name): verdict for name, verdict in rivals.items() if name != results.reference}
    clauses = []
    gap = find(results.comparisons, leader.name, results.primary_metric)
    if gap and gap.difference is not None:
        size, side = number(abs(gap.difference), definition.unitless), "above" if gap.difference >= 0 else "below"
        noise = _NOISE.get(gap.verdict, f"which may be noise on these {_evidence(results)}")
        clauses.append(f"That is {size} {side} {_marked(results.reference)}, the reference, {noise}")
    if close := [name for name, verdict in others.items() if verdict == "inconclusive"]:
        where = "either" if gap and gap.verdict == "inconclusive" else f"on these {_evidence(results)}"
        clauses.append(f"it cannot be told from {series(close, 5, 'or')} {where}")
    elif beaten := [name for name, verdict in others.items() if verdict == "better"]:
        clauses.append(
            f"it is {'also ' if gap and gap.verdict == 'better' else ''}clearly ahead of {series(beaten, 3)}"
        )
    if leader.name == results.reference:
        clauses.insert(0, "It is the reference")
    sentence = "; ".join(clauses)
    return sentence and f"{sentence[0].upper()}{sentence[1:]}."


def _evidence(results: Measurements) -> str:
    if results.positive_label is None:
        return counted(results.leader.rows, "row")
    return counted(results.class_rows.get(results.positive_label, 0), "positive row")


def _against_baseline(results: Measurements, comparison: Comparison | None) -> str:
    if comparison is None:
        return ""
    baseline, definition = results.baseline(comparison.reference), results.definitions[comparison.metric]
    value = number(baseline.metrics[comparison.metric].value, definition.unitless)
    best = f"the best baseline, which {baseline.description}, gets {value}"
    relation = {
        "better": "beats",
        "worse": "is worse than",
        "inconclusive": "cannot be told from",
    }.get(comparison.verdict, "cannot be tested against")
    return f"It {relation} doing nothing: {best}."
