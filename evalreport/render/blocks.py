"""What a section is made of. All text is formatted by now; templates only arrange it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Tag:
    """A run's name, with its place in the report and, if it is featured, its colour."""

    name: str
    index: int
    colour: int | None


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # smaller, beneath
    verdict: str = ""  # against the reference
    order: float | None = None  # for sorting; more is better
    strong: bool = False
    hint: str = ""
    link: str = ""
    tag: Tag | None = None


@dataclass(frozen=True)
class Heading:
    text: str
    detail: str = ""
    hint: str = ""
    numeric: bool = True
    tag: Tag | None = None
    arrow: str = ""  # stands for the detail where a heading has one line


def words(*texts: str) -> list[Heading]:
    """Headings of columns that hold text."""
    return [Heading(text, numeric=False) for text in texts]


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]
    tag: Tag | None = None
    is_aside: bool = False  # a baseline or a summary, which stays below when the rest is sorted


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[Heading]
    rows: Sequence[Row]
    sortable: bool = False
    shows_caption: bool = True
    aside_title: str = ""  # stands above the first row that is aside
    kind = "table"


@dataclass(frozen=True)
class Text:
    text: str
    kind = "text"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    kind = "bullets"


@dataclass(frozen=True)
class Folded:
    """One click away."""

    title: str
    blocks: Sequence["Block"]
    kind = "folded"


@dataclass(frozen=True)
class Axis:
    label: str
    low: float = 0.0
    high: float = 1.0
    is_log: bool = False  # then both ends are powers of ten


@dataclass(frozen=True)
class Series:
    x: Sequence[float]
    y: Sequence[float]
    tag: Tag | None = None
    mark: Literal["line", "guide", "bars", "points", "cloud"] = "line"  # bars join the points two by two
    at: Sequence[float] = ()  # each point's threshold


@dataclass(frozen=True)
class Label:
    """Placed by shares of the frame."""

    x: float
    y: float
    text: str
    align: Literal["left", "center", "right"] = "left"
    tag: Tag | None = None


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    alt: str
    x: Axis | None
    y: Axis | None
    series: Sequence[Series]
    labels: Sequence[Label] = ()
    size: tuple[int, int] = (360, 270)


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]
    legend: Sequence[Tag]
    kind = "charts"


@dataclass(frozen=True)
class Square:
    text: str
    share_text: str
    share: float  # of its row
    is_right: bool
    mark: str = ""


@dataclass(frozen=True)
class Matrix:
    tag: Tag
    detail: str
    labels: Sequence[str]
    rows: Sequence[Sequence[Square]]


@dataclass(frozen=True)
class Matrices:
    matrices: Sequence[Matrix]
    kind = "matrices"


@dataclass(frozen=True)
class Stop:
    threshold: str
    squares: Sequence[Square]
    values: Sequence[str]


@dataclass(frozen=True)
class Track:
    matrix: Matrix  # at the stop where the slider starts
    stops: Sequence[Stop]
    start: int


@dataclass(frozen=True)
class Slider:
    titles: Sequence[str]
    tracks: Sequence[Track]
    kind = "slider"


@dataclass(frozen=True)
class Alert:
    code: str
    severity: str
    messages: Sequence[str]
    advice: str


@dataclass(frozen=True)
class Alerts:
    alerts: Sequence[Alert]
    kind = "alerts"


Block = Table | Text | Bullets | Folded | Charts | Matrices | Slider | Alerts


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    guide: str  # one sentence on how to read it
    blocks: Sequence[Block]
