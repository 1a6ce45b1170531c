import base64

import pytest

import evalreport
from tests.helpers import binary, refusal, write
from tests.render.reading import parsed

EXTENDS = '{% extends "evalreport/report.html" %}'


def page():
    return evalreport.evaluate(binary(), templates="team").to_html()


def test_one_block_or_one_file_is_replaced():
    write(EXTENDS + "{% block logo %}<p>ACME</p>{% block inner %}{% endblock %}{% endblock %}", "team/report.html")
    write("body { color: teal }", "team/report.css")
    write("About these templates", "team/README.md")
    assert all(part in page() for part in ("<p>ACME</p>", "color: teal", '<section id="scorecard">', "--c0:"))


def test_a_picture_goes_into_the_page():
    picture = b"\x89PNG\r\n\x1a\n\xff\x00"
    write(picture, "team/logo.png")
    write(EXTENDS + '{% block logo %}{{ source("logo.png") }}{% endblock %}', "team/report.html")
    kind, _, content = parsed(page()).find(".//img").get("src").partition(",")
    assert (kind, base64.b64decode(content)) == ("data:image/png;base64", picture)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"report.html": "{% block"}, "report.html, line 1"),
        (
            {"report.html": EXTENDS + "\n{% block extra %}{{ results.level + 'a' }}{% endblock %}"},
            "report.html, line 2",
        ),
        ({"report.html": "{{ results.nothing }}"}, "nothing"),
        ({"report.html": '{% extends "report.html" %}'}, EXTENDS),
        ({"report.html": '{{ source("gone.svg") }}'}, "no file gone.svg"),
        ({"report.html": '{{ source("gone.png") }}'}, "gone.png"),
        ({"report.html": "café".encode("latin-1")}, "report.html is not UTF-8"),
        ({"report.html": '{{ source("a.svg") }}', "a.svg": "café".encode("utf-16")}, "a.svg is not UTF-8"),
        ({"report.html": EXTENDS + "{% block foot %}{% endblock %}"}, "lacks: foot. Ours are style,"),
        ({"Report.htm": EXTENDS}, "Did you mean report.html?"),
        ({"report.html": EXTENDS, "style.css": "p {}"}, 'source("style.css")'),
        ({"index.html": EXTENDS}, "holds no template"),
    ],
)
def test_a_faulty_folder_gets_a_message(files, message):
    for name, content in files.items():
        write(content, f"team/{name}")
    assert message in refusal(binary(), templates="team", output="a.html")
