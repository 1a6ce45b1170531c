"""The few figures that stand under the conclusion."""

from typing import NamedTuple

from evalreport.common.formatting import count, counted, percent, series, shortened
from evalreport.render.sections.threshold import goal_of
from evalreport.render.view import View
from evalreport.results.values import Metrics


class Fact(NamedTuple):
    title: str
    value: str
    detail: str = ""


def facts(view: View) -> list[Fact]:
    results = view.results
    reference = results.run(results.reference)
    rows = Fact(f"Test {results.units}", count(reference.rows), counted(len(results.runs), "run"))
    return [rows, *_truth(view), *_threshold(view)]


def _truth(view: View) -> list[Fact]:
    """What the rows hold or, if they are amounts, the size of an error in their own unit."""
    results = view.results
    if (positive := results.positive_label) is not None:
        rows, share = results.class_rows.get(positive, 0), results.class_shares.get(positive, 0)
        return [Fact("Positive class", shortened(positive, 40), f"{counted(rows, 'row')}, {percent(share)}")]
    if results.class_shares:
        rarest = percent(min(results.class_shares.values()))
        return [Fact(view.class_words[1].capitalize(), count(len(results.class_shares)), f"the rarest has {rarest}")]
    if view.shown("mae"):
        error = view.cell("mae", view.subject.metrics).text
        return [Fact("Mean absolute error", error, f"for {view.tag(view.subject).short}")]
    return []


def _threshold(view: View) -> list[Fact]:
    """The one that the user set; without one, the one to use."""
    run = view.subject
    if "--threshold" in view.results.options and run.threshold is not None:
        return [Fact("Threshold in use", str(run.threshold), _whose(view) + _trade_off(run.metrics))]
    point = run.thresholds.recommended if run.thresholds else None
    if not (point and point.tuned and point.cross_fitted):
        return []
    detail = f"{_whose(view)}expect {_trade_off(point.cross_fitted)} on new rows"
    if run.threshold not in (None, point.tuned.threshold):
        detail += f"; scored here at {run.threshold}"
    return [Fact(f"Threshold for {goal_of(point)}", str(point.tuned.threshold), detail)]


def _trade_off(metrics: Metrics) -> str:
    values = {key: metrics[key].value for key in ("precision", "recall") if key in metrics}
    return ", ".join(f"{key} {percent(value)}" for key, value in values.items() if value is not None)


def findings_fact(view: View) -> Fact:
    """So that the first screen says whether anything is wrong with the run in question."""
    run = view.subject
    serious = [each for each in view.results.findings if each.severity != "note"]
    if not serious:
        return Fact("Findings", "No warnings")
    critical, warning = ({each.code for each in serious if each.severity == kind} for kind in ("critical", "warning"))
    counts = [f"{len(critical)} critical"] if critical else []
    counts += [counted(len(warning), "warning")] if warning else []
    of_run = dict.fromkeys(each.code for each in serious if each.run in (None, run.name))
    if not of_run:
        return Fact("Findings", ", ".join(counts), f"none concerns {view.tag(run).short}")
    detail = series([code.replace("_", " ") for code in of_run], 3)
    return Fact("Findings", ", ".join(counts), _whose(view) + detail)


def _whose(view: View) -> str:
    return f"{view.tag(view.subject).short}: " if len(view.runs) > 1 else ""
