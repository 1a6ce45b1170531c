"""The conditions, alone and in pairs, under which per-row losses are most surely above their mean."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evalreport.analysis.search.conditions import Conditions
from evalreport.common.arrays import Array
from evalreport.common.parallel import parallel_map, threads_for

_LEAST_Z = 3.0  # of thousands of conditions many reach this by luck; fewer would only weaken the confirmation
_PER_COLUMN, _PER_PAIR, _SHORTLIST = 5, 2, 120  # enough that one strong column cannot crowd the others out
_STEADYING_ROWS = 10  # rows' worth of variance added to each slice, so that a few bad rows do not look certain

Term = tuple[Conditions, int]  # a column, and one of its conditions


class Proposal(NamedTuple):
    terms: tuple[Term, ...]

    def searched_rows(self) -> Array:
        return np.asarray(np.all([column.holds[at][column.bin_of_searched] for column, at in self.terms], axis=0))

    def all_rows(self) -> Array:
        return np.asarray(np.all([column.holds[at][column.bin_of_all()] for column, at in self.terms], axis=0))

    def where(self) -> dict[str, str]:
        return {column.column: column.names[at] for column, at in self.terms}

    def price(self) -> float:
        """What the squared z of the luckiest of so many conditions comes to. A pair must earn its second condition."""
        return sum(2 * math.log(len(column.names)) for column, _ in self.terms) + 2 * (len(self.terms) - 1)


def propose(columns: Sequence[Conditions], losses: Array, most: int) -> list[Proposal]:
    """Each is judged on the rows that those before it left, so that none is a near-duplicate of another."""
    shortlist = _shortlist(columns, losses)
    masks, prices = [each.searched_rows() for each in shortlist], np.array([each.price() for each in shortlist])
    chosen: list[Proposal] = []
    left, offset = np.ones(len(losses), bool), losses.mean()
    while shortlist and len(chosen) < most and left.any():
        excess = np.where(left, losses - losses[left].mean() + offset, 0)
        squares = np.square(excess)
        sums = np.array([(excess.sum(where=mask), squares.sum(where=mask)) for mask in masks])
        z = _z(sums[:, 0], sums[:, 1], squares)
        best = int(np.argmax(z * np.abs(z) - prices))
        if not z[best] >= _LEAST_Z:
            break
        chosen.append(shortlist[best])
        left &= ~masks[best]
    return chosen


def _z(excess: Array, squares: Array, of_all_rows: Array) -> Array:
    total = of_all_rows.sum()
    variance = (squares * (1 - squares / total)).clip(0) + _STEADYING_ROWS * total / len(of_all_rows)
    return np.asarray(np.nan_to_num(excess / np.sqrt(variance)))


def _shortlist(columns: Sequence[Conditions], losses: Array) -> list[Proposal]:
    squares = np.square(losses)

    def best_of(some: tuple[Conditions, ...]) -> list[tuple[float, Proposal]]:
        shape = [column.holds.shape[1] for column in some]
        cell = some[0].bin_of_searched.astype(np.intp)
        for column, bins in zip(some[1:], shape[1:], strict=True):
            cell = cell * bins + column.bin_of_searched

        def by_condition(values: Array) -> Array:
            sums = some[0].holds @ np.bincount(cell, values, math.prod(shape)).reshape(shape)
            return np.asarray(sums if len(some) == 1 else sums @ some[1].holds.T)

        z = _z(by_condition(losses), by_condition(squares), squares)
        best = np.argsort(-z, axis=None, kind="stable")[: _PER_COLUMN if len(some) == 1 else _PER_PAIR]
        return [
            (float(z.flat[at]), Proposal(tuple(zip(some, map(int, np.unravel_index(at, z.shape)), strict=True))))
            for at in best
            if z.flat[at] >= _LEAST_Z
        ]

    subsets = [*combinations(columns, 1), *combinations(columns, 2)]
    found = [each for best in parallel_map(best_of, subsets, threads_for(len(losses)), "Searching") for each in best]
    found.sort(key=lambda each: each[1].price() - each[0] ** 2)
    return [proposal for _, proposal in found[:_SHORTLIST]]
