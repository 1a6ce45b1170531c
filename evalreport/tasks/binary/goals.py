"""What a threshold is chosen for."""

from dataclasses import dataclass
from typing import Literal

from evalreport.options import Options


@dataclass(frozen=True)
class Goal:
    name: Literal["f1", "fbeta", "cost", "min_precision", "min_recall"]
    metric: str
    floor: tuple[str, float] | None = None  # another metric, and the least that it must reach

    @property
    def compared(self) -> tuple[str, ...]:
        """F1 ignores true negatives, so even a sound model gains on it by flagging more. On MCC it does not."""
        return ("f1", "mcc") if self.name == "f1" else (self.metric,)


def goals_of(options: Options) -> list[Goal]:
    """Those that the user asked for come first."""
    goals = []
    if options.cost_fp is not None or options.cost_fn is not None:
        goals.append(Goal("cost", "cost"))
    if options.min_precision is not None:
        goals.append(Goal("min_precision", "recall", ("precision", options.min_precision)))
    if options.min_recall is not None:
        goals.append(Goal("min_recall", "precision", ("recall", options.min_recall)))
    return [*goals, Goal("f1", "f1") if options.beta is None else Goal("fbeta", "fbeta")]
