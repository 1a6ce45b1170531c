"""A run's rows and the judgements of relevance, checked and matched by query and document."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.errors import quoted
from evalreport.schema import ids
from evalreport.sources.column import Column
from evalreport.sources.numbers import from_numpy, to_numpy
from evalreport.tasks.ranking.hits import Hits, Lists, in_order

HASHED_AT_ONCE = 10_000  # ids, of whole queries; a hash table that fits the cache is four times as quick


@dataclass(frozen=True, eq=False)
class Rows:
    """Pairs of a query and a document, each with a number: its score, or its relevance."""

    queries: Column
    documents: Column | None
    numbers: Array

    def equals(self, other: Self) -> bool:
        pairs = ((self.queries, other.queries), (self.documents, other.documents))
        has_same_ids = all(
            mine and theirs and ids.cells_of(mine).equals(ids.cells_of(theirs)) for mine, theirs in pairs
        )
        return has_same_ids and np.array_equal(self.numbers, other.numbers, equal_nan=True)


def texts_of(columns: Sequence[Column]) -> pa.Array:
    """Their ids, end to end."""
    return pa.concat_arrays([chunk for column in columns for chunk in ids.as_typed(ids.cells_of(column)).chunks])


def text_order(column: Column, rows: Array) -> Array:
    """Each of these rows' place among them, byte by byte: as in trec_eval, 9 comes after 10."""
    return to_numpy(pc.rank(texts_of([column.take(rows)]))).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Matched:
    """The judgements may come from several tables. If any lacks document ids, the run's own rows are among them."""

    run: Rows
    judgements: Sequence[Rows]

    @lazy
    def _queries(self) -> tuple[Array, Array]:
        """Of the run's rows, and of all judgements. The judged queries have the first codes, with no gaps."""
        *judged, listed = ids.joint_codes([*(each.queries for each in self.judgements), self.run.queries])
        return listed, np.concatenate(judged)

    @property
    def listed_queries(self) -> Array:
        return self._queries[0]

    @property
    def judged_queries(self) -> Array:
        return self._queries[1]

    @lazy
    def query_count(self) -> int:
        return int(self.judged_queries.max()) + 1

    @lazy
    def lists(self) -> Lists:
        if documents := self.run.documents:
            _refuse_repeats(documents, self.listed_queries)
        if documents and all(each.documents for each in self.judgements):
            relevance = np.concatenate([each.numbers for each in self.judgements]).clip(0)
            gains, distinct = self._gains(documents, relevance)
            ideal = self._best_order(self.judged_queries[distinct], relevance[distinct])
        else:
            own = next(each for each in self.judgements if each.queries is self.run.queries)
            gains, ideal = np.nan_to_num(own.numbers.clip(0)), self._ideal_without_ids()
        rows = np.flatnonzero(self.listed_queries < self.query_count)
        id_order = None if documents is None else lambda tied: text_order(documents, rows[tied])
        return Lists(self.listed_queries[rows], self.run.numbers[rows], gains[rows], ideal, id_order)

    def _best_order(self, queries: Array, relevance: Array) -> Hits:
        relevant = np.flatnonzero(relevance > 0)
        best_first = relevant[in_order(queries[relevant], relevance[relevant])]
        return Hits.among(queries[best_first], relevance[best_first], self.query_count)

    def _ideal_without_ids(self) -> Hits:
        """At each rank, the most that any table's best order has there: so many relevant documents surely exist."""
        ends = np.cumsum([len(each.numbers) for each in self.judgements])
        by_table = zip(np.split(self.judged_queries, ends[:-1]), self.judgements, strict=True)
        orders = [self._best_order(queries, each.numbers) for queries, each in by_table]
        places = np.concatenate([order.queries * ends[-1] + order.ranks - 1 for order in orders])
        distinct, place_of_hit = np.unique(places, return_inverse=True)
        gains = np.zeros(len(distinct))
        np.maximum.at(gains, place_of_hit, np.concatenate([order.gains for order in orders]))
        return Hits.among(distinct // ends[-1], gains, self.query_count)

    def _gains(self, documents: Column, relevance: Array) -> tuple[Array, Array]:
        """Of the run's rows; and one judgement of each pair. A document that was not judged is not relevant."""
        listed_ids = texts_of([documents])
        judged = pc.dictionary_encode(texts_of([each.documents for each in self.judgements if each.documents]))
        size = np.int64(len(judged.dictionary))
        pairs = self.judged_queries * size + to_numpy(judged.indices)

        known = np.flatnonzero(~np.isnan(relevance))
        known = known[np.argsort(pairs[known], kind="stable")]
        is_again = np.diff(pairs[known], prepend=-1) == 0
        if (differs := is_again & (np.diff(relevance[known], prepend=0) != 0)).any():
            raise self._two_judgements(known[differs.argmax() - 1], known[differs.argmax()])
        distinct = known[~is_again]
        relevant = distinct[relevance[distinct] > 0]
        gains = np.zeros(len(listed_ids))
        if len(relevant):
            codes = to_numpy(pc.index_in(listed_ids, judged.dictionary), -1)
            rows = np.flatnonzero(codes >= 0)
            listed_pairs = self.listed_queries[rows] * size + codes[rows]
            found = relevant[np.searchsorted(pairs[relevant], listed_pairs).clip(max=len(relevant) - 1)]
            gains[rows] = np.where(pairs[found] == listed_pairs, relevance[found], 0.0)
        return gains, distinct

    def _two_judgements(self, first: int, second: int) -> Exception:
        def located(place: int) -> tuple[Column, int]:
            for each in self.judgements:
                if each.documents and place < len(each.numbers):
                    return each.documents, place
                place -= len(each.numbers)
            raise AssertionError(place)

        (earlier, earlier_row), (later, row) = located(first), located(second)
        return later.refuse(
            row,
            f"has another relevance for the same query than in {earlier.place(earlier_row)}. Keep one judgement. If "
            f"{quoted(later.name)} does not name the documents, name the column that does with --id, or use --id none",
        )


def _refuse_repeats(documents: Column, queries: Array) -> None:
    texts, order = texts_of([documents]), np.argsort(queries, kind="stable")
    ordered = queries[order]
    for rows in np.split(order, np.unique(np.searchsorted(ordered, ordered[::HASHED_AT_ONCE]))[1:]):
        codes = to_numpy(pc.dictionary_encode(texts.take(from_numpy(rows))).indices)
        pairs = queries[rows] * np.int64(len(rows)) + codes
        if not np.diff(np.sort(pairs)).all():
            raise documents.refuse(
                np.delete(rows, np.unique(pairs, return_index=True)[1])[0],
                "is listed twice for one query. If the table holds several models or seeds, name their column with "
                "--run-column or --seed; otherwise keep one of the rows",
            )
