"""Comparative model reports from predictions: baselines, intervals, thresholds and a gate."""

from importlib import import_module
from typing import TYPE_CHECKING

from evalreport.errors import EvalReportError
from evalreport.options import OwnMetric
from evalreport.version import VERSION as __version__  # noqa: N811

if TYPE_CHECKING:
    from evalreport.api import Report, evaluate, load, log_predictions, predictions

__all__ = [
    "EvalReportError",
    "OwnMetric",
    "Report",
    "__version__",
    "evaluate",
    "load",
    "log_predictions",
    "predictions",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `evalreport --help` does not wait for NumPy.
    if name in __all__:
        return getattr(import_module("evalreport.api"), name)
    raise AttributeError(f"module 'evalreport' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
