"""Predictions that no task scores, where their columns give them away: boxes, entity spans and forecast quantiles."""

import re

from evalreport.errors import EvalReportError, listing
from evalreport.options import Options
from evalreport.schema import conventions
from evalreport.schema.conventions import name_key
from evalreport.sources.table import Table

_PLACES = {
    "boxes": ({"bbox"}, {"box"}, {"boxes"}, {"xmin", "ymin", "xmax", "ymax"}),
    "entity spans": ({"start", "end", "word"}, {"start", "end", "entitygroup"}, {"startchar", "endchar"}),
}
_LEVEL = re.compile(r"(?i)(?:.*?(?:q|p|quantile)[\W_]?(?=\d))?(?P<level>0?\.\d+|\d\d?(?:\.\d)?)%?")


def refuse_detections(table: Table, options: Options) -> None:
    """A detector's `label` and `score` would read as a truth and its score. Beside `y_true` they are cases."""
    keys = set(map(name_key, table.names))
    is_settled_by_option = options.task or options.truth or options.grade or options.labels is not None
    if (
        is_settled_by_option
        or keys & {*conventions.TRUTH, *conventions.PREDICTION}
        or not keys & {"score", "scores", "confidence"}
    ):
        return
    for what in (what for what, forms in _PLACES.items() if any(form <= keys for form in forms)):
        raise EvalReportError(
            f"{table.origin.name} holds {what}, which are not supported: they must first be matched with the true "
            "ones. Score each case with another tool and name that column with --grade. If each row is a case that "
            "was only classified, name its truth with --truth."
        )


def refuse_quantiles(table: Table) -> None:
    """Of a table in which no prediction was found: levels such as 10 and 90, on both sides of the median."""
    found = {name: float(match["level"]) for name in table.names if (match := _LEVEL.fullmatch(name))}
    percents = {name: round(100 * level if level < 1 else level, 6) for name, level in found.items()}
    if any(0 < percent < 50 and 100 - percent in percents.values() for percent in percents.values()):
        median = next((name for name, percent in percents.items() if percent == 50), "COL")
        raise EvalReportError(
            f"{table.origin.name} holds forecast quantiles ({listing(found, 5)}), which are not supported. Score the "
            f"median as a point forecast with --pred {median}, or each row's pinball loss with --grade COL:lower."
        )
