"""A finished report as frozen plain data, equal to its JSON. It holds thinned curves and no per-row arrays."""

from typing import Literal

import msgspec

from evalreport.vocabulary import Direction, Task

SCHEMA_VERSION = 1

Verdict = Literal["better", "worse", "inconclusive", "untested", "not_comparable"]
Severity = Literal["critical", "warning", "note"]
Count = int | float  # a sum of weights, where rows have them


class Record(msgspec.Struct, frozen=True):
    pass


class Value(Record, frozen=True):
    """`reason` says why the value, or else its interval, is null. A `rough` interval rests on fewer than 25 rows."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    rough: bool = False


Metrics = dict[str, Value]


class Definition(Record, frozen=True):
    """A metric. `shown` is false where no run has what it needs, or it only repeats another."""

    title: str
    meaning: str
    direction: Direction
    unitless: bool
    is_bounded: bool
    needs_threshold: bool
    main: bool
    shown: bool


class Comparison(Record, frozen=True):
    """`difference` is run minus reference. `p_value` is adjusted by Holm's method; the interval is not."""

    run: str
    reference: str
    metric: str
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    verdict: Verdict


class Part(Record, frozen=True):
    """A class, slice or fold. `weak` maps each metric on which a slice falls behind to the run's overall value.
    `impossible` lists metrics that rules ask for and that not even a perfect model would have there."""

    rows: int
    metrics: Metrics
    comparisons: list[Comparison] = []
    weak: dict[str, float] = {}
    impossible: list[str] = []
    positives: int | None = None


class Spread(Record, frozen=True):
    """Over the folds in which the metric is defined."""

    mean: float
    deviation: float | None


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


class Cut(Record, frozen=True):
    """What calling every score from `threshold` up positive gives."""

    threshold: float
    counts: list[list[Count]]
    metrics: dict[str, float | None]


class OperatingPoint(Record, frozen=True):
    """`tuned` is null where no threshold meets the goal. `cross_fitted` is what to expect on new rows."""

    goal: Literal["f1", "fbeta", "cost", "min_precision", "min_recall"]
    target: float | None
    tuned: Cut | None
    cross_fitted: Metrics
    against_current: list[Comparison]


class Thresholds(Record, frozen=True):
    """`current` is the index in `cuts` of the run's own labels, if a threshold gives them."""

    cuts: list[Cut]
    current: int | None
    points: list[OperatingPoint]

    @property
    def recommended(self) -> OperatingPoint:
        return self.points[0]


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


class Source(Record, frozen=True):
    location: str
    sha256: str | None = None
    run_id: str | None = None
    link: str | None = None
    parameters: dict[str, str] = {}
    logged_metrics: dict[str, float] = {}


class RunResult(Record, frozen=True):
    """`comparable` is false for a run on other rows than the reference's. `tail_share` is the part of the squared
    error that the worst 1% of rows carry."""

    name: str
    rows: int
    comparable: bool
    source: Source
    inferred: list[str]
    rows_without_truth: int
    rows_without_prediction: int
    metrics: Metrics
    score_kind: Literal["probability", "score"] | None = None
    threshold: float | None = None
    identical_to: str | None = None
    is_constant: bool = False
    confusion: Confusion | None = None
    classes: dict[str, Part] = {}
    mixups: list[Mixup] = []
    never_predicted: list[str] = []
    unknown_labels: list[str] = []
    slices: dict[str, dict[str, Part]] = {}
    folds: dict[str, Part] = {}
    fold_spread: dict[str, Spread] = {}
    curves: dict[str, Curve] = {}
    class_curves: dict[str, dict[str, Curve]] = {}
    thresholds: Thresholds | None = None
    calibration: list[CalibrationBin] = []
    mistakes: list[Mistake] = []
    changes: Changes | None = None
    tail_share: float | None = None


class Baseline(Record, frozen=True):
    name: str
    description: str
    metrics: Metrics


class Finding(Record, frozen=True):
    code: str
    severity: Severity
    run: str | None
    message: str
    advice: str


class RuleOutcome(Record, frozen=True):
    rule: str
    passed: bool
    message: str


class Conclusion(Record, frozen=True):
    """`names` holds the start and end of each run's name in the sentences, once those are joined by spaces."""

    headline: str
    sentences: list[str]
    names: list[list[int]] = []


class Measurements(Record, frozen=True, kw_only=True):
    """All that is known before anything is judged. Keyword-only fields come last, so a file opens with the verdict."""

    task: Task
    positive_label: str | None
    primary_metric: str
    reference: str
    candidate: str | None
    level: float
    ranking: list[str]
    class_shares: dict[str, float]
    class_rows: dict[str, int]
    runs: list[RunResult]
    baselines: list[Baseline]
    baselines_fitted_on: Literal["training labels", "evaluated truth"]
    comparisons: list[Comparison]
    baseline_comparisons: list[Comparison]
    leader_comparisons: list[Comparison]
    definitions: dict[str, Definition]

    def run(self, name: str) -> RunResult:
        return next(run for run in self.runs if run.name == name)

    def baseline(self, name: str) -> Baseline:
        return next(baseline for baseline in self.baselines if baseline.name == name)

    @property
    def is_binary(self) -> bool:
        return self.task == "binary"

    @property
    def leader(self) -> RunResult:
        return self.run(self.ranking[0])


class Results(Measurements, frozen=True):
    """A report. `ranking` lists the comparable runs, best first. `class_shares` and `class_rows` describe the
    reference's rows."""

    schema_version: int
    conclusion: Conclusion
    rules: list[RuleOutcome]
    findings: list[Finding]
    title: str | None
    note: str | None
    inferred: list[str]
    skipped: list[str]
    options: dict[str, str]
    created: str
    version: str

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.rules)


def find(comparisons: list[Comparison], run: str, metric: str) -> Comparison | None:
    return next((each for each in comparisons if each.run == run and each.metric == metric), None)
