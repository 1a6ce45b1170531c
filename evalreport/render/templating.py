"""The Jinja environment that both kinds of page are rendered in."""

import base64
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from evalreport.errors import EvalReportError
from evalreport.render.sections.facts import facts
from evalreport.render.sections.first_plots import why_unclear
from evalreport.render.team_templates import PREFIX, TeamLoader, check_names
from evalreport.render.view import SIGNS, View

IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


class Templates:
    """A team's template of the same name wins, and can extend ours as `evalreport/NAME`."""

    def __init__(self, name: str, folder: str | None, escape: Callable[[Any], Any]) -> None:
        self.name, self.folder = name, folder
        self.ours = jinja2.PackageLoader("evalreport_templates", "")
        theirs = [] if folder is None else [TeamLoader(folder)]
        self.loader = jinja2.ChoiceLoader([*theirs, self.ours, jinja2.PrefixLoader({PREFIX: self.ours})])
        self.environment = jinja2.Environment(
            loader=self.loader,
            autoescape=name.endswith(".html"),
            finalize=escape,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,
        )

    def source(self, file: str) -> Markup:
        """A file's text, or a picture as an `<img>` that holds it."""
        kind = IMAGE_TYPES.get(Path(file).suffix.lower())
        if kind is None or self.folder is None:
            return Markup(self.loader.get_source(self.environment, file)[0])
        content = base64.b64encode(Path(self.folder, file).read_bytes()).decode()
        return Markup('<img alt="{}" src="data:image/{};base64,{}">').format(Path(file).stem, kind, content)

    def render(self, view: View, **context: Any) -> str:
        results = view.results
        self.environment.globals.update(
            context,
            results=results,
            title=results.title or "Model evaluation",
            facts=facts(view),
            primary=view.definitions[view.primary],
            why_unclear=why_unclear(view),
            briefly=view.briefly,
            signs=SIGNS,
            source=self.source,
        )
        if self.folder is None:
            return self.environment.get_template(self.name).render()
        try:
            check_names(Path(self.folder), self.name, self.environment, self.ours)
            return self.environment.get_template(self.name).render()
        except EvalReportError:
            raise
        except Exception as error:  # a template is a program, and can fail as any program can
            raise EvalReportError(self._failure(Path(self.folder), error)) from None

    def _failure(self, folder: Path, error: Exception) -> str:
        frames = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        places = [f" ({path.name}, line {line})" for path, line in frames if path.parent.resolve() == folder.resolve()]
        cause = f"there is no file {error.name}" if isinstance(error, jinja2.TemplateNotFound) else str(error)
        remedy = ""
        if isinstance(error, jinja2.TemplateNotFound | RecursionError):
            remedy = f' To extend ours, write {{% extends "{PREFIX}/{self.name}" %}}.'
        return f"A template in {self.folder} failed{''.join(places[-1:])}: {cause.rstrip('.')}.{remedy}"
