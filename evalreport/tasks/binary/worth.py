"""What a two-class run changes, in counts and in money."""

from evalreport.common.formatting import count, counted, number
from evalreport.results.report import Measurements, RunResult
from evalreport.results.values import find


def in_plain_counts(run: RunResult, results: Measurements) -> str:
    return " ".join(filter(None, [_catches(run, results), _saves(run, results)]))


def _catches(run: RunResult, results: Measurements) -> str:
    """As in "It catches 80 more of the 200 fraud rows, for 84 more false alarms."""
    reference = results.run(results.reference)
    if run.confusion is None or run.seeds:
        return ""
    (_, alarms), (missed, caught) = run.confusion.counts[0][:2], run.confusion.counts[1][:2]
    is_word = (results.positive_label or "").isalpha() and results.positive_label not in ("yes", "Yes", "y", "Y")
    positives = f"the {count(sum(run.confusion.counts[1]))} {results.positive_label if is_word else 'positive'} rows"
    if not missed + caught:
        return ""
    if reference is run or reference.confusion is None:
        return f"It catches {count(caught)} of {positives}, with {counted(alarms, 'false alarm')}."
    more_caught, more_alarms = caught - reference.confusion.counts[1][1], alarms - reference.confusion.counts[0][1]
    joint = "for" if more_caught * more_alarms > 0 else "with"
    noun = "false alarm" if abs(more_alarms) == 1 else "false alarms"
    return f"It catches {_more(more_caught)} of {positives}, {joint} {_more(more_alarms)} {noun}."


def _more(change: float) -> str:
    return f"{count(abs(change))} {'more' if change > 0 else 'fewer'}" if change else "as many"


def _saves(run: RunResult, results: Measurements) -> str:
    if results.primary_metric != "cost":
        return ""
    rivals = {"the reference": results.comparisons, "the best baseline": results.baseline_comparisons}
    differences = {name: each.difference for name, tests in rivals.items() if (each := find(tests, run.name, "cost"))}
    savings = [
        f"{'saves' if difference <= 0 else 'loses'} {number(abs(difference) * 1000, unitless=False)} against {name}"
        for name, difference in differences.items()
        if difference is not None
    ]
    return f"On every 1,000 rows it {' and '.join(savings)}." if savings else ""
