"""The two distributions behind every interval and p-value, each two-sided."""

from scipy import special


def normal_quantile(level: float) -> float:
    return float(special.ndtri(0.5 + level / 2))


def normal_level(quantile: float) -> float:
    return float(2 * special.ndtr(quantile) - 1)


def t_quantile(level: float, freedom: float) -> float:
    return float(special.stdtrit(freedom, 0.5 + level / 2))


def t_p_value(t: float, freedom: float) -> float:
    return float(2 * special.stdtr(freedom, -abs(t)))
