"""What a model is fed: the columns that it names, with the types that it was trained on, and never the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evalreport.errors import EvalReportError, listing, nearest, quoted
from evalreport.tracking.features import Features

_DTYPES = {"double": "float64", "float": "float32", "long": "int64", "integer": "int32", "boolean": "bool"}


@dataclass(frozen=True)
class Frames:
    """The features as pandas would have read them, and as they were written where that is text."""

    features: Features
    typed: pd.DataFrame

    @classmethod
    def of(cls, features: Features) -> "Frames":
        typed = features.typed.to_pandas()
        # pandas reads an empty cell as NaN, and imputers do not take None for it.
        return cls(features, typed.where(typed.notna(), np.nan) if features.written.num_columns else typed)

    def column(self, name: str, kind: str) -> "pd.Series[Any]":
        """As the type that the signature gives it, where no value changes. MLflow refuses even 3 for 3.0."""
        values = self.typed[name]
        if kind == "string" and values.dtype.kind in "iufb" and name in self.features.written.column_names:
            return self.features.written[name].to_pandas()  # type: ignore[no-any-return]  # 007 is not 7
        if kind == "datetime" and values.dtype.kind != "M":
            return pd.to_datetime(values)
        dtype = _DTYPES.get(kind)
        if dtype and values.dtype.kind in "iufb" and (dtype.startswith("float") or values.notna().all()):
            cast = values.astype(np.dtype(dtype))
            return cast if dtype.startswith("float") or (cast == values).all() else values
        return values


def model_input(model: Any, raw: Any, frames: Frames) -> tuple[Any, list[str]]:
    """What to feed a pyfunc `model` or the `raw` one inside it, and a note if its columns had to be inferred."""
    given, notes = _columns(model, raw, frames)
    if isinstance(given, pd.DataFrame):
        given = given.astype(dict.fromkeys(_categorical(raw, given), "category"))
    return given, notes


def _columns(model: Any, raw: Any, frames: Frames) -> tuple[Any, list[str]]:
    schema = model.metadata.get_input_schema()
    if schema and schema.has_input_names():
        wanted = [each for each in schema.inputs if getattr(each, "required", True) or each.name in frames.typed]
        _require([str(each.name) for each in wanted], frames)
        columns = {each.name: frames.column(str(each.name), getattr(each.type, "name", "")) for each in wanted}
        if schema.is_tensor_spec():
            return {each.name: _tensor(columns[each.name].to_frame(), each) for each in wanted}, []
        return pd.DataFrame(columns), []
    if names := _remembered_names(raw, frames):
        _require(names, frames)
        return frames.typed[names].copy(), []

    tensor = schema.inputs[0] if schema and schema.is_tensor_spec() else None
    names = _by_position(_width(schema, raw), frames)
    note = f"The model does not name its inputs, so it was given these columns in order: {listing(names, 50)}."
    given = frames.typed[names].copy()
    return (_tensor(given, tensor) if tensor else given), [note]


def _tensor(frame: pd.DataFrame, spec: Any) -> Any:
    values = frame.to_numpy()
    if values.shape[1] == 1 and isinstance(values[0, 0], np.ndarray):  # one list in each row
        values = np.stack(list(values[:, 0]))
    return values.astype(spec.type, copy=False).reshape(len(frame), *spec.shape[1:])


def _remembered_names(raw: Any, frames: Frames) -> list[str]:
    """The columns that a model without a signature was fitted on."""
    names = getattr(raw, "feature_names_in_", None)
    if names is None:
        names = raw.feature_name() if hasattr(raw, "feature_name") else getattr(raw, "feature_names", None)
    if names is None or all(name == f"Column_{at}" for at, name in enumerate(names)):  # LightGBM's for an array
        return []
    spaced = {name.replace(" ", "_"): name for name in frames.typed.columns}  # LightGBM keeps no spaces
    return [name if name in frames.typed else spaced.get(name, name) for name in map(str, names)]


def _require(names: Sequence[str], frames: Frames) -> None:
    truth = frames.features.truth
    if truth in names:
        raise EvalReportError(
            f"it takes the truth, {quoted(truth)}, as an input. Train and log it without that column, or check --truth"
        )
    if lacking := [name for name in names if name not in frames.typed]:
        hint = nearest(lacking[0], set(frames.typed.columns) - set(names))
        raise EvalReportError(f"--data lacks its inputs {listing(lacking)}.{hint} Add those columns")


def _width(schema: Any, raw: Any) -> int | None:
    if schema and not schema.is_tensor_spec():
        return len(schema.inputs)
    if schema:
        shape = schema.inputs[0].shape[1:]
        return None if -1 in shape else int(np.prod(shape))
    if hasattr(raw, "n_features_in_"):
        return int(raw.n_features_in_)
    count = getattr(raw, "num_features", None) or getattr(raw, "num_feature", None)  # XGBoost's and LightGBM's
    return int(count()) if callable(count) else None


def _by_position(width: int | None, frames: Frames) -> list[str]:
    """All columns without a role; or those that are not sliced either; or the numbers among either."""
    free = [name for name in frames.typed.columns if name not in frames.features.never_inputs]
    choices = [free, [name for name in free if name not in frames.features.perhaps_inputs]]
    choices += [[name for name in names if frames.typed[name].dtype.kind in "iufb"] for names in choices]
    for names in choices:
        holds_lists = len(names) == 1 and isinstance(frames.typed[names[0]].iloc[0], np.ndarray)
        if width in (None, len(names)) or holds_lists:
            return names
    raise EvalReportError(
        f"it takes {width:,} unnamed inputs, and --data has {len(free):,} columns without a role. Keep only its "
        "inputs there, in order, and name the others with options such as --id and --slice"
    )


def _categorical(raw: Any, given: pd.DataFrame) -> list[str]:
    """The columns that a booster maps to the categories of its training. Older XGBoost trusts their codes instead."""
    library = type(raw).__module__.partition(".")[0]
    if library == "lightgbm":
        return _categorical_in_lightgbm(getattr(raw, "booster_", raw), given)
    booster = raw.get_booster() if hasattr(raw, "get_booster") else raw
    if library != "xgboost" or "c" not in (booster.feature_types or ()):
        return []
    if not hasattr(booster, "get_categories") or booster.get_categories().empty():
        raise EvalReportError("it does not record its categories. Train it with XGBoost 3.1 or later")
    return [name for name, kind in zip(given.columns, booster.feature_types, strict=True) if kind == "c"]


def _categorical_in_lightgbm(booster: Any, given: pd.DataFrame) -> list[str]:
    """It keeps the categories of pandas, but not whose they were. Codes that were only declared so stay numbers."""
    texts = [name for name in given.columns if given[name].dtype.kind == "O"]
    declared = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or ()
    with_codes = [name for place, name in enumerate(given.columns) if name in texts or place in declared]
    return with_codes if len(with_codes) == len(booster.pandas_categorical or ()) else texts
