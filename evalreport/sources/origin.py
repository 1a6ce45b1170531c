"""Where a table came from."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Origin:
    """What a message needs to point into a source, and how its cells were written."""

    name: str
    place: Callable[[int], str] = lambda row: f"row {row + 1:,}"
    is_text: bool = False  # no cell has a type, so `NA` can stand for a missing value
    decimal_mark: str | None = None
