"""The array type, and two helpers for it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def pick(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values.take(rows, axis=-1)


def code_type(count: int) -> np.dtype[Any]:
    """The smallest signed type that holds `count` codes."""
    return np.min_scalar_type(-count - 1)
