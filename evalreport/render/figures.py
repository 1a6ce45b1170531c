"""Charts drawn by matplotlib, as SVG whose text stays text.

Lines and text go straight onto a `Figure`. An `Axes` costs five times as much, mostly for ticks and layout that these
fixed frames do not need.
"""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from evalreport.formatting import printable, shortened
from evalreport.render.blocks import Axis, Chart, Matrix, Series, Tag

# On the page each of these becomes the CSS variable of its name. The runs' follow Okabe and Ito's safe set.
PALETTE = {
    "ink": "#1c2330", "muted": "#5b6575", "rule": "#e3e7ed", "paper": "#fffffe", "other": "#8792a3",
    "c0": "#0072b2", "c1": "#d55e00", "c2": "#009e73", "c3": "#b05a93", "c4": "#b98300", "c5": "#6b5442",
}  # fmt: skip
DASHES: Sequence[Sequence[float]] = ((), (7, 3), (10, 2.5, 2, 2.5), (3.5, 2.5), (14, 3), (6, 2.5, 2, 2.5, 2, 2.5))
TILTS = ((0, 0), (2.2, 0), (0, 2.2), (1.6, 1.6), (1.6, -1.6), (4.5, 0))  # tell the runs of a cloud apart without colour
RIGHT, WRONG = "#546886", "#d63040"
FONT_SIZE = 12
_VARIABLES = {colour: f"var(--{name})" for name, colour in PALETTE.items()}
_SETTINGS = {"svg.fonttype": "none", "path.simplify": False, "text.parse_math": False, "font.size": FONT_SIZE}
_DEFAULTED = ("font.", "text.", "lines.", "patch.", "path.", "figure.", "svg.")
_WIDTHS = {"line": 1.8, "guide": 1.2, "bars": 1.6, "points": 8, "cloud": 3.6}


@contextmanager
def drawing() -> Iterator[None]:
    """The caller's matplotlib settings neither change our figures nor are changed by them."""
    defaults: Any = {key: value for key, value in dict.items(mpl.rcParamsDefault) if key.startswith(_DEFAULTED)}
    with mpl.rc_context(defaults | _SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser picks the font
        yield


class Frame:
    """The plotting area, in points from the figure's lower left corner."""

    def __init__(self, chart: Chart) -> None:
        self.x, self.y = chart.x or Axis(""), chart.y or Axis("")
        self.x_ticks, self.y_ticks = _ticks(chart.x, chart.size[0] // 70), _ticks(chart.y, 5)
        self.left = 26 + 7 * max(map(len, self.y_ticks.values())) if self.y_ticks else 10
        self.bottom, self.right, self.top = 42 if chart.x else 0, chart.size[0] - 12, chart.size[1] - 8

    def place(self, x: Any, y: Any) -> tuple[Any, Any]:
        across = (np.asarray(x, float) - self.x.low) / (self.x.high - self.x.low)
        up = (np.asarray(y, float) - self.y.low) / (self.y.high - self.y.low)
        return self.left + across * (self.right - self.left), self.bottom + up * (self.top - self.bottom)


def _ticks(axis: Axis | None, most: int) -> dict[float, str]:
    if axis is None:
        return {}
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


class _Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width / 72, height / 72), dpi=72, frameon=False)

    def add(self, artist: Any, tag: Tag | None = None) -> None:
        artist.set_transform(None)  # points, which at 72 dpi are the figure's pixels
        artist.set_gid(f"run-{tag.index}" if tag else None)
        self.figure.add_artist(artist)

    def text(self, x: float, y: float, text: str, align: Any = "center", colour: str = "muted", **style: Any) -> None:
        tag = style.pop("tag", None)
        self.add(
            Text(
                x,
                y,
                " ".join(printable(text).split()),
                color=PALETTE[colour],
                horizontalalignment=align,
                rotation_mode="anchor",
                **style,
            ),
            tag,
        )

    def line(self, x: Any, y: Any, colour: str, width: float, tag: Tag | None = None, **style: Any) -> None:
        self.add(Line2D(x, y, linewidth=width, color=PALETTE[colour], solid_capstyle="round", **style), tag)

    def svg(self) -> str:
        text = io.StringIO()
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        renderer: Any = RendererSVG(self.width, self.height, text, metadata=no_metadata)  # type: ignore[no-untyped-call]
        self.figure.draw(renderer)
        renderer.finalize()
        return text.getvalue()


