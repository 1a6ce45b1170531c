"""The interval methods. Each metric names one; docs/method.md says when each fits."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from evalreport.common.arrays import Array
from evalreport.common.direction import Direction
from evalreport.stats.jackknife import Summary, Uncertainty
from evalreport.stats.quantiles import Quantiles
from evalreport.stats.student import normal_quantile, t_quantile

Ends = tuple[float, float]


@dataclass(frozen=True)
class IntervalInput:
    """What the rows say about one metric."""

    value: float
    bounds: Ends
    direction: Direction
    spread: Uncertainty
    bias: float
    support: float  # how many equal, independent rows the value rests on
    unseen_loss: float  # what cases too rare to show in these rows could cost
    summary: Summary[Any]
    is_plain: bool  # no weights and no groups

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.bounds[1] - self.bounds[0])

    @property
    def is_degenerate(self) -> bool:
        """The rows' effects say nothing of the noise."""
        return self.spread.is_flat(1 if self.is_bounded else self.value) or self.value in self.bounds

    def reach(self, level: float) -> float:
        return t_quantile(level, self.spread.freedom) * math.sqrt(self.spread.variance)


@dataclass(frozen=True, kw_only=True)
class Jackknife:
    """Student's interval from the leave-one-out variance, on a scale that has no edges.

    `by_class` is for a metric that weighs each row within its class. A small class often shows none of its hard
    cases, so the worse end allows for them.
    """

    source: ClassVar[str] = "Miller (1974), The jackknife: a review, Biometrika 61, 1-15"
    corrects_bias: ClassVar[bool] = False
    by_class: bool = False

    def ends(self, evidence: IntervalInput, level: float) -> Ends | None:
        if evidence.is_degenerate and not evidence.is_bounded:
            return None
        low, high = _as_a_share(evidence, level) if evidence.is_degenerate else self._from_spread(evidence, level)
        if not self.by_class:
            return low, high
        worst = evidence.value + evidence.unseen_loss * (-1 if evidence.direction == "higher" else 1)
        return min(low, worst), max(high, worst)

    def worse_side_stretch(self, spread: Uncertainty) -> float:
        """How much further the truth may lie on the worse side than the variance says."""
        return 1.0

    def paired_freedom(self, spread: Uncertainty, support: float) -> float:
        """For a difference. Few, if few rows carry its variance: four rows that all favour one run prove little."""
        return spread.freedom

    def paired_factors(self, run: float, other: float) -> tuple[float, float] | None:
        """Factors on two runs' effects under which noise cancels that cannot change which of them leads."""
        return None

    def _from_spread(self, evidence: IntervalInput, level: float) -> Ends:
        return _around(evidence.value, evidence.reach(level), evidence.bounds)


class BiasCorrected(Jackknife):
    """For an average over many small classes, which is biased: the interval is centred on the corrected value."""

    source = "Quenouille (1956), Notes on bias in estimation, Biometrika 43, 353-360"
    corrects_bias = True

    def _from_spread(self, evidence: IntervalInput, level: float) -> Ends:
        (lowest, highest), corrected = evidence.bounds, evidence.value - evidence.bias
        centre = corrected if lowest < corrected < highest else evidence.value
        return _around(centre, evidence.reach(level), evidence.bounds)


@dataclass(frozen=True, kw_only=True)
class DeLong(Jackknife):
    """For an area under a curve. For ROC AUC, the jackknife's variance is DeLong's."""

    source = "DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under correlated ROC curves, Biometrics 44"
    by_class: bool = True

    def paired_freedom(self, spread: Uncertainty, support: float) -> float:
        """Every row of the rarer class moves the difference a little, even if a few move it most."""
        return max(support - 1, spread.freedom)


class Optimistic(DeLong):
    """For an area that reads too high with weak models and few positives: the low end is the corrected value's."""

    source = "Boyd, Eng and Page (2013), Area under the precision-recall curve, ECML PKDD, 451-466"

    def _from_spread(self, evidence: IntervalInput, level: float) -> Ends:
        low, high = super()._from_spread(evidence, level)
        lowest, corrected = evidence.bounds[0], evidence.value - evidence.bias
        if corrected < evidence.value:
            low = _around(corrected, evidence.reach(level), evidence.bounds)[0] if corrected > lowest else lowest
        return low, high


