"""Where a chart's values and ticks fall."""

import math
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from evalreport.render.blocks import Axis, Chart


class Frame:
    """The plotting area, in points from the figure's lower left corner."""

    def __init__(self, chart: Chart) -> None:
        self.x, self.y = chart.x or Axis(""), chart.y or Axis("")
        self.x_ticks, self.y_ticks = _ticks(chart.x, chart.size[0] // 70), _ticks(chart.y, 5)
        self.left = 26 + 7 * max(map(len, self.y_ticks.values())) if self.y_ticks else 10
        self.bottom, self.right, self.top = 42 if chart.x else 0, chart.size[0] - 12, chart.size[1] - 8

    def place(self, x: Any, y: Any) -> tuple[Any, Any]:
        across, up = _along(self.x, x), _along(self.y, y)
        return self.left + across * (self.right - self.left), self.bottom + up * (self.top - self.bottom)


def _along(axis: Axis, values: Any) -> Any:
    """From 0 at the axis's low end to 1 at its high one. On a logarithmic axis, zero lies at the low end."""
    if axis.is_log:
        return np.log(np.maximum(values, axis.low) / axis.low) / math.log(axis.high / axis.low)
    return (np.asarray(values, float) - axis.low) / (axis.high - axis.low)


def _ticks(axis: Axis | None, most: int) -> dict[float, str]:
    if axis is None:
        return {}
    if axis.is_log:
        powers = range(round(math.log10(axis.low)), round(math.log10(axis.high)) + 1)
        return {10.0**power: f"{10.0**power:.{max(-power, 0)}f}" for power in powers}
    values = np.asarray(MaxNLocator(most + 1, steps=[1, 2, 2.5, 5, 10]).tick_values(axis.low, axis.high))
    step = values[1] - values[0]
    values = values[(values >= axis.low - step / 1e6) & (values <= axis.high + step / 1e6)]
    size = max(abs(axis.low), abs(axis.high))
    unit, suffix = next(
        ((unit, suffix) for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")) if size >= 10 * unit), (1, "")
    )
    digits = max(math.ceil(math.log10(size / step)) + 2, 3)
    texts = [f"{value / unit:.{digits}g}{suffix}" if abs(value) > step / 1e6 else "0" for value in values]
    every = 2 if most <= 6 and max(map(len, texts), default=0) > 7 else 1
    return {float(value): text.replace("-", "−") for value, text in list(zip(values, texts, strict=True))[::every]}
