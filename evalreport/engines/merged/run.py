"""A run whose rows are never held at once. It has the summaries and methods of any run, and no arrays."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.engines.hashing import mixed
from evalreport.engines.merged.excerpts import Pick, add_excerpts
from evalreport.engines.merged.grid import Grid
from evalreport.engines.merged.questions import Address, Question, signature
from evalreport.engines.merged.ranking import MergedLevels, MergedOneAgainstRest, Ranked
from evalreport.engines.merged.rows import Rows
from evalreport.engines.merged.sample import ABSENT, MergedSample
from evalreport.engines.merged.summaries import MergedBins, MergedCells, MergedMeans, MergedQuantiles
from evalreport.engines.merged.sums import Sums
from evalreport.stats.means import Loss
from evalreport.stats.rows import Prediction, Sample
from evalreport.stats.run import Run

Kept = TypeVar("Kept")

_QUANTILE_LEVELS = 2**16  # a median's interval is read off these; at a billion rows it spans four


class Setting(Protocol):
    """What all the merged runs of a report share."""

    levels: int  # of each grid of scores
    part_levels: int  # the same, in a slice or a fold
    grids: dict[Hashable, Grid]

    def answer(self, address: Address, name: object, question: Callable[[], Question], is_ready: bool) -> Sums: ...

    def pilot_of(self, address: Address) -> Run: ...


class MergedRun(Run):
    sample: MergedSample
    setting: Setting
    address: Address
    scored_like: "MergedRun"  # itself, or the run whose scores it only cuts otherwise
    kept: dict[Hashable, Any]

    def __init__(
        self, setting: Setting, address: Address, sample: MergedSample, scored_like: Self | None = None
    ) -> None:
        like = setting.pilot_of(address._replace(part=None)).prediction
        per_row: dict[str, Any] = {name: ABSENT for name, values in vars(like).items() if np.ndim(values)}
        super().__init__(sample, replace(like, **per_row))
        vars(self).update(setting=setting, address=address, scored_like=scored_like or self, kept={})

    def ask(self, name: object, question: Callable[[], Question], after: Sums | None = None) -> Sums:
        """Questions of one name are the same. One that is made from an answer waits until that is no guess."""
        return self.setting.answer(self.address, name, question, is_ready=after is None or not after.is_guess)

    def _once(self, name: Hashable, make: Callable[[], Kept]) -> Kept:
        kept: Kept = self.kept[name] if name in self.kept else self.kept.setdefault(name, make())
        return kept

    def on(self, sample: Sample, rows: Any) -> Self:
        assert isinstance(sample, MergedSample)
        scored_like = None if self.scored_like is self else self.scored_like.on(sample, rows)
        address = self.address._replace(part=rows)
        return self._once(("part", rows), lambda: type(self)(self.setting, address, sample, scored_like))

    def _changed(self, change: Callable[[Any], Any]) -> Address:
        return self.address._replace(changes=(*self.address.changes, change))

    def predicting(self, predict: Callable[[Run], Prediction]) -> "MergedRun":
        address = self._changed(lambda rows: rows.predicting(predict))._replace(is_fitted=True)
        keeps_scores = self.has("scores") and self.setting.pilot_of(address).prediction.scores is self.sampled.scores
        return MergedRun(self.setting, address, self.sample, self.scored_like if keeps_scores else None)

    def where(self, is_chosen: Callable[[Run], Array]) -> "MergedRun":
        return self._with_own_sample(lambda rows: rows.where(is_chosen), self.sample.class_count)

    def against_rest(self, label: int) -> "MergedRun":
        return self._with_own_sample(lambda rows: rows.against_rest(label), class_count=2)

    def each_against_rest(self) -> Iterator[Run]:
        size = self.sample.class_count
        return (self if (size, label) == (2, 1) else self.against_rest(label) for label in range(size))

    def _with_own_sample(self, change: Callable[[Any], Any], class_count: int) -> "MergedRun":
        return MergedSample(self.sample, class_count, partial(MergedRun, self.setting, self._changed(change))).holder

    def total(self, of_rows: Callable[[Run], Array], combine: np.ufunc = np.add) -> Array:
        return np.asarray(self.ask(("total", of_rows), lambda: partial(_add_total, of_rows, combine))["total"])

    def total_beside(self, other: Run, of_rows: Callable[[Run, Run], Array]) -> Array | None:
        assert isinstance(other, MergedRun)
        totals = self.ask(("beside", other.address, of_rows), lambda: partial(_add_beside, other.address, of_rows))
        return None if "apart" in totals else np.asarray(totals["total"])

    def excerpt(self, pick: Callable[[Run], Array], names: Any) -> tuple[Run, Any]:
        return self._excerpts(pick, [])[0]

    def excerpt_beside(self, other: Run, pick: Pick, names: Sequence[Any]) -> list[tuple[Run, Any]]:
        assert isinstance(other, MergedRun)
        return self._excerpts(pick, [other.address])

    def _excerpts(self, pick: Pick, others: Sequence[Address]) -> list[tuple[Run, Any]]:
        totals = self.ask(("excerpts", pick, others), lambda: partial(add_excerpts, pick, others))
        return [] if "apart" in totals else [(each.run, each.names) for each in totals["excerpts"]]

    def predicts_like(self, other: Run) -> bool:
        return bool(np.array_equal(self.total(_hash_of_predictions), other.total(_hash_of_predictions)))

    @property
    def sampled(self) -> Run:
        return self.setting.pilot_of(self.address)

    def means(self) -> MergedMeans:
        return MergedMeans(self)

    def quantiles(self, values: Loss) -> MergedQuantiles:
        return self._once(("quantiles", values), lambda: MergedQuantiles(self, values))

    def support_of_label(self, label: int) -> float:
        if self.sample.is_plain:
            return float(self.confusion.counts.classes.predicted[label])
        return self.sample.support_where(self, label, lambda rows: rows.answers == label)

    def support_of_bins(self, start: int, end: int) -> float:
        if self.sample.is_plain:
            return float((self.bins.successes + self.bins.failures)[start:end].sum())
        return self.sample.support_where(self.scored_like, (start, end), lambda rows: rows.bins.holds(start, end))

    def level_totals(self, amount: Loss | None = None, by_fold: bool = False) -> Array:
        return self.threshold_levels.tally(amount, by_fold)

    @lazy
    def confusion(self) -> MergedCells:
        return MergedCells(self)

    @lazy
    def bins(self) -> MergedBins:
        return MergedBins(self) if self.scored_like is self else self.scored_like.bins

    @lazy
    def threshold_levels(self) -> MergedLevels:
        return self.levels(Ranked("scores"))

    @lazy
    def ranking_levels(self) -> MergedLevels:
        return self.levels(Ranked("scores" if self.prediction.ranked_by is None else "ranked_by"))

    @lazy
    def class_rankings(self) -> MergedOneAgainstRest:
        return MergedOneAgainstRest(self)

    def levels(self, ranked: Ranked) -> MergedLevels:
        return self.scored_like._once(ranked, lambda: MergedLevels(self.scored_like, ranked))

    def ranking_bounds(self) -> Iterator[tuple[bool, float]]:
        """For each ranking that was read: whether it is a part's, and how far from exact its metrics can be."""
        for each in self.kept.values():
            if isinstance(each, MergedLevels):
                yield self.address.part is not None, each.steps.bound()
            elif isinstance(each, MergedRun):
                yield from each.ranking_bounds()

    @property
    def _grid_size(self) -> int:
        return self.setting.part_levels if self.address.part else self.setting.levels

    def score_grid(self, ranked: Ranked) -> Grid:
        size = self._grid_size
        return self.grid(
            (ranked, size), lambda pilot: Grid.for_ranking(ranked.scores(pilot), ranked.is_positive(pilot), size)
        )

    def value_grid(self, values: Loss) -> Grid:
        size = min(self._grid_size, _QUANTILE_LEVELS)
        return self.grid((values, size), lambda pilot: Grid.at_quantiles(values(pilot), size))

    def grid(self, name: object, make: Callable[[Run], Grid]) -> Grid:
        """A part's own few sampled rows would place its levels badly, so those of all rows do."""
        whole, grids = self.address._replace(part=None), self.setting.grids
        if (key := signature([whole, name])) not in grids:
            grids.setdefault(key, make(self.setting.pilot_of(whole)))
        return grids[key]


def _add_total(of_rows: Callable[[Run], Array], combine: np.ufunc, rows: Rows, sums: Sums) -> None:
    sums.add("total", of_rows(rows), combine)


def _add_beside(other: Address, of_rows: Callable[[Run, Run], Array], rows: Rows, sums: Sums) -> None:
    if (theirs := rows.beside(other)) is None:
        sums.add("apart", True, max)
    else:
        sums.add("total", of_rows(rows, theirs))


def _hash_of_predictions(rows: Run) -> Array:
    assert isinstance(rows, Rows)
    hashes = rows.keys
    for per_row in filter(np.ndim, vars(rows.prediction).values()):
        for values in np.atleast_2d(per_row):
            hashes = mixed(hashes ^ (values.astype(float) + 0).view(np.uint64))
    return np.asarray(hashes.sum(keepdims=True))
