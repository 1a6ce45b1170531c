"""Charts and confusion matrices, drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Rectangle

from evalreport.common.formatting import shortened
from evalreport.render.blocks import Chart, Matrix, Series, Tag
from evalreport.render.canvas import Canvas
from evalreport.render.frame import Frame

DASHES: Sequence[Sequence[float]] = ((), (7, 3), (10, 2.5, 2, 2.5), (3.5, 2.5), (14, 3), (6, 2.5, 2, 2.5, 2, 2.5))
TILTS = ((0, 0), (2.2, 0), (0, 2.2), (1.6, 1.6), (1.6, -1.6), (4.5, 0))  # tell the runs of a cloud apart without colour
RIGHT, WRONG = "#546886", "#d63040"
_WIDTHS = {"line": 1.8, "guide": 1.2, "bars": 1.6, "points": 8, "cloud": 3.6}


def _separated(values: Any, run: int) -> Any:
    """With a gap after every `run` values, so that one line can draw many strokes."""
    return np.column_stack([np.reshape(values, (-1, run)), np.full(len(values) // run, np.nan)]).ravel()


def _draw_series(canvas: Canvas, x: Any, y: Any, series: Series) -> None:
    tag, width = series.tag, _WIDTHS[series.mark]
    colour = "other" if tag is None or tag.colour is None else f"c{tag.colour}"
    if series.mark in ("points", "cloud"):  # a short stroke with round ends is the lightest marker there is
        across, up = TILTS[tag.colour or 0] if tag and series.mark == "cloud" else (0, 0)
        x, y = (_separated(np.add.outer(at, [-reach, reach]).ravel(), 2) for at, reach in ((x, across), (y, up)))
        canvas.line(x, y, colour, 1.6 if across or up else width, tag, alpha=0.7 if series.mark == "cloud" else None)
    elif series.mark == "bars":
        is_upright = x[0] == x[1]
        canvas.line(_separated(x, 2), _separated(y, 2), colour, 1.2 if is_upright else 3, tag, alpha=0.55)
    else:
        dashes = (1.5, 3) if series.mark == "guide" else DASHES[tag.colour or 0] if tag else ()
        canvas.line(x, y, colour, width, tag, linestyle=(0, [dash / width for dash in dashes]) if dashes else "-")


def _draw_frame(canvas: Canvas, frame: Frame) -> None:
    across, up = frame.place(list(frame.x_ticks), list(frame.y_ticks))
    if len(up):
        x = [*np.repeat(across, 2), *[frame.left, frame.right] * len(up)]
        y = [*[frame.bottom, frame.top] * len(across), *np.repeat(up, 2)]
    else:  # labels stand among the rows, so no grid runs through them
        x = [*np.repeat(across, 2), frame.left, frame.right]
        y = [*[frame.bottom, frame.bottom - 4] * len(across), frame.bottom, frame.bottom]
    canvas.line(_separated(x, 2), _separated(y, 2), "rule" if len(up) else "other", 1)
    for at, text in zip(across, frame.x_ticks.values(), strict=True):
        canvas.text(min(max(at, 3.5 * len(text)), canvas.width - 3.5 * len(text)), frame.bottom - 17, text)
    for at, text in zip(up, frame.y_ticks.values(), strict=True):
        canvas.text(frame.left - 7, at - 4, text, "right")
    canvas.text((frame.left + frame.right) / 2, 6, frame.x.label)
    if frame.y.label:
        canvas.text(12, (frame.bottom + frame.top) / 2, frame.y.label, rotation=90)


def _drawn(chart: Chart, headroom: float = 0) -> Canvas:
    canvas, frame = Canvas(chart.size[0], chart.size[1] + headroom), Frame(chart)
    _draw_frame(canvas, frame)
    for series in chart.series:
        if len(series.x):
            _draw_series(canvas, *frame.place(series.x, series.y), series)
    for label in chart.labels:
        x, y = frame.left + label.x * (frame.right - frame.left), frame.bottom + label.y * (frame.top - frame.bottom)
        canvas.text(
            x, y, label.text, label.align, "ink" if label.tag and label.align == "left" else "muted", tag=label.tag
        )
    return canvas


def inline_svg(chart: Chart) -> str:
    return _drawn(chart).inline()


def svg_file(chart: Chart, legend: Sequence[Tag]) -> str:
    """With the title and legend that the page would put around it."""
    width = chart.size[0]
    canvas = _drawn(chart, headroom=24 + 16 * ((len(legend) + 1) // 2))
    canvas.text(4, canvas.height - 12, shortened(chart.title, width // 7), "left", "ink")
    for place, tag in enumerate(legend):
        x, y = 6 + place % 2 * width / 2, canvas.height - 30 - 16 * (place // 2)
        is_cloud = any(series.mark == "cloud" for series in chart.series)
        _draw_series(canvas, [x + 4, x + 20], [y + 4, y + 4], Series((), (), tag, "cloud" if is_cloud else "line"))
        canvas.text(x + 28, y, shortened(tag.name, width // 17), "left")
    return canvas.file()


def heatmap_file(matrix: Matrix) -> str:
    rows, columns = len(matrix.rows), len(matrix.labels)
    width, height, left = (110, 50, 110) if rows == 2 else (46, 28, 110)
    canvas = Canvas(left + width * columns, 62 + height * rows)
    canvas.text(4, canvas.height - 12, f"{shortened(matrix.tag.name, 26)} {matrix.detail}", "left", "ink")
    canvas.text(left + width * columns / 2, canvas.height - 36, "Predicted")
    canvas.text(12, height * rows / 2, "Actual", rotation=90)
    for column, label in enumerate(matrix.labels):
        canvas.text(left + width * (column + 0.5), canvas.height - 54, shortened(label, width // 7))
    for place, (label, row) in enumerate(zip(matrix.labels, matrix.rows, strict=False)):
        y = height * (rows - 1 - place)
        canvas.text(left - 8, y + height / 2 - 4, shortened(label, 12), "right")
        for column, square in enumerate(row):
            if square.share or rows == 2:
                x, colour = left + width * column, RIGHT if square.is_right else WRONG
                alpha = 0.06 + 0.44 * square.share
                canvas.add(Rectangle((x + 1, y + 1), width - 2, height - 2, facecolor=colour, alpha=alpha))
                canvas.text(x + width / 2, y + height / 2 - 4, f"{square.mark} {square.text}".strip(), colour="ink")
    return canvas.file()
