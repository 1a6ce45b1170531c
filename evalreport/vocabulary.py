"""The few terms that every layer shares."""

from typing import Any, Literal, TypeVar

Task = Literal["binary", "multiclass", "regression"]
Direction = Literal["higher", "lower", "zero"]
FEATURED_RUNS = 6  # the most that share a plot, each in its own colour

Numbers = TypeVar("Numbers", bound=Any)  # one, or an array of them


def merit(value: Numbers, direction: Direction) -> Numbers:
    """A metric's value on a scale where more is better."""
    better: Numbers = value if direction == "higher" else -value if direction == "lower" else -abs(value)
    return better
