"""Hashes of cells and row numbers, equal on every machine. They pick samples and buckets, and compare sets of rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.sources.numbers import from_numpy, to_numpy

_WORD = 8  # bytes


def mixed(numbers: Array) -> Array:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014): each bit of a whole number moves all 64."""
    bits = numbers.astype(np.uint64)
    bits += np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits


def number_bits(numbers: Array) -> Array:
    """In single precision, so that a measurement agrees with itself however it was saved."""
    return (numbers.astype(np.float32) + np.float32(0)).view(np.uint32) if numbers.dtype.kind == "f" else numbers


def cell_hashes(cells: pa.ChunkedArray, as_text: bool = False) -> Array:
    """`as_text` makes 7 equal "7", for a column that another table holds as text."""
    if pa.types.is_integer(cells.type) and not as_text:
        return mixed(to_numpy(cells, 0))
    if pa.types.is_floating(cells.type):  # whole numbers become such once a column has held a gap
        numbers = np.nan_to_num(to_numpy(cells).astype(float))
        is_whole = (np.floor(numbers) == numbers) & (np.abs(numbers) < 2**63)
        codes = np.where(is_whole, np.where(is_whole, numbers, 0).astype(np.int64), numbers.view(np.int64))
        return cell_hashes(pa.chunked_array([from_numpy(codes)]), as_text)
    return _text_hashes(pc.utf8_trim_whitespace(cells.cast(pa.large_string())).fill_null("").combine_chunks())


def _text_hashes(texts: pa.Array) -> Array:
    """Eight bytes of every text at a time."""
    _, offsets, content = texts.buffers()
    edges = np.frombuffer(offsets, np.int64)[texts.offset : texts.offset + len(texts) + 1]
    padded = np.concatenate([np.frombuffer(content or b"", np.uint8), np.zeros(_WORD, np.uint8)])
    word_at: Array = np.ndarray(len(padded) - _WORD + 1, "<u8", padded, strides=(1,))
    lengths = np.diff(edges)
    hashes = mixed(lengths)
    for done in range(0, int(lengths.max(initial=0)), _WORD):
        rows = slice(None) if lengths.min() > done else np.flatnonzero(lengths > done)
        beyond_end = (8 * (_WORD - np.minimum(lengths[rows] - done, _WORD))).astype(np.uint64)
        hashes[rows] = mixed(hashes[rows] ^ (word_at[edges[:-1][rows] + done] << beyond_end))
    return hashes
