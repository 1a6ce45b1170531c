"""Which of matplotlib's scales, locators and formatters suit an axis and its values."""

import math
from datetime import UTC, datetime
from typing import Any

import numpy as np
from matplotlib import dates, ticker

from evalreport.common.formatting import short_names
from evalreport.render.blocks import Axis
from evalreport.render.svg import CHARACTER_WIDTH

MARGIN = 0.04  # keeps the outermost marks off the frame
TICK_ROOM = {"x": 62, "y": 40}  # points for each tick: a label of seven digits across, and some air upward
THOUSANDS_FROM = 10_000  # from here 50k reads better than 50,000
MOST_DECADES = 5  # a logarithmic axis that must reach zero turns linear this far below its largest value


def is_dated(values: Any) -> bool:
    return len(values) > 0 and isinstance(values[0], datetime)


def as_numbers(values: Any) -> Any:
    return np.asarray(dates.date2num(values) if is_dated(values) else values, float)  # type: ignore[no-untyped-call]


def set_up(axes: Any, side: str, axis: Axis, values: Any, length: float, dated: bool) -> None:
    """Gives the `x` or `y` side of matplotlib's axes its scale, limits and ticks."""
    own, set_scale = getattr(axes, f"{side}axis"), getattr(axes, f"set_{side}scale")
    least, most = -math.inf if axis.low is None else axis.low, math.inf if axis.high is None else axis.high
    values = values[np.isfinite(values)].clip(least, most)
    values = np.append(values, [end for end in (axis.low, axis.high) if end is not None])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    linear_below = 0.0
    if axis.is_log and low > 0:
        set_scale("log")
    elif axis.is_log and high > 0:
        usual = max(np.quantile(np.abs(values[values != 0]), 0.05), high / 10**MOST_DECADES)
        linear_below = 10.0 ** math.floor(math.log10(usual))
        set_scale("symlog", linthresh=linear_below)
    elif own.get_scale() != "linear":
        set_scale("linear")

    if axis.categories:
        low, high = -0.5, len(axis.categories) - 0.5
    else:
        wider = _with_margins(own.get_transform(), low, high, 1 if dated else 0)
        low, high = wider[0] if axis.low is None else low, wider[1] if axis.high is None else high
        low, high = (low, high) if low < high else wider
    getattr(axes, f"set_{side}lim")(low, high)

    most = max(int(length / TICK_ROOM[side]), 2)
    locator, formatter = _ticks(own.get_scale(), linear_below, low, high, most)
    if axis.categories:
        locator, formatter = _category_ticks(axis, side, length)
    elif dated:
        locator = dates.AutoDateLocator(UTC, minticks=2, maxticks=max(most + 1, 6))  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator, UTC, usetex=False)  # type: ignore[no-untyped-call]
    own.set(major_locator=locator, major_formatter=formatter, minor_locator=ticker.NullLocator())


def _with_margins(scale: Any, low: float, high: float, least: float) -> tuple[float, float]:
    start, end = scale.transform(np.array([low, high])).tolist()
    margin = (end - start) * MARGIN if end - start > 1e-12 * abs(end) else least or abs(end) / 10 or 0.5
    wider = scale.inverted().transform(np.array([start - margin, end + margin])).tolist()
    return wider[0], wider[1]


def _ticks(scale: str, linear_below: float, low: float, high: float, most: int) -> tuple[Any, Any]:
    size = max(abs(low), abs(high))
    is_narrow = high - low < size / 1000  # its labels need many digits, so few of them fit
    locator: Any = ticker.MaxNLocator(2 if is_narrow else most + 1, steps=[1, 2, 2.5, 5, 10])
    if scale == "symlog":
        locator = ticker.SymmetricalLogLocator(linthresh=linear_below, base=10)
        locator.set_params(numticks=most + 1)
    elif scale == "log" and (decades := math.log10(high / low)) >= 1:
        fits = [steps for steps in ((1, 2, 5), (1, 3)) if len(steps) * decades <= most + 1]
        locator = ticker.LogLocator(subs=fits[0] if fits else (1,), numticks=most + 2)

    has_no_fractions = scale == "linear" or max(low, linear_below) >= 1  # which would read "10m"
    if THOUSANDS_FROM <= size < 1e15 and has_no_fractions and not is_narrow:
        return locator, ticker.EngFormatter(sep="", usetex=False, useMathText=False)
    return locator, ticker.StrMethodFormatter("{x:,.15g}" if is_narrow else "{x:,.7g}")


def _category_ticks(axis: Axis, side: str, length: float) -> tuple[Any, Any]:
    """Across, long names are shortened to their share of the width, and of many only some are named."""
    count = len(axis.categories)
    room = max(int(length / count / CHARACTER_WIDTH) - 1, 10) if side == "x" else 18
    short = short_names(axis.categories, room)
    needed = CHARACTER_WIDTH * (max(map(len, short.values())) + 1) if side == "x" else 15
    every = math.ceil(needed * count / length)
    places = range((count - 1) % every, count, every)  # the last is named, since it is often the newest
    return ticker.FixedLocator(places), ticker.FixedFormatter([short[axis.categories[place]] for place in places])
