"""Student's t distribution. Importing `scipy.special` for these two functions would add a fifth to a small report.

With s² = ν·log(1 + t²/ν) the density is nearly Gaussian in s, so a short quadrature gives its tail to nine digits.
"""

import math
from statistics import NormalDist

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)
_REACH = 7.0  # the density is negligible this far beyond the start
_NORMAL_FROM = 1e6  # degrees of freedom past which `lgamma` loses more than the difference is worth


def normal_quantile(level: float) -> float:
    """The z that leaves `1 - level` in the two tails together."""
    return NormalDist().inv_cdf(0.5 + level / 2)


def t_p_value(t: float, freedom: float) -> float:
    """Two-sided."""
    freedom = min(freedom, _NORMAL_FROM)
    return min(_tails(math.sqrt(freedom * math.log1p(t * t / freedom)), freedom), 1.0) if t else 1.0


def t_quantile(level: float, freedom: float) -> float:
    """The t that leaves `1 - level` in the two tails together."""
    freedom = min(freedom, _NORMAL_FROM)
    s = normal_quantile(level) * (1 + 0.25 / freedom)
    for _ in range(8):  # Newton's method on the logarithm of the tails
        tails = _tails(s, freedom)
        step = math.log(tails / (1 - level)) * tails / float(_density(s, freedom))
        s += step
        if abs(step) < 1e-5:
            break
    return math.sqrt(freedom * math.expm1(s * s / freedom))


def _tails(s: float, freedom: float) -> float:
    return float((_density(s + _REACH / 2 * (_NODES + 1), freedom) * _WEIGHTS).sum()) * _REACH / 2


def _density(s: float | np.ndarray, freedom: float) -> np.ndarray:
    scale = 2 * math.exp(math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)) / (freedom * math.sqrt(math.pi))
    squared = s * s
    return np.asarray(scale * s * np.exp(squared / -2) / np.sqrt(-np.expm1(squared / -freedom)))
