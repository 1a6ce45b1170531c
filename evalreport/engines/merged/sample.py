"""The test rows, known only by their totals in each bucket."""

import math
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.engines.merged.rows import BUCKETS, Rows
from evalreport.engines.merged.sums import Sums
from evalreport.stats.jackknife import Influence
from evalreport.stats.rows import Sample, leverage
from evalreport.stats.run import Run, truth_of

if TYPE_CHECKING:
    from evalreport.engines.merged.run import MergedRun


COUNTED_GROUPS = 2**17  # their hashes take 1 MB, and estimate any larger number to 0.3%


class _Absent:
    """Stands for an array with a value for each row, so that code which still reads one fails aloud."""

    def _fail(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("A merged run holds no rows. Read its summaries, or use Run.total.")

    __array__ = __len__ = __getitem__ = __eq__ = __ne__ = _fail


ABSENT: Any = _Absent()


class MergedSample(Sample):
    """`holder` is a run on these rows, whose table is read for them."""

    holder: "MergedRun"
    _parts: dict[Hashable, Self]

    def __init__(self, like: Sample, class_count: int, holder: Callable[[Self], "MergedRun"]) -> None:
        weights, groups = (None if each is None else ABSENT for each in (like.weights, like.groups))
        super().__init__(ABSENT, class_count, weights, groups, dict.fromkeys(like.amounts, ABSENT))
        vars(self).update(_parts={}, holder=holder(self))

    def take(self, rows: Any) -> Self:
        """`rows` is a part's address, as `MergedCategories.rows` gives it."""
        if rows not in self._parts:
            self._parts.setdefault(rows, type(self)(self, self.class_count, lambda part: self.holder.on(part, rows)))
        return self._parts[rows]

    @lazy
    def _totals(self) -> Sums:
        return self.holder.ask("sample", lambda: partial(_count, self.groups is not None))

    def _by_bucket_and_class(self, name: Hashable) -> Array:
        totals = self._totals
        return np.asarray(totals[name] if name in totals else np.zeros(BUCKETS * self._width)).reshape(BUCKETS, -1)

    @property
    def _width(self) -> int:
        return max(self.class_count, 1)

    @lazy
    def buckets(self) -> Array:
        """Those that hold rows. They are the units of every run on this sample."""
        return np.flatnonzero(self._by_bucket_and_class("rows").any(axis=1))

    @lazy
    def bucket_class_weights(self) -> Array:
        return self._by_bucket_and_class("rows" if self.weights is None else "weights")[self.buckets]

    @lazy
    def bucket_weights(self) -> Array:
        return np.asarray(self.bucket_class_weights.sum(axis=1))

    def __len__(self) -> int:
        return int(self.class_rows.sum())

    @lazy
    def class_rows(self) -> Array:
        return np.asarray(self._by_bucket_and_class("rows").sum(axis=0), np.int64)

    @lazy
    def class_weights(self) -> Array:
        return np.asarray(self.bucket_class_weights.sum(axis=0))

    @lazy
    def weight(self) -> float:
        return len(self) if self.weights is None else float(self.bucket_weights.sum())

    @lazy
    def units(self) -> int:
        """Past some groups it is estimated from how densely their hashes lie, and rounded to say so."""
        if self.groups is None:
            return len(self)
        smallest = self.holder.ask("groups", lambda: _list_groups)["smallest"]
        if len(smallest) < COUNTED_GROUPS:
            return len(smallest)
        return int(float(f"{(COUNTED_GROUPS - 1) * 2.0**64 / float(smallest[-1]):.3g}"))

    @lazy
    def class_support(self) -> Array:
        if self.is_plain:
            return self.class_weights
        if self.groups is None:
            return _support(self.class_weights, self._totals["squares"])
        return _support(self.class_weights, np.square(self._by_bucket_and_class("signed")).sum(axis=0), self.class_rows)

    @lazy
    def support(self) -> float:
        if self.groups is None:
            return float(len(self) if self.is_plain else _support(self.weight, self._totals["squares"].sum()))
        return float(_support(self.weight, np.square(self._by_bucket_and_class("signed").sum(axis=1)).sum(), len(self)))

    def support_where(self, run: "MergedRun", name: Hashable, is_chosen: Callable[[Run], Array]) -> float:
        totals = run.ask(("support", name), lambda: partial(_count_chosen, is_chosen, self.groups is not None))
        rows, weight, squares = totals["moments"]
        return float(_support(weight, squares if self.groups is None else np.square(totals["signed"]).sum(), rows))

    def leverage_of(self, label: int) -> Array:
        """By bucket, for the rows outside and inside a class: how much more each moves a metric with its group."""
        if self.groups is None:
            return np.ones((len(self.buckets), 2))
        inside = self.bucket_class_weights[:, label]
        together = np.stack([self.bucket_weights - inside, inside], axis=1)
        return leverage(together, self.weight / len(self), together.sum(axis=0))

    def influence(self, effects: Array) -> Influence:
        """From the value minus the value without each bucket."""
        mean = float(effects.mean())
        support = math.inf if self.groups is None else self.support
        return Influence(effects - mean, None, -mean * (len(effects) - 1), support)

    @lazy
    def by_class(self) -> Sample:
        """One weighted row for each class in each bucket, with its rows' mean amounts. The buckets are its groups."""
        buckets, labels = np.nonzero(self.bucket_class_weights)
        weights = self.bucket_class_weights[buckets, labels]
        sums = {name: self._by_bucket_and_class(("amount", name))[self.buckets] for name in self.amounts}
        amounts = {name: each[buckets, labels] / weights for name, each in sums.items()}
        return Sample(labels, self.class_count, weights, buckets, amounts)

    @lazy
    def mean_truth(self) -> float:
        return float(self.holder.means().whole()(truth_of))

    @lazy
    def median_truth(self) -> float:
        return float(self.holder.quantiles(truth_of).whole())


def _support(weight: Array | float, squares: Array, most: Array | float = np.inf) -> Array:
    """Kish's effective size. Signs that cancel in a bucket could make it more than the rows."""
    return np.asarray(np.minimum(np.square(weight) / np.where(squares > 0, squares, 1), most))


def _count(is_grouped: bool, rows: Rows, sums: Sums) -> None:
    sample, width = rows.sample, max(rows.sample.class_count, 1)
    labels = sample.truth if sample.class_count else np.zeros(len(sample), np.intp)
    cells = rows.buckets * width + labels
    sums.tally("rows", cells, BUCKETS * width)
    if sample.weights is not None:
        sums.tally("weights", cells, BUCKETS * width, sample.weights)
        sums.tally("squares", labels, width, sample.weights**2)
    for name, amounts in sample.amounts.items():
        sums.tally(("amount", name), cells, BUCKETS * width, sample.weighted(amounts))
    if is_grouped:
        sums.tally("signed", cells, BUCKETS * width, sample.weighted(rows.signs))


def _list_groups(rows: Rows, sums: Sums) -> None:
    is_full = "smallest" in sums and len(sums["smallest"]) == COUNTED_GROUPS
    sums.add("smallest", _smallest(rows.units[rows.units < sums["smallest"][-1]] if is_full else rows.units), _smallest)


def _smallest(*hashes: Array) -> Array:
    ordered = np.sort(np.concatenate(hashes))
    is_new = np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]
    return np.asarray(ordered[is_new][:COUNTED_GROUPS])


def _count_chosen(is_chosen: Callable[[Run], Array], is_grouped: bool, rows: Rows, sums: Sums) -> None:
    chosen = np.flatnonzero(is_chosen(rows))
    weights = np.ones(len(chosen)) if rows.sample.weights is None else rows.sample.weights[chosen]
    sums.add("moments", np.array([len(chosen), weights.sum(), np.square(weights).sum()]))
    if is_grouped:
        sums.tally("signed", rows.buckets[chosen], BUCKETS, weights * rows.signs[chosen])
