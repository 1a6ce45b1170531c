"""How a finding is declared. Its code is its function's name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from evalreport.common.formatting import number
from evalreport.results.report import Measurements, RunResult, Severity
from evalreport.results.wording import in_sentence

Seen = Iterator[tuple[RunResult | None, str]]  # the run, if it concerns just one, and what was seen
Look = Callable[[Measurements], Seen]


class Check(NamedTuple):
    severity: Severity
    advice: str
    look: Look


class Checks(dict[str, Check]):
    def finding(self, severity: Severity, advice: str) -> Callable[[Look], None]:
        def register(look: Look) -> None:
            self[look.__name__] = Check(severity, advice, look)

        return register


def value_of(run: RunResult, key: str) -> float | None:
    return run.metrics[key].value if key in run.metrics else None


def stated(results: Measurements, key: str, *values: float | None) -> str:
    """As in "recall is 0.400", or with two values "recall is 0.400, against 0.800"."""
    definition = results.definitions[key]
    return f"{in_sentence(definition)} is {', against '.join(number(value, definition.unitless) for value in values)}"
