"""How runs are addressed, and the names that we log under. This module does not import MLflow."""

ARTIFACT_FOLDER = "evalreport"
METRIC_PREFIX = "evalreport/"
REPORT_TAG = "evalreport.report"  # on a run that was made only to hold a report


def is_address(source: str) -> bool:
    return source.startswith(("runs:/", "models:/"))
