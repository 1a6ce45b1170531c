"""What a task adds to a run's result: matrices, curves, calibration and the worst rows."""

from evalreport.results.values import Count, Record


class Confusion(Record, frozen=True):
    """`counts[true][predicted]`; of two labels the second is the positive. Where that would be too large it is empty,
    and `cells[true]` lists `[predicted, count]` for each cell that is not zero."""

    labels: list[str]
    counts: list[list[Count]]
    cells: list[list[list[Count]]] = []

    def row(self, truth: int) -> dict[int, Count]:
        """What the rows of one class were predicted to be."""
        if self.counts:
            return {predicted: count for predicted, count in enumerate(self.counts[truth]) if count}
        return {int(predicted): count for predicted, count in self.cells[truth]} if self.cells else {}

    def taken_for(self, truth: int) -> dict[int, Count]:
        """The wrong predictions alone, the commonest first."""
        wrong = ((predicted, count) for predicted, count in self.row(truth).items() if predicted != truth)
        return dict(sorted(wrong, key=lambda cell: -cell[1]))


class Mixup(Record, frozen=True):
    """`share` is of the true class's rows."""

    truth: str
    predicted: str
    count: Count
    share: float


class Curve(Record, frozen=True):
    """`at` holds each point's threshold, where it has one. In a density, each point is the mean of some rows that lie
    close together, `shares` holds their share of all rows, and `is_log` says that closeness went by ratios."""

    x: list[float]
    y: list[float]
    at: list[float] = []
    shares: list[float] = []
    is_log: bool = False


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
    truth: str | float | None
    predicted: str | float | None
    score: float | None
    shown: dict[str, str]


class Changes(Record, frozen=True):
    """Rows that this run gets right and the reference wrong, and the reverse. In regression: nearer and farther."""

    mended: int
    broken: int
    positives_mended: int | None = None
    positives_broken: int | None = None
