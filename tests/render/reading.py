"""Pages read without a browser."""

from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import cmarkgfm
from cmarkgfm.cmark import Options

VOID = {"meta", "link", "input", "img", "wbr", "br", "hr"}


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, {name: value or "" for name, value in attrs})
        if tag in VOID:
            self.tree.end(tag)

    def handle_endtag(self, tag):
        if tag not in VOID:
            self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


def parsed(page):
    parser = _Parser()
    parser.feed(f"<root>{page}</root>")
    return parser.tree.close()


def as_github_shows(markdown):
    """With raw HTML let through, so that any which a name smuggles in is seen."""
    return parsed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def rows_of(table):
    return [[text_of(cell) for cell in row] for row in table.iter("tr")]
