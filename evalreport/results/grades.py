"""What is known of rows that each have a score of their own: graded answers, and the queries of a ranking."""

from evalreport.results.details import Curve
from evalreport.results.values import Record


class Outcomes(Record, frozen=True):
    """The rows on which a run scores better than the reference, the same, and worse."""

    wins: int
    ties: int
    losses: int


class ChangedRow(Record, frozen=True):
    """One row's primary metric and its `--show` columns, in a run and in the reference."""

    row: str
    value: float
    reference_value: float
    shown: dict[str, str]
    reference_shown: dict[str, str]


class Grades(Record, frozen=True):
    """`unit` is what a row stands for, and `units` its plural. `spreads` (the share of rows at each score) and
    `outcomes` are by metric. `falls` and `rises` are the rows whose `metric` changed most against the reference."""

    unit: str
    units: str
    metric: str
    spreads: dict[str, Curve]
    outcomes: dict[str, Outcomes] = {}
    falls: list[ChangedRow] = []
    rises: list[ChangedRow] = []


class Ungraded(Record, frozen=True):
    """`rows` is how many this run has no grade for. They and those of the other runs are left out, and make up `share`
    of the weight. `means` holds, by metric, the least and the most that this run's mean could be on all of those."""

    rows: int
    share: float
    means: dict[str, list[float]]


class Retrieval(Record, frozen=True):
    """`by_depth` holds each metric against K. `tie_range` holds the primary metric with ties in the worst and in the
    best order. `is_joined` says that the judgements came from the runs' own rows."""

    by_depth: dict[str, Curve]
    tie_range: list[float]
    missing_queries: int
    queries_without_relevant: int
    is_joined: bool
