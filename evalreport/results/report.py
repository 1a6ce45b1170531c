"""A run's result, and the report that holds them all."""

from typing import Literal

from evalreport.results.decisions import Band, Capacity, Decision, FoundSlice, Gap
from evalreport.results.details import CalibrationBin, Changes, Confusion, Curve, Mistake, Mixup
from evalreport.results.experiments import Fall, History, Sweep, TestSet
from evalreport.results.grades import Grades, Retrieval, Ungraded
from evalreport.results.source import Source
from evalreport.results.thresholds import Thresholds
from evalreport.results.values import Comparison, Definition, Metrics, Part, Record, Spread

SCHEMA_VERSION = 1

Severity = Literal["critical", "warning", "note"]


class RunResult(Record, frozen=True):
    """`comparable` is false for a run on other rows than the reference's. `tail_share` is the part of the squared
    error that the worst 1% of rows carry. `has_fine_output` is true of scores and measurements, on which two models
    never agree by chance. With `seeds`, the metrics are their means, and the curves and matrices are of `shown_seed`.
    `examples` are by true class, `falls` by date column, and `gaps` by column and metric."""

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
    duplicate_rows: int = 0
    has_fine_output: bool = False
    splits: dict[str, Part] = {}
    overfit: Fall | None = None
    seeds: dict[str, Part] = {}
    shown_seed: str | None = None
    falls: dict[str, Fall] = {}
    gaps: dict[str, dict[str, Gap]] = {}
    capacity: Capacity | None = None
    bands: list[Band] = []
    examples: dict[str, list[Mistake]] = {}
    grades: Grades | None = None
    ungraded: Ungraded | None = None
    retrieval: Retrieval | None = None
    class_thresholds: dict[str, Thresholds] = {}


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
    """`needs_more_rows` is true of a rule that failed although the candidate is not shown to fall short."""

    rule: str
    passed: bool
    message: str
    needs_more_rows: bool = False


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
    unranked_comparisons: list[Comparison] = []
    dated: list[str] = []
    sweep: Sweep | None = None
    history: History | None = None
    found_slices: list[FoundSlice] = []

    def run(self, name: str) -> RunResult:
        return next(run for run in self.runs if run.name == name)

    def baseline(self, name: str) -> Baseline:
        return next(baseline for baseline in self.baselines if baseline.name == name)

    @property
    def leader(self) -> RunResult:
        return self.run(self.ranking[0])

    @property
    def unit(self) -> str:
        """What one case is called: a row, or a query."""
        return grades.unit if (grades := self.run(self.reference).grades) else "row"

    @property
    def units(self) -> str:
        return grades.units if (grades := self.run(self.reference).grades) else "rows"


class Results(Measurements, frozen=True):
    """A report. `ranking` lists the comparable runs that have the primary metric, best first; `unranked_comparisons`
    holds the others against the leader. `class_shares` and `class_rows` describe the reference's rows. `dated` names
    the slice columns that hold periods. With several `test_sets`, all else is of the first. `failed` says, of each
    model that could not be scored, why and what to do."""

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
    decision: Decision = Decision()
    test_sets: list[TestSet] = []
    failed: list[str] = []
    ranking_bound: float = 0.0  # how far a ranking metric can be from exact, if the rows were read in batches

    @property
    def passed(self) -> bool:
        return all(outcome.passed for outcome in self.rules)
