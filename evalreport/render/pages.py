"""Sections through the Jinja templates, to HTML and to Markdown."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from evalreport.errors import EvalReportError
from evalreport.formatting import printable
from evalreport.render.blocks import Chart, Matrix, Section, Stop, Tag, Track
from evalreport.render.sections import sections_of
from evalreport.render.sections.verdict import dot_plot, facts, findings_fact
from evalreport.render.view import SIGNS, View
from evalreport.results import Results

if TYPE_CHECKING:
    from evalreport.render.figures import Frame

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


def _render(name: str, view: View, templates: str | None, escape: Callable[[Any], Any], **context: Any) -> str:
    """A team's template of the same name wins, and can extend ours as `evalreport/NAME`."""
    ours = jinja2.PackageLoader("evalreport_templates", "")
    loaders: list[jinja2.BaseLoader] = [ours, jinja2.PrefixLoader({"evalreport": ours})]
    if templates is not None:
        if not Path(templates).is_dir():
            raise EvalReportError(f"--templates {templates} is not a folder.")
        loaders.insert(0, jinja2.FileSystemLoader(templates))
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=name.endswith(".html"),
        finalize=escape,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
    )

    def source(file: str) -> Markup:
        assert environment.loader
        return Markup(environment.loader.get_source(environment, file)[0])

    title = view.results.title or "Model evaluation"
    environment.globals.update(
        context, results=view.results, title=title, facts=facts(view.results), signs=SIGNS, source=source
    )
    try:
        return environment.get_template(name).render()
    except (jinja2.TemplateError, RecursionError) as error:
        if templates is None:
            raise
        place = f" ({error.name}, line {error.lineno})" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        remedy = f'To extend ours, write {{% extends "evalreport/{name}" %}}.'
        raise EvalReportError(f"A template in {templates} failed{place}: {error}. {remedy}") from None


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def _stops(track: Track) -> str:
    """What the script needs to move the slider."""

    def squares(stop: Stop) -> list[list[object]]:
        return [[each.text, each.share_text, round(each.share, 2)] for each in stop.squares]

    return _compact([[stop.threshold, squares(stop), stop.values] for stop in track.stops])


def _readings(chart: Chart, frame: "Frame") -> str:
    """What the script needs to read values off a chart."""

    def rounded(values: Sequence[float]) -> list[float]:
        return [float(f"{value:.4g}") for value in values]

    lines = [
        [each.tag.index, each.tag.name, rounded(each.x), rounded(each.y), rounded(each.at)]
        for each in chart.series
        if each.tag and each.mark == "line"
    ]
    box = [frame.left, chart.size[1] - frame.bottom, frame.right, chart.size[1] - frame.top]
    axes = [[axis.label, axis.low, axis.high] for axis in (frame.x, frame.y)]
    return _compact({"box": box, "axes": axes, "lines": lines}) if lines else ""


def html_page(results: Results, templates: str | None) -> str:
    from evalreport.render import figures

    view = View(results)
    with figures.drawing():
        return _render(
            "report.html",
            view,
            templates,
            lambda value: printable(value) if type(value) is str else value,
            sections=sections_of(view),
            dot_plot=dot_plot(view),
            warnings=findings_fact(results),
            svg=lambda chart: Markup(figures.inline_svg(chart)),
            readings=lambda chart: _readings(chart, figures.Frame(chart)),
            stops=_stops,
            tilts=figures.TILTS,
            dashes=[" ".join(map(str, dashes)) for dashes in figures.DASHES],
        )


def markdown_text(value: object) -> object:
    """Text that stays text in GitHub's Markdown. `Markup` is taken as it is."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    text = " ".join(printable(value).split())
    text = _MARKUP.sub(r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", text)


def _markdown(view: View, templates: str | None, sections: Sequence[Section], **context: Any) -> str:
    def address(url: str) -> Markup:
        return Markup(quote(url, safe="/:#%?=&"))

    text = _render("report.md", view, templates, markdown_text, sections=sections, address=address, **context)
    return re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"


def markdown_page(results: Results, templates: str | None, folder: str) -> tuple[str, dict[str, str]]:
    """The text, and the figures that belong in `folder` beside it."""
    from evalreport.render import figures

    files: dict[str, str] = {}

    def keep(name: str, svg: str) -> str:
        files[f"{name}.svg"] = svg
        return f"{folder}/{name}.svg"

    def figure(chart: Chart, legend: Sequence[Tag] = ()) -> str:
        return keep(chart.name, figures.svg_file(chart, legend))

    def heatmap(matrix: Matrix) -> str:
        return keep(f"confusion_{matrix.tag.index + 1}", figures.heatmap_file(matrix))

    view = View(results)
    with figures.drawing():
        text = _markdown(
            view,
            templates,
            sections_of(view),
            dot_plot=dot_plot(view),
            warnings=findings_fact(results),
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
