"""What to do, what it is worth, and whom it may treat worse."""

from typing import Literal

from evalreport.results.values import Count, Metrics, Record, Value


class Decision(Record, frozen=True):
    """`run` is the run to ship or keep, or the one that is undecided. `rows_needed` is the size of the whole test
    set that would settle an undecided comparison four times in five, if the gap seen is the true one."""

    action: Literal["ship", "keep", "undecided", "none"] = "none"
    run: str | None = None
    rows_needed: int | None = None


class Gap(Record, frozen=True):
    """Between the slices in which a metric is lowest and highest. `ratio` is the lowest value over the highest."""

    lowest: str
    highest: str
    gap: Value
    ratio: Value


class FoundSlice(Record, frozen=True):
    """Rows on which a run does badly. `overall` is its value on all rows. If it does badly only `against` the
    reference, `reference_value` is the reference's on these rows."""

    run: str
    where: dict[str, str]
    rows: int
    metric: str
    value: float
    overall: float
    low: float | None = None
    high: float | None = None
    against: str | None = None
    reference_value: float | None = None


class Decile(Record, frozen=True):
    """A tenth of the rows, highest scores first. `recall` is of this tenth and all before it."""

    positives: float
    lift: float
    recall: float


class Capacity(Record, frozen=True):
    """`threshold` flags as many rows as --top allows, or fewer where scores tie."""

    top: str
    threshold: float
    flagged: Count
    deciles: list[Decile]


class Band(Record, frozen=True):
    """The rows whose predictions lie from `low` to `high`."""

    low: float
    high: float
    rows: int
    metrics: Metrics
