"""How runs are addressed, and the names that we log under. This module does not import MLflow."""

ARTIFACT_FOLDER = "evalreport"
METRIC_PREFIX = "evalreport/"
REPORT_TAG = "evalreport.report"  # on a run that was made only to hold a report


def is_address(source: object) -> bool:
    return isinstance(source, str) and source.startswith(("runs:/", "models:/"))


def split_address(address: str) -> tuple[str, str, str]:
    """`runs:/ID/a/b.csv` as `runs`, `ID` and `a/b.csv`."""
    kind, _, rest = address.partition(":/")
    first, _, below = rest.strip("/").partition("/")
    return kind, first, below
