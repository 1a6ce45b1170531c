"""A run's result, and the report that holds them all."""

from typing import Literal

from evalreport.results.details import CalibrationBin, Changes, Confusion, Curve, Mistake, Mixup
from evalreport.results.source import Source
from evalreport.results.thresholds import Thresholds
from evalreport.results.values import Comparison, Definition, Metrics, Part, Record, Spread

SCHEMA_VERSION = 1

Severity = Literal["critical", "warning", "note"]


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

    task: str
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
    read_as: str = ""

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.rules)
