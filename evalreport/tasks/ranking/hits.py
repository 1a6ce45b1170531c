"""Where the relevant documents stand in each query's list. Every ranking metric follows from that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from evalreport.common.arrays import Array, code_type
from evalreport.common.lazy import lazy


@dataclass(frozen=True, eq=False)
class Hits:
    """The relevant documents, by query and then by rank, which counts from 1."""

    queries: Array
    ranks: Array
    gains: Array
    query_count: int

    @classmethod
    def among(cls, queries: Array, gains: Array, query_count: int) -> Self:
        """Of documents that are in order of query and rank."""
        rows = np.flatnonzero(gains)
        return cls(queries[rows], rows + 1 - np.searchsorted(queries, queries[rows]), gains[rows], query_count)

    def total(self, amounts: Array | float, depth: float) -> Array:
        """For each query, over its hits down to that rank."""
        return np.bincount(self.queries, amounts * (self.ranks <= depth), self.query_count).astype(float)

    def discounted_gain(self, depth: float) -> Array:
        return self.total(self.gains / np.log2(self.ranks + 1), depth)

    @lazy
    def so_far(self) -> Array:
        """1 for a query's first hit, 2 for its second, and so on."""
        return np.arange(1, len(self.queries) + 1) - np.searchsorted(self.queries, self.queries)


def in_order(queries: Array, scores: Array) -> Array:
    """The rows by query, and then by falling score. Tied rows come in any order."""
    is_new = queries[1:] != queries[:-1]
    is_sorted = (is_new | (scores[1:] <= scores[:-1])).all() and is_new.sum() < np.count_nonzero(np.bincount(queries))
    rows = np.arange(len(scores)) if is_sorted else np.argsort(-scores)
    # NumPy sorts small whole numbers by radix, which is several times quicker than sorting by both keys.
    return rows[np.argsort(queries[rows].astype(code_type(int(queries.max(initial=0)))), kind="stable")]


TieOrder = Literal["by_id", "worst", "best"]


class Lists:
    """One run's documents for each query, and the ideal order of all that were judged.

    `id_order` gives some rows' places when they are sorted by document id, if there are ids.
    """

    def __init__(
        self, queries: Array, scores: Array, gains: Array, ideal: Hits, id_order: Callable[[Array], Array] | None
    ) -> None:
        self.ideal, self.lengths = ideal, np.bincount(queries, minlength=ideal.query_count)
        order = in_order(queries, scores)
        self._queries, self._gains, scores = queries[order], gains[order], scores[order]
        starts = np.ones(len(order), bool)
        starts[1:] = (self._queries[1:] != self._queries[:-1]) | (scores[1:] != scores[:-1])
        ties = np.cumsum(starts) - 1
        matters = (np.bincount(ties) > 1) & (np.bincount(ties, self._gains) > 0)
        self._tied = np.flatnonzero(matters[ties])
        self._ties = ties[self._tied]
        self._id_order = id_order(order[self._tied]) if id_order and len(self._tied) else None
        self.is_all_tied = np.count_nonzero(self.lengths) == starts.sum() < len(order)

    @lazy
    def hits(self) -> Hits:
        return self.with_ties("by_id")

    def with_ties(self, order: TieOrder) -> Hits:
        """As in trec_eval, the greater id comes first. Without ids, no tie may flatter the run."""
        gains, tied = self._gains.copy(), self._gains[self._tied]
        by_id = tied if self._id_order is None else -self._id_order
        first_to_last = {"by_id": by_id, "worst": tied, "best": -tied}[order]
        gains[self._tied] = tied[np.lexsort((first_to_last, self._ties))]
        return Hits.among(self._queries, gains, self.ideal.query_count)

    @lazy
    def relevant(self) -> Array:
        """For each query, whether they are in its list or not."""
        return self.ideal.total(1.0, np.inf)
