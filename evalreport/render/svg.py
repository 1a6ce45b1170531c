"""A matplotlib renderer that writes geometry and text, and leaves their looks to `figures.css`.

matplotlib's own SVG renderer is steered by process-wide settings, warns of glyphs that the browser has, and weighs
four times as much. An artist's `gid` is its CSS class, followed by its run's index if it has a run.
"""

import math
import re
from collections import defaultdict
from html import escape
from itertools import groupby
from typing import Any

from matplotlib.backend_bases import RendererBase

from evalreport.common.formatting import one_line, shortened

FONT_SIZE = 12
CHARACTER_WIDTH = 7.7  # of a digit in DejaVu Sans, the widest font that a browser commonly falls back on
_ANCHORS = {"left": "", "center": ' text-anchor="middle"', "right": ' text-anchor="end"'}
_DROP_TO_BASELINE = {"top": 9, "center": 4, "center_baseline": 4}
# A stroke of no length with round ends is the lightest dot there is.
_DOT, _CROSS = "h0", "m-3-3l6 6m0-6l-6 6"


def _pair(x: float, y: float) -> str:
    return f"{round(x, 1):g} {round(y, 1):g}"


def fitted(text: str, length: float) -> str:
    """A line of words in that many points. Letters are a little narrower than digits."""
    return shortened(one_line(text), int(length / CHARACTER_WIDTH * 1.15))


def text_element(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{round(x, 1):g}" y="{round(y, 1):g}"{attributes}>{escape(one_line(text), quote=False)}</text>'


class SvgRenderer(RendererBase):
    def __init__(self, width: float, height: float) -> None:
        super().__init__()
        self.width, self.height = width, height
        self._gids = [""]
        self._strokes: dict[int | None, list[tuple[str, str]]] = defaultdict(list)
        self._overlay: list[str] = []

    def layers(self) -> dict[int | None, str]:
        """By run, in the order drawn. What belongs to no run is under None."""

        def paths(strokes: list[tuple[str, str]]) -> str:
            alike = groupby(strokes, key=lambda stroke: stroke[0])
            return "".join(f'<path class="{kind}" d="{"".join(d for _, d in each)}"/>' for kind, each in alike)

        return {run: paths(strokes) for run, strokes in self._strokes.items()}

    def overlay(self) -> str:
        """Guides and text, which no run may cover."""
        return "".join(self._overlay)

    def open_group(self, s: str, gid: Any = None) -> None:
        self._gids.append(gid or self._gids[-1])

    def close_group(self, s: str) -> None:
        self._gids.pop()

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:  # noqa: N803
        stretches = (each for is_gap, each in groupby(self._points(path, transform), lambda at: not at) if not is_gap)
        self._stroke("".join("M" + " ".join(stretch) for stretch in stretches))

    def draw_markers(self, gc: Any, marker_path: Any, marker_trans: Any, path: Any, trans: Any, *_: Any) -> None:
        shape = _CROSS if self._gids[-1].startswith("crosses") else _DOT
        self._stroke("".join(f"M{point}{shape}" for point in self._points(path, trans) if point))

    def draw_text(self, *_: Any, mtext: Any = None, **__: Any) -> None:
        """Anchored as matplotlib aligns it, so that it stays in place in whatever font the browser picks."""
        x, y = mtext.get_transform().transform(mtext.get_unitless_position())
        y, attributes = self.height - y, _ANCHORS[mtext.get_horizontalalignment()]
        if mtext.get_rotation():
            attributes += f' transform="rotate(-90 {_pair(x, y)})"'
        if self._gids[-1] == "strong":
            attributes += ' class="strong"'
        text = mtext.get_text()
        if self._gids[-1] == "axis":  # the caller may have turned matplotlib's own minus sign off
            text = re.sub(r"(^|(?<=\de))-(?=\d)", "−", text)
        self._overlay.append(
            text_element(x, y + _DROP_TO_BASELINE.get(mtext.get_verticalalignment(), 0), text, attributes)
        )

    draw_tex = draw_text

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        return CHARACTER_WIDTH * len(s), FONT_SIZE, 0

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def _points(self, path: Any, transform: Any) -> list[str]:
        """An empty one is a gap."""
        places = transform.transform(path.vertices).tolist()
        return [_pair(x, self.height - y) if math.isfinite(x + y) else "" for x, y in places]

    def _stroke(self, outline: str) -> None:
        kind, _, run = self._gids[-1].partition(" ")
        if kind == "guide" and not run:
            self._overlay.insert(0, f'<path class="guide" d="{outline}"/>')
        elif outline:
            self._strokes[int(run) if run else None].append((kind, outline))
