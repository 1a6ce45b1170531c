"""How one run's table is read, as plain data that can be shown, compared and sent to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from evalreport.schema.classes import Classes

# "single" is one class's score, and "confidence" the probability of whichever class was predicted.
Form = Literal["single", "confidence", "per_class"]
# "raw" scores rank the rows, and say no more.
Scale = Literal["probability", "percent", "logit", "raw"]


@dataclass(frozen=True)
class Scores:
    form: Form
    columns: tuple[str, ...]
    classes: tuple[str, ...] = ()  # whose score each column is, or each position of a column of vectors
    scale: Scale = "raw"
    cut: float | None = None  # labels come from cutting the positive class's score here


@dataclass(frozen=True)
class Schema:
    """A layout gives the columns their roles, and the task's reader then settles the rest.

    Reading by a settled schema makes no choice, so any subset of the rows is read like the whole table.
    """

    truth: str | None
    prediction: str | None = None
    scores: Scores | None = None
    others: tuple[str, ...] = ()  # columns with a role that only one task knows
    spellings: Mapping[str, str | None] = field(default_factory=dict)  # to a class's label; to None for rows to ignore
    task: str | None = None  # a layout that suits several tasks leaves it open
    classes: Classes | None = None
    layout: str = ""
    notes: tuple[str, ...] = field(default=(), compare=False)  # the reasons, for the report's Method section

    @property
    def outputs(self) -> list[str]:
        """The columns that hold what the model said."""
        return [*filter(None, [self.prediction]), *(self.scores.columns if self.scores else ()), *self.others]

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.truth]), *self.outputs]
