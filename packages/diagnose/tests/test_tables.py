"""One table, as a screen, CSV, Markdown and LaTeX."""

import csv
import io
import subprocess
import sys
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from diagnose.report import Chart, Page, Table, cells

TABLE = Table.of(
    [("a_1", 0.964, 24_600), ("b", None, 3)],
    {
        "Model": lambda row: row[0],
        "Score": lambda row: cells.points(row[1]),
        "95% interval": lambda row: cells.interval(row[1] and (0.9, 0.99)),
        "Calls": lambda row: cells.part_of(row[2], 30_000),
        "Never filled": lambda row: None,
    },
    title="Scores",
    notes=["On 2 of 5 households."],
    simulated=True,
)
STRANGE = ["a|b", "<img src=x>", "*a* _b_ `c` ~~d~~", "[a](b) ![c](d)", "a\\|b\\", "&amp; $a_b$"]
FORMS = [Table.text, Table.csv, Table.markdown, Table.latex]


def test_csv_has_bare_numbers_and_a_column_for_each_part():
    first, second = csv.DictReader(io.StringIO(TABLE.csv()))
    assert first == {
        "Model": "a_1",
        "Score": "96.4",
        "95% interval, low": "90.0",
        "95% interval, high": "99.0",
        "Calls": "24600",
        "Calls, out of": "30000",
        "simulated": "True",
        "Notes": "Scores (simulated). On 2 of 5 households.",
    }
    assert (second["Score"], second["95% interval, low"], second["simulated"]) == ("", "", "True")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_stands_alone(form):
    text = form(TABLE)
    assert "Scores (simulated)" in text
    assert "On 2 of 5 households." in text
    assert "Never filled" not in text


@pytest.mark.parametrize("form", FORMS)
def test_no_form_holds_a_character_that_commands_or_hides(form):
    hostile = "a\x1b[31m\x00\u202e\ud800\rb"
    text = form(Table(columns=[hostile], rows=[[hostile]], title=hostile, notes=[hostile]))
    assert not set(text.replace("\r\n", "")) & set("\x1b\x00\u202e\ud800\r")
    assert text.replace(r"\allowbreak{}", "").count("u202e") == 4


@pytest.mark.parametrize("text", STRANGE)
def test_a_markdown_cell_is_rendered_as_it_was_written(text):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    html = page.render(Table(columns=["Name"], rows=[[f"{text}\nmore"]]).markdown())
    shown = html.partition("<td>")[2].partition("</td>")[0]
    assert ("<" in shown, unescape(shown)) == (False, f"{text} more")


def test_a_latex_cell_holds_no_command_and_a_csv_cell_no_formula():
    table = Table(columns=["=A"], rows=[["\\input{x} & $a_b$ ≥ β é 通"], ["=1+1"], [-3]])
    written = table.latex().replace(r"\allowbreak{}", "")
    assert r"$\backslash$input\{x\} \& \$a\_b\$ $\geq$ $\beta$ \'{e} (U+901A)" in written
    assert [row[0] for row in csv.reader(io.StringIO(table.csv()))][::2] == ["'=A", "'=1+1"]
    assert table.csv().endswith("\r\n-3\r\n")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    width=st.integers(60, 140),
    names=st.lists(st.text("abc -通", min_size=1, max_size=90), min_size=1, max_size=4),
    columns=st.integers(1, 25),
)
def test_a_screen_fits_its_width_and_loses_no_number(width, names, columns):
    rows = [
        [name, *(cells.Cell(f"<{row}.{column}>", 0) for column in range(columns))]
        for row, name in enumerate(names)
    ]
    text = Table(columns=["Name", *(f"Column {n}" for n in range(columns))], rows=rows).text(width)
    assert max(len(line) + line.count("通") for line in text.splitlines()) <= width
    assert all(text.count(cell.text) == 1 for row in rows for cell in row[1:])


def test_a_shortened_table_says_so():
    assert "the first 1 of 2 rows" in TABLE.first(1).text()
    assert TABLE.first(2) == TABLE


def test_a_ragged_row_and_an_unknown_form_are_refused():
    with pytest.raises(ValueError, match="Row 2 has 1 cells, for 2 columns"):
        Table(columns=["a", "b"], rows=[[1, 2], [3]])
    with pytest.raises(ValueError, match=r"\.csv, \.md or \.tex"):
        TABLE.saved(".xlsx")


def test_the_core_never_imports_the_report_and_a_table_neither_library():
    script = """
import sys, diagnose
assert "diagnose.report" not in sys.modules
from diagnose.report import Table
table = Table(columns=["a"], rows=[[1]])
print(table, table.csv(), table.markdown(), table.latex())
assert not {"jinja2", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_a_missing_library_is_named_with_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    for use in (Page(title="A").html, Chart(series=[]).svg):
        with pytest.raises(ModuleNotFoundError, match=r"policybench-diagnose\[report\]"):
            use()
