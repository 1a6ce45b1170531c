"""Checking and converting the value of one option. A `ValueError` says what was expected."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from evalreport.common.direction import Direction
from evalreport.errors import EvalReportError, quoted


@dataclass(frozen=True)
class OwnMetric:
    """A function of truth and prediction that joins the scorecard.

    It gets two NumPy arrays, and `sample_weight=` where rows have weights. With `uses="scores"` the second array holds
    the positive class's scores, beside a truth of 1 for that class and 0 for the other; or one column for each class.
    """

    name: str
    function: Callable[..., float]
    direction: Direction = "higher"
    uses: Literal["predictions", "scores"] = "predictions"

    def __post_init__(self) -> None:
        if not self.name.isidentifier():
            raise EvalReportError(f"An own metric's name is one word, such as 'net_profit', not {quoted(self.name)}.")
        if self.direction not in get_args(Direction) or self.uses not in ("predictions", "scores"):
            raise EvalReportError(
                f"Own metric {self.name}: direction is 'higher', 'lower' or 'zero'; uses is 'predictions' or 'scores'."
            )


def as_text(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("one name or value")
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def as_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value


def number_that(expected: str = "a number", holds: Callable[[float], bool] = math.isfinite) -> Callable[[Any], float]:
    def parse(value: Any) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError):
            raise ValueError(expected) from None
        if not holds(number):
            raise ValueError(expected)
        return number

    return parse


def as_count(value: object) -> int:
    return int(number_that("a whole number from 1", lambda number: number >= 1 and number.is_integer())(value))


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return str(value)

    return parse


def as_threshold(value: Any) -> tuple[str, float | Literal["tuned"]]:
    name, _, number = as_text(value).rpartition("=")
    return name, "tuned" if number == "tuned" else number_that("a number, 'tuned', or NAME=number")(number)


def as_cost(value: Any) -> float | str:
    """A number, or else the name of a column."""
    try:
        float(text := as_text(value))
    except ValueError:
        return as_text(value)
    return number_that("a number from 0 to 1e100, or a column", lambda number: 0 <= number <= 1e100)(text)


@dataclass(frozen=True)
class Top:
    """How many rows can be acted on: a share of them, or a number."""

    size: float
    is_share: bool

    def __str__(self) -> str:
        return f"{100 * self.size:g}%" if self.is_share else f"{self.size:,.0f}"


def as_top(value: Any) -> Top:
    expected, text = "a share such as 1%, or a number of rows", as_text(value).strip()
    if text.endswith("%"):
        return Top(number_that(expected, lambda number: 0 < number <= 100)(text[:-1]) / 100, is_share=True)
    size = number_that(expected, lambda number: 0 < number < 1 or (number >= 1 and number.is_integer()))(text)
    return Top(size, is_share=size < 1)


def as_class_names(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(label): str(name) for label, name in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return {str(position): str(name) for position, name in enumerate(value)}
    pairs = [re.split(r"(?<![<>])=", pair, maxsplit=1) for pair in str(value).split(",")]  # `<=50K` is a label
    if not all(len(pair) == 2 and all(map(str.strip, pair)) for pair in pairs):
        raise ValueError("pairs such as 0=healthy,1=cancer")
    return {label.strip(): name.strip() for label, name in pairs}


def as_own_metric(value: object) -> OwnMetric:
    if not isinstance(value, OwnMetric):
        raise ValueError("evalreport.OwnMetric(name, function, direction)")
    return value


as_share = number_that("a number above 0 and at most 1", lambda number: 0 < number <= 1)
as_beta = number_that("a number from 0.001 to 1,000", lambda number: 0.001 <= number <= 1000)
as_level = number_that("a number from 0.5 to 0.9999", lambda number: 0.5 <= number <= 0.9999)


def as_given(value: object) -> object:
    return value
