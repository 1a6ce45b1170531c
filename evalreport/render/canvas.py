"""A matplotlib figure of lines and text, as light SVG whose text stays text.

Artists go straight onto a `Figure`. An `Axes` costs five times as much, mostly for ticks and layout that our fixed
frames do not need.
"""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from evalreport.common.formatting import one_line
from evalreport.render.blocks import Tag

# On the page each of these becomes the CSS variable of its name. The runs' follow Okabe and Ito's safe set.
PALETTE = {
    "ink": "#1c2330", "muted": "#5b6575", "rule": "#e3e7ed", "paper": "#fffffe", "other": "#8792a3",
    "c0": "#0072b2", "c1": "#d55e00", "c2": "#009e73", "c3": "#b05a93", "c4": "#b98300", "c5": "#6b5442",
}  # fmt: skip
FONT_SIZE = 12
_VARIABLES = {colour: f"var(--{name})" for name, colour in PALETTE.items()}
_SETTINGS = {"svg.fonttype": "none", "path.simplify": False, "text.parse_math": False, "font.size": FONT_SIZE}
_DEFAULTED = ("font.", "text.", "lines.", "patch.", "path.", "figure.", "svg.")

_ID = re.compile(r' id="(run-\d+)?[^"]*"')  # ids collide between figures; a run's becomes its class
_INHERITED = re.compile(r'font(-family|-size)?: [^;"]*;? ?| transform="rotate\(-?0 [^"]*"')
_SPARE_DIGITS = re.compile(r'(\.\d)\d+(?=[\s"])(?!"/>)')  # of coordinates; a style's last value is an opacity or width
_LONE_TEXT = re.compile(r"<g>(<text[^>]*>[^<]*</text>)</g>")


@contextmanager
def drawing() -> Iterator[None]:
    """The caller's matplotlib settings neither change our figures nor are changed by them."""
    defaults: Any = {key: value for key, value in dict.items(mpl.rcParamsDefault) if key.startswith(_DEFAULTED)}
    with mpl.rc_context(defaults | _SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the browser picks the font
        yield


class Canvas:
    """Placed in points from the lower left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = Figure((width / 72, height / 72), dpi=72, frameon=False)

    def add(self, artist: Artist, tag: Tag | None = None) -> None:
        artist.set_transform(None)  # points, which at 72 dpi are the figure's pixels
        artist.set_gid(f"run-{tag.index}" if tag else None)
        self.figure.add_artist(artist)

    def text(
        self, x: float, y: float, text: str, align: Any = "center", colour: str = "muted", tag: Tag | None = None,
        rotation: float = 0,
    ) -> None:  # fmt: skip
        line, ink = one_line(text), PALETTE[colour]
        self.add(Text(x, y, line, color=ink, horizontalalignment=align, rotation=rotation, rotation_mode="anchor"), tag)

    def line(self, x: Any, y: Any, colour: str, width: float, tag: Tag | None = None, **style: Any) -> None:
        self.add(Line2D(x, y, linewidth=width, color=PALETTE[colour], solid_capstyle="round", **style), tag)

    def inline(self) -> str:
        """The inside of an `<svg>` element, in the page's own colours."""
        return _tidy(self._svg(), _VARIABLES)

    def file(self) -> str:
        """On white, since an image cannot know the theme of the page around it."""
        width, height = self.width + 16, self.height + 16
        size = f'width="{width}" height="{height}"'
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="-8 -8 {width} {height}" '
            f'font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE}" stroke-linejoin="round">'
            f'<rect x="-8" y="-8" {size} rx="6" fill="#fff"/>{_tidy(self._svg(), {})}</svg>\n'
        )

    def _svg(self) -> str:
        text = io.StringIO()
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        renderer: Any = RendererSVG(self.width, self.height, text, metadata=no_metadata)  # type: ignore[no-untyped-call]
        self.figure.draw(renderer)
        renderer.finalize()
        return text.getvalue()


def _tidy(svg: str, colours: dict[str, str]) -> str:
    """The drawing alone, at half its weight. Only tags are changed, never the text between them."""

    def tidy_tag(match: re.Match[str]) -> str:
        tag = _ID.sub(lambda found: f' class="{found[1]}"' if found[1] else "", match[0])
        tag = _SPARE_DIGITS.sub(r"\1", _INHERITED.sub("", tag)).replace(" \n", "")
        return re.sub(r"#[0-9a-f]{6}", lambda colour: colours.get(colour[0], colour[0]), tag)

    body = re.sub(r"<[^>]+>", tidy_tag, svg[svg.index("</defs>") + len("</defs>") : svg.rindex("</svg>")])
    return _LONE_TEXT.sub(r"\1", re.sub(r">\n *<", "><", body)).strip()
