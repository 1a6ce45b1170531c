"""Charts as files of their own, with the title, legend and styles that the page would put around them."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from evalreport.common.formatting import short_names
from evalreport.render.blocks import Chart, Tag
from evalreport.render.figures import Plotter
from evalreport.render.svg import CHARACTER_WIDTH, fitted, text_element

# By this, figures of an earlier report are told from a user's own files in the same folder.
SIGNATURE = '<svg xmlns="http://www.w3.org/2000/svg" data-generator="evalreport"'
PADDING, TITLE_HEIGHT, LEGEND_ROW = 8, 22, 16


def light_styles(palette: str, figures: str) -> str:
    """With the light theme's values for the variables, which not every program that shows images can read."""
    values = dict(reversed(re.findall(r"(--[\w-]+): *([^;]+);", palette)))
    return re.sub(r"var\((--[\w-]+)\)", lambda used: values.get(used[1], used[0]), figures)


def svg_files(plotter: Plotter, chart: Chart, legend: Sequence[Tag], styles: str) -> Iterator[tuple[str, str, str]]:
    """The name, title and content of the chart's file, or of one for each panel."""
    drawing = plotter.draw(chart)
    tags = {series.tag.index: series.tag for series in chart.series if series.tag}

    def file(title: str, runs: Sequence[int], key: Sequence[Tag]) -> str:
        head = TITLE_HEIGHT + LEGEND_ROW * ((len(key) + 1) // 2)
        width, height = chart.size[0] + 2 * PADDING, chart.size[1] + head + 2 * PADDING
        layers = "".join(_coloured(tags[run], drawing.runs[run]) for run in runs)
        heading = text_element(4, 12, fitted(title, chart.size[0]), ' class="strong"')
        return (
            f'{SIGNATURE} class="chart" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
            f'font-family="Helvetica, Arial, sans-serif"><style>{styles}</style>'
            # On white, since an image cannot know the theme of the page around it.
            f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>'
            f'<g transform="translate({PADDING} {PADDING})">{heading}{_legend(key, chart.size[0])}'
            f'<g transform="translate(0 {head})">{drawing.frame}{layers}{drawing.overlay}</g></g></svg>\n'
        )

    if not chart.in_panels:
        yield f"{chart.name}.svg", chart.title, file(chart.title, list(drawing.runs), legend)
        return
    for run in sorted(drawing.runs):
        yield f"{chart.name}_{run + 1}.svg", f"{chart.title}: {tags[run].name}", file(chart.title, [run], [tags[run]])


def remove_old_figures(folder: Path, keep: Container[Path]) -> None:
    for path in folder.glob("*.svg"):
        with suppress(OSError):  # the report itself is whole by now
            if path not in keep and path.read_bytes().startswith(SIGNATURE.encode()):
                path.unlink()


def _coloured(tag: Tag, content: str) -> str:
    return f'<g data-colour="{"" if tag.colour is None else tag.colour}">{content}</g>'


def _legend(tags: Sequence[Tag], width: float) -> str:
    room = width / min(len(tags) or 1, 2)
    short, entries = short_names((tag.name for tag in tags), int((room - 30) / CHARACTER_WIDTH)), []
    for place, tag in enumerate(tags):
        x, y = 6 + place % 2 * room, TITLE_HEIGHT + 4 + LEGEND_ROW * (place // 2)
        entries += [
            _coloured(tag, f'<path class="line" d="M{x} {y}h20"/>'),
            text_element(x + 26, y + 4, short[tag.name]),
        ]
    return "".join(entries)
