"""Charts, drawn on matplotlib's axes without pyplot and without touching its settings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import blended_transform_factory, offset_copy

from evalreport.common.formatting import one_line
from evalreport.render import scales
from evalreport.render.blocks import Axis, Chart, Guide, Label, Series
from evalreport.render.svg import CHARACTER_WIDTH, SvgRenderer, fitted

# Points around the plot. The left margin grows with the tick labels.
BOTTOM, TOP, RIGHT, LEAST_LEFT, AXIS_TITLE = 42, 10, 16, 10, 26
BESIDE = {"left": 6, "center": 0, "right": -6}
DENSITY_SHADES = 5  # as many as `figures.css` has


@dataclass(frozen=True)
class Drawing:
    """The inside of an `<svg>`, in layers: the frame, then each run by its index, then guides and text."""

    frame: str
    runs: dict[int, str]
    overlay: str


class Plotter:
    """Draws one chart after another on the same axes, since making axes and their ticks is most of the cost."""

    def __init__(self) -> None:
        # A figure of one point, so that positions in the figure are in points whatever the chart's size.
        self.figure = Figure((1 / 72, 1 / 72), dpi=72, frameon=False)
        self.axes: Any = self.figure.add_axes((0, 0, 1, 1), frameon=False, axisbelow=True)
        # Every choice that matplotlib would otherwise take from the caller's settings.
        sides: Any = {
            "top": False,
            "right": False,
            "labeltop": False,
            "labelright": False,
            "bottom": False,
            "left": False,
        }
        self.axes.tick_params(**sides, labelbottom=True, labelleft=True, length=0, pad=7, direction="out")
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_gid("axis")
            axis.grid(True, linestyle="-", linewidth=1)
            axis.set_label_coords(0, 0)  # saves measuring the ticks to place a label that we do not use
            axis.get_major_ticks(1)
        for artist in self.figure.findobj():
            artist.set_path_effects([])

    def draw(self, chart: Chart) -> Drawing:
        titles = self._frame(chart)
        artists = [
            *(artist for guide in chart.guides for artist in self._guide(guide)),
            *(line for series in chart.series for line in self._lines(series)),
            *map(self._label, chart.labels),
            *titles,
        ]
        renderer = SvgRenderer(*chart.size)
        for artist in artists:
            artist.set_figure(self.figure)
            artist.set_path_effects([])
        for artist in (self.axes.xaxis, self.axes.yaxis, *artists):
            artist.draw(renderer)
        layers = renderer.layers()
        runs = {run: layer for run, layer in layers.items() if run is not None}
        return Drawing(layers.get(None, ""), runs, renderer.overlay())

    def _frame(self, chart: Chart) -> list[Any]:
        """Sets the axes up for the chart, and returns their titles."""
        axes, (width, height) = self.axes, chart.size
        scales.set_up(axes, "y", chart.y or Axis("", 0, 1), _values(chart, "y"), height - BOTTOM - TOP, dated=False)
        axes.yaxis.set_visible(chart.y is not None)
        left = AXIS_TITLE + CHARACTER_WIDTH * _longest_label(axes.yaxis) if chart.y else LEAST_LEFT
        across, up = width - left - RIGHT, height - BOTTOM - TOP
        dated = any(scales.is_dated(series.x) for series in chart.series)
        scales.set_up(axes, "x", chart.x, _values(chart, "x"), across, dated)
        axes.set_position((left, BOTTOM, across, up))
        # Labels stand among the rows of a chart without heights, so no grid runs through them.
        axes.xaxis.grid(chart.y is not None)
        in_points: Any = {"transform": self.figure.transFigure, "horizontalalignment": "center"}
        titles = [
            Text(left + across / 2, 6, fitted(chart.x.label, width), **in_points),
            Text(12, BOTTOM + up / 2, fitted(chart.y.label if chart.y else "", height), rotation=90, **in_points),
        ]
        if chart.y is None:
            titles.append(_line([0, 1], [0, 0], "edge", axes.transAxes))
        return titles

    def _lines(self, series: Series) -> Iterator[Line2D]:
        axes, run = self.axes, f" {series.tag.index}" if series.tag else ""

        def line(x: Any, y: Any, kind: str) -> Any:
            inside = np.clip(x, *axes.get_xlim()), np.clip(y, *axes.get_ylim())
            return _line(*inside, kind + run, axes.transData, is_joined=kind in ("line", "guide", "bars", "whiskers"))

        x, y = scales.as_numbers(series.x), scales.as_numbers(series.y)
        if series.x_spans:
            yield line(*_bars(series.x_spans, y), "bars")
        if series.y_spans:
            ends, at = _bars(series.y_spans, x)
            yield line(at, ends, "whiskers")
        if series.mark == "density":
            shades = _shades(series)
            yield from (line(x[shades == shade], y[shades == shade], f"shade{shade}") for shade in np.unique(shades))
        else:
            yield line(x, y, series.mark)

    def _guide(self, guide: Guide) -> Iterator[Any]:
        axes = self.axes
        if guide.x is None:
            across = blended_transform_factory(axes.transAxes, axes.transData)
            yield _line([0, 1], [guide.y] * 2, "guide", across)
            y = axes.transAxes.inverted().transform(across.transform((1, guide.y or 0.0)))[1]
            yield self._label(Label(0.99, y + (0.03 if y < 0.9 else -0.07), guide.text, "right", in_frame=True))
        else:
            upward, (at,) = blended_transform_factory(axes.transData, axes.transAxes), scales.as_numbers([guide.x])
            yield _line([at] * 2, [0, 1], "guide", upward)
            x = axes.transAxes.inverted().transform(upward.transform((at, 0)))[0]
            is_left = x < 0.5
            beside = x + (0.012 if is_left else -0.012)
            yield self._label(Label(beside, 0.025, guide.text, "left" if is_left else "right", in_frame=True))

    def _label(self, label: Label) -> Text:
        (x,), transform = scales.as_numbers([label.x]), self.axes.transAxes if label.in_frame else self.axes.transData
        if not label.in_frame:  # beside its point, not on it
            transform = offset_copy(transform, self.figure, BESIDE[label.align], 0, "dots")
        gid = "strong" if label.strong else None
        return Text(x, label.y, one_line(label.text), horizontalalignment=label.align, transform=transform, gid=gid)


def _line(x: Any, y: Any, gid: str, transform: Any, is_joined: bool = True) -> Any:
    style: Any = {"linestyle": "-", "marker": "none"} if is_joined else {"linestyle": "none", "marker": ","}
    return Line2D(x, y, **style, linewidth=1, markersize=1, transform=transform, gid=gid)


def _values(chart: Chart, side: str) -> Any:
    """All that an axis must hold."""
    found = [getattr(series, side) for series in chart.series]
    found += [getattr(series, f"{side}_spans") for series in chart.series]
    found += [[at] for guide in chart.guides if (at := getattr(guide, side)) is not None]
    return np.concatenate([[], *(scales.as_numbers(values).ravel() for values in found)])


def _longest_label(axis: Any) -> int:
    """Of the ticks in view."""
    (low, high), places = axis.get_view_interval(), axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks(places)
    return max((len(label) for at, label in zip(places, labels, strict=True) if low <= at <= high), default=0)


def _bars(spans: Any, at: Any) -> tuple[Any, Any]:
    """Each span's two ends and then a gap, so that one line draws them all."""
    ends = [(*span, None) for span in spans]
    return np.array(ends, float).ravel(), np.repeat(at, 3)


def _shades(series: Series) -> Any:
    """From 0 for the thinnest cell upward, evenly in the logarithm, since density spans orders of magnitude."""
    if not series.shares:
        return np.ones(len(series.x), int)
    depth = np.log(np.divide(series.shares, min(series.shares)))
    return np.rint(depth / max(depth.max(), np.log(16)) * (DENSITY_SHADES - 1)).astype(int)
