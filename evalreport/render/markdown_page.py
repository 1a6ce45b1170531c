"""The report as Markdown: whole, with its figures, or cut to fit a comment."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from evalreport.common.formatting import one_line
from evalreport.render.blocks import Chart, Matrix, Section, Tag
from evalreport.render.sections import sections_of
from evalreport.render.sections.dot_plot import dot_plot
from evalreport.render.templating import render
from evalreport.render.view import View
from evalreport.results.report import Results

COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters

_MARKUP = re.compile(
    r"""[\\`*\[\]|~$&\#@]
    | <(?![\d= ])                       # a tag
    | (?<![^\W_])_ | _(?![^\W_])        # emphasis, which does not start inside a word
    | :(?=//|\w+:) | (?<=www)\.         # a link, or an emoji
    | ^> | ^[-+=](?=[-+= ]|$)           # a quote, a list or a rule
    """,
    re.VERBOSE,
)


def markdown_text(value: object) -> object:
    """Text that stays text in GitHub's Markdown. `Markup` is taken as it is."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    text = one_line(value)
    text = _MARKUP.sub(r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)


def _markdown(view: View, templates: str | None, sections: Sequence[Section], **context: Any) -> str:
    def address(url: str) -> Markup:
        return Markup(quote(url, safe="/:#%?=&"))

    text = render("report.md", view, templates, markdown_text, sections=sections, address=address, **context)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def markdown_page(results: Results, templates: str | None, folder: str) -> tuple[str, dict[str, str]]:
    """The text, and the figures that belong in `folder` beside it."""
    from evalreport.render import figures  # a comment needs no matplotlib
    from evalreport.render.canvas import drawing

    files: dict[str, str] = {}

    def keep(name: str, svg: str) -> str:
        files[f"{name}.svg"] = svg
        return f"{folder}/{name}.svg"

    def figure(chart: Chart, legend: Sequence[Tag] = ()) -> str:
        return keep(chart.name, figures.svg_file(chart, legend))

    def heatmap(matrix: Matrix) -> str:
        return keep(f"confusion_{matrix.tag.index + 1}", figures.heatmap_file(matrix))

    view = View(results)
    with drawing():
        text = _markdown(
            view,
            templates,
            sections_of(view),
            dot_plot=dot_plot(view),
            figure=figure,
            heatmap=heatmap,
            most_rows=None,
            cut=[],
        )
    return text, files


def markdown_comment(results: Results, templates: str | None) -> str:
    """Without figures. To fit, long tables lose their last rows, and then the last sections go."""
    view = View(results)
    sections = [each for each in sections_of(view) if each.id != "curves"]
    plans = [(None, len(sections)), *((12, kept) for kept in range(len(sections), -1, -1))]
    for most_rows, kept in plans:
        cut = [section.title for section in sections[kept:]]
        text = _markdown(
            view, templates, sections[:kept], dot_plot=None, figure=None, heatmap=None, most_rows=most_rows, cut=cut
        )
        if len(text) <= COMMENT_LIMIT:
            break
    return text
