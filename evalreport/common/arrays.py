"""The array type, and quick ways to count and sort long arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

CHUNK = 50_000  # rows; so few that their temporaries stay in the processor's cache


def pick(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values.take(rows, axis=-1)


def code_type(count: int) -> np.dtype[Any]:
    """The smallest signed type that holds `count` codes."""
    return np.min_scalar_type(-count - 1)


def chunks(rows: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, rows, CHUNK))


def bincount(codes: Array, weights: Array | None, size: int) -> Array:
    """NumPy's, a chunk at a time: it first copies its codes to 64 bits, which costs more than counting them."""
    if len(codes) <= CHUNK or size > CHUNK // 10:
        return np.bincount(codes, weights, size)
    parts = (np.bincount(codes[rows], None if weights is None else weights[rows], size) for rows in chunks(len(codes)))
    return np.asarray(sum(parts))


def sorted_with_order(values: Array) -> tuple[Array, Array]:
    """The sorted numbers, and where each came from.

    Sorting is three times as fast as NumPy's argsort, so each number's place rides along in its last bits. The few
    numbers that differ only in those bits are put right afterwards.
    """
    place_bits = np.int64((1 << len(values).bit_length()) - 1)
    keys = values.astype(np.float64).view(np.int64)
    np.bitwise_xor(keys, np.iinfo(np.int64).max, out=keys, where=keys < 0)  # negative numbers count backwards
    keys &= ~place_bits
    keys |= np.arange(len(keys))
    keys.sort()
    order = np.bitwise_and(keys, place_bits, out=keys)
    ordered = values.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        too_early = ordered > np.minimum.accumulate(ordered[::-1])[::-1]
        misplaced = np.flatnonzero(too_early | (ordered < np.maximum.accumulate(ordered)))
        rightful = misplaced[np.argsort(ordered[misplaced])]
        order[misplaced], ordered[misplaced] = order[rightful], ordered[rightful]
    return ordered, order
