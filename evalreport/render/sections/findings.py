"""Findings, worst first, one entry for each code."""

from itertools import groupby

from evalreport.render.blocks import Alert, Alerts, Section
from evalreport.render.view import View

MOST_MESSAGES = 3


def alerts(view: View) -> list[Alert]:
    """Within a code, the leading runs come first."""
    place = {run.name: index for index, run in enumerate(view.runs)}
    found = []
    for code, alike in groupby(view.results.findings, lambda finding: finding.code):
        findings = sorted(alike, key=lambda finding: place.get(finding.run or "", -1))
        messages = [view.briefly(finding.message) for finding in findings]
        if len(messages) > MOST_MESSAGES + 1:
            messages[MOST_MESSAGES:] = [f"Likewise for {len(messages) - MOST_MESSAGES} more runs."]
        found.append(Alert(code, findings[0].severity, messages, findings[0].advice))
    return found


def section(view: View) -> Section:
    found = alerts(view)
    return Section("findings", "Findings", "What could mislead you, worst first.", [Alerts(found)] if found else [])
