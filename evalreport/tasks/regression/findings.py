"""Findings about errors of measurement."""

from evalreport.common.formatting import counted, percent
from evalreport.results.report import Measurements
from evalreport.results.wording import with_interval
from evalreport.tasks.checks import Checks, Seen, value_of

CHECKS = Checks()


@CHECKS.finding("warning", "Correct the offset, or check whether the data has shifted since training.")
def biased_errors(results: Measurements) -> Seen:
    for run in results.runs:
        bias, rmse = run.metrics.get("bias"), value_of(run, "rmse")
        if not bias or not bias.value or not rmse or run.rows < 10:
            continue
        # Half as wide again as the interval, since every run of every report is looked at.
        noise = 0 if bias.low is None else 1.5 * (bias.value - bias.low)
        if abs(bias.value) > max(noise, 0.1 * rmse):
            side = "high" if bias.value > 0 else "low"
            yield run, f"{run.name} predicts too {side} on average: its bias is {with_interval(bias, unitless=False)}."


@CHECKS.finding("warning", "Look at the largest errors. Prefer --metric mae: RMSE and R² are unsteady here.")
def heavy_tails(results: Measurements) -> Seen:
    for run in results.runs:
        if run.rows >= 50 and run.tail_share is not None and run.tail_share > 0.3:
            worst = counted(max(run.rows // 100, 1), "row")
            yield run, f"{percent(run.tail_share)} of the squared error of {run.name} comes from its worst {worst}."
