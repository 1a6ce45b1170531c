"""What a section is made of. All text is formatted by now; templates only arrange it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Tag:
    """A run's name, with its place in the report and, if it is featured, its colour."""

    name: str
    short: str  # unlike any other run's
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
    rank: int | None = None
    notes: Sequence[str] = ()  # further lines, which may wrap
    more: Sequence[str] = ()  # lines that a click on the notes unfolds
    warnings: Sequence[str] = ()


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
    is_aside: bool = False  # a baseline or a summary
    stays_last: bool = False  # when the rest is sorted, as rows that are aside do
    beneath: Sequence[tuple[str, str]] = ()  # titled texts that are too long for a column


@dataclass(frozen=True)
class Table:
    caption: str
    headings: Sequence[Heading]
    rows: Sequence[Row]
    sortable: bool = False
    shows_caption: bool = True
    aside_title: str = ""  # stands above the first row that is aside
    follows_choice: bool = False  # a run's row or column shows only while the reader has chosen that run
    search: str = ""  # the label of a box that finds rows by their first cell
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
    """One click away. With a tag, it shows only while the reader has chosen that run."""

    title: str
    blocks: Sequence["Block"]
    tag: Tag | None = None
    kind = "folded"


@dataclass(frozen=True)
class Axis:
    """An end that is not given fits the data, and data past an end that is given lie on it.

    Values are numbers or datetimes. With `categories`, they are places in that list.
    """

    label: str
    low: float | None = None
    high: float | None = None
    is_log: bool = False
    categories: Sequence[str] = ()


Coordinates = Sequence[float] | Sequence[datetime]
Span = tuple[float | None, float | None]
# `specks` are small points, as for seeds; `density` is darker where `shares` are larger; `guide` is a dotted line.
Mark = Literal["line", "points", "specks", "crosses", "density", "guide"]


@dataclass(frozen=True)
class Series:
    x: Coordinates
    y: Coordinates
    tag: Tag | None = None
    mark: Mark = "line"
    x_spans: Sequence[Span] = ()  # each point's error bar
    y_spans: Sequence[Span] = ()
    at: Sequence[float] = ()  # each point's threshold
    shares: Sequence[float] = ()


@dataclass(frozen=True)
class Guide:
    """A dotted line across the whole plot, at `x` or at `y`."""

    x: float | datetime | None = None
    y: float | None = None
    text: str = ""


@dataclass(frozen=True)
class Label:
    """Text beside a point of the data or, with `in_frame`, at shares of the plot's width and height."""

    x: float | datetime
    y: float
    text: str
    align: Literal["left", "center", "right"] = "left"
    in_frame: bool = False
    strong: bool = False


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    title: str
    alt: str
    x: Axis
    y: Axis | None  # without one, heights run from 0 to 1
    series: Sequence[Series]
    guides: Sequence[Guide] = ()
    labels: Sequence[Label] = ()
    size: tuple[int, int] = (360, 270)
    in_panels: bool = False  # one for each run, all with the same axes


@dataclass(frozen=True)
class Charts:
    """The runs in the legend show only while the reader has chosen them. Any others always show."""

    charts: Sequence[Chart]
    legend: Sequence[Tag] = ()
    remark: str = ""  # goes wherever the figures go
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
    row_titles: Sequence[str]
    column_titles: Sequence[str]
    rows: Sequence[Sequence[Square]]
    rest: str = ""  # the title of a last column, which holds the classes that are left out


@dataclass(frozen=True)
class Matrices:
    matrices: Sequence[Matrix]
    kind = "matrices"


@dataclass(frozen=True)
class Track:
    """One run's stops, by rising threshold. The page works out precision, recall and the like from the counts."""

    tag: Tag
    thresholds: Sequence[float]
    true_positives: Sequence[float]
    false_positives: Sequence[float]
    positives: float
    negatives: float
    texts: Mapping[str, Sequence[str]]  # by metric, for those that the counts do not give
    named: Mapping[str, int]  # stops to jump to
    start: int


@dataclass(frozen=True)
class Slider:
    tracks: Sequence[Track]
    titles: Mapping[str, str]  # by metric
    values: Mapping[str, str]  # where the first track starts, which is what shows without scripts
    matrix: Matrix  # likewise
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
