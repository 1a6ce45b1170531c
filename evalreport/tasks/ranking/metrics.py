"""Each metric on every query, as trec_eval has it, and what a random order of the same documents can expect."""

import math
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.tasks.ranking.hits import Hits, Lists

DEFAULT_KEYS = ("ndcg@10", "map", "mrr", "precision@10", "recall@100")
_KEY = re.compile(
    r"\s*(?:(?P<name>ndcg|map|mrr|precision|recall)@(?P<depth>[1-9]\d{0,8})|(?P<whole>ndcg|map|mrr))(?![\w@])"
)


def _share(part: Array, whole: Array) -> Array:
    """A query with nothing relevant, or with no list, scores 0."""
    return np.asarray(np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0))


def _ndcg(hits: Hits, lists: Lists, depth: float) -> Array:
    return _share(hits.discounted_gain(depth), lists.ideal.discounted_gain(depth))


def _average_precision(hits: Hits, lists: Lists, depth: float) -> Array:
    return _share(hits.total(hits.so_far / hits.ranks, depth), lists.relevant)


def _reciprocal_rank(hits: Hits, lists: Lists, depth: float) -> Array:
    return hits.total((hits.so_far == 1) / hits.ranks, depth)


def _precision(hits: Hits, lists: Lists, depth: float) -> Array:
    return hits.total(1.0, depth) / depth


def _recall(hits: Hits, lists: Lists, depth: float) -> Array:
    return _share(hits.total(1.0, depth), lists.relevant)


def _over_ranks(lists: Lists, depth: float, of_rank: Callable[[Array], Array]) -> Array:
    """For each query, the sum over the ranks that its list fills, down to that depth."""
    sums = np.concatenate([[0], np.cumsum(of_rank(np.arange(1.0, lists.lengths.max() + 1)))])
    return np.asarray(sums[np.minimum(lists.lengths, depth).astype(int)])


def _density(lists: Lists) -> Array:
    """The chance that any one rank holds a relevant document."""
    return _share(lists.hits.total(1.0, math.inf), lists.lengths)


def _ndcg_by_chance(lists: Lists, depth: float) -> Array:
    mean_gain = _share(lists.hits.total(lists.hits.gains, math.inf), lists.lengths)
    discounts = _over_ranks(lists, depth, lambda rank: 1 / np.log2(rank + 1))
    return _share(mean_gain * discounts, lists.ideal.discounted_gain(depth))


def _average_precision_by_chance(lists: Lists, depth: float) -> Array:
    """A hit at rank i counts itself, and each of the i - 1 ranks above it with the density of the other hits."""
    of_others = _share(lists.hits.total(1.0, math.inf) - 1, lists.lengths - 1)
    itself, above = _over_ranks(lists, depth, np.reciprocal), _over_ranks(lists, depth, lambda rank: 1 - 1 / rank)
    return _share(_density(lists) * (itself + of_others * above), lists.relevant)


def _reciprocal_rank_by_chance(lists: Lists, depth: float) -> Array:
    def expected(length: int, hits: int) -> float:
        ranks = np.arange(1, min(length - hits + 1, depth) + 1) if hits else np.ones(0)
        is_hit = hits / (length - ranks + 1)  # given that no rank above it is
        none_above = np.cumprod(np.concatenate([[1], 1 - is_hit]))[:-1]
        return float((none_above * is_hit / ranks).sum())

    base = int(lists.lengths.max()) + 1
    kinds, of_query = np.unique(lists.lengths * base + lists.hits.total(1.0, math.inf).astype(int), return_inverse=True)
    return np.asarray(np.array([expected(*divmod(kind, base)) for kind in kinds.tolist()])[of_query])


def _precision_by_chance(lists: Lists, depth: float) -> Array:
    return np.asarray(_density(lists) * np.minimum(lists.lengths, depth) / depth)


def _recall_by_chance(lists: Lists, depth: float) -> Array:
    return _share(_density(lists) * np.minimum(lists.lengths, depth), lists.relevant)


class Formula(NamedTuple):
    title: str
    meaning: str  # with a place for "in the top 10"
    of_hits: Callable[[Hits, Lists, float], Array]
    by_chance: Callable[[Lists, float], Array]
    is_of_set: bool = False  # blind to the order within the top K


# fmt: off
FORMULAS = {
    "ndcg": Formula("nDCG", "The relevance {}, discounted by rank, as a share of the ideal order's.",
                    _ndcg, _ndcg_by_chance),
    "precision": Formula("Precision", "Precision: the share of the places {} that hold a relevant document.",
                         _precision, _precision_by_chance, is_of_set=True),
    "recall": Formula("Recall", "Recall: the share of the relevant documents that are {}.",
                      _recall, _recall_by_chance, is_of_set=True),
    "map": Formula("MAP", "The precision at each relevant document {}, averaged over all relevant ones.",
                   _average_precision, _average_precision_by_chance),
    "mrr": Formula("MRR", "One over the rank of the first relevant document {}.",
                   _reciprocal_rank, _reciprocal_rank_by_chance),
}
# fmt: on


class Measure(NamedTuple):
    """A formula at a depth, such as `ndcg@10`."""

    name: str
    depth: float

    @classmethod
    def named_in(cls, text: str) -> Self | None:
        """By a metric's key, or by a rule that starts with one."""
        if not (found := _KEY.match(text)):
            return None
        return cls(found["name"], int(found["depth"])) if found["name"] else cls(found["whole"], math.inf)

    @property
    def formula(self) -> Formula:
        return FORMULAS[self.name]

    @property
    def suffix(self) -> str:
        return "" if math.isinf(self.depth) else f"@{self.depth}"

    @property
    def key(self) -> str:
        return self.name + self.suffix

    @property
    def title(self) -> str:
        """P@10 and R@100, as they are usually written."""
        return (self.formula.title[0] if self.formula.is_of_set else self.formula.title) + self.suffix

    @property
    def meaning(self) -> str:
        return self.formula.meaning.format("in the list" if math.isinf(self.depth) else f"in the top {self.depth}")

    def of(self, lists: Lists, hits: Hits | None = None) -> Array:
        return self.formula.of_hits(hits or lists.hits, lists, self.depth)


def measures_for(texts: Iterable[str | None]) -> tuple[Measure, ...]:
    """The usual ones, and any that these keys and rules name."""
    keys = (*DEFAULT_KEYS, *(text.lower() for text in texts if text))  # so that `nDCG@5` is told of `ndcg@5`
    return tuple(dict.fromkeys(filter(None, map(Measure.named_in, keys))))
