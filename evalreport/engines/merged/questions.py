"""What a merged summary asks of the rows, and how a question is known again when the analysis is repeated."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import NamedTuple

import numpy as np

from evalreport.engines.merged.rows import Rows
from evalreport.engines.merged.sums import Sums

Question = Callable[[Rows, Sums], None]  # adds one batch to the totals; it may be sent to another machine
Part = tuple[int, int]  # a slice or a fold: which column of categories, and which of its codes


class Address(NamedTuple):
    """Which rows a question is about."""

    run: int
    part: Part | None = None
    changes: tuple[Callable[[Rows], Rows], ...] = ()  # what makes another run from that one, such as a baseline
    is_fitted: bool = False  # a change rests on earlier answers, as a tuned threshold does


def signature(thing: object) -> Hashable:
    """Equal for things that were made alike. Two functions are alike if their code and all that it closes over is."""
    match thing:
        case FunctionType():
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            return thing.__code__, signature([cells, thing.__defaults__, thing.__kwdefaults__])
        case MethodType():
            return thing.__func__, signature(thing.__self__)
        case partial():
            return signature([thing.func, thing.args, thing.keywords])
        case np.ndarray():
            return thing.dtype, thing.shape, thing.tobytes()
        case Mapping():
            return signature(list(thing.items()))
        case list() | tuple():
            return tuple(map(signature, thing))
    return repr(thing) if isinstance(thing, float) else thing  # NaN is not equal to itself
