"""The Jinja environment that both kinds of page are rendered in."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from evalreport.errors import EvalReportError
from evalreport.render.sections.facts import facts
from evalreport.render.view import SIGNS, View


def render(name: str, view: View, templates: str | None, escape: Callable[[Any], Any], **context: Any) -> str:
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
