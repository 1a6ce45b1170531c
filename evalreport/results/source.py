"""Where a run came from."""

from evalreport.results.values import Record


class Source(Record, frozen=True):
    """`started` is an MLflow run's start, in milliseconds since 1970."""

    location: str
    sha256: str | None = None
    run_id: str | None = None
    link: str | None = None
    parameters: dict[str, str] = {}
    logged_metrics: dict[str, float] = {}
    started: int | None = None
