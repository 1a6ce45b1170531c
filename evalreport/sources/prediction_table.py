"""A model's output as one table, with column names that say what they hold."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evalreport.errors import EvalReportError

if TYPE_CHECKING:
    import pandas as pd


def predictions(
    y_true: Any, y_pred: Any = None, y_score: Any = None, *, classes: Any = None, **columns: Any
) -> "pd.DataFrame":
    """Truth, prediction and scores as a DataFrame; further keywords become columns, such as ids or slices.

    `classes` names the columns of a two-dimensional `y_score`, as `model.classes_` does. A one-dimensional score
    belongs to the second class, as in scikit-learn. Rows are matched by position, never by a pandas index.

    For sets of labels, `y_true` and `y_pred` are lists of lists, or matrices of 0 and 1 whose columns `classes` names.
    """
    import pandas as pd

    if y_pred is None and y_score is None:
        raise EvalReportError("predictions() needs y_pred, y_score or both.")
    if _is_matrix(y_true):
        table = _label_columns(y_true, y_pred, y_score, classes)
    else:
        table = {"y_true": y_true, **({} if y_pred is None else {"y_pred": y_pred})}
        table |= {} if y_score is None else _named_scores(y_true, y_score, classes)
    if clashing := table.keys() & columns.keys():
        raise EvalReportError(f"predictions(): the column {min(clashing)} is given twice.")
    table = {name: _flat(name, values) for name, values in (table | columns).items()}
    lengths = {name: len(values) for name, values in table.items() if isinstance(values, list) or np.ndim(values)}
    if len(set(lengths.values())) != 1:
        raise EvalReportError(f"predictions() needs columns of one length, not {lengths}.")
    return pd.DataFrame(table)


def _named_scores(y_true: Any, y_score: Any, classes: Any) -> dict[str, Any]:
    if classes is None and not hasattr(y_score, "columns") and np.shape(y_score)[1:] > (1,):
        _refuse_unnamed_classes(y_true, np.shape(y_score)[1])
    return _score_columns(np.asarray(y_score), getattr(y_score, "columns", None) if classes is None else classes)


def _dense(values: Any) -> Any:
    return values.toarray() if hasattr(values, "toarray") else np.asarray(values)


def _is_matrix(values: Any) -> bool:
    """Of 0 and 1, with a column for each label."""
    if _are_sets(values) and len(set(map(len, values))) > 1:
        return False
    matrix = _dense(values)
    return bool(matrix.ndim == 2 and matrix.shape[1] > 1 and ((matrix == 0) | (matrix == 1)).all())


def _are_sets(values: Any) -> bool:
    return isinstance(values, list | tuple) and all(isinstance(each, list | tuple | set | frozenset) for each in values)


def _are_fractions(rows: Any) -> bool:
    return any(isinstance(each, float) for row in rows for each in row)


def _label_columns(y_true: Any, y_pred: Any, y_score: Any, classes: Any) -> dict[str, Any]:
    truth = _dense(y_true)
    labels = list(getattr(y_true, "columns", range(truth.shape[1])) if classes is None else classes)

    def columns_of(name: str, values: Any) -> Any:
        is_named = hasattr(values, "columns") and set(values.columns) == set(labels)
        matrix = _dense(values[labels] if is_named else values)
        if matrix.shape == (len(labels), len(truth), 2):  # predict_proba of a model with several outputs
            matrix = matrix[:, :, 1].T
        if matrix.shape != (len(truth), len(labels)):
            raise EvalReportError(
                f"predictions(): {name} has the shape {matrix.shape}, but there are {len(truth):,} rows and "
                f"{len(labels):,} labels."
            )
        return matrix

    sides = {"true": columns_of("y_true", y_true)} | ({} if y_pred is None else {"pred": columns_of("y_pred", y_pred)})
    table = {
        f"{side}_{label}": column
        for side, matrix in sides.items()
        for label, column in zip(labels, matrix.T, strict=True)
    }
    return table if y_score is None else table | _score_columns(columns_of("y_score", y_score), labels)


def _refuse_unnamed_classes(y_true: Any, count: int) -> None:
    """Now, while the model is still at hand."""
    labels = set().union(*y_true) if _are_sets(y_true) else set(np.ravel(y_true).tolist())
    if not labels <= {*range(count), None}:
        raise EvalReportError("predictions(): name the columns of y_score, as in classes=model.classes_.")


def _flat(name: str, values: Any) -> Any:
    if hasattr(values, "array"):  # a pandas Series, whose index must not reorder it
        return values.array
    if name in ("y_true", "y_pred") and _are_sets(values) and not _are_fractions(values):
        return [sorted(each) if isinstance(each, set | frozenset) else list(each) for each in values]
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim > 1 and array.size != len(array):
        raise EvalReportError(
            f"predictions(): {name} has the shape {array.shape}; it needs one value for each row. Scores go in y_score."
        )
    flat = array.reshape(len(array)) if array.ndim else array.item()
    return flat.tolist() if array.ndim and array.dtype == object else flat


def _score_columns(scores: Any, classes: Any) -> dict[str, Any]:
    prefix = "proba" if not (np.abs(scores - 0.5) > 0.5).any() else "score"
    if scores.ndim == 1 or scores.shape[1:] == (1,):
        if classes is not None and len(classes) > 2:
            raise EvalReportError(f"predictions(): y_score has one column, but there are {len(classes)} classes.")
        return {"y_score" if classes is None else f"{prefix}_{list(classes)[-1]}": scores}
    labels = range(scores.shape[1]) if classes is None else classes
    if scores.ndim != 2 or len(labels) != scores.shape[1]:
        raise EvalReportError(
            f"predictions(): y_score has the shape {scores.shape}, but there are {len(labels)} classes."
        )
    return {f"{prefix}_{label}": column for label, column in zip(labels, scores.T, strict=True)}
