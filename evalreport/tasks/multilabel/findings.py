"""Findings about single labels, which an average can hide."""

from evalreport.common.formatting import counted, series
from evalreport.results.report import Measurements, RunResult
from evalreport.results.wording import with_interval
from evalreport.stats.estimate import ROUGH_BELOW
from evalreport.tasks.checks import Checks, Seen
from evalreport.tasks.classification import findings

CHECKS = Checks({code: findings.CHECKS[code] for code in ("class_never_predicted", "unknown_label")})


@CHECKS.finding("note", "Look at its rows and its threshold; a good average does not vouch for every label.")
def weakest_label(results: Measurements) -> Seen:
    for name in dict.fromkeys(filter(None, [results.leader.name, results.candidate])):
        run = results.run(name)
        if sentence := weakest_of(run):
            yield run, f"The weakest label of {name} is {sentence}."


def weakest_of(run: RunResult) -> str:
    """As in "grief, with F1 0.412 (0.350 to 0.470) on 80 rows". Of equally weak ones, the larger."""
    for key, title in (("f1", "F1"), ("average_precision", "average precision")):
        strengths = {
            label: (each.value, -part.rows)
            for label, part in run.classes.items()
            if part.rows and (each := part.metrics.get(key)) and each.value is not None
        }
        if strengths:
            label = min(strengths, key=strengths.__getitem__)
            part = run.classes[label]
            return f"{label}, with {title} {with_interval(part.metrics[key])} on {counted(part.rows, 'row')}"
    return ""


@CHECKS.finding(
    "note", "Each moves a macro average as much as a common label. Micro F1 is steadier: --metric f1_micro."
)
def rare_labels(results: Measurements) -> Seen:
    sizes = results.class_rows
    if rare := sorted((label for label, rows in sizes.items() if rows < ROUGH_BELOW), key=sizes.__getitem__):
        yield (
            None,
            f"Fewer than {round(ROUGH_BELOW)} rows have {len(rare):,} of the {len(sizes):,} labels: {series(rare)}.",
        )
