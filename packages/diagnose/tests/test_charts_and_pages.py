"""Charts, and the files of a page."""

import json
from xml.etree import ElementTree

import attrs

from diagnose.report import Chart, Page, Point, Section, Series, Table
from diagnose.report._checking.agreeing import pages_agree

CHART = Chart(
    name="sweep",
    title="Calls by amount",
    x_label="Amount",
    y_label="Rate",
    series=[Series("_$a_b$\x1b", [Point(1, 0.9, (0.7, 1), "<b>"), Point(2, 0.1)], joined=True)],
    x_lines={"threshold": 1.5},
    notes=["20 trials a point."],
)
FORGERY = '<img src="data:image/svg+xml;base64,AAAA">'
PAGE = Page(
    title="An experiment",
    basis="On 3 of 5 households.",
    notes=["One run is unfinished."],
    simulated=True,
    sections=[
        Section("Sweep", charts=[CHART]),
        Section("Counts", tables=[Table(name="../counts", columns=["Name"], rows=[[FORGERY]])]),
    ],
)


def words_of(svg):
    return [each.text for each in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_a_chart_is_drawn_with_its_words_as_text():
    """Dollar signs are not mathematics, and a leading underscore hides nothing from the key."""
    words = words_of(CHART.svg())
    for each in ("Calls by amount", "Amount", "Rate", "threshold", "<b>", "20 trials a point."):
        assert each in words
    assert r"_$a_b$\x1b" in words


def test_a_chart_s_data_is_all_that_is_drawn():
    data = json.loads(CHART.data())
    assert data["series"][0]["points"][0] == {
        "x": 1,
        "y": 0.9,
        "interval": [0.7, 1],
        "label": "<b>",
    }
    assert data["x_lines"] == {"threshold": 1.5}


def test_a_page_s_files_are_always_the_same_and_each_stands_alone():
    files = PAGE.files()
    assert files == attrs.evolve(PAGE).files()
    assert set(files) == {
        "report.html",
        *(f"tables/-counts-simulated.{form}" for form in ("csv", "md", "tex")),
        *(f"figures/sweep-simulated.{form}" for form in ("json", "svg")),
    }
    for content in files.values():
        assert b"On 3 of 5 households." in content
        assert b"One run is unfinished." in content


def test_drawn_bytes_can_be_told_from_the_rest():
    """A text that looks like a drawing is not taken for one."""
    html = PAGE.files()["report.html"]
    assert pages_agree(html, html)
    assert b"base64,AAAA" in html
    assert not pages_agree(html, html.replace(b"base64,AAAA", b"base64,AAAB"))
