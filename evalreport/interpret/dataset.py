"""The checked input of a report."""

from collections.abc import Mapping
from dataclasses import dataclass

from evalreport.interpret.categories import Categories
from evalreport.interpret.classes import Classes
from evalreport.results import Source
from evalreport.rows import Array, Prediction, Sample
from evalreport.sources.column import Column
from evalreport.vocabulary import Task


@dataclass(frozen=True, eq=False)
class Cohort:
    """A set of test rows, with all that is known of them apart from any model."""

    sample: Sample
    slices: Mapping[str, Categories]
    folds: Categories | None
    ids: Column | None


@dataclass(frozen=True, eq=False)
class RunInput:
    name: str
    source: Source
    cohort: Cohort
    prediction: Prediction
    source_rows: Array | None  # where each row stands in its table, if not in order
    shown: Mapping[str, Column]  # among its worst errors
    notes: list[str]
    without_truth: int
    without_prediction: int
    # The message to stop with if the score, whose class is only a guess, turns out to rank backwards.
    refusal_if_backwards: str | None


@dataclass(frozen=True)
class Dataset:
    task: Task
    classes: Classes | None
    runs: list[RunInput]
    reference: RunInput
    candidate: RunInput | None
    train: Sample | None
    notes: list[str]
    skipped: list[str]
    sliceable: list[str]  # columns that --slice could take
