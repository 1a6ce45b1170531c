"""A finished report, and where it can go. Nothing is drawn until a page is asked for."""

import html
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec

from evalreport.errors import EvalReportError
from evalreport.options import Options
from evalreport.results.report import Results
from evalreport.results.stored import blaming_edits, write_files

if TYPE_CHECKING:
    import pandas as pd

Rendered = TypeVar("Rendered")

SUFFIXES = (".html", ".htm", ".md", ".json", ".csv")


def check_outputs(paths: Sequence[str | os.PathLike[str]]) -> None:
    for path in paths:
        if Path(path).suffix.lower() not in SUFFIXES:
            raise EvalReportError(f"{os.fspath(path)}: an output's name must end in .html, .md, .json or .csv.")


def _figures_of(page: Path) -> str:
    return f"{page.stem}_figures"


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    results: Results
    options: Options = field(default_factory=Options)
    inputs: Sequence[Path] = ()  # never overwritten
    sliceable: Sequence[str] = ()
    loaded_from: Path | None = None

    def _rendered(self, render: Callable[..., Rendered], *arguments: Any) -> Rendered:
        with blaming_edits(self.loaded_from):
            return render(self.results, *arguments)

    @property
    def passed(self) -> bool:
        """Whether every `require` rule holds."""
        return self.results.passed

    @property
    def scorecard(self) -> "pd.DataFrame":
        """One row for each run and baseline; for each metric its value, and its interval as `_low` and `_high`."""
        import pandas as pd

        from evalreport.render.flat import scorecard_rows

        table = pd.DataFrame(self._rendered(scorecard_rows)).set_index("name")
        return table.astype(dict.fromkeys(table.columns.drop(["kind", "rows", "verdict"]), float))

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self.results))

    def to_json(self) -> str:
        return msgspec.json.encode(self.results).decode() + "\n"

    def to_html(self) -> str:
        from evalreport.render.html_page import html_page

        return self._rendered(html_page, self.options.templates)

    def to_markdown(self) -> str:
        """A pull-request comment: the decision and one table, with the rest folded. `save` writes the whole."""
        from evalreport.render.markdown_page import markdown_comment

        return self._rendered(markdown_comment, self.options.templates)

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """As `.html`, `.md` (with a folder of figures beside it), `.json`, or `.csv` for the scorecard."""
        check_outputs(paths)
        files = {path: text for each in paths for path, text in self._files(Path(each)).items()}
        write_files({path: text.encode(errors="replace") for path, text in files.items()}, self.inputs)
        for page in (Path(each) for each in paths if Path(each).suffix.lower() == ".md"):
            from evalreport.render.svg_files import remove_old_figures

            remove_old_figures(page.parent / _figures_of(page), keep=files)

    def _files(self, path: Path) -> dict[Path, str]:
        match path.suffix.lower():
            case ".json":
                return {path: self.to_json()}
            case ".csv":
                from evalreport.render.flat import scorecard_csv

                return {path: self._rendered(scorecard_csv)}
            case ".md":
                from evalreport.render.markdown_page import markdown_page

                folder = _figures_of(path)
                text, figures = self._rendered(markdown_page, self.options.templates, folder)
                return {path: text} | {path.parent / folder / name: svg for name, svg in figures.items()}
        return {path: self.to_html()}

    def log(self, run_id: str | None = None) -> str:
        """Log to `run_id`, or else to the active MLflow run, or else to the candidate. Returns the report's link."""
        from evalreport.render.markdown_page import markdown_preview
        from evalreport.tracking.publish import publish

        files = {path.as_posix(): text for name in ("report.html", "report.md", "report.json")
                 for path, text in self._files(Path(name)).items()}  # fmt: skip
        files["report.md"] = self._rendered(markdown_preview, self.options.templates)
        return publish(self.results, files, run_id or self.options.log_to, self.options.tracking_uri)

    def print(self, what: str = "summary") -> None:
        """The terminal's `summary`, the `markdown` or the `json`, on stdout."""
        if what == "summary":
            from evalreport.render.terminal import summary

            self._rendered(summary, self.sliceable)
        elif what != "none":
            sys.stdout.write(self.to_json() if what == "json" else self.to_markdown())

    def open_page(self) -> None:
        import webbrowser

        if not self.options.pages:
            raise EvalReportError("There is no page to open. Add output='report.html'.")
        webbrowser.open(Path(self.options.pages[0]).resolve().as_uri())

    def deliver(self) -> Self:
        """Save, print, log and open as the options say."""
        self.save(*self.options.output)
        self.print(self.options.print or "none")
        if self.options.log or self.options.log_to:
            self.log()
        if self.options.open:
            self.open_page()
        return self

    def __repr__(self) -> str:
        conclusion = self.results.conclusion
        return f"<Report: {conclusion.headline}. {' '.join(conclusion.sentences)}>"

    def _repr_html_(self) -> str:
        # A frame keeps the notebook's styles and ours apart.
        return (
            '<iframe title="evalreport" sandbox="allow-scripts allow-popups" style="width:100%;height:760px;border:0" '
            f'srcdoc="{html.escape(self.to_html())}"></iframe>'
        )
