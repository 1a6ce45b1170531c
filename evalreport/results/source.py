"""Where a run came from."""

from evalreport.results.values import Record


class Source(Record, frozen=True):
    """`started` is an MLflow run's start, in milliseconds since 1970. `seconds_per_row` is the time that its model
    took to predict `--data`. A parameter that is not shown has a value such as "hidden 1", equal where it is equal.
    """

    location: str
    sha256: str | None = None
    run_id: str | None = None
    link: str | None = None
    parameters: dict[str, str] = {}
    logged_metrics: dict[str, float] = {}
    started: int | None = None
    seconds_per_row: float | None = None