def _separated(values: Any, run: int) -> Any:
    """With a gap after every `run` values, so that one line can draw many strokes."""
    return np.column_stack([np.reshape(values, (-1, run)), np.full(len(values) // run, np.nan)]).ravel()


def _draw_series(canvas: _Canvas, x: Any, y: Any, series: Series) -> None:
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


def _draw_frame(canvas: _Canvas, frame: Frame) -> None:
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


def _drawn(chart: Chart, headroom: float = 0) -> _Canvas:
    canvas, frame = _Canvas(chart.size[0], chart.size[1] + headroom), Frame(chart)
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


_ID = re.compile(r' id="(run-\d+)?[^"]*"')  # ids collide between figures; a run's becomes its class
_INHERITED = re.compile(r'font(-family|-size)?: [^;"]*;? ?| transform="rotate\(-?0 [^"]*"')
_SPARE_DIGITS = re.compile(r'(\.\d)\d+(?=[\s"])(?!"/>)')  # of coordinates; a style's last value is an opacity or width
_LONE_TEXT = re.compile(r"<g>(<text[^>]*>[^<]*</text>)</g>")


def _tidy(svg: str, colours: dict[str, str]) -> str:
    """The drawing alone, at half its weight. Only tags are changed, never the text between them."""

    def tidy_tag(match: re.Match[str]) -> str:
        tag = _ID.sub(lambda found: f' class="{found[1]}"' if found[1] else "", match[0])
        tag = _SPARE_DIGITS.sub(r"\1", _INHERITED.sub("", tag)).replace(" \n", "")
        return re.sub(r"#[0-9a-f]{6}", lambda colour: colours.get(colour[0], colour[0]), tag)

    body = re.sub(r"<[^>]+>", tidy_tag, svg[svg.index("</defs>") + len("</defs>") : svg.rindex("</svg>")])
    return _LONE_TEXT.sub(r"\1", re.sub(r">\n *<", "><", body)).strip()


def inline_svg(chart: Chart) -> str:
    """The inside of an `<svg>` element, in the page's own colours."""
    return _tidy(_drawn(chart).svg(), _VARIABLES)


def _file(canvas: _Canvas) -> str:
    """On white, since an image cannot know the theme of the page around it."""
    width, height = canvas.width + 16, canvas.height + 16
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="-8 -8 {width} {height}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" stroke-linejoin="round">'
        f'<rect x="-8" y="-8" width="{width}" height="{height}" rx="6" fill="#fff"/>{_tidy(canvas.svg(), {})}</svg>\n'
    )


def svg_file(chart: Chart, legend: Sequence[Tag]) -> str:
    """With the title and legend that the page would put around it."""
    width = chart.size[0]
    canvas = _drawn(chart, headroom=24 + 16 * -(-len(legend) // 2))
    canvas.text(4, canvas.height - 12, shortened(chart.title, width // 7), "left", "ink")
    for place, tag in enumerate(legend):
        x, y = 6 + place % 2 * width / 2, canvas.height - 30 - 16 * (place // 2)
        is_cloud = any(series.mark == "cloud" for series in chart.series)
        _draw_series(canvas, [x + 4, x + 20], [y + 4, y + 4], Series((), (), tag, "cloud" if is_cloud else "line"))
        canvas.text(x + 28, y, shortened(tag.name, width // 17), "left")
    return _file(canvas)


def heatmap_file(matrix: Matrix) -> str:
    rows, columns = len(matrix.rows), len(matrix.labels)
    width, height, left = (110, 50, 110) if rows == 2 else (46, 28, 110)
    canvas = _Canvas(left + width * columns, 62 + height * rows)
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
                x, colour, alpha = (
                    left + width * column,
                    RIGHT if square.is_right else WRONG,
                    0.06 + 0.44 * square.share,
                )
                canvas.add(Rectangle((x + 1, y + 1), width - 2, height - 2, facecolor=colour, alpha=alpha))
                canvas.text(x + width / 2, y + height / 2 - 4, f"{square.mark} {square.text}".strip(), colour="ink")
    return _file(canvas)
