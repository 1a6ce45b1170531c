"""Calls that end in time. A socket's timeout does not bound a server that drips bytes, or that says to retry later."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from evalreport.errors import EvalReportError

Result = TypeVar("Result")

_SLOWEST_TRANSFER = 100_000  # bytes a second: a poor mobile connection
_SILENT_SHARE = 0.25  # of the time allowed; an ordinary answer comes long before

logger = logging.getLogger("evalreport")


def within(seconds: float, what: str, call: Callable[[], Result], late: Exception) -> Result:
    """Raises `late` once the time is up. A thread cannot be stopped, so the call is then left to itself."""
    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()
    if not wait([future], seconds * _SILENT_SHARE).done:
        logger.warning("Waiting for %s, for up to %.0f s more.", what, seconds * (1 - _SILENT_SHARE))
        if not wait([future], seconds * (1 - _SILENT_SHARE)).done:
            raise late
    return future.result()


@dataclass(frozen=True)
class Bounded:
    """MLflow's client or a repository, whose every method ends in time."""

    target: Any
    place: str
    size: int = 0  # of what is transferred, in bytes

    def __getattr__(self, method: str) -> Callable[..., Any]:
        # Time for one stalled request and its repeat.
        seconds = 2 * float(os.environ["MLFLOW_HTTP_REQUEST_TIMEOUT"]) + self.size / _SLOWEST_TRANSFER
        late = EvalReportError(
            f"{self.place} did not finish answering in {seconds:.0f} s. It may be overloaded, or asking clients to "
            "wait (429). Try again later, or raise MLFLOW_HTTP_REQUEST_TIMEOUT."
        )
        call = getattr(self.target, method)
        return lambda *given, **named: within(seconds, self.place, partial(call, *given, **named), late)
