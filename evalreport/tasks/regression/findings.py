"""Findings about errors of measurement."""

from evalreport.common.formatting import counted, number, percent, series, span
from evalreport.results.decisions import Band
from evalreport.results.report import Measurements
from evalreport.results.values import Value
from evalreport.results.wording import with_interval
from evalreport.tasks.checks import Checks, Seen, value_of

BIAS_BY_SIZE = 0.1  # of the squared error; recalibrating would then take 5% off the RMSE

CHECKS = Checks()


@CHECKS.finding("warning", "Recalibrate the predictions, or check whether the data has shifted since training.")
def biased_errors(results: Measurements) -> Seen:
    for run in results.runs:
        rmse = value_of(run, "rmse")
        if not rmse or run.rows < 10:
            continue
        bias = run.metrics["bias"]
        # Half as wide again as the interval, since every run of every report is looked at.
        if _beyond_noise(bias, stretch=1.5) and abs(bias.value or 0) > 0.1 * rmse:
            yield run, f"{run.name} predicts too {_side(bias)} on average: its bias is {with_interval(bias, False)}."
        elif _mean_squared_bias(run.bands) > BIAS_BY_SIZE * rmse**2:
            first, *others = (band for band in run.bands if _beyond_noise(band.metrics["bias"]))
            yield run, f"{run.name} predicts {series([_off_by(band) for band in (first, *others[-1:])])}."


def _beyond_noise(bias: Value, stretch: float = 1.0) -> float:
    noise = 0 if bias.low is None or bias.value is None else stretch * (bias.value - bias.low)
    return max(abs(bias.value or 0) - noise, 0)


def _mean_squared_bias(bands: list[Band]) -> float:
    rows = sum(band.rows for band in bands)
    return sum(band.rows / rows * _beyond_noise(band.metrics["bias"]) ** 2 for band in bands)


def _side(bias: Value) -> str:
    return "high" if (bias.value or 0) > 0 else "low"


def _off_by(band: Band) -> str:
    bias = band.metrics["bias"]
    return f"{number(abs(bias.value or 0), False)} too {_side(bias)} where it says {span(band.low, band.high, False)}"


@CHECKS.finding("warning", "Look at the largest errors. Prefer --metric mae: RMSE and R² are unsteady here.")
def heavy_tails(results: Measurements) -> Seen:
    for run in results.runs:
        if run.rows >= 50 and run.tail_share is not None and run.tail_share > 0.3:
            worst = counted(max(run.rows // 100, 1), "row")
            yield run, f"{percent(run.tail_share)} of the squared error of {run.name} comes from its worst {worst}."
