"""What a task adds to a run's result: matrices, curves, calibration and the worst rows."""

from evalreport.results.values import Count, Record


class Confusion(Record, frozen=True):
    """`counts[true][predicted]`; of two labels the second is the positive. Past 2,000 classes `counts` is empty."""

    labels: list[str]
    counts: list[list[Count]]


class Mixup(Record, frozen=True):
    """`share` is of the true class's rows."""

    truth: str
    predicted: str
    count: Count
    share: float


class Curve(Record, frozen=True):
    """`at` holds each point's threshold, where it has one."""

    x: list[float]
    y: list[float]
    at: list[float] = []


class CalibrationBin(Record, frozen=True):
    """`support` is the number of equal, independent rows that the bin is worth."""

    predicted: float
    observed: float
    low: float
    high: float
    share: float
    support: float


class Mistake(Record, frozen=True):
    """`row` is an id or a row number. `score` is the score or confidence, or in regression the error."""

    row: str
    truth: str | float
    predicted: str | float | None
    score: float | None
    shown: dict[str, str]


class Changes(Record, frozen=True):
    """Rows that this run gets right and the reference wrong, and the reverse. In regression: nearer and farther."""

    mended: int
    broken: int
    positives_mended: int | None = None
    positives_broken: int | None = None
