"""The report as Markdown: whole, with or without its figures, or as a short comment with the rest folded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from evalreport.common.formatting import one_line
from evalreport.render.blocks import Block, Chart, Charts, Folded, Section, Slider, Table, Tag
from evalreport.render.sections import each_test_set, scorecard, sections_of
from evalreport.render.sections.findings import alerts
from evalreport.render.sections.first_plots import first_plots
from evalreport.render.templating import Templates
from evalreport.render.view import View
from evalreport.results.report import Results, RunResult

COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters
COMMENT_RUNS, COMMENT_FINDINGS = 8, 6  # in the open part of a comment, which then fits a screen
FOLDED_ROWS = 50  # of a table in the folded part, and then 12 if the comment is too long

_SPECIAL = re.compile(
    r"""(?P<code>                           # no backslash stops GitHub from linking these, or from notifying people
        (?:[a-z][a-z\d+.-]*://|www\.)[^\s`|]*
        | [\w.+/-]*+(?:(?:\#(?=\d)|@(?!\d+\b(?![.-]\w)))[\w.+/-]*\w)+ | (?<!\w)@\d+ | \bGH-\d+
    )
    | [\\`*\[\]|~$&\#]
    | <(?![\d= ])                           # a tag
    | (?<![^\W_])_ | _(?![^\W_])            # emphasis, which does not start inside a word
    | :(?=\w+:)                             # an emoji
    | ^> | ^[-+=](?=[-+= ]|$)               # a quote, a list or a rule
    """,
    re.VERBOSE | re.IGNORECASE,
)


def markdown_text(value: object) -> object:
    """Text that stays text in GitHub's Markdown. `Markup` is taken as it is."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    text = _SPECIAL.sub(lambda found: f"`{found[0]}`" if found["code"] else f"\\{found[0]}", one_line(value))
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", _joined_code(text))


def _joined_code(markdown: str) -> str:
    """Two code spans that touch would be read as a longer fence, so they become one."""
    return re.sub(r"(?<!\\)``", "", markdown)


def _with_code(text: str) -> Markup:
    """A sentence of ours, in which the names of columns stand between backticks."""
    pieces = one_line(text).split("`")
    written = (
        f"`{piece}`" if place % 2 and piece else re.sub(r"\S.*\S|\S", lambda words: str(markdown_text(words[0])), piece)
        for place, piece in enumerate(pieces)
    )
    return Markup(_joined_code("".join(written)))


def _markdown(pages: Templates, view: View, sections: Sequence[Section], **context: Any) -> str:
    def address(url: str) -> Markup:
        return Markup(quote(url, safe="/:#%?=&"))

    defaults: dict[str, Any] = {"first_plots": [], "figures": None, "most_rows": None, "brief": None, "cut": []}
    text = pages.render(view, sections=sections, address=address, with_code=_with_code, **defaults | context)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def _printable(blocks: Sequence[Block], has_figures: bool) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Folded):
            if inside := list(_printable(block.blocks, has_figures)):
                yield replace(block, blocks=inside)
        elif not isinstance(block, Slider) and (has_figures or not isinstance(block, Charts)):
            yield block


def _sections(view: View, has_figures: bool) -> list[Section]:
    """Without what Markdown cannot show, and without those of which only a remark would be left."""
    sections = (replace(each, blocks=list(_printable(each.blocks, has_figures))) for each in sections_of(view))
    return [each for each in sections if any(block.kind != "text" for block in each.blocks)]


def markdown_page(results: Results, templates: str | None, folder: str) -> tuple[str, dict[str, str]]:
    """The text, and the figures that belong in `folder` beside it."""
    from evalreport.render.figures import Plotter  # a comment needs no matplotlib
    from evalreport.render.svg_files import light_styles, svg_files

    view, pages, plotter = View(results), Templates("report.md", templates, markdown_text), Plotter()
    styles = light_styles(pages.source("palette.css"), pages.source("figures.css"))
    files: dict[str, str] = {}

    def figures(chart: Chart, legend: Sequence[Tag] = ()) -> Iterator[tuple[str, Markup]]:
        for name, title, content in svg_files(plotter, chart, legend, styles):
            files[name] = content
            yield title, Markup(quote(f"{folder}/{name}"))

    return _markdown(pages, view, _sections(view, True), first_plots=first_plots(view), figures=figures), files


def markdown_preview(results: Results, templates: str | None) -> str:
    """For a viewer that shows neither images nor HTML, as MLflow's does."""
    view = View(results)
    return _markdown(Templates("report.md", templates, markdown_text), view, _sections(view, False))


def _deciding_table(view: View, runs: Sequence[RunResult]) -> Block:
    if not view.results.test_sets:
        return scorecard.brief_table(view, runs)
    table, tags = each_test_set.section(view).blocks[0], set(map(view.tag, runs))
    assert isinstance(table, Table)
    return replace(table, rows=[row for row in table.rows if row.tag in tags])


def markdown_comment(results: Results, templates: str | None) -> str:
    """More people read a pull request than may see its data, so this names single rows only under `--show`.

    To fit, long tables lose their last rows, and then the last sections go.
    """
    view = View(results, shows_rows="--show" in results.options)
    pages, sections = Templates("report.md", templates, markdown_text), _sections(view, False)
    runs, found = view.foremost(COMMENT_RUNS), alerts(view)
    brief = {
        "table": _deciding_table(view, runs),
        "signs": scorecard.key_to_signs(view),
        "more_runs": len(view.runs) - len(runs),
        "alerts": found[:COMMENT_FINDINGS],
        "more_alerts": max(len(found) - COMMENT_FINDINGS, 0),
    }
    for most_rows, kept in [(FOLDED_ROWS, len(sections)), *((12, kept) for kept in range(len(sections), -1, -1))]:
        cut = [section.title for section in sections[kept:]]
        text = _markdown(pages, view, sections[:kept], brief=brief, most_rows=most_rows, cut=cut)
        if len(text) <= COMMENT_LIMIT:
            break
    return text
