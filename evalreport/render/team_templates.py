"""A team's folder of templates. A file or block that would do nothing is refused, since it is almost always a typo."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from pathlib import Path

import jinja2
from jinja2 import nodes

from evalreport.common.formatting import series
from evalreport.errors import EvalReportError

PREFIX = "evalreport"  # under which a team's template finds ours
FILES = (
    "report.html",
    "report.md",
    "blocks.html",
    "report.css",
    "palette.css",
    "figures.css",
    "report.js",
    "slider.js",
)
ALIKE = 0.8  # of difflib's ratio: one slip in a name as short as ours


class TeamLoader(jinja2.FileSystemLoader):
    def __init__(self, folder: str) -> None:
        if not Path(folder).is_dir():
            raise EvalReportError(f"--templates {folder} is not a folder.")
        super().__init__(folder, encoding="utf-8-sig")

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        try:
            return super().get_source(environment, template)
        except UnicodeError:
            path = Path(self.searchpath[0], template)
            raise EvalReportError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def check_names(folder: Path, page: str, environment: jinja2.Environment, ours: jinja2.BaseLoader) -> None:
    loader, present = TeamLoader(str(folder)), sorted(path.name for path in folder.iterdir() if path.is_file())
    texts = {name: loader.get_source(environment, name)[0] for name in present if name in FILES}
    used = dict(texts)
    # A file is in use if one that is in use names it.
    while named := [name for name in present if name not in used and any(name in text for text in used.values())]:
        used |= {name: (folder / name).read_text("utf-8", errors="replace") for name in named}

    for name in (name for name in present if name not in used):
        meant = get_close_matches(name.lower(), [each for each in FILES if each not in texts], 1, ALIKE)
        if meant and Path(name).suffix not in (".json", ".csv"):  # those are a report's own outputs
            raise EvalReportError(f"{folder / name} would not be used. Did you mean {meant[0]}?")
        if Path(name).suffix in (".css", ".js"):
            raise EvalReportError(f'{folder / name} would not be used. Add it to report.html with source("{name}").')
    if not texts:
        raise EvalReportError(f"--templates {folder} holds no template. Name one {series(FILES, len(FILES), 'or')}.")
    if page in texts:
        theirs = environment.parse(texts[page], page, str(folder / page))
        _check_blocks(folder / page, theirs, environment.parse(ours.get_source(environment, page)[0]))


def _check_blocks(path: Path, theirs: nodes.Template, ours: nodes.Template) -> None:
    parents = [each.template.value for each in theirs.find_all(nodes.Extends) if isinstance(each.template, nodes.Const)]
    if parents != [f"{PREFIX}/{path.name}"]:
        return
    known = [block.name for block in ours.find_all(nodes.Block)]
    for name in _outermost_blocks(theirs):
        if name not in known:
            raise EvalReportError(
                f"{path} fills a block that ours lacks: {name}. Ours are {series(known, len(known))}."
            )


def _outermost_blocks(node: nodes.Node) -> Iterator[str]:
    """Inside one of ours, a team may name blocks as it likes."""
    for child in node.iter_child_nodes():
        yield from [child.name] if isinstance(child, nodes.Block) else _outermost_blocks(child)
