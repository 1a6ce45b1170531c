"""NumPy's `.npy` files. Those that hold Python objects are pickles, which could run code, and are never read."""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from evalreport.errors import EvalReportError, NoPredictionsError
from evalreport.sources.memory import from_columns
from evalreport.sources.origin import Origin
from evalreport.sources.table import Table


def read_npy(name: str, path: Path) -> Table:
    """One column named `value`, of vectors if the array has two dimensions; or a structured array's fields."""
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, SyntaxError, TokenError, MemoryError) as error:
        if "allow_pickle" in str(error):
            raise NoPredictionsError(
                f"{name} holds pickled objects, which are never read. Save array.astype(str) or array.astype(float)."
            ) from None
        raise EvalReportError(f"{name} cannot be read: {error}. Save it again with numpy.save.") from None
    if array.ndim not in (1, 2):
        raise NoPredictionsError(f"{name} has the shape {array.shape}. Save one value or one vector for each row.")
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    columns = {field: array[field] for field in array.dtype.names or ()} or {"value": array}
    return from_columns(Origin(name), list(columns), list(columns.values()))
