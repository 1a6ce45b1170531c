"""What several test sets, a sweep or a history add to a report."""

from evalreport.results.values import Comparison, Record


class TestSet(Record, frozen=True):
    """One of several, judged apart. The comparisons are on the primary metric; `runs[].splits` has the values."""

    name: str
    ranking: list[str]
    rows: int
    headline: str
    comparisons: list[Comparison]
    leader_comparisons: list[Comparison]


class Parameter(Record, frozen=True):
    """One that differs between the runs. `p_value` is adjusted for the others, and null if the runs cannot tell."""

    name: str
    is_numeric: bool
    p_value: float | None
    mattered: bool


class Sweep(Record, frozen=True):
    """`contenders` are the leader and the runs that cannot be told from it."""

    parameters: list[Parameter]
    contenders: list[str]


class Fall(Record, frozen=True):
    """A metric that got worse beyond noise: from training to test rows, over time, or in the newest run."""

    metric: str
    before: float
    after: float


class History(Record, frozen=True):
    """`runs` are oldest first. `fall` is from the mean of the earlier ones to the newest."""

    runs: list[str]
    fall: Fall | None
