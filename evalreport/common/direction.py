"""Which way a metric is better."""

from typing import Any, Literal, TypeVar

Direction = Literal["higher", "lower", "zero"]

Numbers = TypeVar("Numbers", bound=Any)  # one, or an array of them


def merit(value: Numbers, direction: Direction) -> Numbers:
    """A metric's value on a scale where more is better."""
    better: Numbers = value if direction == "higher" else -value if direction == "lower" else -abs(value)
    return better