class HeavyTailed(Jackknife):
    """For a mean that large errors dominate. A sample usually holds too few of them, so the worse end is longer."""

    source = "Johnson (1978), Modified t tests and confidence intervals for asymmetrical populations, JASA 73, 536-544"

    def worse_side_stretch(self, spread: Uncertainty) -> float:
        """Cornish and Fisher's correction for skewness, which is at most √(2/freedom)."""
        return 1 + 1 / math.sqrt(spread.freedom)

    def _from_spread(self, evidence: IntervalInput, level: float) -> Ends:
        low, high = super()._from_spread(evidence, level)
        reach = evidence.reach(level) * self.worse_side_stretch(evidence.spread)
        wider = _around(evidence.value, reach, evidence.bounds)
        return (wider[0], high) if evidence.direction == "higher" else (low, wider[1])


class ShareOfVariance(HeavyTailed):
    """For one minus an error over the truth's variance. Two runs share that variance, so it cannot say which leads."""

    source = "Fieller (1954), Some problems in interval estimation, JRSS B 16, 175-185"

    def paired_factors(self, run: float, other: float) -> tuple[float, float] | None:
        """They make it a test of the two errors' ratio."""
        error, other_error = 1 - run, 1 - other
        if not error or not other_error:
            return None
        # Leaning to the larger error keeps false verdicts on few rows down to those of the paired t-test.
        mean = (error**2 + other_error**2) / (error + other_error)
        return mean / error, mean / other_error


@dataclass(frozen=True)
class Proportion(Jackknife):
    """For a share of rows, or a rising function of one. Weights and groups leave it to the jackknife."""

    source = "Agresti and Coull (1998), Approximate is better than exact, The American Statistician 52, 119-126"
    share: Callable[[Any], tuple[Array, Array]]  # its successes and trials, from the summary's view
    from_share: Callable[[float], float] = float

    def ends(self, evidence: IntervalInput, level: float) -> Ends | None:
        if not evidence.is_plain:
            return super().ends(evidence, level)
        successes, trials = map(float, self.share(evidence.summary.whole()))
        return self.of_counts(successes, trials, level)

    def of_counts(self, successes: float, trials: float, level: float) -> Ends:
        low, high = map(self.from_share, agresti_coull(successes, trials, level))
        return low, high


class OrderStatistics(Jackknife):
    """For a median, which deleting a row hardly moves: the interval is read off the sorted rows."""

    source = "Woodruff (1952), Confidence intervals for medians and other position measures, JASA 47, 635-646"

    def ends(self, evidence: IntervalInput, level: float) -> Ends:
        assert isinstance(evidence.summary, Quantiles)
        return evidence.summary.interval(level)


def _as_a_share(evidence: IntervalInput, level: float) -> Ends:
    lowest, highest = evidence.bounds
    low, high = wilson((evidence.value - lowest) / (highest - lowest), evidence.support, level)
    return lowest + low * (highest - lowest), lowest + high * (highest - lowest)


def wilson(share: float, trials: float, level: float) -> Ends:
    pull = normal_quantile(level) ** 2 / trials
    centre, reach = share + pull / 2, math.sqrt(pull * (share * (1 - share) + pull / 4))
    return max(min((centre - reach) / (1 + pull), share), 0.0), min(max((centre + reach) / (1 + pull), share), 1.0)


def agresti_coull(successes: float, trials: float, level: float) -> Ends:
    """Wilson's interval, a little wider near 0 and 1, where that one covers too seldom."""
    pull = normal_quantile(level) ** 2
    centre = (successes + pull / 2) / (trials + pull)
    reach = math.sqrt(pull * centre * (1 - centre) / (trials + pull))
    edge = (1 - level) / 2 / trials  # one success seen rules out a share below this, and one failure likewise
    return max(centre - reach, edge if successes else 0.0), min(centre + reach, 1 - edge if successes < trials else 1.0)


def _around(centre: float, reach: float, bounds: tuple[float, float]) -> tuple[float, float]:
    """Symmetric on a scale that has no edges: the logit between two bounds, the logarithm beside one."""
    lowest, highest = bounds
    below, above = centre - lowest, highest - centre
    if math.isinf(below) and math.isinf(above):
        return centre - reach, centre + reach
    factor = math.exp(min(reach * (1 / below + 1 / above), 30))
    if math.isinf(above):
        return lowest + below / factor, lowest + below * factor
    if math.isinf(below):
        return highest - above * factor, highest - above / factor
    span = highest - lowest
    return lowest + span * below / (below + above * factor), lowest + span * below / (below + above / factor)
