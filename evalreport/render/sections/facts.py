"""The few figures that stand under the conclusion."""

from typing import NamedTuple

from evalreport.common.formatting import count, counted, number, percent, series, shortened
from evalreport.render.sections.threshold import goal_of
from evalreport.results.report import Results


class Fact(NamedTuple):
    title: str
    value: str
    detail: str = ""


def facts(results: Results) -> list[Fact]:
    runs = counted(len(results.runs), "run")
    found = [Fact("Test rows", count(results.run(results.reference).rows), runs)]
    if (positive := results.positive_label) is not None:
        rows, share = results.class_rows.get(positive, 0), results.class_shares.get(positive, 0)
        found.append(Fact("Positive class", shortened(positive, 40), f"{counted(rows, 'row')}, {percent(share)}"))
    elif results.class_rows:
        rarest = percent(min(results.class_shares.values()))
        found.append(Fact("Classes", count(len(results.class_rows)), f"the rarest has {rarest}"))
    else:
        error = number(results.leader.metrics["mae"].value, unitless=False)
        found.append(Fact("Mean absolute error", error, f"for {shortened(results.leader.name, 24)}"))

    point = results.leader.thresholds.recommended if results.leader.thresholds else None
    if point and point.tuned and point.cross_fitted:
        expected = {key: point.cross_fitted[key].value for key in ("precision", "recall")}
        detail = ", ".join(f"{key} {percent(value)}" for key, value in expected.items() if value is not None)
        title = f"Threshold for {goal_of(point)}"
        found.append(Fact(title, str(point.tuned.threshold), f"{_whose(results)}expect {detail} on new rows"))
    return found


def findings_fact(results: Results) -> Fact:
    """So that the first screen says whether anything is wrong with the run that leads."""
    serious = [each for each in results.findings if each.severity != "note"]
    if not serious:
        return Fact("Findings", "No warnings")
    critical, warning = ({each.code for each in serious if each.severity == kind} for kind in ("critical", "warning"))
    counts = [f"{len(critical)} critical"] if critical else []
    counts += [counted(len(warning), "warning")] if warning else []
    of_leader = dict.fromkeys(each.code for each in serious if each.run in (None, results.leader.name))
    if not of_leader:
        return Fact("Findings", ", ".join(counts), f"none concerns {shortened(results.leader.name, 24)}")
    detail = series([code.replace("_", " ") for code in of_leader], 3)
    return Fact("Findings", ", ".join(counts), _whose(results) + detail)


def _whose(results: Results) -> str:
    return f"{shortened(results.leader.name, 24)}: " if len(results.runs) > 1 else ""
