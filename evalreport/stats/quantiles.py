"""Quantiles, and the median's uncertainty, for which deleting rows does not work."""

from collections.abc import Iterator

import numpy as np

from evalreport.common.arrays import Array
from evalreport.common.lazy import lazy
from evalreport.stats.jackknife import Summary
from evalreport.stats.rows import Ordered, Sample
from evalreport.stats.student import t_quantile


class Quantiles(Summary[Array]):
    """Woodruff's method: find the interval for the share of rows below the median, and read it off the sorted rows."""

    def __init__(self, sample: Sample, values: Array) -> None:
        self.sample, self.values = sample, values
        self._ordered = Ordered(values, sample.weights)

    def at(self, share: float) -> float:
        return self._ordered.at(share)

    def whole(self) -> Array:
        return np.asarray(self.at(0.5))

    def left_out(self) -> Iterator[Array]:
        """Each row's pull on the share below the median, times the slope of the quantiles there."""
        low, high = self.interval(0.95)
        yield self.whole() - self._pull() * ((high - low) / (2 * self._reach(0.95)))

    def interval(self, level: float) -> tuple[float, float]:
        reach = self._reach(level)
        return self.at(0.5 - reach), self.at(0.5 + reach)

    def _pull(self) -> Array:
        return self.sample.weighted(np.sign(self.values - self.whole())) / (2 * self.sample.weight)

    @lazy
    def _share_error(self) -> float:
        variance = self.influence(self._pull(), self.sample).spread().variance
        # Rows tied at the median pull neither way, yet the share is no surer for them.
        return float(np.sqrt(max(variance, 0.25 / len(self.sample))))

    def _reach(self, level: float) -> float:
        support = self.sample.support
        return t_quantile(level, max(support - 1, 2)) * self._share_error + 0.25 / support
