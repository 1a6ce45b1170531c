"""One logged model's output for a table. This runs the model's code, so only the worker's process imports it."""

import time
from contextlib import suppress
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd

from evalreport.errors import EvalReportError
from evalreport.sources.memory import to_arrow
from evalreport.tracking.inputs import Frames, model_input
from evalreport.tracking.worker import Output


def predict(folder: str, frames: Frames) -> Output:
    model = mlflow.pyfunc.load_model(folder, suppress_warnings=True)
    raw: Any = None
    with suppress(NotImplementedError):
        raw = model.get_raw_model()
    given, notes = model_input(model, raw, frames)

    started = time.perf_counter()
    scores = _scores(raw, given)
    if scores:  # its labels take a second pass, which serving it would not
        seconds = time.perf_counter() - started
        columns = {"y_pred": _plain(np.ravel(raw.predict(given))), **scores}
    else:
        columns = _named(_predict_function(model, raw)(given))
        seconds = time.perf_counter() - started
    rows = len(frames.typed)
    if lengths := {len(column) for column in columns.values()} - {rows}:
        raise EvalReportError(f"it gave {min(lengths):,} predictions for {rows:,} rows. It must give one for each")
    return Output({name: to_arrow(column) for name, column in columns.items()}, seconds / rows, notes)


def _predict_function(model: Any, raw: Any) -> Any:
    """An estimator's or booster's own, which takes categories and gaps that a signature cannot describe."""
    if hasattr(raw, "inplace_predict"):  # XGBoost's booster
        return raw.inplace_predict
    return raw.predict if hasattr(raw, "get_params") or hasattr(raw, "feature_name") else model.predict


def _scores(raw: Any, given: Any) -> dict[str, Any]:
    """A scikit-learn classifier's probability for each class, or else its margin for the second of two."""
    classes = getattr(raw, "classes_", None)
    if classes is None or np.ndim(classes[0]):
        return {}
    if hasattr(raw, "predict_proba"):
        columns = np.asarray(raw.predict_proba(given)).T
        return {f"proba_{label}": column for label, column in zip(classes, columns, strict=True)}
    if len(classes) == 2 and hasattr(raw, "decision_function"):
        return {f"score_{classes[1]}": raw.decision_function(given)}
    return {}


def _named(output: Any) -> dict[str, Any]:
    """Any model's output as columns. Several keep their own names, and are read as those of a file would be."""
    if isinstance(output, list) and output and isinstance(output[0], dict):
        output = pd.DataFrame(output)
    if isinstance(output, dict | pd.DataFrame):
        columns = {str(name): _plain(values) for name, values in output.items()}
        if len(columns) > 1:
            return columns
        (output,) = columns.values()
    values = _plain(output)
    if values.ndim not in (1, 2):
        raise EvalReportError(f"its output has the shape {values.shape}. It must give a value or a list for each row")
    return {"y_pred": values}


def _plain(values: Any) -> Any:
    array = np.asarray(values)
    return array.astype(object) if array.dtype.kind in "US" else array
